"""The shape of an effect along a number: a trend, a threshold or a window, as a fuzzy set.

A step's likelihood is averaged over all places of its edges. That gives both its Bayes factor
against a smooth curve, and each edge's posterior.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from fuzzysift.core.adjustment import WEAK_RIDGE, centre_within, orthonormal, standardised
from fuzzysift.core.null_draws import NullDistribution, deviance
from fuzzysift.core.outcome import Classes
from fuzzysift.core.regression import LinearFit, fit_linear
from fuzzysift.selection.bins import midpoints
from fuzzysift.selection.ranges import Range

MARGIN = 1.0  # The log Bayes factor by which a window must beat a plainer shape.
HOPELESS = 0.75  # A threshold with less than this share of a line's evidence is not even fitted.
LEAST_TREND = 4.0  # With a smaller z², no line can stand for the effect.
SLOPE_RIDGE = 1 / 4  # A prior with a deviation of 2 for the slope on a standardised value.
STEEP = 3.0  # Beyond this slope, the classes are so far apart that the best cut is no accident.
FEWEST_PLACES, MOST_PLACES, ZOOMS = 32, 160, 3
MOST_CELLS = 512


class EdgePosterior(NamedTuple):
    """Edges are positions in `Profile.gaps`. An open end has only one place."""

    starts: np.ndarray
    stops: np.ndarray
    density: np.ndarray  # Starts × stops
    evidence: float  # The log Bayes factor against no effect
    occam: float  # How far that lies below the likeliest place's log likelihood

    def quantiles(self, level: float) -> np.ndarray:
        """For each edge: the limits of a central interval, with the median between them."""
        edges = []
        for places, axis in ((self.starts, 1), (self.stops, 0)):
            mass = self.density.sum(axis=axis).cumsum()
            low, median, high = np.searchsorted(mass / mass[-1], [level, 0.5, 1 - level])
            slack = places[1] - places[0] - 1 if len(places) > 1 else 0
            limits = max(places[low] - slack, min(places[0], 1)), places[high] + slack
            edges.append([limits[0], places[median], limits[1]])
        return np.array(edges)


class Profile:
    """A number's rows in order, with the running sums from which any interval's z follows."""

    def __init__(
        self, values: np.ndarray, scores: np.ndarray, rows: np.ndarray, null: NullDistribution
    ) -> None:
        self.null, self.rows = null, np.flatnonzero(rows)[np.argsort(values[rows], kind="stable")]
        self.values, self.scores = values[self.rows], scores[self.rows].astype(float)
        self.gaps = np.flatnonzero(np.r_[True, self.values[1:] > self.values[:-1], True])
        self.last = len(self.gaps) - 1
        self._weights = null.weights[self.rows] + 1e-12
        self._sites = None if null.sites is None else null.sites[self.rows]
        root = np.sqrt(self._weights)[:, None]
        self._basis = orthonormal(root * self._centred(null.basis[self.rows])) / root
        residuals = null.residuals[self.rows]
        residuals = residuals - self._weights * (residuals.sum() / self._weights.sum())
        terms = np.c_[residuals, self._weights, self._basis * self._weights[:, None]]
        running = np.r_[np.zeros_like(terms[:1]), terms.cumsum(axis=0)][self.gaps]
        self._sums, self._sizes, self._overlaps = running[:, 0], running[:, 1], running[:, 2:]
        self.design_effect = 1.0

    def sums(self, starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, ...]:
        """Starts × stops: Σ r, its variance were rows independent, and the share of the weight."""
        share = (self._sizes[stops] - self._sizes[starts, None]) / self._sizes[-1]
        plain = variance = self._sizes[-1] * share * (1 - share)
        if self._basis.size:
            before, through = self._overlaps[starts], self._overlaps[stops]
            explained = (before**2).sum(axis=1)[:, None] + (through**2).sum(axis=1)
            variance = np.maximum(plain - explained + 2 * before @ through.T, 1e-3 * plain)
        return self._sums[stops] - self._sums[starts, None], np.maximum(variance, 1e-12), share

    def posterior(self, starts: np.ndarray, stops: np.ndarray, sign: int = 0) -> EdgePosterior:
        """Over evenly spaced places, for residuals of the given sign inside, or either."""
        sums, variance, share = self.sums(starts, stops)
        logs = deviance(sums, self.design_effect * variance, self.null.skew * (1 - 2 * share)) / 2
        logs = np.where(stops > starts[:, None], logs * (sign * sums >= 0), -np.inf)
        density = np.exp(logs - logs.max())
        spacing = np.prod([each[1] - each[0] for each in (starts, stops) if len(each) > 1])
        places = self.last - 1 if starts[0] == 0 else (self.last - 1) * (self.last - 2) / 2
        occam = -np.log(density.sum() * spacing / places)
        return EdgePosterior(starts, stops, density, logs.max() - occam, occam)

    def threshold(self) -> EdgePosterior:
        return self.posterior(np.zeros(1, dtype=int), np.arange(1, self.last))

    def window(self, sign: int, rival: float) -> EdgePosterior:
        """On a grid, which closes in on the edges unless the `rival` evidence is out of reach."""
        size = int(np.clip(2 * np.sqrt(len(self.rows)), FEWEST_PLACES, MOST_PLACES))
        spans = np.array([[1, self.last - 2], [2, self.last - 1]])
        for _ in range(ZOOMS):
            grids = [np.arange(low, high + 1, (high - low) // size + 1) for low, high in spans]
            found = self.posterior(grids[0], grids[1], sign)
            closer = np.clip(found.quantiles(1e-3)[:, ::2], spans[:, :1], spans[:, 1:])
            finer = np.diff(closer) // size < np.diff(spans) // size
            if not finer.any() or found.evidence + found.occam < 0.9 * rival:
                break
            spans = closer
        return found

    def indicator(self, start: int, stop: int) -> np.ndarray:
        places = np.arange(len(self.rows))
        return 1.0 * ((places >= self.gaps[start]) & (places < self.gaps[stop]))

    def in_table(self, sets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Sets × sorted rows as sets × all rows, and the mask of the profile's own rows."""
        spread = np.zeros((len(sets) + 1, len(self.null.units)))
        spread[:-1, self.rows], spread[-1, self.rows] = sets, 1
        return spread[:-1], spread[-1] > 0

    def allow_for_design(self, start: int, stop: int) -> None:
        """Scale all variances as groups and sites scale this interval's."""
        sets = self.null.centred(*self.in_table(self.indicator(start, stop)[None]))
        variance = self.sums(np.array([start]), np.array([stop]))[1].item()
        self.design_effect = min(self.null.moments(sets)[0].item() / variance, 1e6)

    def fit(self, columns: np.ndarray, ridge: float, edges: np.ndarray) -> tuple[LinearFit, float]:
        """A model of the outcome in these columns, and its dispersion. It jumps only at `edges`."""
        outcome, offset = self.null.outcome.take(self.rows), self.null.scores[self.rows]
        weights = self.null.row_weights[self.rows]
        if isinstance(outcome, Classes) and not self.null.adjusted and len(offset) > 2 * MOST_CELLS:
            # Neighbouring rows of one class are merged.
            cuts = np.r_[np.linspace(0, len(offset), MOST_CELLS, dtype=int), self.gaps[edges]]
            cell = np.cumsum(np.bincount(cuts)[: len(offset)] > 0) * 2 + outcome.codes
            totals = np.bincount(cell, weights)
            used = np.flatnonzero(totals)
            sums = np.array([np.bincount(cell, weights * column)[used] for column in columns.T])
            outcome, offset = Classes(used % 2, outcome.classes), np.full(len(used), offset[0])
            columns, weights = (sums / totals[used]).T, totals[used]
        fit = fit_linear(outcome, columns, weights, ridge, offset)
        penalty = ridge * float(np.sum(fit.coefficients[0, 1:] ** 2)) / 2
        return fit._replace(loss=fit.loss + penalty), outcome.dispersion(fit.scores, weights)

    @cached_property
    def line(self) -> LinearFit:
        """The fit of a line in the normal scores."""
        columns = self.adjusted(standardised(self.scores)[:, None])
        return self.fit(columns, SLOPE_RIDGE, np.zeros(0, dtype=int))[0]

    def adjusted(self, columns: np.ndarray) -> np.ndarray:
        """What is left of the columns after regression on the sites and covariates."""
        columns = self._centred(columns)
        return columns - self._basis @ (self._basis.T @ (self._weights[:, None] * columns))

    def _centred(self, columns: np.ndarray) -> np.ndarray:
        return centre_within(columns, self._sites, self._weights)


def fit_shape(profile: Profile, name: str, sign: int, may_trend: bool) -> tuple[Range, int]:
    """The best shape, and the sign of its residuals. One with a single edge lies above that edge.

    A window must have residuals of the given `sign`, unless that is 0.
    """
    step = profile.threshold()
    if profile.null.probes is not None:
        profile.allow_for_design(*step.quantiles(0.5)[:, 1])
        step = profile.threshold()
    if profile.last > 2:
        window = profile.window(sign, step.evidence)
        step = window if window.evidence > step.evidence + MARGIN else step
    edges = step.quantiles(0.025).clip(0, profile.last - 1)
    edges[1, 1] = max(edges[1, 1], edges[0, 1] + 1)
    ranks = ndtr(profile.scores)
    lines = np.array([standardised(line) for line in (profile.scores, ranks, profile.values)])
    z = profile.null.z_scores(*profile.in_table(lines))
    strongest, one_edge = np.max(z**2), step.starts[0] == 0
    rivals = _smooth_rivals(profile, step, edges[:, 1], lines)
    if may_trend and strongest >= LEAST_TREND:
        if one_edge:
            straight = step.evidence + MARGIN < HOPELESS * strongest / 2
            straight = straight or any(islice(rivals, len(lines)))
        else:
            straight = step.evidence < strongest / 2 + MARGIN
        if straight:
            return _trend(profile, name, lines[0], edges[1, 1] if one_edge else 0), int(
                np.sign(z[np.abs(z).argmax()])
            )
    sharp = not any(rivals)
    inside = int(np.sign(profile.sums(edges[0, 1:2], edges[1, 1:2])[0].item()))
    if one_edge:
        edges, inside = np.array([edges[1], [profile.last] * 3]), -inside
    kind = ("threshold" if sharp else "trend") if one_edge and (sharp or may_trend) else "window"
    return _step(profile, name, edges, sharp)._replace(kind=kind), inside


def _smooth_rivals(
    profile: Profile, step: EdgePosterior, edges: np.ndarray, lines: np.ndarray
) -> Iterator[bool]:
    """Whether each smooth curve in turn is preferred to the step, by the true likelihood.

    By z alone, a steep logistic line would look like a step. Each bend costs what BIC asks.
    """
    indicator = profile.adjusted(profile.indicator(*edges)[:, None])
    stepped, dispersion = profile.fit(indicator, WEAK_RIDGE, edges)
    scale = max(dispersion, 1e-9)
    # A window is compared with a hump, and a threshold with any line or gentle curve.
    if step.starts[0]:
        rivals = [np.c_[line, standardised(line**2)] for line in lines[:2]]
    else:
        powers = [standardised(lines[1] ** power) for power in (1, 2, 3)]
        rivals = [*lines[:, :, None], np.column_stack(powers)]
    for columns in rivals:
        if columns is rivals[0] and not step.starts[0]:
            smooth = profile.line
        else:
            smooth, _ = profile.fit(profile.adjusted(columns), SLOPE_RIDGE, edges)
        costs = np.log(max(profile.null.row_weights[profile.rows].sum(), 1)) / 2
        yield (smooth.loss - stepped.loss) / scale + costs * (columns.shape[1] - 1) <= step.occam


def _trend(profile: Profile, name: str, line: np.ndarray, best_gap: int) -> Range:
    """The edge is where the fitted line passes the outcome's average, unless it is very steep."""
    intercept, slope = profile.line.coefficients[0]
    middle = -intercept / slope if isinstance(profile.null.outcome, Classes) and slope else 0.0
    gap = np.clip(np.searchsorted(line[profile.gaps[:-1]], middle), 1, profile.last - 1)
    values, row = profile.values, profile.gaps[best_gap if best_gap and abs(slope) > STEEP else gap]
    ramp = {"rise_from": values[row // 10], "rise_to": values[-1 - (len(values) - row) // 10]}
    return Range(name, _edge(values, row), values[-1], None, False, True, "trend", **ramp)


def _step(profile: Profile, name: str, edges: np.ndarray, sharp: bool) -> Range:
    """A sharp edge's ramp is its 95% interval. A soft one runs from the middle of either side."""
    values, (lower, upper) = profile.values, profile.gaps[edges]
    one_edge, middle = upper[1] == len(values), (lower[1] + upper[1] - 1) // 2
    rise = (lower[0] - 1, lower[2]) if sharp else ((lower[1] - 1) // 2, middle)
    fall = (upper[0] - 1, upper[2]) if sharp else (middle, (upper[1] + len(values)) // 2)
    fields = {"rise_from": values[rise[0]], "rise_to": values[rise[1]]}
    if not one_edge:
        fields |= {"fall_from": values[fall[0]], "fall_to": values[fall[1]]}
    if sharp:
        renamed = {"rise": "low", "fall": "high"}
        fields |= {renamed[key[:4]] + key[4:]: value for key, value in fields.items()}
    high = values[-1] if one_edge else _edge(values, upper[1])
    return Range(name, _edge(values, lower[1]), high, None, False, one_edge, **fields)


def _edge(values: np.ndarray, row: int) -> float:
    return float(midpoints(values[row - 1], values[row]))


def mirrored(found: Range) -> Range:
    """The other side of a range that lies above its only edge."""
    return Range(
        found.feature,
        high=found.low,
        open_below=True,
        kind=found.kind,
        high_from=found.low_from,
        high_to=found.low_to,
        fall_from=found.rise_from,
        fall_to=found.rise_to,
    )
