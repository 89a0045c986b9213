"""What the report says of a number and of a time to an event, where classes have other words."""

import numpy as np

from fuzzysift.core.outcome import Number
from fuzzysift.evaluation.censoring import happened, risk_by_horizon
from fuzzysift.evaluation.predictions import COVERAGE
from fuzzysift.report import wording
from fuzzysift.report.estimates import amount, percent
from fuzzysift.report.results import Results

GUESSING = {
    "classes": "Guessing uses only how common each class is.",
    "number": "Guessing gives every row the mean.",
    "survival": "Guessing gives every row the same Kaplan-Meier risk.",
}
MEANINGS = {
    "number": {
        "rmse": "The root of the mean squared error, in the outcome's unit. 0 is perfect.",
        "r2": "The share of the variance that is predicted. 1 is perfect, and 0 is the mean's.",
        "mae": "The mean size of an error. Outliers count less than in the RMSE.",
        "calibration_slope": "Of observed on predicted. Below 1, predictions are too extreme.",
        "mean_error": "Observed less predicted. Above 0, predictions are too low.",
        "coverage": f"The share of values within their prediction intervals. {COVERAGE:.0%} is "
        "ideal.",
    },
    "survival": {
        "c_index": "The chance that, of two rows, the one with the earlier event was given the "
        "higher risk. 1 is perfect.",
        "auc": "The chance that a row with the event by the horizon was given a higher risk than "
        "a row without. 1 is perfect.",
        "brier": "The squared error of the risks by the horizon. 0 is perfect.",
        "calibration_slope": "1 is ideal. Below 1, the risks by the horizon are too extreme.",
        "observed_expected": "The Kaplan-Meier risk by the horizon over the mean predicted risk. "
        "1 is ideal.",
    },
}
_INTERVALS = (
    "Intervals are 95%, and treat the rows of a group, and duplicate rows, as one unit. They come "
    "from each unit's influence on the score, widened for skew and for few units."
)
METHODS = {
    "number": f"{_INTERVALS} Prediction intervals come from the errors on held-out training rows.",
    "survival": "The C-index is Harrell's. The cumulative/dynamic AUC, the Brier score and "
    "calibration are at the horizon, with each row weighted by the inverse of its Kaplan-Meier "
    "chance of being followed for long enough, which assumes that censoring is unrelated to risk. "
    "The calibration slope and curve are weighted logistic regressions on the predicted log odds. "
    f"{_INTERVALS}",
}
FOLDS = "Scores are over all repeats of the folds, with intervals widened for their shared rows."


def describe(results: Results, rows: str) -> str:
    """A sentence on the outcome in these `rows`, which are counted in words."""
    outcome = results.outcome
    if isinstance(outcome, Number):
        mean, spread = amount(outcome.values.mean()), amount(outcome.values.std(ddof=1))
        return (
            f"The outcome is the number {results.event}, with a mean of {mean} and a standard "
            f"deviation of {spread} in {rows}."
        )
    events, risk = int(outcome.event.sum()), risk_by_horizon(outcome)
    text = (
        f"The outcome is the time to {results.event}, which was seen in {events:,} of {rows}. "
        f"By the horizon, {results.horizon}, "
    )
    if np.isnan(risk):
        return f"{text}no row was still followed, so risks by then cannot be checked."
    seen = wording.count(int(happened(outcome).sum()), "event")
    return f"{text}there were {seen}, a Kaplan-Meier risk of {percent(risk)}."


def competing_events(results: Results) -> list[str]:
    """A warning, if follow-up ended in more ways than the event and censoring."""
    others = sorted(set(results.rows["label"]) - {results.facts["positive"]})
    if results.kind != "survival" or len(others) < 2:
        return []
    return [
        f"Rows with {wording.listing([f'“{name}”' for name in others])} all count as censored. If "
        "one of these is a competing event, which rules this one out, then the hazard ratios are "
        "cause-specific, and every risk here is higher than the share who really have the event."
    ]


def scored_when(results: Results) -> str:
    """For the end of a caption."""
    if results.kind != "survival":
        return ""
    return f" All scores but the C-index are of the event by {results.horizon}."
