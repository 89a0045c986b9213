"""Finding spectra that are flat, saturated, or of another shape than the rest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from fuzzysift.tables.corrections import snv
from fuzzysift.tables.options import option
from fuzzysift.tables.preprocessing import spectrum_columns

FLAT, SATURATED, OUTLYING = "flat", "saturated", "outlying"
MEANINGS = {
    FLAT: "every point has the same value",
    SATURATED: "the top is cut off level",
    OUTLYING: "the shape is far from the usual ones",
}
# A top that is level only by rounding falls away by no more than a few of the smallest steps.
SATURATED_POINTS, ROUNDING_STEPS = 3, 10
BINS, COMPONENTS, FOLDS, FEWEST_UNITS = 128, 10, 5, 10
# New spectra lie somewhat beyond the old ones. The box is widened by this share of each side, but
# by no more than this share of a spectrum's own standard deviation.
MARGIN, WIDEST = 0.5, 0.1
TRIMMED = 0.05  # The share set aside at first, so that like outliers do not vouch for each other.
# An outlier's distance is this many times the median, and this many deviations on a log scale.
LEAST_RATIO, DEVIATIONS = 4.0, 3.5


def recording_faults(spectra: np.ndarray) -> np.ndarray:
    """For each raw spectrum `FLAT`, `SATURATED` or "". It is judged on its own."""
    faults = np.full(len(spectra), "", dtype=object)
    top = spectra == np.fmax.reduce(spectra, axis=1, keepdims=True)
    for row in np.flatnonzero(top.sum(axis=1) >= SATURATED_POINTS):
        known = ~np.isnan(spectra[row])
        values, level = spectra[row, known], top[row, known]
        if level.all():
            faults[row] = FLAT
        elif np.convolve(level, np.ones(SATURATED_POINTS)).max() == SATURATED_POINTS:
            edges = np.abs(np.diff(values))[level[1:] != level[:-1]]
            if edges.max() > ROUNDING_STEPS * _resolution(values):
                faults[row] = SATURATED
    return faults


def _resolution(values: np.ndarray) -> float:
    """The step that the values were rounded to, or more: the least by which their gaps differ."""
    differences = np.diff(np.unique(np.diff(np.unique(values))), prepend=0)
    return differences[differences > 1e-9 * np.ptp(values)].min(initial=np.inf)


@dataclass(frozen=True)
class Shapes:
    """The shapes that a table's spectra take: a box in their first principal components.

    Height and offset do not count, and neither do a few stray points.
    """

    columns: list[str]
    centre: np.ndarray
    components: np.ndarray  # Components × bins.
    reach: np.ndarray  # The least and the greatest score on each component.
    limit: float = np.inf  # The distance from the box beyond which a spectrum is outlying.

    @classmethod
    def learn(cls, features: pd.DataFrame, units: np.ndarray) -> tuple[Self | None, np.ndarray]:
        """The shapes, if there are enough spectra, and which of these are outlying.

        Each is measured against the shapes of other units, as a new one will be.
        """
        columns, units = spectrum_columns(features), pd.factorize(units)[0]
        if not columns or units.max() + 1 < FEWEST_UNITS:
            return None, np.zeros(len(features), dtype=bool)
        outlines = _outlines(features[columns])
        distances = np.linalg.norm(outlines - np.median(outlines, axis=0), axis=1)
        sound = recording_faults(features[columns].to_numpy(float, na_value=np.nan)) == ""
        sound |= sound.mean() < 0.5  # Then a level top is how this instrument records.
        usual = sound & (distances <= np.quantile(distances[sound], 1 - TRIMMED))
        count = min(COMPONENTS, (units.max() + 1) // 4)  # Few enough to show no single spectrum.
        for _ in range(2):
            for fold in range(FOLDS):
                held = units % FOLDS == fold
                if len(others := outlines[usual & ~held]):
                    distances[held] = cls._around(columns, others, count)._distances(outlines[held])
            logs = np.log(distances[sound] + 1e-6)
            spread = 1.4826 * np.median(np.abs(logs - np.median(logs)))
            limit = float(np.exp(np.median(logs) + max(DEVIATIONS * spread, np.log(LEAST_RATIO))))
            usual = sound & (distances <= limit)
        return cls._around(columns, outlines[usual], count, limit), distances > limit

    @classmethod
    def _around(
        cls, columns: list[str], outlines: np.ndarray, count: int, limit: float = np.inf
    ) -> Self:
        centre = outlines.mean(axis=0)
        centred = outlines - centre
        components = np.linalg.eigh(centred.T @ centred)[1].T[::-1][:count]
        scores = centred @ components.T
        reach = np.array([scores.min(axis=0), scores.max(axis=0)])
        return cls(columns, centre, components, reach, limit)

    def outlying(self, features: pd.DataFrame) -> np.ndarray:
        return self._distances(_outlines(features[self.columns])) > self.limit

    def _distances(self, outlines: np.ndarray) -> np.ndarray:
        centred = outlines - self.centre
        margins = np.minimum(
            MARGIN * np.ptp(self.reach, axis=0), WIDEST * np.sqrt(len(self.centre))
        )
        low, high = self.reach + np.outer([-1, 1], margins)
        nearest = (centred @ self.components.T).clip(low, high) @ self.components
        return np.sqrt(np.mean((centred - nearest) ** 2, axis=1))

    def to_json(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any], names: Sequence[str]) -> Self:
        columns = list(saved["columns"])
        centre, components, reach = (
            np.array(saved[name], dtype=float) for name in ("centre", "components", "reach")
        )
        count, bins = len(components), min(BINS, len(columns))
        sizes = (centre.shape, components.shape, reach.shape)
        if not set(columns) <= set(names) or sizes != ((bins,), (count, bins), (2, count)):
            raise ValueError("its shapes are of other spectra")
        return cls(columns, centre, components, reach, float(saved["limit"]))


def _outlines(spectra: pd.DataFrame) -> np.ndarray:
    """Each spectrum's median in bins along the axis, scaled by SNV."""
    values = spectra.to_numpy(float, na_value=np.nan)
    if np.isnan(values).any():
        bridged = pd.DataFrame(values).interpolate(axis=1, limit_direction="both")
        values = bridged.fillna(0).to_numpy()
    bins = np.array_split(values, min(BINS, values.shape[1]), axis=1)
    return snv(np.column_stack([np.median(points, axis=1) for points in bins]))


def notes_on_faults(
    raw: pd.DataFrame, features: pd.DataFrame, units: np.ndarray, name: Callable[[np.ndarray], str]
) -> list[str]:
    """Sentences on a training table's faulty spectra. `name` lists the rows in a mask."""
    if not (columns := spectrum_columns(raw)):
        return []
    faults = _faults(raw[columns], Shapes.learn(features, units)[1])
    notes = [
        f"{odd.sum():,} of {len(odd):,} spectra {'is' if odd.sum() == 1 else 'are'} {fault} "
        f"({meaning}): {name(odd)}."
        for fault, meaning in MEANINGS.items()
        if (odd := faults == fault).any()
    ]
    if notes:
        notes[-1] += f" Faulty spectra stay in, unless you leave them out with {option('where')}."
    return notes


def find_new_faults(raw: pd.DataFrame, features: pd.DataFrame, shapes: Shapes | None) -> np.ndarray:
    """Each new row's fault or "", from its spectrum before and after preprocessing."""
    if shapes is None:
        return np.full(len(raw), "", dtype=object)
    return _faults(raw[shapes.columns], shapes.outlying(features))


def _faults(spectra: pd.DataFrame, outlying: np.ndarray) -> np.ndarray:
    faults = recording_faults(spectra.to_numpy(float, na_value=np.nan))
    faults[(faults == "") & outlying] = OUTLYING
    return faults
