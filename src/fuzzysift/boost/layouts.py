"""Fixed sets of terms, laid out without the labels: lines, curves and broad interactions."""

from typing import NamedTuple

import numpy as np

from fuzzysift.boost.constants import (
    BROAD_DEPTH,
    BROAD_TERMS,
    CURVE_PIECES,
    CURVE_VALUES,
    LEVEL_SCALE,
    LINE_SCALE,
    MOST_LEVELS,
    PIECE_SCALE,
)
from fuzzysift.boost.inputs import LEVEL, Encoding, usual_quantiles
from fuzzysift.boost.terms import LEVEL_CODES, Sets


class Layout(NamedTuple):
    """Terms of one depth. A larger scale means a weaker penalty on the term's components."""

    depth: int
    sets: Sets
    scales: np.ndarray


class Outline(NamedTuple):
    """Each input's sorted sample, and its extremes, and its range and spread without outliers."""

    ordered: np.ndarray
    n_levels: np.ndarray  # 0 for a numeric input.
    least: np.ndarray
    most: np.ndarray
    low: np.ndarray
    high: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, ordered: np.ndarray, encoding: Encoding) -> "Outline":
        least, lower, upper, most = usual_quantiles(ordered, [0, 0.05, 0.95, 1]).T
        margin = np.where(upper > lower, (upper - lower) / 2, np.inf)
        low, high = np.maximum(least, lower - margin), np.minimum(most, upper + margin)
        inside = np.clip(ordered, low[:, None], high[:, None])
        two_valued = ((inside == low[:, None]) | (inside == high[:, None])).all(axis=1)
        # Standardising would magnify a rare flag.
        spread = np.where(two_valued, (high - low) / 2, inside.std(axis=1))
        n_levels = np.where(encoding.kinds == LEVEL, encoding.fill + 1, 0).astype(int)
        return cls(ordered, n_levels, least, most, low, high, spread)

    @property
    def numeric(self) -> np.ndarray:
        return np.flatnonzero((self.n_levels == 0) & (self.spread > 0))


def _quantiles(ordered: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return ordered[:, (shares * (ordered.shape[1] - 1)).round().astype(int)]


def lines(outline: Outline) -> Layout:
    """A straight line for each numeric input, level beyond its outliers, and a step per level."""
    numeric = outline.numeric
    low, high = outline.low[numeric], outline.high[numeric]
    inputs, codes = np.nonzero(np.arange(MOST_LEVELS) < outline.n_levels[:, None])
    steps = Sets.of_levels(inputs, codes[:, None] == np.arange(LEVEL_CODES))
    scales = np.append((high - low) / outline.spread[numeric], np.full(len(inputs), LEVEL_SCALE))
    return Layout(1, Sets.join([Sets.ramps(numeric, low, high), steps]), scales)


def curves(outline: Outline, rows: int) -> Layout | None:
    """The lines, and a triangular partition of each numeric input at its quantiles.

    A partition is written as one ramp between each two nodes, so the penalty falls on the
    differences between neighbouring components.
    """
    numeric = outline.numeric
    pieces = min(CURVE_PIECES, CURVE_VALUES // max(len(numeric) * rows, 1))
    nodes = _quantiles(outline.ordered, np.linspace(0, 1, pieces + 1))[numeric]
    nodes = np.clip(nodes, outline.low[numeric, None], outline.high[numeric, None])
    rising = np.diff(nodes, axis=1) > 0
    counts = rising.sum(axis=1)
    which, piece = np.nonzero(rising & (counts > 1)[:, None])
    if not len(which):
        return None
    ramps = Sets.ramps(numeric[which], nodes[which, piece], nodes[which, piece + 1])
    straight = lines(outline)
    scales = np.append(LINE_SCALE * straight.scales, PIECE_SCALE / np.sqrt(counts[which]))
    return Layout(1, Sets.join([straight.sets, ramps]), scales)


def broad_interactions(outline: Outline, rng: np.random.Generator) -> Layout | None:
    """Grids of wide fuzzy sets on random inputs. Together they act like a smooth kernel."""
    usable = np.append(outline.numeric, np.flatnonzero(outline.n_levels > 1))
    if len(usable) < 2:
        return None
    count = BROAD_TERMS * BROAD_DEPTH
    inputs = rng.permutation(np.resize(rng.permutation(usable), count))
    picked = outline.ordered[inputs, rng.integers(outline.ordered.shape[1], size=count)]
    median = outline.ordered[inputs, outline.ordered.shape[1] // 2]
    centre = 0.7 * np.clip(picked, outline.low[inputs], outline.high[inputs]) + 0.3 * median
    reach = outline.spread[inputs] * rng.uniform(0.5, 1.2, count)
    sets = Sets.ramps(inputs, centre - reach, centre + reach)
    categorical = outline.n_levels[inputs] > 0
    admitted = np.arange(LEVEL_CODES) == picked[categorical, None]
    for field, values in zip(sets, Sets.of_levels(inputs[categorical], admitted), strict=True):
        field[categorical] = values
    return Layout(BROAD_DEPTH, sets, np.ones(BROAD_TERMS << BROAD_DEPTH))
