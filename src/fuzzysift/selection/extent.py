"""Where a range lies, in words that select exactly the rows that it counts."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.selection.ranges import each_range


def with_extents(ranges: pd.DataFrame, features: pd.DataFrame) -> pd.DataFrame:
    """The table with each range in words, and in a pair also the partner's side."""
    own, others = [], []
    for found in each_range(ranges):
        own.append(extent(found, features[found.feature]))
        paired = found.kind == "together"
        others.append(extent(found.other, features[found.partner]) if paired else None)
    return ranges.assign(extent=pd.array(own, "str"), partner_extent=pd.array(others, "str"))


def extent(found: Any, values: pd.Series) -> str:
    """For a row of `ranges_`, given its feature's values.

    "Up to" and "to" include the number that they name, and "above" does not.
    """
    if found.levels is not None:
        *others, last = map(str, found.levels)
        return f"{', '.join(others)} or {last}" if others else last
    if pd.isna(found.low):
        return "missing"
    known = np.unique(values.dropna().to_numpy(dtype=float))
    if found.low == found.high:
        return plain_number(found.low)
    if len(known) == 2:  # Yes and no have no edge.
        return plain_number(known[int(found.low > known[0])])
    edge = partial(_edge, known=known, coarse=3 * len(known) <= values.count())
    if found.low <= known[0]:
        return f"up to {edge(found.high, 'right')}"
    if found.high >= known[-1]:
        return f"above {edge(found.low, 'right')}"
    low, high = edge(found.low, "left"), edge(found.high, "right")
    return low if low == high else f"{low} to {high}"


def plain_number(value: float, digits: int | None = None) -> str:
    """To `digits` significant digits, or in full, and never in scientific notation."""
    return np.format_float_positional(value + 0.0, digits, fractional=False, trim="-")


def _edge(edge: float, side: Any, known: np.ndarray, coarse: bool) -> str:
    """A short number that parts the sorted values as `edge` does, when equals fall on `side`."""
    spread = known[-1 - len(known) // 4] / 2 - known[len(known) // 4] / 2
    # Three digits, and more where the values lie far from zero.
    fewest = 3 + int(np.log10(max(1.0, abs(edge) / spread))) if spread > 0 else 3
    numbers = [float(f"{edge:.{digits}g}") for digits in range(min(fewest, 17), 18)]
    if np.array_equal(known, known.round()):
        numbers.insert(0, np.floor(edge) if side == "right" else np.ceil(edge))
    if coarse:  # A value that occurs reads best.
        nearest = known[np.searchsorted(known, edge, side) - (side == "right")]
        numbers.insert(0, float(f"{nearest:.{fewest + 1}g}"))
    places = np.searchsorted(known, numbers, side)
    return plain_number(numbers[np.argmax(places == places[-1])])
