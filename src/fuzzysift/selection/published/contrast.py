"""How sharply a range sets one class apart, by the G statistic."""

from typing import Any

import numpy as np

from fuzzysift.core.compiled import kernel
from fuzzysift.selection.bins import sort_by_rate

# A range with two cuts is picked from more rivals than a range that runs to an end.
SECOND_CUT_PENALTY = 4.0


@kernel
def _cell(observed: Any, expected: Any) -> Any:
    observed = max(observed, np.float32(0.0))
    root = np.sqrt(observed * max(expected, np.float32(0.0)))
    return observed / max(observed + expected + np.float32(4.0) * root, np.float32(1e-20))


@kernel
def contrast(hits: float, size: float, all_hits: float, total: float) -> float:
    """G = 2 Σ O ln(O / E) over the 2 × 2 table of inside or not, against one class or not.

    A range of weight `size` holds `hits` of the class, and all rows hold `all_hits` in `total`.
    The logarithm is Borchardt's 6 (O - E) / (O + E + 4 √(O E)), which compiles to vector code.
    """
    expected = all_hits * (size / total)
    others = total - size - all_hits
    cells = (
        _cell(hits, expected)
        - _cell(size - hits, size - expected)
        - _cell(all_hits - hits, all_hits - expected)
        + _cell(others + hits, others + expected)
    )
    return np.float32(12.0) * (hits - expected) * cells


@kernel
def scan_intervals(hits: np.ndarray, sizes: np.ndarray, best: np.ndarray) -> None:
    """Raise `best` to each draw's highest penalised contrast over all runs of bins.

    `hits` (bins + 1 × draws) and `sizes` are cumulative, starting from 0.
    """
    bins = len(sizes) - 1
    all_hits, total = hits[bins], sizes[bins]
    for start in range(bins):
        # A run to the last bin mirrors a run from the first.
        for stop in range(start + 1, bins):
            size = sizes[stop] - sizes[start]
            penalty = np.float32(SECOND_CUT_PENALTY if start else 0.0)
            before, through = hits[start], hits[stop]
            for draw in range(len(best)):
                score = contrast(through[draw] - before[draw], size, all_hits[draw], total)
                best[draw] = max(best[draw], score - penalty)


@kernel(allocates=True)
def scan_sets(hits: np.ndarray, sizes: np.ndarray, best: np.ndarray) -> None:
    """As `scan_intervals`, over all sets of bins."""
    bins = len(sizes) - 1
    order, bin_hits, bin_sizes = np.empty(bins, np.int64), np.empty(bins), np.empty(bins)
    for draw in range(len(best)):
        for level in range(bins):
            order[level] = level
            bin_hits[level] = hits[level + 1, draw] - hits[level, draw]
            bin_sizes[level] = sizes[level + 1] - sizes[level]
        sort_by_rate(order, bin_hits, bin_sizes)
        inside = size = 0.0
        for place in range(bins - 1):
            inside += bin_hits[order[place]]
            size += bin_sizes[order[place]]
            score = contrast(inside, size, np.float64(hits[bins, draw]), np.float64(sizes[bins]))
            best[draw] = max(best[draw], score)
