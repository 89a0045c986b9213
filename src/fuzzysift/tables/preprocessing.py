"""The preprocessing of each row's spectrum."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.names import listing
from fuzzysift.tables.options import TableOptions, option
from fuzzysift.tables.spectra import SHORTEST_AXIS, axis, axis_columns, stretches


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
