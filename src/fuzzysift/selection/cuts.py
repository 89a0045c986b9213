"""The paper's cuts: a greedy search for those that tell most different-class pairs apart."""

import numpy as np

from fuzzysift.core.compiled import kernel
from fuzzysift.selection.bins import midpoints


def discernibility_cuts(
    values: np.ndarray, labels: np.ndarray, max_cuts: int, order_free: bool
) -> np.ndarray:
    """One column's cuts, sorted. A value at or above a cut lies to its right."""
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    if len(order) < 2:
        return np.empty(0)
    values, labels = values[order], labels[order]
    offered = _candidates(values, labels, order_free)
    chosen = _choose(labels, ~np.isnan(offered), labels.max() + 1, min(max_cuts, len(order)))
    return offered[chosen]


def _candidates(values: np.ndarray, labels: np.ndarray, order_free: bool) -> np.ndarray:
    """For each sorted row, the cut that would start an interval there, or NaN."""
    starts = np.flatnonzero(np.r_[True, values[1:] > values[:-1]])
    mixed = np.minimum.reduceat(labels, starts) < np.maximum.reduceat(labels, starts)
    starts = starts[1:]
    label_changes = labels[starts] != labels[starts - 1]
    halfway = midpoints(values[starts - 1], values[starts])
    offered = np.full(len(values), np.nan)
    if order_free:
        offered[starts] = np.where(label_changes | mixed[1:] | mixed[:-1], halfway, np.nan)
    else:
        # Tied neighbours with different labels offer their own value.
        own_value = np.where(mixed[1:], values[starts], np.nan)
        offered[starts] = np.where(label_changes, halfway, own_value)
    return offered


@kernel(allocates=True)
def _choose(labels: np.ndarray, offered: np.ndarray, classes: int, budget: int) -> np.ndarray:
    """Mark the best offered position, the lowest on ties, until the budget or the pairs run out.

    With L_k and R_k rows of class k on either side of it within its interval, a position
    scores (Σ L_k)(Σ R_k) - Σ L_k R_k.
    """
    chosen = np.zeros(len(labels), dtype=np.bool_)
    scores = np.zeros(len(labels), dtype=np.int64)
    surplus = np.zeros(classes, dtype=np.int64)  # R_k - L_k
    for _ in range(budget):
        start = 0
        while start < len(labels):
            stop = start + 1
            while stop < len(labels) and not chosen[stop]:
                stop += 1
            for label in range(classes):
                surplus[label] = 0
            for row in range(start, stop):
                surplus[labels[row]] += 1
            alike = 0
            for row in range(start, stop):
                scores[row] = ((row - start) * (stop - row) - alike) * offered[row]
                alike += surplus[labels[row]] - 1
                surplus[labels[row]] -= 2
            start = stop
        best = 0
        for row in range(len(labels)):
            if scores[row] > scores[best]:
                best = row
        if scores[best] == 0:
            break
        chosen[best] = True
    return chosen
