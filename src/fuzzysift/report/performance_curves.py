"""The figures of the section on performance, with their captions."""

from fuzzysift.evaluation.assessment import Assessment
from fuzzysift.evaluation.names import MODEL
from fuzzysift.report import outcome_figures
from fuzzysift.report import performance_figures as draw
from fuzzysift.report.canvas import short
from fuzzysift.report.document import Figure
from fuzzysift.report.estimates import (
    number,
    one,
    threshold_percent,
)
from fuzzysift.report.results import Results, pick


def curves_of(results: Results) -> list[Figure]:
    """Those that the assessment has data for."""
    figures = _points_figure, _roc_figure, _calibration_figure, _by_risk
    return [figure for drawn in figures for figure in drawn(results)]


def _points_figure(results: Results) -> list[Figure]:
    if (points := results["assessment"].points).empty:
        return []
    sample = ", in a random sample of the rows" * (len(points) < len(results.rows))
    svg = outcome_figures.observed_against_predicted(points, results.event)
    return [
        Figure("predicted-observed", f"Observed against predicted {results.event}{sample}.", svg)
    ]


def _subject(results: Results) -> str:
    if results.kind == "survival":
        return f"{results.event} by {results.horizon}"
    if results.positive is not None:
        return results.event
    every = results["assessment"].roc["class"].nunique() == len(results.classes)
    return "each class against the rest" if every else "the commonest classes against the rest"


def _roc_figure(results: Results) -> list[Figure]:
    assessment: Assessment = results["assessment"]
    areas = pick(assessment.classes, metric="auc").set_index("class")["estimate"]
    overall = one(assessment.metrics, method=MODEL, metric="auc")["estimate"]
    curves, marks = {}, {}
    for name, curve in assessment.roc.groupby("class", sort=False):
        label = "The model" if areas.empty else short(name, 18)
        curves[f"{label}, AUC {number(areas.get(name, overall))}"] = curve
    for threshold, rows in assessment.thresholds.groupby("threshold"):
        if rows["used"].any() or "prevalence" in set(rows["rule"]):
            rates = rows.set_index("metric")["estimate"]
            point = 1 - rates["specificity"], rates["sensitivity"]
            marks[f"Threshold {threshold_percent(threshold)}"] = point
    if not curves:
        return []
    caption = f"ROC curve for {_subject(results)}: what each threshold finds, and calls falsely."
    return [Figure("roc", caption, draw.roc(curves, marks))]


def _calibration_figure(results: Results) -> list[Figure]:
    assessment: Assessment = results["assessment"]
    by_class = assessment.calibration.groupby("class", sort=False)
    curves = {"The model" if assessment.classes.empty else str(name): c for name, c in by_class}
    if not curves:
        return []
    band = ", with a 95% band" * (len(curves) <= draw.MOST_BANDS)
    caption = (
        f"Calibration for {_subject(results)}{band}. Where the curve is above the dotted line, the "
        "outcome is more common than predicted."
    )
    risks = assessment.risks[assessment.risks["class"].isin(by_class.groups)]
    return [Figure("calibration", caption, draw.calibration(curves, risks))]


def _by_risk(results: Results) -> list[Figure]:
    if (curves := results["assessment"].curves).empty:
        return []
    caption = (
        f"Kaplan-Meier curves of {results.event} for the rows with a low, middle and high "
        "predicted risk, in thirds, with 95% bands."
    )
    svg = outcome_figures.kaplan_meier(
        curves, results.facts["time"], results.facts["horizon"], "By predicted risk"
    )
    return [Figure("risk-groups", caption, svg)]
