"""All that a user names, as one table of cells: a file or folder, a sample sheet and conditions."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.cells import Cells
from fuzzysift.tables.conditions import keep_rows
from fuzzysift.tables.folders import read_folder
from fuzzysift.tables.layout import read_cells
from fuzzysift.tables.names import key
from fuzzysift.tables.options import FileOptions, option
from fuzzysift.tables.sample_sheet import join, names_columns


def read_input(
    options: FileOptions, expected: Collection[str], roles: Collection[str] = ()
) -> Cells:
    """The `expected` columns show where a header is. A sample sheet may hold `roles` besides."""
    needed = [*expected, *roles]
    sheet = _read_sample_sheet(options, needed)
    if Path(options.path).expanduser().is_dir():
        cells = read_folder(options, expected)
    elif sheet is None:
        cells = read_cells(options, expected)
    else:
        elsewhere = set(map(key, sheet.names))
        own = [name for name in expected if key(name) not in elsewhere]
        cells = read_cells(options, own, partial(names_columns, sheet=sheet))
    return keep_rows(cells if sheet is None else join(cells, sheet, needed), options)


def _read_sample_sheet(options: FileOptions, expected: Collection[str]) -> Cells | None:
    if options.samples is None:
        return None
    # The options on how a file is laid out describe the table.
    shared = options.model_dump(include={"encoding", "missing", "not_missing"})
    try:
        return read_cells(FileOptions(path=options.samples, **shared), expected)
    except Refusal as refusal:
        raise Refusal(f"In the file that {option('samples')} names: {refusal}") from None
