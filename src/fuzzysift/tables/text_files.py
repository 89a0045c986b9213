"""Delimited text, gzipped or not, as cells."""

import csv
import gzip
import io
import json
import re
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.cells import (
    HEAD,
    MAX_BYTES,
    Cells,
    check_bytes,
    check_size,
    count_filled,
    find_header,
    title_notes,
)
from fuzzysift.tables.names import listing
from fuzzysift.tables.options import FileOptions, option

_DELIMITERS = {",": ",", ";": ";", "|": "|", "tab": "\t", "space": " "}


def read_text(path: Path, options: FileOptions, wanted: set[str]) -> Cells:
    text = _decode(path, options)
    if not text or text.isspace():
        raise Refusal("The file is empty.")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise Refusal(
            f"Line {line} holds a NUL character, so the file is damaged or is not text. Save it "
            f"again, or set {option('encoding')}."
        )
    delimiter = _delimiter(text, options)
    # Padding before a quote would hide the quote from the parser.
    if f'{delimiter} "' in text:
        text = re.sub(rf'("[^"]*")|(?<={re.escape(delimiter)}) +(?=")', r"\1", text)
    content = text.encode()
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    head = list(islice(csv.reader(lines, delimiter=delimiter), HEAD + (options.header_row or 0)))
    header = find_header(head, options, wanted)
    widths = Counter(len(row) for row in head[header + 1 :] if count_filled(row) > 1)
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
    notes = title_notes(header, head) + _remarks(
        [row for row in misfits if row.number > header + 1], delimiter
    )
    return Cells([*names, *[""] * width][:width], columns, rows[start:], notes=notes)


def _decode(path: Path, options: FileOptions) -> str:
    check_bytes(path.stat().st_size)
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        content = b"".join(islice(iter(lambda: file.read(2**24), b""), MAX_BYTES // 2**24 + 1))
    check_bytes(len(content))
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
    lines = [line for line in re.split("\r\n?|\n", text[:5_000_000], maxsplit=HEAD)[:HEAD] if line]
    enough = np.searchsorted(np.cumsum([len(line) for line in lines]), 20_000) + 2
    sample = "\n".join(lines[:enough])
    present = [delimiter for delimiter in ",;\t|" if delimiter in sample]
    if len(present) < 2:
        return "".join(present) or ","
    from clevercsv import Detector  # Slow to import, and needed only where there is a choice.

    dialect = Detector().detect(sample, delimiters=present)
    if dialect is None:
        raise Refusal(f"It is not clear what separates the cells. Set {option('delimiter')}.")
    return dialect.delimiter or ","


def _remarks(misfits: list[pyarrow.csv.InvalidRow], delimiter: str) -> list[str]:
    """A line of the wrong width is a remark if it has one entry. Otherwise cells have slipped."""
    remarks = []
    for row in misfits:
        entries = count_filled(next(csv.reader([row.text], delimiter=delimiter)))
        if entries > 1 or "\n" in row.text:
            raise _ragged(row.number, row.actual_columns, row.expected_columns)
        remarks += [row.number] * entries
    return [f"Rows that hold only a remark are skipped: {listing(remarks)}."] if remarks else []


def _ragged(row: int, cells: int, width: int) -> Refusal:
    return Refusal(
        f"Row {row} has {cells} cells where most have {width}. Mend that row and its quotes, or "
        f"set {option('delimiter')} or {option('header_row')}."
    )
