"""The independent units of a table, and the ways to rearrange them that chance would allow."""

from typing import NamedTuple

import numpy as np

from fuzzysift.folds import duplicate_sets, independent_units

# Equal rows count as copies only if two rows agree by chance less often than this ...
CHANCE_AGREEMENT = 0.005
# ... and the distinct rows fill less than this share of the combinations of values.
SATURATION = 0.5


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
    if _has_copies(matrix):
        of_row = independent_units(matrix, groups)
    else:
        of_row = np.arange(len(matrix)) if groups is None else groups
    sizes = np.bincount(of_row)
    weights = 1.0 / sizes[of_row]
    return Units(of_row, sizes, weights * (weights.sum() / (weights**2).sum()))


def _has_copies(matrix: np.ndarray) -> bool:
    """Whether equal rows are copies. With a few coarse columns, different cases coincide."""
    first_rows = np.unique(duplicate_sets(matrix), return_index=True)[1]
    if len(first_rows) == len(matrix):
        return False
    agreement = 1.0
    for column in matrix.T:
        shares = np.unique(column[first_rows], return_counts=True)[1] / len(first_rows)
        agreement *= float(shares @ shares)
        if agreement < min(CHANCE_AGREEMENT, SATURATION / len(first_rows)):
            return True
    return False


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
