"""All that a user names, as one table of cells: a file or folder, a sample sheet and conditions."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

import numpy as np

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.cells import Cells, is_numeral
from fuzzysift.tables.conditions import keep_rows
from fuzzysift.tables.folders import read_folder
from fuzzysift.tables.interpolation import Spectrum, on_one_axis
from fuzzysift.tables.layout import read_cells
from fuzzysift.tables.names import key
from fuzzysift.tables.options import FileOptions, option
from fuzzysift.tables.preprocessing import SHORTEST_SPECTRUM
from fuzzysift.tables.sample_sheet import join, names_columns
from fuzzysift.tables.spectra import axis_columns, is_even, named_like, positions_of
from fuzzysift.tables.values import ValueReader

MOST_FILLED = 0.75  # The share of a stacked table's points that one of its axes may have.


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
    cells = keep_rows(cells if sheet is None else join(cells, sheet, needed), options)
    return _with_one_axis(cells, options, axis_columns(expected))


def _with_one_axis(cells: Cells, options: FileOptions, needed: list[str]) -> Cells:
    """Where tables with different axes were stacked, each row fills only its own axis's columns."""
    reader = ValueReader(cells, options)
    filled = [name for name, column in reader.columns.items() if is_numeral(str(column[0]))]
    if len(filled) > MOST_FILLED * len(cells.names) or not (first := axis_columns(filled)):
        return cells
    names = named_like(first[0], cells.names)
    positions = positions_of(names)
    attempts = [reader.try_numbers(name) for name in names]
    if any(attempt.strays.any() or attempt.doubt for attempt in attempts):
        return cells
    spectra = {}
    rows = np.column_stack([attempt.values for attempt in attempts])
    for row, values in zip(cells.rows, rows, strict=True):
        own = np.flatnonzero(~np.isnan(values))
        own = own[np.argsort(positions[own])]
        if not SHORTEST_SPECTRUM <= len(own) <= MOST_FILLED * len(names):
            return cells
        if not is_even(positions[own]):  # Values that are merely missing leave uneven steps.
            return cells
        spectra[f"{cells.place} {row}"] = Spectrum(positions[own], values[own])
    if not needed and (np.isnan(rows) == np.isnan(rows[0])).all():
        return cells
    return cells.with_numbers(names, *on_one_axis(spectra, needed))


def _read_sample_sheet(options: FileOptions, expected: Collection[str]) -> Cells | None:
    if options.samples is None:
        return None
    # The options on how a file is laid out describe the table.
    shared = options.model_dump(include={"encoding", "missing", "not_missing"})
    try:
        return read_cells(FileOptions(path=options.samples, **shared), expected)
    except Refusal as refusal:
        raise Refusal(f"In the file that {option('samples')} names: {refusal}") from None
