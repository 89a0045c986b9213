"""Columns named by numbers, such as wavenumbers: the axis of a spectrum."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pandas as pd

SHORTEST_AXIS = 8
_LEAST_POSITION = 100  # Counters start below this, and wavelengths and wavenumbers above.
_POSITION = re.compile(
    r"(?P<prefix>[^\W\d_][^\d]*?|)(?P<number>(?<![^\W_])-?\d+(?:[.,]\d+)?(?:e[+-]?\d+)?"
    r"|\d+(?:[.,_]\d+)?)(?:[ _.]?(?P<unit>nm|[µμu]m|cm[-.]1|cm⁻¹|ppm))?",
    re.I,
)
_AXIS_WORD = re.compile(
    r"(.*[\W_])?(w[nl]|wave[ _.]?(number|length)|raman[ _.]?shift|lambda|nm|ppm)[\W_]*", re.I
)


def positions_of(names: Iterable[object]) -> np.ndarray:
    """The number in each name, such as 1801.264 in `X1801.264`, or NaN."""
    matches = (_POSITION.fullmatch(str(name)) for name in names)
    return np.array([_number(found) if found else np.nan for found in matches])


def axis(names: Iterable[object]) -> np.ndarray | None:
    """The positions, if all the names form one axis."""
    names = [str(name) for name in names]
    return positions_of(names) if names and axis_columns(names) == names else None


def axis_columns(names: Iterable[str]) -> list[str]:
    """The names that form an axis, in a table that may have other columns too.

    They are numbers that only rise or only fall, all after the same letters or none.
    """
    return list(_longest_axis(tuple(names)))


def named_like(name: str, names: Iterable[str]) -> list[str]:
    """The names that are numbers after the same letters as this one."""
    [prefix] = _families([name])
    return [found.string for found in _families(names)[prefix]]


@lru_cache(maxsize=4)  # Many steps ask this of the same wide table.
def _longest_axis(names: tuple[str, ...]) -> list[str]:
    axes = filter(_is_axis, _families(names).values())
    return [found.string for found in max(axes, key=len, default=[])]


def _families(names: Iterable[str]) -> dict[str, list[re.Match[str]]]:
    families = defaultdict(list)
    for name in names:
        if found := _POSITION.fullmatch(name):
            families[found["prefix"]].append(found)
    return families


def is_even(positions: np.ndarray) -> bool:
    """Whether nearly every step along an axis is about as wide as the one before."""
    steps = np.abs(np.diff(positions))
    return bool(
        np.mean(np.maximum(steps[1:], steps[:-1]) < 1.5 * np.minimum(steps[1:], steps[:-1])) >= 0.85
    )


def _number(found: re.Match[str]) -> float:
    return float(found["number"].replace(",", ".").replace("_", "."))


def _is_axis(family: list[re.Match[str]]) -> bool:
    if len(family) < SHORTEST_AXIS:
        return False
    positions = np.array([_number(found) for found in family])
    steps, prefix = np.diff(positions), family[0]["prefix"]
    if not ((steps > 0).all() or (steps < 0).all()):
        return False
    if not prefix or family[0]["unit"] or _AXIS_WORD.fullmatch(prefix):
        return True
    # Other letters also number questions, genes and peaks. Those count from 1, or lie unevenly.
    if not is_even(positions):
        return False
    from_r = prefix in ("X", "x")  # R puts this before a name that starts with a digit.
    if (positions % 1).any():
        return from_r or positions.max() >= _LEAST_POSITION
    return positions.min() >= _LEAST_POSITION and (from_r or np.abs(steps).min() > 1)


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
