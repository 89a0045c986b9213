"""Corrections of rows × columns. Each treats a row alone, so it learns nothing from the others."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter
from scipy.special import pdtrc

from fuzzysift.tables.spectra import SHORTEST_AXIS

# A spike is at most 3 points wide, and stands this many usual steps above the points around it.
SPIKE_WINDOW, SPIKE_STEPS, STEP_WINDOW = 7, 8, 21
# The baseline bends over about this share of the axis, whatever the spacing of the points.
BASELINE_SPAN = 1 / 40


def find_spikes(spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where a spectrum leaps above its running median, and that median. One with gaps has none."""
    spikes, medians = np.zeros(spectra.shape, dtype=bool), spectra.copy()
    for row in np.flatnonzero(np.isfinite(spectra).all(axis=1)):
        steps = np.abs(np.diff(spectra[row], prepend=spectra[row, 0]))
        if np.count_nonzero(steps) < SPIKE_WINDOW:
            continue
        # The flanks of a real peak are steep too. A saturated stretch has no steps at all.
        local = median_filter(steps, STEP_WINDOW, mode="mirror")
        usual = np.maximum(local, np.median(steps[steps > 0]))
        medians[row] = median_filter(spectra[row], SPIKE_WINDOW, mode="mirror")
        spikes[row] = spectra[row] - medians[row] > SPIKE_STEPS * usual
    return spikes, medians


def has_stray_spikes(spectra: np.ndarray, parts: Sequence[slice]) -> bool:
    """Whether there are spikes, and they fall at random. A narrow peak recurs at its place."""
    spikes = np.hstack([find_spikes(spectra[:, part])[0] for part in parts])
    counts = maximum_filter1d(spikes, 3, axis=1).sum(axis=0)
    return bool(counts.any() and pdtrc(counts.max() - 1, counts.mean()) * len(counts) > 0.01)


def despike(spectra: np.ndarray, parts: Sequence[slice]) -> np.ndarray:
    """Replace each spike, and the point on either side of it, by the running median."""
    spikes, medians = zip(*(find_spikes(spectra[:, part]) for part in parts), strict=True)
    return np.where(maximum_filter1d(np.hstack(spikes), 3, axis=1), np.hstack(medians), spectra)


def remove_baseline(spectra: np.ndarray, parts: Sequence[slice]) -> np.ndarray:
    """Asymmetric least squares (Eilers and Boelens), on each side of a gap in the axis."""
    from chemotools.baseline import AsLs

    corrected = []
    for values in (spectra[:, part] for part in parts):
        if values.shape[1] < SHORTEST_AXIS:
            corrected.append(values - values.min(axis=1, keepdims=True))
            continue
        smoother = AsLs(lam=max(BASELINE_SPAN * spectra.shape[1], 2.0) ** 4)
        # It starts from the weights of the spectrum that it was fitted on, so that one is fixed.
        corrected.append(smoother.fit(np.cos([np.arange(values.shape[1])])).transform(values))
    return np.hstack(corrected)


def snv(spectra: np.ndarray) -> np.ndarray:
    """The standard normal variate. A flat spectrum becomes 0."""
    centred = spectra - spectra.mean(axis=1, keepdims=True)
    spreads = centred.std(axis=1, keepdims=True)
    return centred / np.where(spreads > 0, spreads, 1.0)


def remove_dilution(values: np.ndarray) -> np.ndarray:
    """Divide each row by the geometric mean of its values above 0."""
    seen = values > 0
    logs = np.log(np.where(seen, values, 1.0))
    return values / np.exp(logs.sum(axis=1) / np.maximum(seen.sum(axis=1), 1))[:, None]
