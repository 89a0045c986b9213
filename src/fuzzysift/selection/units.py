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

    A unit takes from one of about its size, stretched or thinned to fit. Rows with the same
    label stay together, since they may be replicates, but the labels come in random order.
    """
    if units.single_rows:
        return rng.permutation(len(labels))
    size_class = np.floor(np.log2(units.sizes) + rng.random())
    donors = np.empty(len(units.sizes), dtype=np.int64)
    givers, takers = (np.argsort(size_class + rng.random(len(donors))) for _ in range(2))
    donors[takers] = givers

    cells = np.unique(units.of_row * (labels.max() + 1) + labels, return_inverse=True)[1]
    giving, taking = (_line_up(units.of_row, cells, rng) for _ in range(2))
    starts = np.cumsum(units.sizes) - units.sizes
    taker = units.of_row[taking]
    donor = donors[taker]
    place = np.arange(len(labels)) - starts[taker]
    rows = np.empty(len(labels), dtype=np.int64)
    rows[taking] = giving[starts[donor] + place * units.sizes[donor] // units.sizes[taker]]
    return rows


def _line_up(of_row: np.ndarray, cells: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The rows by unit, then by cell in random order, then in random order."""
    shuffled = rng.permutation(len(cells))
    keys = of_row * len(cells) + rng.permutation(cells.max() + 1)[cells]
    return shuffled[np.argsort(keys[shuffled], kind="stable")]
