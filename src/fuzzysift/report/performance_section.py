"""How well the model predicts: its discrimination and its calibration."""

import pandas as pd

from fuzzysift.evaluation.assessment import FOLDS_TEXT, METHODS_TEXT, Assessment
from fuzzysift.evaluation.measures import METRICS
from fuzzysift.evaluation.names import LEAK_FREE, MODEL
from fuzzysift.evaluation.predictions import COVERAGE
from fuzzysift.report import outcome_wording, wording
from fuzzysift.report.document import MOST_ROWS_SHOWN, Block, Figures, Table, Text
from fuzzysift.report.estimates import (
    amount,
    by_metric,
    compared,
    difference,
    interval,
    number,
    one,
    percent,
)
from fuzzysift.report.performance_curves import curves_of
from fuzzysift.report.results import ANY_OUTCOME, Results, Section, pick

MEANINGS = {
    "auc": "The chance that a row of a class is given a higher probability of it than a row "
    "outside it. 1 is perfect.",
    "brier": "The probabilities' squared error. 0 is perfect.",
    "log_loss": "An error that weighs confident mistakes most.",
    "calibration_slope": "1 is ideal. Below 1, probabilities are too extreme.",
    "calibration_intercept": "0 is ideal. Above 0, probabilities are too low.",
    "observed_expected": "Events seen over events predicted. 1 is ideal.",
    "accuracy": "The share of rows whose most probable class is right.",
    "balanced_accuracy": "The same, with each class counting equally.",
}
# What predictions are where a metric's whole interval is below, and above, its ideal.
DEPARTURES = {
    "calibration_slope": ("too extreme", "too cautious"),
    "calibration_intercept": ("too high on average", "too low on average"),
    "mean_error": ("too high on average", "too low on average"),
    "observed_expected": ("too high on average", "too low on average"),
    "coverage": ("too narrow", "too wide"),
}
# For each kind of outcome, what is calibrated, and the metrics that judge it with their names.
CALIBRATION = {
    "classes": ("probabilities", {"calibration_intercept": "intercept"}),
    "number": ("predictions", {"mean_error": "mean error"}),
    "survival": ("risks", {"observed_expected": "the ratio of observed to expected risk"}),
}
LACKING = {"classes": "hold only one class", "number": "are too few", "survival": "lack events"}


def score(results: Results, metric: str, method: str = MODEL) -> pd.Series:
    return one(results["assessment"].metrics, method=method, metric=metric)


def lead(results: Results, metric: str, rival: str) -> pd.Series:
    return one(results["assessment"].differences, rival=rival, metric=metric)


def _departure(row: pd.Series) -> str:
    below, above = DEPARTURES[row["metric"]]
    ideal = METRICS[row["metric"]].ideal
    return below if row["high"] < ideal else above if row["low"] > ideal else ""


def _outcome(results: Results) -> str:
    sizes, rows = results.labels.value_counts(), wording.count(len(results.rows), "row")
    if "group" in results.rows:
        groups = wording.count(results.rows["group"].nunique(), "group")
        rows += f" from {groups} by {results.facts['group']}"
    if results.kind != "classes":
        return outcome_wording.describe(results, rows)
    if results.positive is None:
        classes = wording.count(len(sizes), "class", "classes")
        return f"The outcome is {results.facts['target']}, with {classes} in {rows}."
    events = sizes.get(results.positive, 0)
    share = percent(events / sizes.sum())
    return f"The outcome is {results.event}, in {events:,} ({share}) of {rows}."


def findings(results: Results) -> list[str]:
    if pick(results["assessment"].metrics, method=MODEL).empty:
        return [_outcome(results)]
    leading, name = score(results, results.leading), results.leading_title
    where = _setting(results)
    several = results.kind == "classes" and results.positive is None
    ranking = (
        f"{where}, the model's {'mean AUC over classes' if several else name} is "
        f"{interval(leading, '95% interval ')}"
    )
    if pd.isna(leading["estimate"]):
        ranking = (
            f"No {name} can be given, since the rows that were scored {LACKING[results.kind]}."
        )
    elif pd.isna(leading["low"]):
        ranking += ". The data are too few to say whether that is better than guessing."
    else:
        guessing = "guessing (0.5)"
        if results.kind == "number":
            guessing = (
                f"guessing the mean ({amount(score(results, 'rmse', results.guess)['estimate'])})"
            )
        ranking += (
            f", which is {compared(lead(results, results.leading, results.guess))} {guessing}."
        )
    lines = [f"{_outcome(results)} {ranking}{_further(results)}", _calibration(results)]
    lines += outcome_wording.competing_events(results)
    if several:
        guessed = score(results, "accuracy", results.guess)["estimate"]
        lines.append(
            f"Accuracy is {interval(score(results, 'accuracy'))}, which is "
            f"{compared(lead(results, 'accuracy', results.guess))} always guessing the commonest "
            f"class ({percent(guessed)}).{_weakest(results)}"
        )
    return lines


def _further(results: Results) -> str:
    if results.kind == "number":
        return f" R² is {interval(score(results, 'r2'))}."
    if results.kind == "survival" and pd.notna((auc := score(results, "auc"))["estimate"]):
        return f" At the horizon, the AUC is {interval(auc)}."
    return ""


def _weakest(results: Results) -> str:
    found = pick(results["assessment"].classes, metric="sensitivity").dropna(subset="estimate")
    if found["estimate"].nunique() < 2:
        return ""
    row = found.loc[found["estimate"].idxmin()]
    return f" Sensitivity is as low as {interval(row)} for “{row['class']}”."


def _calibration(results: Results) -> str:
    said, names = CALIBRATION[results.kind]
    names = {"calibration_slope": "slope"} | names
    rows = [row for name in names if pd.notna((row := score(results, name))["low"])]
    if not rows:
        return "Calibration cannot be judged from these data."
    stated = wording.listing([f"{names[row['metric']]} is {interval(row)}" for row in rows])
    opening = "Its calibration" if stated.startswith(("slope", "intercept")) else "In calibration,"
    ideals = " and ".join(dict.fromkeys(f"{METRICS[row['metric']].ideal:g}" for row in rows))
    text = f"{opening} {stated}, with no clear departure from the ideal {ideals}."
    if faults := list(filter(None, map(_departure, rows))):
        text = f"{opening} {stated}: its {said} are {' and '.join(faults)}."
    elif results.kind == "classes" and results.positive is None:
        text += " One class's probabilities may still be too high or too low: see its curve."
    if pd.notna((covered := score(results, "coverage"))["low"]):
        fault = _departure(covered)
        text += f" Its {COVERAGE:.0%} prediction intervals hold {interval(covered)} of the values"
        text += f", so they are {fault}." if fault else "."
    return text


def _verdict(results: Results, row: pd.Series) -> str:
    if row["metric"] in DEPARTURES:
        if pd.isna(row["low"]):
            return "Cannot be estimated"
        return (_departure(row) or "no clear departure").capitalize()
    return difference(lead(results, row["metric"], results.guess)).replace("–", "")


def blocks(results: Results) -> list[Block]:
    assessment: Assessment = results["assessment"]
    own = pick(assessment.metrics, method=MODEL)
    if own.empty:
        return []
    table = pd.DataFrame(
        {
            "Measure": metric.title,
            "Model": interval(row),
            "Guessing": number(
                score(results, row["metric"], results.guess)["estimate"], row["metric"]
            )
            if isinstance(metric.ideal, str)
            else "",
            "Verdict": _verdict(results, row),
            "Meaning": outcome_wording.MEANINGS.get(results.kind, MEANINGS).get(row["metric"], ""),
        }
        for _, row in own.iterrows()
        for metric in [METRICS[row["metric"]]]
    )
    caption = (
        f"Predicting {results.event}, with 95% intervals. "
        f"{outcome_wording.GUESSING[results.kind]} A verdict gives the model's score less that of "
        "guessing, and claims a difference only where its interval excludes zero."
        f"{outcome_wording.scored_when(results)}"
    )
    shown: list[Block] = [Table("performance", caption, table, numbers=own.drop(columns="method"))]
    if not results.external:
        shown.insert(0, Text(_caveat(results)))
    shown.append(Figures(curves_of(results)))
    if len(assessment.classes):
        caption = (
            "Each class against the rest, with 95% intervals. Sensitivity is the share of its rows "
            "that are found, and PPV the share of its calls that are right."
        )
        each = by_metric(assessment.classes, "class", "rows")
        shown += [Table("classes", caption, each, numbers=assessment.classes), confusion(results)]
    return shown


def _caveat(results: Results) -> str:
    group = results.facts["group"]
    unseen = f"any row with the same {group}" if group else "the row"
    return (
        f"Each prediction is by a model that had not seen {unseen}. The figures hold for data like "
        "this table's, if every feature is known at the time of prediction. Holding rows out "
        "cannot show whether a column was filled in after the outcome, or how the model fares "
        "elsewhere."
    )


def confusion(results: Results, rule: str = "the most probable class") -> Table:
    counts = results["assessment"].confusion
    table = counts.add_prefix("Called ").rename_axis("Actual").reset_index()
    repeat = "" if results.external else ", in the first repeat of the folds alone"
    caption = f"Rows by their actual class and their call ({rule}){repeat}."
    return Table("confusion", caption, table, MOST_ROWS_SHOWN * (len(table) <= MOST_ROWS_SHOWN))


def _splits(results: Results) -> int:
    """Fewer than the folds where a table is so large that one split was enough."""
    return int(one(results["metrics"], method=MODEL, protocol=LEAK_FREE)["splits"])


def _setting(results: Results) -> str:
    if results.external:
        return "In this cohort"
    return "On held-out rows" if _splits(results) < results["study"].folds else "Cross-validated"


def methods(results: Results) -> list[str]:
    intervals = outcome_wording.METHODS.get(results.kind, METHODS_TEXT)
    if results.external:
        return ["The saved model was applied as it is, with no refitting.", intervals]
    folds, splits = results["study"].folds, _splits(results)
    design = f"{folds}-fold stratified cross-validation"
    if splits > folds:
        design += f", repeated {splits // folds} times"
    elif splits < folds:
        design = f"one stratified split that held out 1/{folds} of the rows"
    group = results.facts["group"]
    together = f"Rows with the same {group}, and duplicate rows," if group else "Duplicate rows"
    return [
        f"The model was chosen in advance, and evaluated by {design}.",
        f"{together} stayed on one side of every split, and imputation, encoding, scaling, any PCA "
        "and selection were fitted on training rows only.",
        intervals,
        FOLDS_TEXT if results.kind == "classes" else outcome_wording.FOLDS,
    ]


PERFORMANCE = Section(
    "performance", "Performance", ("assessment",), blocks, findings, methods, ANY_OUTCOME
)
