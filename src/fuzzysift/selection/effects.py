"""The size of a range's effect, inside against outside, and its correction for the search."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, log_ndtr, stdtr, stdtrit

from fuzzysift.core.adjustment import (
    WEAK_RIDGE,
    complete_rows,
    covariate_basis,
    fit_within,
    varying_rows,
)
from fuzzysift.core.design import Design
from fuzzysift.core.outcome import Classes, Number, Outcome, Survival
from fuzzysift.core.regression import fit_linear
from fuzzysift.selection.ranges import count_rows, each_range
from fuzzysift.selection.sample import read_columns

# The true mean of a z is sought this far around it.
MEANS = np.linspace(-12, 6, 721)
# The whole way to that mean leaves effects about an eighth too small at powers of 15% to 90%.
SHRINKAGE = 0.75
# Rows paired at random reach half of this, and comparing only within pairs would waste them.
FAR_MORE = 8
# Edgeworth's expansion gives 1.45. Samples that lack the tail also understate the skewness.
TAIL_ERRORS = 5.0


class RangeEffect(NamedTuple):
    """A difference in scores: in log odds, in means or in log hazard."""

    value: float = np.nan
    error: float = np.nan
    freedom: float = np.inf
    skewness: float = 0.0  # Of the estimate, where a number has a long tail on one side.

    def _tail(self) -> np.ndarray:
        """What the limit on the long tail's side gains, since a sample is apt to lack that tail."""
        reach = TAIL_ERRORS * self.skewness * self.error
        return np.array([0, min(reach, 0), max(reach, 0)])

    def interval(self) -> np.ndarray:
        """The estimate, and its 95% limits."""
        margin = stdtrit(self.freedom, 0.975) * self.error
        return self.value + margin * np.array([0, -1, 1]) + self._tail()

    def corrected(self, z: float, critical: float) -> np.ndarray:
        """The same, given that the range is seen only because its test's z passed `critical`.

        The likelihood of z's true mean μ is then φ(z - μ) / (Φ(μ - c) + Φ(-μ - c)) (Zhong and
        Prentice 2008). The estimate moves towards its mean, as far as it shares the test's luck.
        The far limit stays, since being picked never makes an effect look smaller.
        """
        if not np.isfinite(self.error) or z > critical + 6:
            return self.interval()
        means = z + MEANS
        seen = np.logaddexp(log_ndtr(means - critical), log_ndtr(-means - critical))
        density = np.exp(-(MEANS**2) / 2 - seen)
        shift = np.average(MEANS, weights=density)
        least = np.interp(0.025, density.cumsum() / density.sum(), MEANS) - shift
        shared, quantile = min(1.0, abs(self.value) / self.error / z), stdtrit(self.freedom, 0.975)
        near = shared * shift - quantile * np.hypot(shared * least / 1.96, np.sqrt(1 - shared**2))
        moves = np.sign(self.value) * np.array([SHRINKAGE * shared * shift, near, quantile])
        estimate, *ends = self.value + self.error * moves
        return np.array([estimate, *sorted(ends)]) + self._tail()


class EffectModel:
    """Compares rows inside a range with those outside, given the covariates, sites and groups."""

    def __init__(self, outcome: Outcome, design: Design) -> None:
        """For classes, the effect is on the second of two."""
        self._rows = complete_rows(design)
        self._outcome, self._design = outcome.take(self._rows), design.take(self._rows)
        self._basis = covariate_basis(self._design.covariates, self._outcome)

    def effect(self, inside: np.ndarray, known: np.ndarray) -> RangeEffect:
        known = known[self._rows]
        inside, outcome = 1.0 * inside[self._rows][known], self._outcome.take(known)
        if not 0 < inside.sum() < len(inside) or not varying_rows(outcome, None).any():
            return RangeEffect()
        units, sites = self._design.units[known], self._design.sites
        strata = None if sites is None else sites[known]
        weights = 1 / np.bincount(units)[units]
        cells = units if strata is None else units * (strata.max() + 1) + strata
        if weights.min() < 1 and _told_within(np.array([inside, measure(outcome)]), units, cells):
            strata, weights = cells, np.ones(len(units))
        weights *= weights.sum() / (weights @ weights)  # The total is Kish's effective size.
        columns = np.c_[inside, self._basis[known]]
        if strata is not None:
            rows = varying_rows(outcome, strata) | (not isinstance(outcome, Classes))
            strata = np.unique(strata[rows], return_inverse=True)[1]
            outcome, columns, units, weights = (
                outcome.take(rows),
                columns[rows],
                units[rows],
                weights[rows],
            )
            if not np.any(np.bincount(strata, columns[:, 0]) % np.bincount(strata)):
                return RangeEffect()
        return _estimate(outcome, columns, strata, units, weights)


def _told_within(values: np.ndarray, units: np.ndarray, cells: np.ndarray) -> bool:
    """Whether comparing rows within `cells` tells far more than comparing the units.

    `values` are being inside and the outcome. A cell is a unit's rows in one site.
    """

    def means(codes: np.ndarray) -> np.ndarray:
        return np.array([np.bincount(codes, each) for each in values]) / np.bincount(codes)

    units, cells = (np.unique(codes, return_inverse=True)[1] for codes in (units, cells))
    spreads = [np.bincount(cells, each) for each in (values - means(cells)[:, cells]) ** 2]
    within = np.sum(spreads[0] * spreads[1] / np.maximum(np.bincount(cells) - 1, 1))
    return bool(within > FAR_MORE * (units.max() + 1) * means(units).var(axis=1).prod())


def _estimate(
    outcome: Outcome,
    columns: np.ndarray,
    strata: np.ndarray | None,
    units: np.ndarray,
    weights: np.ndarray,
) -> RangeEffect:
    """The first column's coefficient, with the larger of the model's error and the sandwich's."""
    rows, terms = columns.shape
    if isinstance(outcome, Classes) and terms == 1 and strata is None:
        cell = 2 * columns[:, 0].astype(int) + outcome.codes  # A table of four cells is quicker.
        table, inside = Classes(np.arange(4) % 2, outcome.classes), np.c_[[0.0, 0, 1, 1]]
        counts = np.bincount(cell, weights, 4)
        outer, inner = np.log((counts[1::2] + 0.1) / (counts[::2] + 0.1))
        fit = fit_linear(
            table, inside, counts, WEAK_RIDGE, start=np.array([[outer, inner - outer]])
        )
        fit = fit._replace(scores=fit.scores[:, cell])
    else:
        fit, columns = fit_within(outcome, columns, strata, weights)
    (residuals,), (curvatures,) = outcome.derivatives(fit.scores, weights)
    inverse = np.linalg.inv(fit.information)[1]
    if isinstance(outcome, Survival):  # It has no intercept to centre the columns.
        leverage = (columns - curvatures @ columns / curvatures.sum()) @ inverse[1:]
    else:
        leverage = inverse[0] + columns @ inverse[1:]
    count = int(np.count_nonzero(np.bincount(units)))
    influence, skewness = np.bincount(units, leverage * residuals), 0.0
    sandwich = np.sum(influence**2) * count / max(count - 1, 1)
    model = inverse[1] * outcome.dispersion(fit.scores, weights)
    if strata is not None and count <= strata.max() + 1 and count > 1:
        # Within a few units, the sandwich is too rough to use unless the effect differs among them.
        sandwich *= chdtrc(count - 1, (count - 1) * sandwich / model) < 0.1
    free = max(rows - (1 if strata is None else int(strata.max()) + 1), 1) / rows
    value, freedom = fit.coefficients[0, 1], count - 1 if sandwich > model else rows - terms
    if isinstance(outcome, Number):
        model /= free
        skewness = float(np.sum((influence / (np.linalg.norm(influence) or 1)) ** 3))
    elif isinstance(outcome, Classes) and strata is not None:
        # An intercept for each stratum of m rows inflates log odds by m / (m - 1).
        value, model, sandwich = value * free, model * free, sandwich * free**2
    return RangeEffect(value, np.sqrt(max(model, sandwich)) or np.nan, max(freedom, 1), skewness)


def measure(outcome: Outcome) -> np.ndarray:
    """What a rate is the mean of: the second of two classes, the number, or having the event."""
    if isinstance(outcome, Survival):
        return outcome.event
    return outcome.codes if isinstance(outcome, Classes) else outcome.y


def effects_on(ranges: pd.DataFrame, X: Any, outcome: Outcome, design: Design) -> pd.DataFrame:
    """What fixed ranges show on new rows. Nothing was searched, so nothing is corrected."""
    columns, models, rows = read_columns(X), {}, []
    for found, favours in zip(each_range(ranges), ranges["favours"], strict=True):
        own = outcome
        if isinstance(outcome, Classes):
            own = outcome.against_rest(pd.Index(outcome.classes).get_indexer([favours])[0])
        if favours not in models:
            models[favours] = EffectModel(own, design)
        inside, known = found.covers(columns), found.known(columns)
        effect = models[favours].effect(inside, known)
        p_value = 2 * stdtr(effect.freedom, -abs(effect.value / effect.error))
        counts = count_rows(inside, known, measure(own), design)
        rows.append([*counts.values(), *own.effect(effect.interval()), p_value])
    names = ["rows", "groups", "rate_inside", "rate_outside", "effect", "effect_low", "effect_high"]
    return pd.DataFrame(rows, ranges.index, [*names, "p_value"])
