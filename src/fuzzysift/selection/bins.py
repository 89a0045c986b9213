"""Label-blind bins. The default method searches for ranges among runs of them."""

from typing import NamedTuple

import numpy as np

from fuzzysift.core.columns import Levels

MOST_BINS = 128


class Bins(NamedTuple):
    """A column has `counts[column]` bins. Code `counts[column]` marks a missing value."""

    codes: np.ndarray  # columns × rows
    counts: np.ndarray
    edges: np.ndarray  # columns × (bins + 1): the minimum, the boundaries, the maximum
    ordered: np.ndarray  # False for a categorical column, whose edges are NaN


def midpoints(below: np.ndarray, above: np.ndarray) -> np.ndarray:
    """Halfway values that part each pair: below < midpoint ≤ above, if below < above."""
    halfway = below / 2 + above / 2
    return np.where(halfway > below, halfway, above)


def commonest_apart(counts: np.ndarray, most: int) -> np.ndarray:
    """Number the levels by falling frequency. All beyond the first `most - 1` share a number."""
    return np.minimum(np.argsort(np.argsort(-counts, kind="stable")), most - 1)


def bin_columns(matrix: np.ndarray, levels: Levels) -> Bins:
    """About 1.6 √rows bins of equal frequency. Equal values always share a bin."""
    most = int(np.clip(1.6 * np.sqrt(len(matrix)), 2, MOST_BINS))
    codes = np.empty(matrix.shape[::-1], dtype=np.uint8)
    counts = np.ones(len(levels), dtype=np.int64)
    edges = np.full((len(levels), most + 1), np.nan)
    ordered = np.array([known is None for known in levels])
    for column in range(len(levels)):
        values = np.ascontiguousarray(matrix[:, column])
        present = ~np.isnan(values)
        distinct, place, ties = np.unique(values[present], return_inverse=True, return_counts=True)
        if len(distinct):
            bin_of = _by_rank(ties, most) if ordered[column] else commonest_apart(ties, most)
            counts[column] = bin_of.max() + 1
            codes[column, present] = bin_of[place]
            if ordered[column]:
                last = np.flatnonzero(np.diff(bin_of))
                inner = midpoints(distinct[last], distinct[last + 1])
                edges[column, : counts[column] + 1] = [distinct[0], *inner, distinct[-1]]
        codes[column, ~present] = counts[column]
    return Bins(codes, counts, edges, ordered)


def _by_rank(ties: np.ndarray, most: int) -> np.ndarray:
    if len(ties) <= most:
        return np.arange(len(ties))
    middle_ranks = np.cumsum(ties) - ties / 2
    slots = (middle_ranks * most / ties.sum()).astype(np.int64)
    return np.cumsum(np.diff(slots, prepend=slots[0]) > 0)
