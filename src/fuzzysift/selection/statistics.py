"""What each feature is tested for: a trend, its best range or set of levels, and being missing.

A score is z² less a penalty. The penalty is 2 ln(1 / share), for the share of a feature's error
that one fuzzy set gets, so that the highest score is the smallest weighted p-value.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.special import gammaln

from fuzzysift.core.compiled import kernel
from fuzzysift.core.null_draws import NullDistribution
from fuzzysift.selection.bins import MOST_BINS, ColumnBins, sort_by_rate

# Most effects are trends, which would otherwise pay for hundreds of windows. The trend's share
# falls with the number of bins, since only a larger table can show a window.
TREND_SHARES, TREND_BINS = (0.85, 0.5), (17, 32)
THRESHOLDS_SHARE = 0.2  # Of what the trend leaves. Windows get the rest.
MISSING_PENALTY = -2 * np.log(0.25)
# Neighbouring sets overlap, so they count as this many independent tests each.
THRESHOLD_TESTS, WINDOW_TESTS = 0.5, 0.28
# A sum whose third moment is b times its variance must pass z deviations by b z² / 6 to be as
# rare as a normal one (Cornish and Fisher). This is z / 6 near the z at which verdicts are made,
# less a little for the higher terms.
SKEW_ALLOWANCE = 0.55


class Statistic(Protocol):
    """A test of every feature, made from its bins and the null distribution."""

    def scores(self, residuals: np.ndarray, inflation: np.ndarray) -> np.ndarray:
        """Features × draws, from rows × draws. `inflation` multiplies each feature's variance."""


StatisticMaker = Callable[[ColumnBins, NullDistribution], Statistic]


class LinearStatistic:
    """One fuzzy set for each feature in a mask. `sets` is those features × rows, centred."""

    def __init__(
        self, sets: np.ndarray, features: np.ndarray, null: NullDistribution, penalty: Any
    ) -> None:
        self._sets, self._features, self._penalty = sets, features, penalty
        self._variance, self._skew = null.moments(sets)

    def z_scores(self, residuals: np.ndarray, inflation: np.ndarray) -> np.ndarray:
        """Signed, for the features in the mask."""
        sums, deviation = (
            self._sets @ residuals,
            np.sqrt(self._variance * inflation[self._features]),
        )
        up, down = (
            (deviation + SKEW_ALLOWANCE * np.maximum(skew, 0)).astype(np.float32)[:, None]
            for skew in (self._skew, -self._skew)
        )
        return sums / np.where(sums > 0, up, down)

    def scores(self, residuals: np.ndarray, inflation: np.ndarray) -> np.ndarray:
        scores = np.zeros((len(self._features), residuals.shape[1]), dtype=np.float32)
        scores[self._features] = self.z_scores(residuals, inflation) ** 2 - self._penalty
        return scores


def trend_statistic(bins: ColumnBins, null: NullDistribution) -> LinearStatistic:
    """The F¹ slope of the residuals on a number's normal scores."""
    features = bins.ordered & (bins.counts > 2)
    sets = null.centred(bins.scores[features], ~bins.missing[features])
    return LinearStatistic(sets, features, null, penalties().trend[bins.counts[features], :1])


def missing_statistic(bins: ColumnBins, null: NullDistribution) -> LinearStatistic:
    missing = bins.missing
    features: Any = missing.any(axis=1)
    sets = null.centred(missing[features].astype(np.float32), np.ones(missing.shape[1], bool))
    return LinearStatistic(sets, features, null, MISSING_PENALTY)


class Penalties(NamedTuple):
    """By the feature's number of bins, and then by the number inside."""

    trend: np.ndarray
    threshold: np.ndarray
    window: np.ndarray
    levels: np.ndarray


@cache
def penalties() -> Penalties:
    """Sets of few levels get the larger shares."""
    count, inside = np.indices((MOST_BINS + 1, MOST_BINS + 1))
    count = np.maximum(count, 2)
    inside = np.clip(inside, 1, count - 1)
    trend = np.interp(count, TREND_BINS, TREND_SHARES)
    thresholds = np.maximum(THRESHOLD_TESTS * (count - 1), 1) / THRESHOLDS_SHARE / (1 - trend)
    windows = np.maximum(WINDOW_TESTS * (count - 1) * (count - 2) / 2, 1)
    windows /= (1 - THRESHOLDS_SHARE) * (1 - trend)
    fewer = np.minimum(inside, count - inside)
    log_sets = gammaln(count + 1) - gammaln(fewer + 1) - gammaln(count - fewer + 1)
    shares = (1 / np.arange(1, MOST_BINS + 1) ** 2).cumsum()[count // 2 - 1] * fewer**2
    levels = log_sets + np.log(shares) - np.log(2) * (2 * fewer == count)
    logs = -np.log(trend), np.log(np.where(count > 2, thresholds, 1)), np.log(windows), levels
    return Penalties(*(2 * each.astype(np.float32) for each in logs))


class ScanScratch(NamedTuple):
    """Room for one feature: its running sums, their sizes and covariance, and each level's own."""

    sums: np.ndarray
    sizes: np.ndarray
    covariance: np.ndarray
    order: np.ndarray
    own_sums: np.ndarray
    own_sizes: np.ndarray
    own_covariance: np.ndarray

    @classmethod
    def of(cls, bins: int, draws: int) -> "ScanScratch":
        width = bins + 2  # One line before the bins, and one for the missing values.
        (sizes, *own), covariances = np.empty((3, width)), np.empty((2, width, width))
        sums, order = np.empty((width, draws), np.float32), np.empty(width, np.int64)
        return cls(sums, sizes, covariances[0], order, own[0], own[1], covariances[1])


class ScanStatistic:
    """The best run of a number's bins, or the best set of a category's levels."""

    def __init__(self, bins: ColumnBins, null: NullDistribution) -> None:
        self._bins, self._null = bins, null
        width = bins.counts.max() + 1
        probes: Any = null.probes
        measured = 0 if probes is None else len(bins.counts)
        self._covariances = np.zeros((measured, width, width), dtype=np.float32)
        for column, covariance in enumerate(self._covariances):
            count = bins.counts[column]
            work = ScanScratch.of(count, probes.shape[1])
            running_sums(bins.codes[column], count, null.weights, probes, work.sums, work.sizes)
            sums = work.sums[: count + 1]
            covariance[: count + 1, : count + 1] = sums @ sums.T / sums.shape[1]

    def scores(self, residuals: np.ndarray, inflation: np.ndarray) -> np.ndarray:
        best = np.zeros((len(self._bins.counts), residuals.shape[1]), dtype=np.float32)
        null = self._null.weights, self._null.skew, self._covariances
        work = ScanScratch.of(self._bins.counts.max(), residuals.shape[1])
        _scan(self._bins, *null, penalties(), residuals, inflation, work, best)
        return best


@kernel
def running_sums(
    codes: np.ndarray,
    count: int,
    weights: np.ndarray,
    residuals: np.ndarray,
    sums: np.ndarray,
    sizes: np.ndarray,
) -> None:
    """Write Σ r (k × draws) and Σ w over the first k bins, with r centred on all bins."""
    draws = residuals.shape[1]
    for place in range(count + 2):
        sizes[place] = 0.0
        for draw in range(draws):
            sums[place, draw] = 0.0
    for row in range(len(codes)):
        place = codes[row] + np.uint64(1)
        sizes[place] += weights[row]
        for draw in range(draws):
            sums[place, draw] += residuals[row, draw]
    for place in range(count):
        sizes[place + 1] += sizes[place]
        for draw in range(draws):
            sums[place + 1, draw] += sums[place, draw]
    for place in range(count + 1):
        share, line, total = (
            np.float32(sizes[place] / max(sizes[count], 1e-300)),
            sums[place],
            sums[count],
        )
        for draw in range(draws):
            line[draw] -= share * total[draw]


@kernel
def tail_scales(variance: float, share: float, skew: float) -> tuple[float, float]:
    """What turns a positive and a negative sum over this share of the weight into |z|."""
    deviation, lean = np.sqrt(variance), SKEW_ALLOWANCE * skew * (1 - 2 * share)
    return 1 / (deviation + max(lean, 0.0)), -1 / (deviation + max(-lean, 0.0))


@kernel
def _scan(
    bins: ColumnBins,
    weights: np.ndarray,
    skew: float,
    covariances: np.ndarray,
    penalty: Penalties,
    residuals: np.ndarray,
    inflation: np.ndarray,
    work: ScanScratch,
    best: np.ndarray,
) -> None:
    """`covariances` are those of each feature's running sums. If there are none, rows are alike."""
    sums, sizes, covariance = work.sums, work.sizes, work.covariance
    for column in range(len(bins.counts)):
        count = bins.counts[column]
        running_sums(bins.codes[column], count, weights, residuals, sums, sizes)
        if sizes[count] <= 0:
            continue
        for late in range(count + 1):
            for early in range(late + 1):
                value = sizes[early] * (1 - sizes[late] / sizes[count])
                value = covariances[column, early, late] if len(covariances) else value
                covariance[early, late] = covariance[late, early] = value * inflation[column]
        if bins.ordered[column]:
            _scan_runs(work, count, skew, penalty, best[column])
        else:
            _scan_sets(work, count, skew, penalty.levels[count], best[column])


@kernel
def _comparable(variance: float, size: float, total: float) -> bool:
    """False where the design leaves only rounding errors to compare."""
    return variance > 1e-4 * size * (1 - size / total) + 1e-7 * total


@kernel
def _scan_runs(
    work: ScanScratch, count: int, skew: float, penalty: Penalties, best: np.ndarray
) -> None:
    sums, sizes, covariance = work.sums, work.sizes, work.covariance
    for start in range(count):
        costs = penalty.window[count] if start else penalty.threshold[count]
        # A run to the last bin mirrors a run from the first.
        for stop in range(start + 1, count):
            size = sizes[stop] - sizes[start]
            variance = covariance[start, start] + covariance[stop, stop]
            variance -= 2 * covariance[start, stop]
            if _comparable(variance, size, sizes[count]):
                scales = tail_scales(variance, size / sizes[count], skew)
                up, down, cost = np.float32(scales[0]), np.float32(scales[1]), costs[stop - start]
                for draw in range(len(best)):
                    inside = sums[stop, draw] - sums[start, draw]
                    z = max(inside * up, inside * down)
                    best[draw] = max(best[draw], z * z - cost)


@kernel
def _scan_sets(
    work: ScanScratch, count: int, skew: float, costs: np.ndarray, best: np.ndarray
) -> None:
    """Levels are sorted by their mean residual, and every leading run of them is tried."""
    sums, sizes, covariance, order, own_sums, own_sizes, own_covariance = work
    for one in range(count):
        own_sizes[one] = sizes[one + 1] - sizes[one]
        for other in range(count):
            through = covariance[one + 1, other + 1] - covariance[one + 1, other]
            own_covariance[one, other] = (
                through - covariance[one, other + 1] + covariance[one, other]
            )
    for draw in range(len(best)):
        for level in range(count):
            order[level], own_sums[level] = level, sums[level + 1, draw] - sums[level, draw]
        sort_by_rate(order[:count], own_sums, own_sizes)
        inside = size = variance = 0.0
        for place in range(count - 1):
            level = order[place]
            inside, size = inside + own_sums[level], size + own_sizes[level]
            variance += own_covariance[level, level]
            for earlier in range(place):
                variance += 2 * own_covariance[level, order[earlier]]
            if _comparable(variance, size, sizes[count]):
                up, down = tail_scales(variance, size / sizes[count], skew)
                best[draw] = max(
                    best[draw], max(inside * up, inside * down) ** 2 - costs[place + 1]
                )


# The last one alone does not concern the values.
STATISTICS: tuple[StatisticMaker, ...] = (trend_statistic, ScanStatistic, missing_statistic)
