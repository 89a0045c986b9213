"""Triangular fuzzy sets of several widths along an axis, and the peaks in their evidence."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.signal import find_peaks

WIDEST = 1 / 25  # The largest half-width of a window, as a share of the axis.
# A heavier recipe or a wider window can smear a band, so it must give this many times the z.
MARGIN = 1.1
# Two peaks are two bands if z dips this far between them, and further where the curve is jagged.
VALLEY, VALLEY_PER_JAG = 1.5, 3.0
FOOT = 2.0  # The z at which a band's hill ends.


class Windows(NamedTuple):
    """Each window's weights on the points, its centre, and its width's number."""

    weights: sparse.csr_array
    centres: np.ndarray
    scales: np.ndarray

    @classmethod
    def over(cls, parts: Sequence[slice]) -> "Windows":
        """Half-widths of 1, 4, 8, 16, ... points. No window crosses a gap between `parts`."""
        points, rows, places = parts[-1].stop, [], []
        widths = [1, *(2**n for n in range(2, 20) if 2**n <= max(WIDEST * points, 4))]
        for scale, width in enumerate(widths):
            for part in parts:
                for centre in sorted(
                    {*range(part.start, part.stop, width // 2 or 1), part.stop - 1}
                ):
                    near = np.arange(
                        max(centre - width + 1, part.start), min(centre + width, part.stop)
                    )
                    rows.append((near, (width - np.abs(near - centre)) / width**2))
                    places.append((centre, scale))
        columns, weights = map(np.concatenate, zip(*rows, strict=True))
        starts = np.cumsum([0, *(len(near) for near, _ in rows)])
        return cls(
            sparse.csr_array((weights.astype(np.float32), columns, starts)), *np.transpose(places)
        )

    def mean(self, window: int, spectra: np.ndarray) -> np.ndarray:
        """Each row's weighted mean in one window. It is missing if any of the points is."""
        own = self.weights[[window]]
        return spectra[:, own.indices] @ own.data / own.data.sum()

    def envelope(self, z: np.ndarray) -> np.ndarray:
        """At each point, the most extreme z of any width."""
        points = np.arange(self.weights.shape[1])
        each = [self.scales == scale for scale in np.unique(self.scales)]
        curves = np.array([np.interp(points, self.centres[own], z[own]) for own in each])
        return curves[np.abs(curves).argmax(axis=0), points]


class Peak(NamedTuple):
    """A hill in one width's curve of z. Its limits and its foot are ranges of points."""

    contrast: int
    sign: int
    window: int
    z: float
    limits: range
    foot: range


def separate_peaks(
    z: np.ndarray, windows: Windows, parts: Sequence[slice], critical: float
) -> list[Peak]:
    """The best peaks of all widths, each on a hill of its own."""
    peaks = [
        Peak(contrast, sign, *hill)
        for contrast, sign in product(range(len(z)), (1, -1))
        for hill in _hills(sign * z[contrast], windows, parts, critical)
    ]
    kept: list[Peak] = []
    for peak in sorted(peaks, key=lambda peak: -peak.z / MARGIN ** windows.scales[peak.window]):
        rivals = [other for other in kept if other.contrast == peak.contrast]
        centre, start, stop = windows.centres[peak.window], peak.limits.start, peak.limits.stop
        if any(centre in (o.foot if o.sign == peak.sign else o.limits) for o in rivals):
            continue
        start = max([start, *(o.limits.stop for o in rivals if o.limits.stop <= centre)])
        stop = min([stop, *(o.limits.start for o in rivals if o.limits.start > centre)])
        kept.append(peak._replace(limits=range(start, stop)))
    return kept


def _hills(
    z: np.ndarray, windows: Windows, parts: Sequence[slice], critical: float
) -> Iterator[tuple[int, float, range, range]]:
    """Each peak's window, z, limits at half its height, and foot. All stop at a valley."""
    for scale in np.unique(windows.scales):
        jag = np.median(np.abs(np.diff(z[windows.scales == scale], 2))) / (0.6745 * np.sqrt(6))
        for part in parts:
            inside = (part.start <= windows.centres) & (windows.centres < part.stop)
            own, points = np.flatnonzero(inside & (windows.scales == scale)), np.r_[part]
            depth = VALLEY + VALLEY_PER_JAG * jag
            tops = own[
                find_peaks(np.r_[-np.inf, z[own], -np.inf], critical, prominence=depth)[0] - 1
            ]
            valleys = [windows.centres[a + z[a:b].argmin()] for a, b in pairwise(tops)]
            curve = np.interp(points, windows.centres[own], z[own])
            for top, (first, end) in zip(
                tops, pairwise([part.start, *valleys, part.stop]), strict=False
            ):
                between, centre = (first <= points) & (points < end), windows.centres[top]
                limits, foot = (
                    _run_around(centre, points[between & (curve >= level)])
                    for level in (z[top] / 2, min(FOOT, z[top] / 2))
                )
                yield int(top), float(z[top]), limits, foot


def _run_around(centre: int, points: np.ndarray) -> range:
    """The unbroken run of some rising points that holds the centre."""
    runs = points - np.arange(len(points))
    run = points[runs == runs[points == centre]]
    return range(run[0], run[-1] + 1)
