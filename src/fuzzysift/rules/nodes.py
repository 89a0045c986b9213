"""Round numbers, spread over each column's values, between which a ramp may run."""

from typing import NamedTuple, Self

import numpy as np

from fuzzysift.boost.bins import find_edges
from fuzzysift.core.filling import find_fill_values

BINS = 40
# Where nodes lie among a column's bins. The outer ones leave out its most extreme values.
PLACES = np.array([0.025, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.975])
# Rounding may move a node by this share of the way to the next. Few values are kept as they are.
LEEWAY, LEEWAY_AMONG_FEW = 0.35, 0.02
# Values are told apart only where 15 digits can print the difference, and nothing overflows.
RESOLUTION, SMALLEST_STEP, LARGEST = 1e-12, 1e-200, 1e200


class Nodes(NamedTuple):
    values: np.ndarray  # Columns × PLACES, rising. A column with fewer repeats its last.
    counts: np.ndarray
    fill: np.ndarray  # Each column's median, rounded.

    @classmethod
    def learn(cls, matrix: np.ndarray) -> Self:
        ordered = np.sort(np.ascontiguousarray(matrix.T)).clip(-LARGEST, LARGEST)
        for column, values in find_fill_values(ordered).items():
            kept = np.where(np.isin(ordered[column], values), np.nan, ordered[column])
            ordered[column] = np.sort(kept)
        present = np.count_nonzero(~np.isnan(ordered), axis=1)
        least, most = np.zeros((2, len(ordered), BINS))
        bins = np.ones(len(ordered), int)
        for column in np.flatnonzero(present).tolist():
            values = ordered[column, : present[column]]
            bins[column] = find_edges(values, least[column], most[column])
        few = bins[:, None] <= len(PLACES)
        chosen = np.where(few, np.arange(len(PLACES)), PLACES * bins[:, None] + 1e-9).astype(int)
        values = np.take_along_axis(least, np.minimum(chosen, bins[:, None] - 1), axis=1)
        alike = np.diff(values) <= RESOLUTION * np.abs(values[:, 1:]) + SMALLEST_STEP
        values[:, 1:][alike] = np.nan
        values.sort()
        steps = np.pad(np.diff(values), [(0, 0), (1, 1)], constant_values=np.nan)
        leeway = np.fmin(steps[:, :-1], steps[:, 1:]) * np.where(few, LEEWAY_AMONG_FEW, LEEWAY)
        leeway = np.nan_to_num(leeway, nan=np.inf).clip(max=LARGEST)
        medians = np.nan_to_num(ordered[np.arange(len(ordered)), present // 2])
        return cls(
            np.fmax.accumulate(roundest(values, leeway), axis=1),
            np.count_nonzero(~np.isnan(values), axis=1),
            roundest(medians, leeway.min(axis=1)),
        )


def roundest(values: np.ndarray, leeway: np.ndarray | float) -> np.ndarray:
    """Within `leeway` of each value, a multiple of the coarsest of ..., 10, 5, 2, 1, 0.5, ..."""
    decade = 10.0 ** np.ceil(np.log10(2 * leeway))
    best = values
    for step in (decade / 10, decade / 5, decade / 2, decade):
        rounded = np.round(values / step) * step
        best = np.where(np.abs(rounded - values) <= leeway, rounded, best)
    return best
