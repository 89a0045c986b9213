"""Label-blind bins. The default method searches for ranges among runs of them."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from fuzzysift.core.columns import Levels
from fuzzysift.core.compiled import kernel

MOST_BINS = 128
BLOCK_CELLS = 2**16  # Columns are sorted in blocks that fit the cache.


class ColumnBins(NamedTuple):
    """A column has `counts[column]` bins. Code `counts[column]` marks a missing value."""

    codes: np.ndarray  # columns × rows
    counts: np.ndarray
    edges: np.ndarray  # columns × (bins + 1): the minimum, the boundaries, the maximum
    ordered: np.ndarray  # False for a categorical column, whose edges are NaN
    scores: np.ndarray  # columns × rows: centred normal scores, and 0 where a value is missing

    @property
    def missing(self) -> np.ndarray:
        return self.codes == self.counts.astype(np.uint8)[:, None]


def midpoints(below: np.ndarray, above: np.ndarray) -> np.ndarray:
    """Halfway values that part each pair: below < midpoint ≤ above, if below < above."""
    halfway = below / 2 + above / 2
    return np.where(halfway > below, halfway, above)


def commonest_apart(counts: np.ndarray, most: int) -> np.ndarray:
    """Number the levels by falling frequency. All beyond the first `most - 1` share a number."""
    return np.minimum(np.argsort(np.argsort(-counts, kind="stable")), most - 1)


def bin_columns(matrix: np.ndarray, levels: Levels) -> ColumnBins:
    """About 1.6 √rows bins of equal frequency. Equal values always share a bin."""
    most = int(np.clip(1.6 * np.sqrt(len(matrix)), 2, MOST_BINS))
    bins = ColumnBins(
        np.empty(matrix.shape[::-1], dtype=np.uint8),
        np.empty(len(levels), dtype=np.int64),
        np.full((len(levels), most + 1), np.nan),
        np.array([known is None for known in levels]),
        np.empty(matrix.shape[::-1], dtype=np.float32),
    )
    width = max(1, BLOCK_CELLS // len(matrix))
    for first in range(0, len(levels), width):
        block = ColumnBins(*(field[first : first + width] for field in bins))
        values = np.array(matrix[:, first : first + width].T, order="C")
        for codes in (values[column] for column in np.flatnonzero(~block.ordered)):
            present = ~np.isnan(codes)
            _, place, ties = np.unique(codes[present], return_inverse=True, return_counts=True)
            codes[present] = commonest_apart(ties, most)[place]
        _fill(block, values, most)
    bins.edges[~bins.ordered] = np.nan
    return bins


def _fill(bins: ColumnBins, values: np.ndarray, most: int) -> None:
    order = np.argsort(values, axis=1)
    values, places = np.take_along_axis(values, order, axis=1), np.arange(values.shape[1])
    present = ~np.isnan(values)
    rows = np.maximum(present.sum(axis=1, keepdims=True), 1)
    starts = np.ones(values.shape, dtype=bool)
    starts[:, 1:] = values[:, 1:] != values[:, :-1]
    first = np.maximum.accumulate(starts * places, axis=1)
    last = np.where(np.roll(starts, -1, axis=1), places, len(places))
    middle_ranks = (first + np.minimum.accumulate(last[:, ::-1], axis=1)[:, ::-1] + 1) / 2
    slots = (middle_ranks * most / rows).astype(np.int64)
    starts &= present
    few = starts.sum(axis=1, keepdims=True) <= most
    new_bin = starts[:, 1:] & (few | (slots[:, 1:] > slots[:, :-1]))
    codes = np.zeros(values.shape, dtype=np.uint8)
    np.cumsum(new_bin, axis=1, dtype=np.uint8, out=codes[:, 1:])
    bins.counts[:] = codes[:, -1] + 1
    column, below = np.nonzero(new_bin)
    inner = midpoints(values[column, below], values[column, below + 1])
    bins.edges[column, codes[column, below + 1]] = inner
    every = np.arange(len(values))
    bins.edges[:, 0], bins.edges[every, bins.counts] = values[:, 0], values[every, rows[:, 0] - 1]
    np.put_along_axis(bins.codes, order, codes + ~present, axis=1)
    scores = ndtri(np.where(present, middle_ranks / rows, 0.5))
    scores -= present * (scores.sum(axis=1, keepdims=True) / rows)
    np.put_along_axis(bins.scores, order, scores, axis=1)


@kernel
def sort_by_rate(order: np.ndarray, hits: np.ndarray, sizes: np.ndarray) -> None:
    """Sort the bins in `order` by hits / size. The best set of levels is then a leading run."""
    for end in range(1, len(order)):
        moved, place = order[end], end
        while (
            place and hits[order[place - 1]] * sizes[moved] > hits[moved] * sizes[order[place - 1]]
        ):
            order[place] = order[place - 1]
            place -= 1
        order[place] = moved
