"""Workbooks and Parquet files, which store numbers as such, as cells."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.cells import (
    HEAD,
    Cells,
    as_text,
    check_size,
    find_header,
    title_notes,
    unreadable,
)
from fuzzysift.tables.names import find, key, listing
from fuzzysift.tables.options import FileOptions, option


def read_workbook(path: Path, options: FileOptions, wanted: set[str]) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if options.sheet is not None:
                names = [find(options.sheet, names, "sheet", option("sheet"))]
            merges = path.suffix.lower() != ".ods"
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=merges) for name in names
            }
    except CalamineError as error:
        raise unreadable(error) from error
    depth = HEAD + (options.header_row or 0)
    heads = {
        name: [list(map(_cell_text, row)) for row in sheet.to_python(False, depth)]
        for name, sheet in sheets.items()
        if sheet.height
    }
    name = _choose_sheet(heads, wanted)
    sheet, header = sheets[name], find_header(heads[name], options, wanted)
    check_size(sheet.height, 1 if options.transposed else sheet.width)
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
    return Cells(heads[name][header], columns, rows, True, notes + title_notes(header, heads[name]))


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


def read_parquet(path: Path) -> Cells:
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
