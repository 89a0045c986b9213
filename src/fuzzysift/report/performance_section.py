"""How well the model predicts: its discrimination and its calibration."""

import pandas as pd

from fuzzysift.evaluation.assessment import FOLDS_TEXT, GUESSING, METHODS_TEXT, Assessment
from fuzzysift.evaluation.measures import METRICS
from fuzzysift.evaluation.names import LEAK_FREE, MODEL
from fuzzysift.report import performance_figures as draw
from fuzzysift.report import wording
from fuzzysift.report.canvas import short
from fuzzysift.report.document import MOST_ROWS_SHOWN, Block, Figure, Figures, Table, Text
from fuzzysift.report.estimates import (
    by_metric,
    compared,
    difference,
    interval,
    number,
    one,
    percent,
    threshold_percent,
)
from fuzzysift.report.results import Results, Section, pick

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
# What probabilities are where a metric's whole interval is below, and above, its ideal.
DEPARTURES = {
    "calibration_slope": ("too extreme", "too cautious"),
    "calibration_intercept": ("too high on average", "too low on average"),
}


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
    if results.positive is None:
        classes = wording.count(len(sizes), "class", "classes")
        return f"The outcome is {results.facts['target']}, with {classes} in {rows}."
    events = sizes.get(results.positive, 0)
    share = percent(events / sizes.sum())
    return f"The outcome is {results.event}, in {events:,} ({share}) of {rows}."


def findings(results: Results) -> list[str]:
    if pick(results["assessment"].metrics, method=MODEL).empty:
        return [_outcome(results)]
    auc, where = score(results, "auc"), _setting(results)
    name = "AUC" if results.positive is not None else "mean AUC over classes"
    ranking = f"{where}, the model's {name} is {interval(auc, '95% interval ')}"
    if pd.isna(auc["estimate"]):
        ranking = "No AUC can be given, since the rows that were scored hold only one class."
    elif pd.isna(auc["low"]):
        ranking += ". The data are too few to say whether that is better than guessing."
    else:
        ranking += f", which is {compared(lead(results, 'auc', GUESSING))} guessing (0.5)."
    lines = [f"{_outcome(results)} {ranking}", _calibration(results)]
    if results.positive is None:
        lines.append(
            f"Accuracy is {interval(score(results, 'accuracy'))}, which is "
            f"{compared(lead(results, 'accuracy', GUESSING))} always guessing the commonest class "
            f"({percent(score(results, 'accuracy', GUESSING)['estimate'])}).{_weakest(results)}"
        )
    return lines


def _weakest(results: Results) -> str:
    found = pick(results["assessment"].classes, metric="sensitivity").dropna(subset="estimate")
    if found["estimate"].nunique() < 2:
        return ""
    row = found.loc[found["estimate"].idxmin()]
    return f" Sensitivity is as low as {interval(row)} for “{row['class']}”."


def _calibration(results: Results) -> str:
    rows = [row for name in DEPARTURES if pd.notna((row := score(results, name))["low"])]
    if not rows:
        return "Calibration cannot be judged from these data."
    stated = wording.listing(
        [
            f"{metric.title.removeprefix('Calibration ')} is {interval(row)}"
            for row in rows
            for metric in [METRICS[row["metric"]]]
        ]
    )
    if faults := list(filter(None, map(_departure, rows))):
        return f"Its calibration {stated}: its probabilities are {' and '.join(faults)}."
    ideals = " and ".join(f"{METRICS[row['metric']].ideal:g}" for row in rows)
    return f"Its calibration {stated}, with no clear departure from the ideal {ideals}."


def _verdict(results: Results, row: pd.Series) -> str:
    if row["metric"] in DEPARTURES:
        if pd.isna(row["low"]):
            return "Cannot be estimated"
        return (_departure(row) or "no clear departure").capitalize()
    return difference(lead(results, row["metric"], GUESSING)).replace("–", "")


def blocks(results: Results) -> list[Block]:
    assessment: Assessment = results["assessment"]
    own = pick(assessment.metrics, method=MODEL)
    if own.empty:
        return []
    table = pd.DataFrame(
        {
            "Measure": metric.title,
            "Model": interval(row),
            "Guessing": number(score(results, row["metric"], GUESSING)["estimate"], row["metric"])
            if isinstance(metric.ideal, str)
            else "",
            "Verdict": _verdict(results, row),
            "Meaning": MEANINGS.get(row["metric"], ""),
        }
        for _, row in own.iterrows()
        for metric in [METRICS[row["metric"]]]
    )
    caption = (
        f"Predicting {results.event}, with 95% intervals. Guessing uses only how common each class "
        "is. A verdict gives the model's score less that of guessing, and claims a "
        "difference only where its interval excludes zero."
    )
    shown: list[Block] = [Table("performance", caption, table, numbers=own.drop(columns="method"))]
    if not results.external:
        shown.insert(0, Text(_caveat(results)))
    shown.append(Figures(_roc_figure(results) + _calibration_figure(results)))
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


def _subject(results: Results) -> str:
    if results.positive is not None:
        return results.event
    every = results["assessment"].roc["class"].nunique() == len(results.classes)
    return "each class against the rest" if every else "the commonest classes against the rest"


def _roc_figure(results: Results) -> list[Figure]:
    assessment: Assessment = results["assessment"]
    areas = pick(assessment.classes, metric="auc").set_index("class")["estimate"]
    curves, marks = {}, {}
    for name, curve in assessment.roc.groupby("class", sort=False):
        label = "The model" if areas.empty else short(name, 18)
        curves[f"{label}, AUC {number(areas.get(name, score(results, 'auc')['estimate']))}"] = curve
    for threshold, rows in assessment.thresholds.groupby("threshold"):
        if rows["used"].any() or "prevalence" in set(rows["rule"]):
            rates = rows.set_index("metric")["estimate"]
            point = 1 - rates["specificity"], rates["sensitivity"]
            marks[f"Threshold {threshold_percent(threshold)}"] = point
    caption = f"ROC curve for {_subject(results)}: what each threshold finds, and calls falsely."
    return [Figure("roc", caption, draw.roc(curves, marks))] if curves else []


def _calibration_figure(results: Results) -> list[Figure]:
    assessment: Assessment = results["assessment"]
    by_class = assessment.calibration.groupby("class", sort=False)
    curves = {str(name) if results.positive is None else "The model": c for name, c in by_class}
    if not curves:
        return []
    band = ", with a 95% band" * (len(curves) <= draw.MOST_BANDS)
    caption = (
        f"Calibration for {_subject(results)}{band}. Where the curve is above the dotted line, the "
        "class is more common than predicted."
    )
    risks = assessment.risks[assessment.risks["class"].isin(by_class.groups)]
    return [Figure("calibration", caption, draw.calibration(curves, risks))]


def _splits(results: Results) -> int:
    """Fewer than the folds where a table is so large that one split was enough."""
    return int(one(results["metrics"], method=MODEL, protocol=LEAK_FREE)["splits"])


def _setting(results: Results) -> str:
    if results.external:
        return "In this cohort"
    return "On held-out rows" if _splits(results) < results["study"].folds else "Cross-validated"


def methods(results: Results) -> list[str]:
    if results.external:
        return ["The saved model was applied as it is, with no refitting.", METHODS_TEXT]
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
        f"{together} stayed on one side of every split, and imputation, encoding, scaling, PCA "
        "and selection were fitted on training rows only.",
        METHODS_TEXT,
        FOLDS_TEXT,
    ]


PERFORMANCE = Section("performance", "Performance", ("assessment",), blocks, findings, methods)
