"""From a file to named columns of cells. Nothing here knows what the cells mean."""

import csv
import gzip
import io
import json
import re
import zlib
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fuzzysift.errors import Refusal
from fuzzysift.tables.names import find, key, listing, tidy
from fuzzysift.tables.options import FileOptions, option

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
MAX_BYTES = 2_000_000_000  # Also what one Arrow array of text can hold.
MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 10_000_000, 100_000, 200_000_000
HEAD = 60  # Rows searched for the header.
_DELIMITERS = {",": ",", ";": ";", "|": "|", "tab": "\t", "space": " "}


@dataclass
class Cells:
    """Columns of trimmed text, or of the numbers and categories that a Parquet file holds."""

    names: list[str]  # Empty for a column without one.
    columns: list[pa.Array]
    rows: np.ndarray  # Each row's number in the file; in a transposed file, its column's.
    typed: bool = False  # The file stores numbers as such, so a point is a decimal point.
    notes: list[str] = field(default_factory=list)

    def where(self, chosen: np.ndarray) -> "Cells":
        """Only the rows where `chosen` is true."""
        if chosen.all():
            return self
        mask = pa.array(chosen)
        columns = [column.filter(mask) for column in self.columns]
        return replace(self, columns=columns, rows=self.rows[chosen])


def read_grid(options: FileOptions, expected: Collection[str]) -> Cells:
    """Read the file as it is laid out. The `expected` names show which row is the header."""
    path = Path(options.path).expanduser()
    if not path.is_file():
        raise Refusal(f"There is no file {options.path}.")
    if path.stat().st_size == 0:
        raise Refusal("The file is empty.")
    _check_bytes(path.stat().st_size)
    wanted = set() if options.transposed else {key(name) for name in expected}
    try:
        if path.suffix.lower() in WORKBOOKS:
            return _read_workbook(path, options, wanted)
        if options.sheet is not None:
            raise Refusal(f"Only a workbook has sheets. Drop {option('sheet')}.")
        if path.suffix.lower() in PARQUET:
            return _read_parquet(path)
        return _read_text(_decode(path, options), options, wanted)
    except (OSError, EOFError, zlib.error, csv.Error, pa.ArrowException) as error:
        raise _unreadable(error) from error


def check_size(rows: int, columns: int) -> None:
    """Refuse a table past the stated limits."""
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise Refusal(
            f"The table has {rows:,} rows and {columns:,} columns. The limits are {MAX_ROWS:,} "
            f"rows, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. Use a part of it."
        )


def _check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise Refusal(f"The file holds over {MAX_BYTES:,} bytes, the limit. Use a part of it.")


def _unreadable(error: Exception) -> Refusal:
    return Refusal(
        f"The file cannot be read: {tidy(str(error))[:200]}. "
        "Check that it is whole, and of the kind that its name says."
    )


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _find_header(head: list[list[str]], options: FileOptions, wanted: set[str]) -> int:
    """The row with the most expected names, or else the first that is about as full as any."""
    filled = [_filled(row) for row in head]
    if not any(filled):
        raise Refusal("The file is empty.")
    if options.header_row is not None:
        if not any(filled[options.header_row - 1 : options.header_row]):
            raise Refusal(
                f"Row {options.header_row}, which {option('header_row')} names, is empty."
            )
        return options.header_row - 1
    full = [number for number, count in enumerate(filled) if count > max(filled) / 2]
    # Names lie above the data, so a wide table need not be searched far.
    searched = full[: max(3, 100_000 // max(filled))]
    hits = {number: len(wanted.intersection(map(key, head[number]))) for number in searched}
    if any(hits.values()):
        return max(searched, key=lambda number: (hits[number], filled[number]))
    return next(
        number for number in full if filled[number] >= min(max(filled) - 1, 0.9 * max(filled))
    )


def _above(header: int, head: list[list[str]]) -> list[str]:
    skipped = any(map(_filled, head[:header]))
    return [f"The header is row {header + 1}. The rows above it are skipped."] if skipped else []


def _decode(path: Path, options: FileOptions) -> str:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        content = b"".join(islice(iter(lambda: file.read(2**24), b""), MAX_BYTES // 2**24 + 1))
    _check_bytes(len(content))
    try:
        return content.decode(options.encoding or json.detect_encoding(content)).lstrip("\ufeff")
    except LookupError:
        raise Refusal(f"{option('encoding', options.encoding)} is not a known encoding.") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Refusal(
            f"Line {line} is not {error.encoding} text. Name the file's encoding: for Excel on "
            f"Windows in western Europe or America that is {option('encoding', 'cp1252')}."
        ) from None


def _delimiter(text: str, options: FileOptions) -> str:
    if options.delimiter:
        return _DELIMITERS[options.delimiter]
    if declared := re.match(r"sep=([,;|\t])\s", text):
        return declared[1]
    from clevercsv import Detector

    lines = [line for line in re.split("\r\n?|\n", text[:5_000_000], maxsplit=HEAD)[:HEAD] if line]
    enough = np.searchsorted(np.cumsum([len(line) for line in lines]), 20_000) + 2
    dialect = Detector().detect("\n".join(lines[:enough]), delimiters=[",", ";", "\t", "|"])
    if dialect is None:
        raise Refusal(f"It is not clear what separates the cells. Set {option('delimiter')}.")
    return dialect.delimiter or ","


def _read_text(text: str, options: FileOptions, wanted: set[str]) -> Cells:
    if not text or text.isspace():
        raise Refusal("The file is empty.")
    delimiter = _delimiter(text, options)
    # Padding before a quote would hide the quote from the parser.
    if f'{delimiter} "' in text:
        text = re.sub(rf'("[^"]*")|(?<={re.escape(delimiter)}) +(?=")', r"\1", text)
    content = text.encode()
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    head = list(islice(csv.reader(lines, delimiter=delimiter), HEAD + (options.header_row or 0)))
    header = _find_header(head, options, wanted)
    widths = Counter(len(row) for row in head[header + 1 :] if _filled(row) > 1)
    width = widths.most_common(1)[0][0] if widths else len(head[header])
    check_size(content.count(b"\n"), 1 if options.transposed else width)
    misfits: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        misfits.append(row)
        return "skip"

    numbered = [str(position) for position in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=2**26, column_names=numbered),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(numbered, pa.string())),
    )
    rows = np.arange(1, table.num_rows + len(misfits) + 1)
    rows = np.delete(rows, [row.number - 1 for row in misfits])
    start = int(np.searchsorted(rows, header + 2))
    columns = [pc.utf8_trim_whitespace(column[start:].combine_chunks()) for column in table.columns]
    names = head[header]
    if any(names[width:]) or any(
        pc.any(pc.not_equal(c, "")).as_py() for c in columns[len(names) :]
    ):
        raise _ragged(header + 1, len(names), width)
    notes = _above(header, head) + _remarks(
        [row for row in misfits if row.number > header + 1], delimiter
    )
    return Cells([*names, *[""] * width][:width], columns, rows[start:], notes=notes)


def _remarks(misfits: list[pyarrow.csv.InvalidRow], delimiter: str) -> list[str]:
    """A line of the wrong width is a remark if it has one entry. Otherwise cells have slipped."""
    remarks = []
    for row in misfits:
        entries = _filled(next(csv.reader([row.text], delimiter=delimiter)))
        if entries > 1 or "\n" in row.text:
            raise _ragged(row.number, row.actual_columns, row.expected_columns)
        remarks += [row.number] * entries
    return [f"Rows that hold only a remark are skipped: {listing(remarks)}."] if remarks else []


def _ragged(row: int, cells: int, width: int) -> Refusal:
    return Refusal(
        f"Row {row} has {cells} cells where most have {width}. Mend that row and its quotes, or "
        f"set {option('delimiter')} or {option('header_row')}."
    )


def _read_workbook(path: Path, options: FileOptions, wanted: set[str]) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if options.sheet is not None:
                names = [find(options.sheet, names, "sheet", option("sheet"))]
            sheets = {name: book.get_sheet_by_name(name) for name in names}
    except CalamineError as error:
        raise _unreadable(error) from error
    depth = HEAD + (options.header_row or 0)
    heads = {
        name: [list(map(_cell_text, row)) for row in sheet.to_python(False, depth)]
        for name, sheet in sheets.items()
        if sheet.height
    }
    name = _choose_sheet(heads, wanted)
    sheet, header = sheets[name], _find_header(heads[name], options, wanted)
    grid = sheet.to_python(skip_empty_area=False)
    # A cell merged downwards, such as a patient's, belongs to each of its rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in grid[top + 1 : bottom + 1] if top > header and left < len(grid[0]) else []:
            row[left] = grid[top][left]
    body = grid[header + 1 :]
    columns = [
        pa.array([_cell_text(row[position]) for row in body], pa.string())
        for position in range(len(grid[header]))
    ]
    notes = [f"The table is on sheet {name!r}."] if len(sheets) > 1 else []
    rows = np.arange(header + 1, len(grid)) + 1
    return Cells(heads[name][header], columns, rows, True, notes + _above(header, heads[name]))


def _choose_sheet(heads: dict[str, list[list[str]]], wanted: set[str]) -> str:
    if not heads:
        raise Refusal("The sheet is empty.")
    hits = {
        name: len(wanted.intersection(key(cell) for row in head for cell in row))
        for name, head in heads.items()
        if len(heads) > 1
    }
    best = [name for name in hits if hits[name] == max(hits.values())] or list(heads)
    if len(best) > 1:
        raise Refusal(
            f"The table could be on the sheets {listing(best)}. "
            f"Choose one, as in {option('sheet', best[0])}."
        )
    return best[0]


def _cell_text(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def _read_parquet(path: Path) -> Cells:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        table = file.read()
    columns = [_parquet_column(column.combine_chunks()) for column in table.columns]
    # pandas stores an index that has no name under one like this.
    names = [re.sub(r"^__index_level_\d+__$", "", name) for name in table.column_names]
    return Cells(names, columns, np.arange(table.num_rows) + 1, typed=True)


def _parquet_column(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return column
    if pa.types.is_nested(column.type):
        raise Refusal("A column holds lists or records. Give each value a column of its own.")
    text = pc.utf8_trim_whitespace(as_text(column))
    return text.dictionary_encode() if pa.types.is_dictionary(column.type) else text


def as_text(column: pa.Array) -> pa.Array:
    """The cells as text, with nothing for a gap."""
    return column.cast(pa.string()).fill_null("")
