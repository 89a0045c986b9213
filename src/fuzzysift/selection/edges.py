"""Moving a range's edges from the boundaries of bins to where the class rates really change."""

import numpy as np

from fuzzysift.selection.bins import midpoints
from fuzzysift.selection.ranges import Range
from fuzzysift.selection.sample import Sample


def refine(ranges: list[Range], cuts: np.ndarray, sample: Sample) -> list[Range]:
    """For one numeric feature's ranges, whose inner edges are among `cuts`.

    Ranges that shared a cut still share it, and none can vanish or overlap another.
    """
    moved = _move_cuts(cuts, sample, ranges[0].column)
    return [
        found._replace(
            low=found.low if found.open_below else moved[found.low],
            high=found.high if found.open_above else moved[found.high],
        )
        for found in ranges
    ]


def _move_cuts(cuts: np.ndarray, sample: Sample, column: int) -> dict[float, float]:
    values = sample.matrix[:, column]
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    values, labels, weights = values[order], sample.labels[order], sample.units.weights[order]
    bounds = np.r_[0, np.searchsorted(values, cuts), len(values)]
    for cut in range(1, len(bounds) - 1):
        rows = slice(bounds[cut - 1], bounds[cut + 1])
        left = bounds[cut] - rows.start
        bounds[cut] = rows.start + change_point(values[rows], labels[rows], weights[rows], left)
    places = midpoints(values[bounds[1:-1] - 1], values[bounds[1:-1]])
    return dict(zip(cuts, places, strict=True))


def change_point(values: np.ndarray, labels: np.ndarray, weights: np.ndarray, left: int) -> int:
    """How many sorted rows lie before the change in class rates, given a first guess `left`.

    It is the median of the posterior, with each side's rates taken from the guess and a flat
    prior on the gaps between distinct values. That errs less than the likeliest gap does.
    """
    classes = labels.max() + 1
    gaps = np.flatnonzero(values[1:] > values[:-1]) + 1
    for _ in range(3):
        before = np.bincount(labels[:left], weights[:left], classes) + 0.5
        after = np.bincount(labels[left:], weights[left:], classes) + 0.5
        log_ratio = np.log(before / before.sum()) - np.log(after / after.sum())
        log_likelihood = np.cumsum(weights * log_ratio[labels])[gaps - 1]
        posterior = np.cumsum(np.exp(log_likelihood - log_likelihood.max()))
        left = int(gaps[np.searchsorted(posterior, posterior[-1] / 2)])
    return left
