"""Outcomes as they could have fallen if no feature mattered, given the design.

The outcome is fitted on covariates and sites alone, which leaves each row a residual r. A fuzzy
set with memberships a is then judged by Σ a r, the direct F-transform of the residuals. Only r
changes from one null draw to the next, so all draws of all sets are one matrix product.
"""

from functools import cached_property

import numpy as np
from scipy.special import chdtrc, chdtri, xlog1py

from fuzzysift.core.adjustment import (
    centre_within,
    covariate_basis,
    fit_within,
    normal_scores,
    orthonormal,
    summing,
    varying_rows,
)
from fuzzysift.core.compiled import kernel
from fuzzysift.core.design import Design
from fuzzysift.core.outcome import Number, Outcome, Survival

# Units are exchanged within bands of similar fitted score, in which residuals are alike in spread
# and skew.
UNITS_PER_BAND, MOST_BANDS = 25, 20
PROBE_CELLS, FEWEST_PROBES, MOST_PROBES = 2**22, 128, 1024
# The design effect beyond which rows count as replicates. Changes of sign can show little in few
# units, so there a moderate one, such as real effects have, only widens the variance.
SLIGHT_EFFECT, LARGE_EFFECT, ENOUGH_TO_FLIP = 1.3, 4.0, 30
TINY = 1e-12


class NullDistribution:
    """The residuals of an outcome with one score, and draws of them under the null hypothesis.

    A residual is its unit's mean, which counts once for each unit, plus a remainder.

    - Means are permuted among the units of a site. For survival they are drawn as Poisson counts
      instead, since their variance follows the censoring, and that may depend on a feature.
    - Remainders are permuted within their unit. If the `features` (features × rows, centred) show
      that a unit's rows with one outcome are replicates, they change sign together instead.
    - What the covariates and sites explain is then projected out, of real and drawn alike.

    A number is replaced by its normal scores, so that no outlier can decide a test. Every row must
    have all covariates.
    """

    def __init__(self, outcome: Outcome, design: Design, features: np.ndarray) -> None:
        if isinstance(outcome, Number):
            outcome = Number(normal_scores(outcome.values))
        self.outcome, self.sites = outcome, design.sites
        self.grouped = design.n_units < len(outcome)
        self.units = design.units if self.grouped else np.arange(len(outcome))
        self._sizes = np.bincount(self.units)
        self.row_weights = 1 / self._sizes[self.units]
        self.basis = covariate_basis(design.covariates, outcome)
        self.adjusted = self.sites is not None or bool(self.basis.size)
        self.scores = fit_within(outcome, self.basis, self.sites, self.row_weights)[0].scores[0]
        comparable = varying_rows(outcome, self.sites)
        residuals, curvatures = (comparable * d[0] for d in outcome.derivatives(self.scores[None]))

        self._means = self._unit_means(residuals)
        remainders = residuals - self._means[self.units]
        remainders *= np.abs(remainders) > 1e-9
        self._replicates, self._heterogeneity = _look_within(features, remainders, self.units)
        self._within = np.minimum(1, 2 * self.row_weights) if self._replicates else 1.0
        self._remainders = self._within * remainders
        self._prepare_draws(curvatures)
        self.residuals = self._project(self._mix(residuals[:, None]))[:, 0]
        # A row's share of the variance. It is exact where rows are independent and unadjusted.
        self.weights = self._leverage * (self.residuals @ self.residuals)
        self.weights *= self._freedom / max(self._leverage.sum(), TINY)
        parts = np.r_[self._means, self._remainders]
        # The third moment over the second, which is 1 for a count of rare events.
        self.skew = self._count_size or float(parts**2 @ parts / max(parts @ parts, TINY))

    def draw(self, rng: np.random.Generator, draws: int) -> np.ndarray:
        """Rows × draws of residuals, as float32."""
        if self._count_size:
            expected = self._expected[:, None]
            counts = rng.poisson(expected, (len(expected), draws))
            drawn = (self._count_size * (counts - expected)).astype(np.float32)
        else:
            drawn = shuffle_within(self._means, self._bands, rng, draws)
        if self.grouped:
            drawn = drawn[self.units]
            drawn *= (self._widening * self.row_weights).astype(np.float32)[:, None]
            mixed = np.flatnonzero(np.bincount(self.units, self._remainders != 0)[self.units])
            units = np.unique(self.units[mixed], return_inverse=True)[1]
            if self._replicates:
                signs = rng.choice(np.array([-1, 1], np.float32), (units.max() + 1, draws))
                drawn[mixed] += signs[units] * self._remainders[mixed, None]
            elif len(mixed):
                drawn[mixed] += shuffle_within(self._remainders[mixed], units, rng, draws)
        if self.basis.size:
            drawn *= np.sqrt(self._freedom)
        # A plain permutation still adds up to 0.
        return self._project(drawn) if self.adjusted or self.grouped or self._count_size else drawn

    @cached_property
    def probes(self) -> np.ndarray | None:
        """Draws that measure variances, or None where `weights` give them exactly."""
        if not self.grouped and not self.adjusted:
            return None
        count = int(np.clip(PROBE_CELLS // len(self.units), FEWEST_PROBES, MOST_PROBES))
        return self.draw(np.random.default_rng(0), count)

    def moments(self, sets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The null variance of Σ a r, and its third moment over that, for centred sets × rows.

        The variance is infinite for a set that the design leaves nothing to compare.
        """
        weights, squares = self.weights.astype(sets.dtype), sets**2
        variance = plain = (squares @ weights).astype(float)
        skew = self.skew * ((squares * sets) @ weights) / np.maximum(plain, TINY)
        if self.probes is not None:
            variance = np.mean((sets.astype(np.float32) @ self.probes) ** 2, axis=1, dtype=float)
        return np.where(variance > 1e-6 * plain + TINY, variance, np.inf), skew

    def centred(self, sets: np.ndarray, compared: np.ndarray) -> np.ndarray:
        """Sets × rows, less their weighted mean over the rows `compared`, and 0 on the others."""
        weights = self.weights.astype(sets.dtype) * compared
        means = (sets * weights).sum(axis=-1) / np.maximum(weights.sum(axis=-1), TINY)
        return (sets - means[:, None]) * compared

    def z_scores(self, sets: np.ndarray, compared: np.ndarray) -> np.ndarray:
        """How far each set's rows stand above the others that are `compared`."""
        sets = self.centred(sets.astype(float), compared)
        sums = sets @ self.residuals
        return np.sign(sums) * np.sqrt(deviance(sums, *self.moments(sets)))

    def inflation(self, missing: np.ndarray) -> np.ndarray:
        """By feature: how many times the draws understate its real variance, and at least 1.

        Its effect may differ between units, and the rows that have it, by the features × rows
        mask `missing`, may vary more in outcome than the rest.
        """
        inflation = np.ones(len(missing))
        for feature in np.flatnonzero(missing.any(axis=1) & ~missing.all(axis=1)):
            residuals, weights = (by[~missing[feature]] for by in (self.residuals, self.weights))
            inflation[feature] = residuals.var() / max(weights.mean(), TINY)
        return np.maximum(inflation, 1.0) * self._heterogeneity

    def _prepare_draws(self, curvatures: np.ndarray) -> None:
        sites = np.zeros(len(self._sizes), dtype=np.int64)
        if self.sites is not None:
            sites[self.units] = self.sites
        self._bands = _bands(sites, self._unit_means(self.scores)) if self.basis.size else sites
        squares, self._expected = self._means**2, self._unit_means(curvatures)
        self._count_size = 0.0
        if isinstance(self.outcome, Survival):
            self._expected = self._unit_means(curvatures * _untied(self.outcome, self.scores))
            self._count_size = float(np.sqrt(squares.sum() / max(self._expected.sum(), TINY)))
            drawn = self._count_size**2 * self._expected
        else:
            drawn = squares - centre_within(squares[:, None], self._bands, sites * 0 + 1.0)[:, 0]
        # Noise of single rows averages out less in small units. Draws would understate the
        # variance if those also had the most extreme means.
        real, drawn = squares @ (1 / self._sizes), drawn @ (1 / self._sizes)
        self._widening = np.sqrt(max(1.0, real / max(drawn, TINY)))
        self._leverage = curvatures * self.row_weights
        basis = centre_within(self.basis, self.sites, self._leverage)
        self._basis = orthonormal(basis)
        loadings = self._centre(self._mix(curvatures[:, None] * self._basis))
        self._loadings = loadings @ np.linalg.pinv(self._basis.T @ loadings, 1e-9)
        rows = len(self.units) if self._remainders.any() else len(self._sizes)
        self._freedom = rows / max(rows - max(self._basis.shape[1], 1), 1)

    def _unit_means(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.units, values) / self._sizes

    def _mix(self, columns: np.ndarray) -> np.ndarray:
        """Rows × columns, with each unit's mean counted once and the remainders weighted."""
        if not self.grouped:
            return columns
        means = (summing(self.units) @ columns / self._sizes[:, None])[self.units]
        return means * self.row_weights[:, None] + (self._within * (columns - means).T).T

    def _centre(self, residuals: np.ndarray) -> np.ndarray:
        """Make each column add up to 0 in each site, in place."""
        if self.sites is None:
            totals, sizes = residuals.sum(axis=0), self._leverage.sum()
        else:
            totals = (summing(self.sites, residuals.dtype) @ residuals)[self.sites]
            sizes = np.bincount(self.sites, self._leverage)[self.sites]
        shares = self._leverage / np.maximum(sizes, TINY)
        residuals -= shares.astype(residuals.dtype)[:, None] * totals
        return residuals

    def _project(self, residuals: np.ndarray) -> np.ndarray:
        residuals = self._centre(residuals)
        if self._basis.size:
            basis, loadings = (m.astype(residuals.dtype) for m in (self._basis, self._loadings))
            residuals -= loadings @ (basis.T @ residuals)
        return residuals


def deviance(sums: np.ndarray, variance: np.ndarray, skew: np.ndarray) -> np.ndarray:
    """z² of a skewed sum: Bennett's 2 V h(b S / V) / b², with h(u) = (1 + u) ln(1 + u) - u.

    It is the Poisson deviance for b = 1, and S² / V for b = 0 and on the short-tailed side.
    """
    tilt = np.maximum(skew * sums / variance, 1e-4)
    return sums**2 / variance * 2 * (xlog1py(1 + tilt, tilt) - tilt) / tilt**2


def shuffle_within(
    values: np.ndarray, strata: np.ndarray, rng: np.random.Generator, draws: int
) -> np.ndarray:
    """Values × draws, as float32: each column is a permutation within the strata."""
    order = np.argsort(strata, kind="stable")
    first = np.searchsorted(strata[order], strata[order])
    shuffled = np.empty((len(values), draws), dtype=np.float32)
    random = rng.bit_generator.random_raw(shuffled.size // 2 + 1).view(np.uint32)
    lines = np.empty((16, len(values)), np.float32)  # Few enough to stay in the cache.
    _shuffle(values.astype(np.float32), order, first, random, lines, shuffled)
    return shuffled


@kernel
def _shuffle(
    values: np.ndarray,
    order: np.ndarray,
    first: np.ndarray,
    random: np.ndarray,
    lines: np.ndarray,
    out: np.ndarray,
) -> None:
    """The inside-out Fisher-Yates shuffle. In `order`, a place's stratum starts at `first`."""
    rows, draws = out.shape
    for start in range(0, draws, len(lines)):
        width = min(len(lines), draws - start)
        for draw in range(width):
            line, offset = lines[draw], (start + draw) * rows
            for place in range(rows):
                other = first[place] + (random[offset + place] * (place - first[place] + 1) >> 32)
                line[place] = line[other]
                line[other] = values[order[place]]
        for place in range(rows):
            for draw in range(width):
                out[order[place], start + draw] = lines[draw, place]


def _untied(outcome: Survival, scores: np.ndarray) -> np.ndarray:
    """The share of a row's Poisson variance that ties leave: a hazard h has variance h (1 - h)."""
    hazards = outcome.hazards(scores[None])
    typical = ((hazards**2).cumsum() / (hazards.cumsum() + TINY))[outcome.ranks]
    return np.exp(-np.minimum(typical * np.exp(np.minimum(scores, 100)), 1.0))


def _bands(sites: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Divide each site's units by their fitted score."""
    sizes, order = np.bincount(sites), np.lexsort((scores, sites))
    places = np.argsort(order) - (sizes.cumsum() - sizes)[sites]
    bands = np.clip(sizes // UNITS_PER_BAND, 1, MOST_BANDS)
    return (bands.cumsum() - bands)[sites] + places * bands[sites] // sizes[sites]


def _look_within(
    features: np.ndarray, remainders: np.ndarray, units: np.ndarray
) -> tuple[bool, np.ndarray | float]:
    """Whether rows are replicates, and if not, each feature's design effect within units.

    Both follow from Cochran's Q: how much more a feature's effect differs between units than
    shuffling their rows would make it.
    """
    sizes, spread = np.bincount(units), np.bincount(units, remainders**2)
    telling = (sizes > 2) & (spread > 0)  # In a pair, a shuffle is a change of sign.
    if telling.sum() < 2:
        return False, 1.0
    rows = telling[units]
    add = summing(np.unique(units[rows], return_inverse=True)[1])
    values, sizes, spread = features[:, rows].T.astype(float), sizes[telling], spread[telling]
    squares = add @ values**2 - (add @ values) ** 2 / sizes[:, None]
    varies = squares > 1e-6
    variance = np.where(varies, squares * (spread / (sizes - 1))[:, None], np.inf)
    z = add @ (values * remainders[rows, None]) / np.sqrt(variance)
    shift = spread[:, None] / np.sqrt(variance)  # What one shift in all units would add to z.
    common = (shift * z).sum(axis=0) ** 2 / np.maximum((shift**2).sum(axis=0), TINY)
    q, freedom = (z**2).sum(axis=0) - common, varies.sum(axis=0) - 1
    known = freedom > 0
    if not known.any():
        return False, 1.0
    median, upper = (
        np.quantile(q[known] / chdtri(freedom[known], 1 - level), level) for level in (0.5, 0.75)
    )
    # Features are correlated, so more than ten do not make the estimate surer.
    error = np.sqrt(2 / np.median(freedom[known]) / min(known.sum(), 10))
    if upper > max(1 + 3 * error, SLIGHT_EFFECT if len(sizes) >= ENOUGH_TO_FLIP else LARGE_EFFECT):
        return True, 1.0
    freedom = np.maximum(freedom, 1)
    if upper > 1 + 1.5 * error:
        # Some features do differ, and few units cannot tell which. Their variance is uncertain too.
        return False, np.maximum(q / freedom, max(median, upper)) * (1 + 1 / freedom)
    return False, np.maximum(np.where(chdtrc(freedom, q) < 0.05, q / freedom, 1.0), median)
