"""The metrics that have intervals, and which of them suit an outcome."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from fuzzysift.core.outcome import Classes, Number, Outcome, Survival
from fuzzysift.evaluation import calibration, horizon, number_errors
from fuzzysift.evaluation.discrimination import auc, c_index
from fuzzysift.evaluation.intervals import Estimate, average
from fuzzysift.evaluation.metrics import log_losses, squared_errors
from fuzzysift.evaluation.predictions import COVERAGE, Predictions


class Metric(NamedTuple):
    title: str
    ideal: Literal["higher", "lower"] | float
    compute: Callable[[Predictions], Estimate]
    from_calls: bool = False  # Whether it serves a method that gives no probabilities.

    def __call__(self, predictions: Predictions) -> Estimate:
        if self.from_calls or predictions.values.size:
            return self.compute(predictions)
        return Estimate.undefined()


def _mean_loss(
    predictions: Predictions, losses: Callable[[np.ndarray, np.ndarray], np.ndarray], most: float
) -> Estimate:
    """The worst unit is taken to be a usual one whose rows have their likeliest wrong class."""
    values, codes = predictions.values, predictions.outcome.codes
    wrong = np.where(np.arange(values.shape[1]) == codes[:, None], -1, values).argmax(axis=1)
    # A sample of n units is apt to lack the outcomes that had a chance of 1 in n, but no others.
    worst = min(losses(wrong, values).mean(), np.log(predictions.size()) + 1)
    return predictions.mean(losses(codes, values), (0, worst), (0, most))


def brier(predictions: Predictions) -> Estimate:
    return _mean_loss(predictions, squared_errors, min(predictions.values.shape[1] - 1, 2))


def log_loss(predictions: Predictions) -> Estimate:
    return _mean_loss(predictions, log_losses, np.inf)


def accuracy(predictions: Predictions) -> Estimate:
    return predictions.share(predictions.calls == predictions.outcome.codes)


def balanced_accuracy(predictions: Predictions) -> Estimate:
    codes = predictions.outcome.codes
    right = predictions.calls == codes
    return average([predictions.share(right, codes == code) for code in np.unique(codes)])


def _called(predictions: Predictions) -> np.ndarray:
    return predictions.calls == predictions.outcome.positive


def _rate(title: str, masks: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, ...]]) -> Metric:
    """`masks` gives the hits and the rows that count, from the events and the positive calls."""
    return Metric(title, "higher", lambda p: p.share(*masks(p.events, _called(p))), True)


def _also_at_horizon(
    compute: Callable[[Predictions], Estimate],
) -> Callable[[Predictions], Estimate]:
    """A score of two classes serves a censored time, as the event by the horizon or none."""

    def score(predictions: Predictions) -> Estimate:
        timed = isinstance(predictions.outcome, Survival)
        classes = horizon.at_horizon(predictions) if timed else predictions
        return Estimate.undefined() if classes is None else compute(classes)

    return score


def _slope(predictions: Predictions) -> Estimate:
    if isinstance(predictions.outcome, Number):
        return number_errors.slope(predictions)
    if not predictions.values.size:
        return Estimate.undefined()
    return _also_at_horizon(calibration.slope)(predictions)


def _observed_over_expected(predictions: Predictions) -> Estimate:
    timed = isinstance(predictions.outcome, Survival)
    return (horizon if timed else calibration).observed_over_expected(predictions)


METRICS = {
    "auc": Metric("AUC", "higher", _also_at_horizon(auc)),
    "brier": Metric("Brier score", "lower", _also_at_horizon(brier)),
    "log_loss": Metric("Log loss", "lower", log_loss),
    "calibration_slope": Metric("Calibration slope", 1.0, _slope, True),
    "calibration_intercept": Metric("Calibration intercept", 0.0, calibration.intercept),
    "observed_expected": Metric("Observed / expected", 1.0, _observed_over_expected),
    "accuracy": Metric("Accuracy", "higher", accuracy, True),
    "balanced_accuracy": Metric("Balanced accuracy", "higher", balanced_accuracy, True),
    "sensitivity": _rate("Sensitivity", lambda events, called: (called, events)),
    "specificity": _rate("Specificity", lambda events, called: (~called, ~events)),
    "ppv": _rate("PPV", lambda events, called: (events, called)),
    "npv": _rate("NPV", lambda events, called: (~events, ~called)),
    "flagged": Metric("Called positive", np.nan, lambda p: p.share(_called(p)), True),
    "rmse": Metric("RMSE", "lower", number_errors.rmse, True),
    "r2": Metric("R²", "higher", number_errors.r2, True),
    "mae": Metric("MAE", "lower", number_errors.mae, True),
    "mean_error": Metric("Mean error", 0.0, number_errors.mean_error, True),
    "coverage": Metric(f"Coverage of {COVERAGE:.0%} intervals", COVERAGE, number_errors.coverage),
    "c_index": Metric("C-index", "higher", c_index),
}


class MetricChoice(NamedTuple):
    """The names of an outcome's metrics. The leading one is first."""

    overall: tuple[str, ...]
    compared: tuple[str, ...]  # Between methods.
    by_subgroup: tuple[str, ...]


_SCORES = ("auc", "brier", "log_loss")
_CALLS = ("accuracy", "balanced_accuracy")
TWO_CLASSES = MetricChoice(
    (*_SCORES, "calibration_slope", "calibration_intercept", "observed_expected", *_CALLS),
    (*_SCORES, "accuracy"),
    ("auc", "calibration_slope", "observed_expected", "brier", "accuracy"),
)
CHOICES = {
    Classes.kind: MetricChoice(
        (*_SCORES, "calibration_slope", *_CALLS),
        (*_SCORES, "accuracy"),
        ("auc", "calibration_slope", "brier", "accuracy"),
    ),
    Number.kind: MetricChoice(
        ("rmse", "r2", "mae", "calibration_slope", "mean_error", "coverage"),
        ("rmse", "mae"),
        ("rmse", "mean_error", "r2", "coverage"),
    ),
    Survival.kind: MetricChoice(
        ("c_index", "auc", "brier", "calibration_slope", "observed_expected"),
        ("c_index", "auc", "brier"),
        ("c_index", "observed_expected", "auc", "calibration_slope", "brier"),
    ),
}


def choice_for(outcome: Outcome) -> MetricChoice:
    has_positive = isinstance(outcome, Classes) and outcome.positive is not None
    return TWO_CLASSES if has_positive else CHOICES[outcome.kind]


def metrics_of(outcome: Outcome) -> tuple[str, ...]:
    return choice_for(outcome).overall
