"""Columns named by numbers, such as wavenumbers, and the preprocessing of each row's spectrum."""

import re
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.options import TableOptions, option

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


class Preprocessing(NamedTuple):
    """SNV, then Savitzky-Golay. Each row is treated alone, so nothing is learned from others."""

    snv: bool = False
    savgol: int | None = None
    savgol_order: int = 2
    derivative: int = 0

    @classmethod
    def of(cls, options: TableOptions) -> Self:
        return cls(*(getattr(options, name) for name in cls._fields))

    def notes(self) -> list[str]:
        """What is done, in sentences."""
        snv = "Each spectrum is scaled to mean 0 and standard deviation 1 (SNV)."
        savgol = (
            f"Each spectrum is filtered by Savitzky-Golay: {self.savgol} points, "
            f"order {self.savgol_order}, derivative {self.derivative}."
        )
        return [snv] * self.snv + [savgol] * bool(self.savgol)

    def apply(self, features: pd.DataFrame) -> pd.DataFrame:
        """Change the axis columns. Refusals name a sample by the frame's index."""
        if not (self.snv or self.savgol):
            return features
        asked = option("snv" if self.snv else "savgol")
        names = axis_columns(features.select_dtypes("number").columns)
        positions = axis(names)
        if positions is None:
            raise Refusal(
                f"{asked} needs spectra: at least {SHORTEST_AXIS} columns named by numbers that "
                f"only rise or only fall. If each spectrum is a column, add {option('transposed')}."
            )
        spectra = features[names].to_numpy(dtype=float)
        if (gaps := np.isnan(spectra)).any():
            row, column = np.argwhere(gaps)[0]
            raise Refusal(
                f"{asked} needs whole spectra, but number {features.index[row]} has no value at "
                f"{names[column]}. Fill the gap or remove that spectrum."
            )
        if self.snv:
            if (flat := np.ptp(spectra, axis=1) == 0).any():
                raise Refusal(
                    f"Spectrum number {features.index[flat.argmax()]} is flat, so {asked} cannot "
                    "scale it. Remove it."
                )
            spectra = spectra - spectra.mean(axis=1, keepdims=True)
            spectra /= spectra.std(axis=1, keepdims=True)
        if self.savgol:
            spectra = self._filter(spectra, self.savgol, np.median(np.diff(positions)))
        changed = pd.DataFrame(spectra, index=features.index, columns=names)
        return pd.concat([features.drop(columns=names), changed], axis=1)[features.columns]

    def _filter(self, spectra: np.ndarray, window: int, step: float) -> np.ndarray:
        from scipy.signal import savgol_filter

        if window > spectra.shape[1]:
            raise Refusal(
                f"{option('savgol')} is wider than the {spectra.shape[1]} points there are."
            )
        filtered = savgol_filter(spectra, window, self.savgol_order, self.derivative, axis=1)
        # Per unit of the axis, so that a descending axis gives the same derivative.
        return filtered / step**self.derivative
