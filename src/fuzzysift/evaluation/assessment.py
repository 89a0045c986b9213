"""All that a report says of a model's performance, from folds or from an external cohort."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from fuzzysift.core.outcome import Classes, Number, Outcome
from fuzzysift.evaluation import censoring, decisions, description
from fuzzysift.evaluation.calibration import calibration_curve, risk_histogram
from fuzzysift.evaluation.discrimination import roc_curve
from fuzzysift.evaluation.horizon import at_horizon
from fuzzysift.evaluation.intervals import Estimate
from fuzzysift.evaluation.measures import METRICS, choice_for
from fuzzysift.evaluation.metrics import confusion
from fuzzysift.evaluation.names import COVARIATES, GUESSES, MODEL
from fuzzysift.evaluation.predictions import Predictions
from fuzzysift.evaluation.statistics import Interval

CURVES_DRAWN, MOST_CLASSES, MOST_SUBGROUPS = 8, 50, 100
POINTS_DRAWN = 2_000
INTERVAL = ["estimate", "low", "high"]
AT_A_THRESHOLD = ("sensitivity", "specificity", "ppv", "npv", "flagged")
OF_A_CLASS = ("auc", "calibration_slope", "sensitivity", "ppv")
METHODS_TEXT = (
    "Intervals are 95%, and treat the rows of a group, and duplicate rows, as one unit. Those of "
    "proportions are Clopper and Pearson's, on an effective sample size. The others, and those of "
    "paired differences, come from each unit's influence on the score (DeLong's method for the "
    "AUC), widened for skew and for few units. The calibration curve is a logistic regression on a "
    "restricted cubic spline of the predicted log odds, or on a line where events are few."
)
FOLDS_TEXT = (
    "Scores are over all repeats of the folds, the AUC compares rows of the same fold where the "
    "folds hold both classes, and intervals are widened for the training rows that folds share."
)


def _table(*columns: str) -> Callable[[], pd.DataFrame]:
    return lambda: pd.DataFrame(columns=list(columns))


@dataclass(frozen=True)
class Assessment:
    """Plain tables. One that does not apply has its columns and no rows."""

    metrics: pd.DataFrame = field(default_factory=_table("method", "metric", *INTERVAL))
    # The model's score less the rival's. The verdict is better, worse or unclear.
    differences: pd.DataFrame = field(
        default_factory=_table("rival", "metric", *INTERVAL, "verdict")
    )
    classes: pd.DataFrame = field(default_factory=_table("class", "rows", "metric", *INTERVAL))
    # Of the first repeat, at the threshold in use. Actual classes are in the index.
    confusion: pd.DataFrame = field(default_factory=_table())
    roc: pd.DataFrame = field(default_factory=_table("class", "fpr", "tpr"))
    calibration: pd.DataFrame = field(default_factory=_table("class", "predicted", *INTERVAL))
    risks: pd.DataFrame = field(default_factory=_table("class", "low", "high", "events", "others"))
    thresholds: pd.DataFrame = field(
        default_factory=_table("rule", "threshold", "used", "metric", *INTERVAL)
    )
    decision: pd.DataFrame = field(
        default_factory=_table("threshold", *INTERVAL, "treat_all", "covariates")
    )
    subgroups: pd.DataFrame = field(
        default_factory=_table("kind", "column", "level", "rows", "events", "metric", *INTERVAL)
    )
    patients: pd.DataFrame = field(default_factory=_table("metric", *INTERVAL))
    n_patients: int = 0
    # For a number, a sample of the first repeat. For survival, Kaplan-Meier by predicted risk.
    points: pd.DataFrame = field(default_factory=_table("predicted", "observed"))
    curves: pd.DataFrame = field(default_factory=_table(*censoring.CURVE_COLUMNS))
    cohort: pd.DataFrame = field(default_factory=_table(*description.COHORT_COLUMNS))
    missing: pd.DataFrame = field(default_factory=_table("feature", "class", "missing", "share"))
    size: dict[str, Any] = field(default_factory=dict)

    def to_facts(self) -> dict[str, Any]:
        """As JSON values."""
        parts = {part.name: getattr(self, part.name) for part in fields(self)}
        return {
            name: part.to_dict("split") if isinstance(part, pd.DataFrame) else part
            for name, part in parts.items()
        }

    @classmethod
    def from_facts(cls, facts: Mapping[str, Any]) -> Self:
        tables = {part.name for part in fields(cls) if part.type is pd.DataFrame}
        parts: dict[str, Any] = {
            name: pd.DataFrame(**part) if name in tables else part for name, part in facts.items()
        }
        return cls(**parts)


class Breakdown(NamedTuple):
    """A column in each of whose levels the predictions are scored."""

    kind: str  # site or subgroup.
    column: pd.Series  # Named, with an entry for each row of the table.
    predictions: Predictions


def assess(
    methods: Mapping[str, Predictions],
    features: pd.DataFrame,
    outcome: Outcome,
    units: np.ndarray,
    *,
    model: str = MODEL,
    groups: np.ndarray | None = None,
    breakdowns: Iterable[Breakdown] = (),
    threshold: float | None = None,
    prevalence: Any = None,
) -> Assessment:
    """Score all methods on the same rows, and look closely at `model` if it is among them.

    `features`, `outcome`, `units` and the codes `groups` describe the whole table. `prevalence` is
    the share of events in the model's training rows: one number, or one for each prediction.
    """
    parts: dict[str, Any] = {
        "cohort": description.cohort_table(features, outcome),
        "missing": description.missing_table(features, outcome),
        "size": description.sample_size(features, outcome, units),
    }
    own = methods.get(model)
    if own is not None:
        guess, two = GUESSES[outcome.kind], getattr(outcome, "positive", None) is not None
        methods = {**methods, guess: methods.get(guess) or own.guessing()}
        if isinstance(outcome, Classes):
            parts |= _of_classes(own, threshold)
        else:
            parts |= _of_number(own) if isinstance(outcome, Number) else _of_survival(own)
        if two:
            parts["thresholds"] = _thresholds(own, threshold, prevalence)
            parts["decision"] = decisions.decision_curve(own, methods.get(COVARIATES))
        if groups is not None and decisions.has_one_label_each(groups, outcome.cases):
            patients = decisions.per_patient(own, groups, threshold)
            rates = AT_A_THRESHOLD[:4] if two else ()
            parts["patients"] = pd.DataFrame(score(patients, choice_for(outcome).overall + rates))
            parts["n_patients"] = int((patients.repeats == 0).sum())
    parts |= _compare(methods, model, outcome)
    parts["subgroups"] = pd.DataFrame([row for one in breakdowns for row in _by_level(one)])
    return Assessment(**{n: p for n, p in parts.items() if not getattr(p, "empty", False)})


def score(predictions: Predictions, names: Iterable[str], /, **keys: Any) -> list[dict[str, Any]]:
    """A record of each metric with its interval, after the `keys`."""
    return [_record(keys, name, METRICS[name](predictions).interval()) for name in names]


def wide(metrics: pd.DataFrame) -> pd.DataFrame:
    """`Assessment.metrics` with a row for each method: auc, auc_low, auc_high, ..."""
    methods: dict[str, dict[str, Any]] = {}
    for method, name, *interval in metrics[["method", "metric", *INTERVAL]].itertuples(False):
        columns = name, f"{name}_low", f"{name}_high"
        methods.setdefault(method, {"method": method}).update(zip(columns, interval, strict=True))
    return pd.DataFrame(methods.values(), columns=None if methods else ["method"])


def _record(keys: Mapping[str, Any], name: str, interval: Interval) -> dict[str, Any]:
    return {**keys, "metric": name, **dict(zip(INTERVAL, interval, strict=True))}


def _compare(methods: Mapping[str, Predictions], model: str, outcome: Outcome) -> dict[str, Any]:
    choice, metrics, differences = choice_for(outcome), [], []
    own: dict[str, Estimate] = {}
    for method in sorted(methods, key=lambda method: method != model):
        for name in choice.overall:
            estimate = METRICS[name](methods[method])
            metrics.append(_record({"method": method}, name, estimate.interval()))
            if method == model:
                own[name] = estimate
            elif own and name in choice.compared:
                lead = own[name].minus(estimate)
                judged = {"verdict": verdict(lead, METRICS[name].ideal == "higher")}
                differences.append(_record({"rival": method}, name, lead) | judged)
    return {"metrics": pd.DataFrame(metrics), "differences": pd.DataFrame(differences)}


def verdict(lead: Interval, higher_is_better: bool) -> str:
    if lead.low > 0 or lead.high < 0:
        return "better" if (lead.low > 0) == higher_is_better else "worse"
    return "unclear"


def _of_classes(own: Predictions, threshold: float | None) -> dict[str, pd.DataFrame]:
    outcome, first = own.outcome, own.repeats == 0
    names = [str(label) for label in outcome.classes]
    calls = own.calls if threshold is None else decisions.at_threshold(own, threshold).calls
    counts = confusion(outcome.codes[first], calls[first], len(names))
    parts = {"confusion": pd.DataFrame(counts, index=names, columns=names)}
    if np.ptp(outcome.codes) == 0:
        return parts
    drawn = [outcome.positive]
    if outcome.positive is None:
        drawn = list(description.commonest_classes(outcome, CURVES_DRAWN))
        parts["classes"] = pd.DataFrame(
            record
            for code in description.commonest_classes(outcome, MOST_CLASSES)
            for keys in [{"class": names[code], "rows": counts[code].sum()}]
            for record in score(own.against_rest(code), OF_A_CLASS, **keys)
        )
    curves: dict[str, Callable[[Predictions], pd.DataFrame]] = {
        "roc": roc_curve,
        "calibration": calibration_curve,
        "risks": risk_histogram,
    }
    for name, curve in curves.items():
        each = {names[code]: curve(own.against_rest(code)) for code in drawn}
        parts[name] = pd.concat(each, names=["class"]).reset_index(0).reset_index(drop=True)
    return parts


def _of_number(own: Predictions) -> dict[str, pd.DataFrame]:
    first = np.random.default_rng(0).permutation(np.flatnonzero(own.repeats == 0))[:POINTS_DRAWN]
    points = {"predicted": own.calls[first], "observed": own.outcome.values[first]}
    return {"points": pd.DataFrame(points)}


def _of_survival(own: Predictions) -> dict[str, pd.DataFrame]:
    classes, parts = at_horizon(own), {}
    if classes is not None and np.ptp(classes.outcome.codes):
        parts = _of_classes(classes, 0.5)
        del parts["confusion"]
    if not own.is_constant:
        first = own.take(own.repeats == 0)
        thirds = description.thirds(first.values[:, 0])
        parts["curves"] = censoring.survival_curves(first.outcome, thirds, first.units)
    return parts


def _thresholds(own: Predictions, given: float | None, prevalence: Any) -> pd.DataFrame:
    records = []
    for rule, value, used in decisions.stated_thresholds(given, prevalence):
        called, mean = decisions.at_threshold(own, value), float(np.mean(value))
        records += score(called, AT_A_THRESHOLD, rule=rule, threshold=mean, used=used)
    return pd.DataFrame(records)


def _by_level(breakdown: Breakdown) -> list[dict[str, Any]]:
    kind, column, predictions = breakdown
    codes, levels = pd.factorize(column, sort=True, use_na_sentinel=False)
    names = [f"{level:.15g}" if isinstance(level, float) else str(level) for level in levels]
    codes, records = codes[predictions.rows], []
    sizes = np.bincount(codes)
    largest = np.sort(np.argsort(-sizes, kind="stable")[:MOST_SUBGROUPS])
    for code in largest[sizes[largest] > 0]:
        part = predictions.take(codes == code)
        first, two = part.repeats == 0, getattr(part.outcome, "positive", None) is not None
        events = part.events if two else getattr(part.outcome, "event", None)
        records += score(
            part,
            choice_for(part.outcome).by_subgroup,
            kind=kind,
            column=column.name,
            level="(missing)" if pd.isna(levels[code]) else names[code],
            rows=first.sum(),
            events=np.nan if events is None else events[first].sum(),
        )
    return records
