"""Where a range lies, in words that select exactly the rows that it counts."""

from typing import Any

import numpy as np
import pandas as pd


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
    if found.low <= known[0]:
        return f"up to {_edge(found.high, known, 'right')}"
    if found.high >= known[-1]:
        return f"above {_edge(found.low, known, 'right')}"
    low, high = _edge(found.low, known, "left"), _edge(found.high, known, "right")
    return low if low == high else f"{low} to {high}"


def plain_number(value: float, digits: int | None = None) -> str:
    """To `digits` significant digits, or in full, and never in scientific notation."""
    return np.format_float_positional(value + 0.0, digits, fractional=False, trim="-")


def _edge(edge: float, known: np.ndarray, side: Any) -> str:
    """A short number that parts the sorted values as `edge` does, when equals fall on `side`."""
    spread = known[-1 - len(known) // 4] / 2 - known[len(known) // 4] / 2
    # Three digits, and more where the values lie far from zero.
    fewest = 3 + int(np.log10(max(1.0, abs(edge) / spread))) if spread > 0 else 3
    numbers = [float(f"{edge:.{digits}g}") for digits in range(min(fewest, 17), 18)]
    if np.array_equal(known, known.round()):
        numbers.insert(0, np.floor(edge) if side == "right" else np.ceil(edge))
    places = np.searchsorted(known, numbers, side)
    return plain_number(numbers[np.argmax(places == places[-1])])
