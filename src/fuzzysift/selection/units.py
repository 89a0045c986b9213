"""The independent units of a table, and the ways to rearrange them that chance would allow."""

from typing import NamedTuple

import numpy as np

from fuzzysift.core.design import duplicate_sets, has_copies, independent_units


class Units(NamedTuple):
    """Rows tied by a group, or by being copies of each other, form one unit."""

    of_row: np.ndarray
    sizes: np.ndarray
    # Every unit weighs the same. The total is Kish's effective number of rows.
    weights: np.ndarray

    @property
    def single_rows(self) -> bool:
        return len(self.sizes) == len(self.of_row)


def find_units(matrix: np.ndarray, groups: np.ndarray | None) -> Units:
    if has_copies(matrix, duplicate_sets(matrix), groups is not None):
        of_row = independent_units(matrix, groups)
    else:
        of_row = np.arange(len(matrix)) if groups is None else groups
    sizes = np.bincount(of_row)
    weights = 1.0 / sizes[of_row]
    return Units(of_row, sizes, weights * (weights.sum() / (weights**2).sum()))


def shadow_rows(units: Units, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each row, the row whose features its shadow takes. Units are exchanged whole.

    A unit's rows of one label form a cell, since they may be replicates of one sample. A unit
    takes from one with as many cells and about as many rows. Their cells are paired at random,
    and each is stretched or thinned to fit.
    """
    if units.single_rows:
        return rng.permutation(len(labels))
    classes = labels.max() + 1
    keys, cell_of_row = np.unique(units.of_row * classes + labels, return_inverse=True)
    unit_of_cell, sizes = keys // classes, np.bincount(cell_of_row)
    kind = 64 * np.bincount(unit_of_cell) + np.floor(np.log2(units.sizes) + rng.random())
    donor = np.empty(len(keys), dtype=np.int64)
    givers, takers = (
        _sort_at_random(np.argsort(_sort_at_random(kind, rng))[unit_of_cell], rng) for _ in range(2)
    )
    donor[takers] = givers

    giving, taking = (_sort_at_random(cell_of_row, rng) for _ in range(2))
    starts, cell = np.cumsum(sizes) - sizes, cell_of_row[taking]
    place = (np.arange(len(labels)) - starts[cell]) * sizes[donor[cell]] // sizes[cell]
    rows = np.empty(len(labels), dtype=np.int64)
    rows[taking] = giving[starts[donor[cell]] + place]
    return rows


def _sort_at_random(keys: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The order that sorts whole numbers, with ties in random order."""
    return np.argsort(keys + rng.random(len(keys)) / 2)
