"""Scoring risks by a horizon, where some rows were not followed for that long."""

from dataclasses import replace

import numpy as np

from fuzzysift.core.outcome import Classes
from fuzzysift.evaluation.censoring import censoring_weights, happened, risk_by_horizon
from fuzzysift.evaluation.intervals import Estimate
from fuzzysift.evaluation.predictions import Predictions


def at_horizon(predictions: Predictions) -> Predictions | None:
    """As two weighted classes: the event by the horizon, or none. None if no row reaches it."""
    outcome = predictions.outcome
    if np.isnan(risk_by_horizon(outcome)):
        return None
    weights, risks = censoring_weights(outcome), predictions.values[:, 0]
    classes = Classes(happened(outcome).astype(np.int64), np.array(["no event", "event"]), 1)
    values, known = np.column_stack([1 - risks, risks]), weights > 0
    weighted = replace(predictions, outcome=classes, values=values).take(known)
    return replace(weighted, weights=weights[known] / weights[known].mean())


def observed_over_expected(predictions: Predictions) -> Estimate:
    """Kaplan-Meier's risk by the horizon over the mean predicted risk of all rows."""
    outcome, risks = predictions.outcome, predictions.values[:, 0]
    observed, weights = risk_by_horizon(outcome), censoring_weights(outcome)
    if np.isnan(observed) or not risks.any():
        return Estimate.undefined()
    ratio, size = observed / risks.mean(), predictions.size(weights)
    errors = weights * (happened(outcome) - observed) + observed - ratio * risks
    step = 1 / (size * risks.mean())
    worst = step * min(ratio * (risks @ risks) / risks.sum(), 1), step * (1 - observed)
    influence = predictions.by_unit(errors / risks.sum())
    return Estimate(ratio, influence, size, predictions.folds, worst, (0, np.inf))
