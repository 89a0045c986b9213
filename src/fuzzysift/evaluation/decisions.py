"""Acting on a risk: thresholds, net benefit, and one call for each patient."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit

from fuzzysift.core.outcome import Classes, call
from fuzzysift.evaluation.intervals import Estimate
from fuzzysift.evaluation.predictions import Predictions

ROUND_RISKS = np.array([0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 50, 70, 80, 90, 95, 98, 99]) / 100
DECISION_POINTS = 40


class StatedThreshold(NamedTuple):
    rule: str  # given, half, prevalence or round.
    value: Any  # One number, or one for each prediction.
    used: bool  # Whether `predict` applies it.


def training_prevalence(predictions: Predictions, events: int, rows: int) -> np.ndarray:
    """For each prediction, the share of events in the table's rows outside its fold."""
    splits = predictions.splits
    held_out = np.bincount(splits, predictions.events), np.bincount(splits)
    return ((events - held_out[0]) / (rows - held_out[1]))[splits]


def stated_thresholds(given: float | None, prevalence: Any) -> list[StatedThreshold]:
    """The user's, one half, the training rows' prevalence, and a round risk on each side of it.

    For a calibrated model, the prevalence gives the largest sum of sensitivity and specificity.
    """
    stated = [] if given is None else [StatedThreshold("given", given, True)]
    if given != 0.5:
        stated.append(StatedThreshold("half", 0.5, given is None))
    if prevalence is not None:
        stated.append(StatedThreshold("prevalence", prevalence, False))
        for odds_ratio in (0.4, 2.5):
            aim = logit(np.mean(prevalence)) + np.log(odds_ratio)
            risk = float(ROUND_RISKS[np.abs(logit(ROUND_RISKS) - aim).argmin()])
            if not any(np.allclose(risk, other.value) for other in stated):
                stated.append(StatedThreshold("round", risk, False))
    return sorted(stated, key=lambda threshold: np.mean(threshold.value))


def at_threshold(predictions: Predictions, threshold: Any) -> Predictions:
    calls = call(predictions.values, predictions.outcome.positive, threshold)
    return replace(predictions, calls=calls)


def net_benefit(predictions: Predictions, threshold: float) -> Estimate:
    """True positives per row, less false positives weighted by the odds of the threshold."""
    harm = threshold / (1 - threshold)
    gains = (predictions.risks >= threshold) * np.where(predictions.events, 1, -harm)
    least, most = predictions.event_shares
    return predictions.mean(gains, (-harm * (1 - least), most), (-harm, 1))


def decision_curve(predictions: Predictions, covariates: Predictions | None) -> pd.DataFrame:
    """Net benefit up to the risk that few rows exceed, beside that of treating everyone."""
    prevalence = predictions.events.mean()
    top = min(max(np.quantile(predictions.risks, 0.99), 2 * prevalence), 0.95)
    thresholds = np.linspace(0, top, DECISION_POINTS + 1)[1:]
    benefits = [net_benefit(predictions, threshold).interval() for threshold in thresholds]
    curve = pd.DataFrame(benefits, columns=["estimate", "low", "high"])
    curve.insert(0, "threshold", thresholds)
    curve["treat_all"] = prevalence - (1 - prevalence) * thresholds / (1 - thresholds)
    curve["covariates"] = [
        np.nan if covariates is None else net_benefit(covariates, t).value for t in thresholds
    ]
    return curve


def has_one_label_each(groups: np.ndarray, labels: np.ndarray) -> bool:
    """Whether some group has several rows, and no group has several outcomes."""
    by_group = pd.Series(labels).groupby(groups)
    return by_group.ngroups < len(labels) and bool((by_group.nunique() == 1).all())


def per_patient(
    predictions: Predictions, groups: np.ndarray, threshold: float | None
) -> Predictions:
    """One prediction for each group and repeat: the mean of its rows'. `groups` are the table's."""
    keys = predictions.repeats * (groups.max() + 1) + groups[predictions.rows]
    _, first, patients = np.unique(keys, return_index=True, return_inverse=True)
    values = pd.DataFrame(predictions.values).groupby(patients).mean().to_numpy()
    each = replace(predictions.take(first), values=values)
    if isinstance(each.outcome, Classes):
        return at_threshold(each, threshold)
    return replace(each, calls=np.bincount(patients, predictions.calls) / np.bincount(patients))
