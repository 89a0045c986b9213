"""Delimited or aligned text as cells. Each line ends up in a row, a note or a refusal."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.cells import (
    HEAD,
    Cells,
    as_declared,
    check_grid,
    count_filled,
    extent,
    find_header,
)
from fuzzysift.tables.dialect import find_delimiter, split_on_spaces
from fuzzysift.tables.names import listing
from fuzzysift.tables.options import FileOptions, option


def read_text(content: bytes, options: FileOptions, wanted: set[str]) -> Cells:
    text, notes = decode(content, options.encoding)
    if not text or text.isspace():
        raise Refusal("The file is empty.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.endswith("\n") or text.endswith("\n\n"):
        text = text.rstrip("\n") + "\n"
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise Refusal(
            f"Line {line} holds a NUL character, so the file is damaged or is not text. Save it "
            f"again, or set {option('encoding')}."
        )
    depth, lines = HEAD + (options.header_row or 0), text.count("\n")
    delimiter = find_delimiter(_lines(text, depth), options, wanted)
    if delimiter == " ":
        check_grid(lines - 1, 1 + bool(options.transposed), options)
        text, delimiter = split_on_spaces(text, set() if options.transposed else wanted)
    # Padding before a quote would hide the quote from the parser.
    if delimiter != " " and '"' in text and f'{delimiter} "' in text:
        text = re.sub(rf'("[^"]*")|(?<={re.escape(delimiter)}) +(?=")', r"\1", text)

    first_lines = _lines(text, depth)
    head = _split(first_lines, delimiter)
    header, names, title_notes = find_header(head, options, wanted)
    body = [row for row in head[header + 1 :] if count_filled(row[:50]) > 1 or extent(row) > 50]
    if _has_row_names(names, body, delimiter, first_lines[-1]):
        names = ["", *names]
        title_notes.append("The header is one name short, so the first column names the rows.")
    width = Counter(map(len, body or [names])).most_common(1)[0][0]
    check_grid(lines - header - 1, width, options)

    table, misfits = _parse(text, delimiter, width)
    if table.num_rows + len(misfits) < lines:
        title_notes += _check_quotes(_lines(text), delimiter, len(names))
    rows = np.delete(np.arange(1, table.num_rows + len(misfits) + 1), [n - 1 for n in misfits])
    start = int(np.searchsorted(rows, header + 2))
    misfits = {number: row for number, row in misfits.items() if number > header + 1}
    table, rows, remarks = _with_misfits(table[start:], rows[start:], misfits, extent(names))
    columns = [pc.utf8_trim_whitespace(column.combine_chunks()) for column in table.columns]
    if extent(names) > width or any(pc.not_equal(c, "").true_count for c in columns[len(names) :]):
        raise _ragged(header + 1, len(names), width)
    names = [*names, *[""] * width][:width]
    cells = Cells(names, columns, rows, notes + title_notes + remarks, delimiter)
    return as_declared(cells, head, options)


def decode(content: bytes, encoding: str | None) -> tuple[str, list[str]]:
    if encoding:
        try:
            return content.decode(encoding).lstrip("\ufeff"), []
        except LookupError:
            raise Refusal(f"{option('encoding', encoding)} is not a known encoding.") from None
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise Refusal(f"Line {line} is not {encoding}. Change {option('encoding')}.") from None
    # The first of these that decodes. A table has too little prose for a statistical guess.
    best = charset_normalizer.from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
        steps=1,
        chunk_size=4,
        threshold=np.inf,
        preemptive_behaviour=False,
    ).best()
    if best is None:
        raise Refusal(
            "The file is neither Unicode nor Windows-1252 text. Check that it is a table, and "
            f"name its encoding with {option('encoding')}."
        )
    note = f"The text is read as Windows-1252. If letters look wrong, set {option('encoding')}."
    return str(best).lstrip("\ufeff"), [note] * (best.encoding == "cp1252")


def _lines(text: str, most: int | None = None) -> list[str]:
    return [line[0] for line in islice(re.finditer(".*\n", text), most)]


def _split(lines: list[str], delimiter: str) -> list[list[str]]:
    return [row for row, _ in _rows_and_lines(lines, delimiter)]


def _rows_and_lines(lines: list[str], delimiter: str) -> Iterator[tuple[list[str], range]]:
    """Each row, and the lines that it takes, counted from 0."""
    reader, start = csv.reader(lines, delimiter=delimiter), 0
    try:
        for row in reader:
            yield row, range(start, reader.line_num)
            start = reader.line_num
    except csv.Error:
        raise Refusal(
            f"Line {start + 1} has a cell of over {csv.field_size_limit():,} characters. Look for "
            f"a quotation mark that is not closed, or set {option('delimiter')}."
        ) from None


def _has_row_names(names: list[str], body: list[list[str]], delimiter: str, line: str) -> bool:
    """Whether each row starts with a name of its own that the header omits, as R writes it."""
    if len(names) < 2 or any(len(row) != len(names) + 1 for row in body):
        return False
    firsts = [row[0] for row in body]
    if len(set(firsts)) < len(firsts) or not any(row[-1].strip() for row in body):
        return False
    # A decimal comma without quotes also makes every row one cell longer.
    counted = any(firsts == [str(n + start) for n in range(len(firsts))] for start in (0, 1))
    return delimiter != "," or line.startswith('"') or (counted and len(firsts) > 2)


def _parse(text: str, delimiter: str, width: int) -> tuple[pa.Table, dict[int, list[str]]]:
    """The rows that have `width` cells, and the others by their number."""
    misfits = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        misfits[row.number] = row.text
        return "skip"

    numbered = [str(position) for position in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text.encode()),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=2**26, column_names=numbered),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(numbered, pa.string())),
    )
    # Python's parser has a limit on cells that a runaway quote can pass, so that is cut short.
    most = csv.field_size_limit()
    cut = {number: raw[:most] if "\n" in raw else raw for number, raw in misfits.items()}
    return table, {number: _split([raw], delimiter)[0] for number, raw in cut.items()}


def _check_quotes(lines: list[str], delimiter: str, width: int) -> list[str]:
    """A cell may run over several lines, unless those are rows that a stray quote swallowed."""
    spans = [span for _, span in _rows_and_lines(lines, delimiter)]
    long = [span for span in spans if len(span) > 1]
    # In prose a comma is followed by a space. Between cells it is so only if they all are padded.
    spaced = [lines[span[0]].count(delimiter + " ") for span in spans[:HEAD] if len(span) == 1]
    padded = 2 * sum(count >= width - 1 for count in spaced) >= len(spaced)
    between = re.compile(re.escape(delimiter) + ("" if padded else "(?! +[^ ])"))
    for span in long:
        filled = [lines[at] for at in span if lines[at].strip()]
        whole = sum(len(between.findall(line)) >= width - 1 for line in filled)
        if whole > max(1, len(filled) / 3):
            raise Refusal(
                f"Line {span[0] + 1} opens a quotation mark that it does not close, so the rows up "
                f"to line {span[-1] + 1} would become one cell. Remove the mark, or close it."
            )
    joined = listing([f"{span[0] + 1} to {span[-1] + 1}" for span in long], quoted=False)
    return [f"A quoted cell joins these lines into one row: {joined}."] if long else []


def _with_misfits(
    table: pa.Table, rows: np.ndarray, misfits: dict[int, list[str]], named: int
) -> tuple[pa.Table, np.ndarray, list[str]]:
    """Put back the rows that differ only by empty cells after the `named` ones, and skip remarks.

    In any other row of the wrong width, cells may have slipped into their neighbours' columns.
    """
    width, mended, remarks = table.num_columns, {}, []
    for number, row in misfits.items():
        if extent(row) <= named <= len(row) or not extent(row):
            mended[number] = [*row, *[""] * width][:width]
        elif count_filled(row) == 1 or row[0].startswith("#"):
            remarks.append(number)
        else:
            raise _ragged(number, len(row), width)
    if mended:
        more = pa.table(list(zip(*mended.values(), strict=True)), schema=table.schema)
        rows = np.concatenate([rows, list(mended)])
        table, rows = pa.concat_tables([table, more]).take(np.argsort(rows)), np.sort(rows)
    note = f"Rows that hold only a remark are skipped: {listing(remarks)}."
    return table, rows, [note] if remarks else []


def _ragged(row: int, cells: int, width: int) -> Refusal:
    return Refusal(
        f"Row {row} has {cells} cells where most have {width}. Mend that row and its quotes, or "
        f"set {option('delimiter')} or {option('header_row')}."
    )
