"""Columns named by numbers, such as wavenumbers, and the preprocessing of each row's spectrum."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.names import listing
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


def stretches(positions: np.ndarray) -> list[slice]:
    """The parts of an axis between its gaps, which are steps far wider than those around them."""
    steps = pd.Series(np.abs(np.diff(positions)))
    widths = (steps / steps.rolling(11, center=True, min_periods=1).median()).to_numpy()
    # On an axis whose names were rounded, double steps are common and are no gaps.
    wide = widths > (2.5 if np.mean(widths > 1.5) > 0.1 and np.sum(widths > 1.5) > 3 else 1.5)
    return [slice(*ends) for ends in pairwise([0, *np.flatnonzero(wide) + 1, len(positions)])]


class Preprocessing(NamedTuple):
    """SNV, then Savitzky-Golay. Each row is treated alone, so nothing is learned from others."""

    snv: bool = False
    savgol: int | None = None
    savgol_order: int = 2
    derivative: int = 0
    across_gaps: bool = False  # As the spectra of a model in format 1 were filtered.

    @classmethod
    def of(cls, options: TableOptions, across_gaps: bool = False) -> Self:
        return cls(
            options.snv, options.savgol, options.savgol_order, options.derivative, across_gaps
        )

    @property
    def active(self) -> bool:
        return bool(self.snv or self.savgol)

    def notes(self, features: pd.DataFrame) -> list[str]:
        """What is done, in sentences."""
        notes = ["Each spectrum is scaled to mean 0 and standard deviation 1 (SNV)."] * self.snv
        if self.savgol:
            notes.append(
                f"Each spectrum is filtered by Savitzky-Golay: {self.savgol} points, "
                f"order {self.savgol_order}, derivative {self.derivative}."
            )
            names, positions = self._axis(features)
            if ends := [names[part.stop - 1] for part in stretches(positions)[:-1]]:
                notes.append(
                    f"The axis has a gap after {listing(ends, quoted=False)}. Each side of a gap "
                    "is filtered on its own."
                )
        return notes

    def faults(self, features: pd.DataFrame) -> dict[int, str]:
        """The rows that cannot be preprocessed, by position. The frame's index names them."""
        if not self.active:
            return {}
        names = self._axis(features)[0]
        spectra, faults = features[names].to_numpy(dtype=float), {}
        for row in np.flatnonzero(np.isnan(spectra).any(axis=1)):
            faults[int(row)] = (
                f"{self._asked} needs whole spectra, but number {features.index[row]} has no value "
                f"at {names[np.isnan(spectra[row]).argmax()]}. Fill the gap or remove the spectrum."
            )
        for row in np.flatnonzero(np.ptp(spectra, axis=1) == 0) if self.snv else []:
            faults[int(row)] = (
                f"Spectrum number {features.index[row]} is flat, so {self._asked} cannot scale it. "
                "Remove it."
            )
        return faults

    def apply(self, features: pd.DataFrame) -> pd.DataFrame:
        """Change the axis columns. Refusals name a sample by the frame's index."""
        if not self.active:
            return features
        if faults := self.faults(features):
            raise Refusal(faults[min(faults)])
        names, positions = self._axis(features)
        spectra = features[names].to_numpy(dtype=float)
        if self.snv:
            spectra = spectra - spectra.mean(axis=1, keepdims=True)
            spectra /= spectra.std(axis=1, keepdims=True)
        if self.savgol:
            if self.savgol > len(names):
                raise Refusal(
                    f"{option('savgol')} is wider than the {len(names)} points there are."
                )
            parts = [slice(None)] if self.across_gaps else stretches(positions)
            spectra = np.hstack([self._filter(spectra[:, at], positions[at]) for at in parts])
        changed = pd.DataFrame(spectra, index=features.index, columns=names)
        return pd.concat([features.drop(columns=names), changed], axis=1)[features.columns]

    @property
    def _asked(self) -> str:
        return option("snv" if self.snv else "savgol")

    def _axis(self, features: pd.DataFrame) -> tuple[list[str], np.ndarray]:
        names = axis_columns(features.select_dtypes("number").columns)
        if (positions := axis(names)) is None:
            raise Refusal(
                f"{self._asked} needs spectra: at least {SHORTEST_AXIS} columns named by numbers "
                "that only rise or only fall. If each spectrum is a column, add "
                f"{option('transposed')}."
            )
        return names, positions

    def _filter(self, spectra: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Filter a stretch. One that is shorter than the window gets a single polynomial."""
        from scipy.signal import savgol_filter

        if len(positions) <= self.derivative:
            raise Refusal(
                f"Between its gaps, the axis at {positions[0]:g} has too few points for "
                f"{option('derivative')}. Leave them out with {option('ignore')}."
            )
        if len(positions) == 1:
            return spectra
        window = min(self.savgol or 1, len(positions))
        order = min(self.savgol_order, window - 1)
        filtered = savgol_filter(spectra, window, order, self.derivative, axis=1)
        # Per unit of the axis, so that a descending axis gives the same derivative.
        return filtered / np.median(np.diff(positions)) ** self.derivative
