"""Whether predicted probabilities come true, by logistic regression of the outcome on them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from fuzzysift.core.outcome import Classes, Number
from fuzzysift.core.regression import fit_linear
from fuzzysift.evaluation.intervals import Estimate
from fuzzysift.evaluation.metrics import PROBABILITY_FLOOR
from fuzzysift.evaluation.predictions import Predictions

CURVE_POINTS, RISK_BINS = 40, 50
# Quantiles for the knots of the curve, by the least number of units of the rarer class.
KNOTS = {200: (0.05, 0.35, 0.65, 0.95), 25: (0.1, 0.5, 0.9), 0: ()}
# A normal prior with a standard deviation of 10 keeps the curve finite where classes separate.
CURVE_RIDGE = 0.01


class Recalibration:
    """A logistic fit of `hits` on `terms`, or a linear one if the hits are numbers.

    Both have a row for each prediction in `owners`.
    """

    def __init__(
        self,
        predictions: Predictions,
        hits: np.ndarray,
        terms: np.ndarray,
        offset: Any = 0.0,
        ridge: float = 0.0,
        owners: np.ndarray | None = None,
    ) -> None:
        binary, weights = hits.dtype == bool, predictions.weights
        outcome = (
            Classes(hits.astype(np.int64), np.array([False, True])) if binary else Number(hits)
        )
        repeats = predictions.shape[0]
        fit = fit_linear(outcome, terms, weights, ridge=ridge * repeats, offset=offset)
        inverse = np.linalg.inv(fit.information)
        residuals = outcome.derivatives(fit.scores, weights)[0][0]
        gradients = [residuals, *(residuals * term for term in terms.T)]
        if owners is not None:
            gradients = [np.bincount(owners, gradient) for gradient in gradients]
        by_unit = np.stack([predictions.by_unit(gradient) for gradient in gradients], axis=-1)
        self._coefficients, self._influence = fit.coefficients[0], by_unit @ inverse
        self._covariance = inverse * repeats * outcome.dispersion(fit.scores)
        self._folds = predictions.folds
        self._size = predictions.size() - terms.shape[1]  # Each term uses up a unit.
        if binary and owners is None:
            self._size = min(self._size, predictions.size(hits), predictions.size(~hits))

    def combination(self, *weights: float) -> Estimate:
        """A weighted sum of the intercept and the coefficients.

        Its variance is the sandwich's or the model's own, whichever is larger.
        """
        at = np.array(weights)
        return Estimate(
            float(self._coefficients @ at),
            self._influence @ at,
            self._size,
            self._folds,
            least_variance=float(at @ self._covariance @ at),
        )


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    return logit(np.clip(probabilities, PROBABILITY_FLOOR, 1 - PROBABILITY_FLOOR))


def slope(predictions: Predictions) -> Estimate:
    """The coefficient of the predicted log odds. Below 1, predictions are too extreme.

    Several classes share one fit, of each against the rest. There is no slope where a cut
    parts the classes without error, or where all predictions are alike.
    """
    outcome, owners = predictions.outcome, None
    if outcome.positive is None:
        classes = len(outcome.classes)
        hits = (outcome.codes[:, None] == np.arange(classes)).ravel()
        odds = _log_odds(predictions.values.ravel())
        owners = np.repeat(np.arange(len(outcome)), classes)
    else:
        hits, odds = predictions.events, _log_odds(predictions.risks)
    cases, others = odds[hits], odds[~hits]
    overlap = (
        len(cases) and len(others) and cases.min() < others.max() and others.min() < cases.max()
    )
    if not overlap or predictions.is_constant:
        return Estimate.undefined()
    return Recalibration(predictions, hits, odds[:, None], owners=owners).combination(0, 1)


def intercept(predictions: Predictions) -> Estimate:
    """What must be added to the log odds for the mean risk to be right, with the slope at 1."""
    events = predictions.events
    if events.all() or not events.any():
        return Estimate.undefined()
    no_terms = np.empty((len(events), 0))
    return Recalibration(predictions, events, no_terms, _log_odds(predictions.risks)).combination(1)


def observed_over_expected(predictions: Predictions) -> Estimate:
    """The number of events over the sum of the predicted risks."""
    events, risks = predictions.events, np.maximum(predictions.risks, PROBABILITY_FLOOR)
    ratio, size = float(events.sum() / risks.sum()), predictions.size()
    influence = predictions.by_unit((events - ratio * risks) / risks.sum())
    step = 1 / (size * risks.mean())
    worst = (
        step * min(ratio * (risks @ risks) / risks.sum(), 1),
        step * max(predictions.event_shares[1] - events.mean(), 0),
    )
    return Estimate(ratio, influence, size, predictions.folds, worst, (0, np.inf))


def calibration_curve(predictions: Predictions) -> pd.DataFrame:
    """The observed share of events against the predicted, with a pointwise band.

    The curve is a restricted cubic spline in the log odds, and a line where events are few.
    """
    events, odds = predictions.events, _log_odds(predictions.risks)
    if predictions.is_constant or events.all() or not events.any():
        return pd.DataFrame(columns=["predicted", "estimate", "low", "high"])
    fewer = min(predictions.size(events), predictions.size(~events))
    quantiles = next(at for least, at in KNOTS.items() if fewer >= least)
    knots = np.unique(np.quantile(odds, quantiles))
    fit = Recalibration(predictions, events, _spline(odds, knots), ridge=CURVE_RIDGE)
    low, high = np.quantile(odds, [0.01, 0.99])
    # Points even in both probability and log odds keep the curve smooth on either scale.
    even = logit(np.linspace(expit(low), expit(high), CURVE_POINTS // 2 + 2)[1:-1])
    grid = np.union1d(np.linspace(low, high, CURVE_POINTS // 2), even)
    band = expit([fit.combination(1, *terms).interval() for terms in _spline(grid, knots)])
    curve = pd.DataFrame(band, columns=["estimate", "low", "high"])
    curve.insert(0, "predicted", expit(grid))
    return curve


def _spline(x: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """x, and a term for each knot but the last two. Their sums are straight beyond the knots."""

    def bend(knot: float) -> np.ndarray:
        cubes = np.maximum(x - knot, 0) ** 3 - np.maximum(x - knots[-1], 0) ** 3
        return cubes / (knots[-1] - knot) / (knots[-1] - knots[0])

    return np.column_stack([x, *(bend(knot) - bend(knots[-2]) for knot in knots[:-2])])


def risk_histogram(predictions: Predictions) -> pd.DataFrame:
    """How many rows with and without the event got each risk, in the first repeat."""
    edges, first = np.linspace(0, 1, RISK_BINS + 1), predictions.repeats == 0
    events, others = (
        np.histogram(predictions.risks[first & kind], edges)[0]
        for kind in (predictions.events, ~predictions.events)
    )
    return pd.DataFrame({"low": edges[:-1], "high": edges[1:], "events": events, "others": others})
