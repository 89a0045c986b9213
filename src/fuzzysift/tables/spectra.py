"""Columns named by numbers, such as wavenumbers: the axis of a spectrum."""

import re
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pandas as pd

SHORTEST_AXIS = 8
_POSITION = re.compile(r"(-?\d+(?:[.,]\d+)?(?:e[+-]?\d+)?) ?(?:nm|[µμu]m|cm-1|cm⁻¹|ppm)?", re.I)


def axis(names: Iterable[object]) -> np.ndarray | None:
    """The positions, if every name is a number and they only rise or only fall."""
    positions = []
    for name in names:
        if not (number := _POSITION.fullmatch(str(name))):
            return None
        positions.append(float(number[1].replace(",", ".")))
    steps = np.diff(positions)
    if len(positions) < SHORTEST_AXIS or not ((steps > 0).all() or (steps < 0).all()):
        return None
    return np.array(positions)


def axis_columns(names: Iterable[str]) -> list[str]:
    """The names that form an axis, in a table that may have other columns too."""
    numeric = [name for name in names if _POSITION.fullmatch(name)]
    return numeric if axis(numeric) is not None else []


def runs_of(selected: np.ndarray) -> np.ndarray:
    """The start and stop of each band of neighbouring selected points."""
    return np.flatnonzero(np.diff(selected, prepend=False, append=False)).reshape(-1, 2)


def stretches(positions: np.ndarray) -> list[slice]:
    """The parts of an axis between its gaps, which are steps far wider than those around them."""
    steps = pd.Series(np.abs(np.diff(positions)))
    widths = (steps / steps.rolling(11, center=True, min_periods=1).median()).to_numpy()
    # On an axis whose names were rounded, double steps are common and are no gaps.
    wide = widths > (2.5 if np.mean(widths > 1.5) > 0.1 and np.sum(widths > 1.5) > 3 else 1.5)
    return [slice(*ends) for ends in pairwise([0, *np.flatnonzero(wide) + 1, len(positions)])]
