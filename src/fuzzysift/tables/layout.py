"""From a file to one row per sample, under unique names."""

import csv
import zlib
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.cells import Cells, as_text, check_bytes, check_size, unreadable
from fuzzysift.tables.names import key, listing, tidy
from fuzzysift.tables.options import FileOptions, option
from fuzzysift.tables.text_files import read_text
from fuzzysift.tables.typed_files import read_parquet, read_workbook

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
UNNAMED = "unnamed column "
_SUMMARIES = {"total", "totals", "grandtotal", "sum", "mean", "average"}


def read_cells(options: FileOptions, expected: Collection[str]) -> Cells:
    """Read a table without its empty rows, nameless empty columns and closing total."""
    cells = _without_blanks(_read_grid(options, expected))
    if options.transposed:
        cells = _without_blanks(_transpose(cells))
    check_size(len(cells.rows), len(cells.names))
    names = [tidy(name) or f"{UNNAMED}{at + 1}" for at, name in enumerate(cells.names)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise Refusal(
            f"The header has duplicate names: {listing(repeated)}. Give each column its own."
            + f" If each sample is a column, add {option('transposed')}." * (not options.transposed)
        )
    return _without_total(replace(cells, names=names))


def _read_grid(options: FileOptions, expected: Collection[str]) -> Cells:
    """Read the file as it is laid out. The `expected` names show which row is the header."""
    path = Path(options.path).expanduser()
    if not path.is_file():
        raise Refusal(f"There is no file {options.path}.")
    if path.stat().st_size == 0:
        raise Refusal("The file is empty.")
    check_bytes(path.stat().st_size)
    wanted = set() if options.transposed else {key(name) for name in expected}
    try:
        if path.suffix.lower() in WORKBOOKS:
            return read_workbook(path, options, wanted)
        if options.sheet is not None:
            raise Refusal(f"Only a workbook has sheets. Drop {option('sheet')}.")
        if path.suffix.lower() in PARQUET:
            return read_parquet(path)
        return read_text(path, options, wanted)
    except (OSError, EOFError, zlib.error, csv.Error, pa.ArrowException) as error:
        raise unreadable(error) from error


def _filled(column: pa.Array) -> np.ndarray:
    filled = pc.not_equal(column, "") if column.type == pa.string() else column.is_valid()
    return filled.to_numpy(zero_copy_only=False)


def _without_blanks(cells: Cells) -> Cells:
    names, columns, used = [], [], np.zeros(len(cells.rows), dtype=bool)
    for name, column in zip(cells.names, cells.columns, strict=True):
        if name.strip() or _filled(column).any():
            names.append(name)
            columns.append(column)
            if not used.all():
                used |= _filled(column)
    if not used.any():
        raise Refusal("The table has a header but no rows.")
    return replace(cells, names=names, columns=columns).where(used)


def _transpose(cells: Cells) -> Cells:
    """The first column becomes the header, and the header the first column."""
    samples, height = len(cells.columns) - 1, len(cells.rows)
    check_size(samples, height)
    if not samples:
        raise Refusal("The table has one column only, so transposed it has no rows.")
    flat = pa.concat_arrays([as_text(column) for column in cells.columns[1:]])
    starts = np.arange(samples) * height
    return replace(
        cells,
        names=[cells.names[0], *as_text(cells.columns[0]).to_pylist()],
        columns=[pa.array(map(tidy, cells.names[1:]), pa.string())]
        + [flat.take(starts + row) for row in range(height)],
        rows=np.arange(samples) + 2,
    )


def _without_total(cells: Cells) -> Cells:
    for column in cells.columns:
        if last := as_text(column[-1:])[0].as_py():
            is_total = key(last).rstrip(":") in _SUMMARIES and len(column) > 1
            if is_total and pc.sum(pc.equal(as_text(column), last)).as_py() == 1:
                note = f"Row {cells.rows[-1]} is a summary ({last!r}), and is skipped."
                return replace(cells, notes=[*cells.notes, note]).where(cells.rows < cells.rows[-1])
            break
    return cells
