"""The model beside other methods, on the same folds."""

import pandas as pd

from fuzzysift.evaluation.assessment import GUESSING
from fuzzysift.evaluation.measures import METRICS
from fuzzysift.evaluation.methods import PREDICTORS
from fuzzysift.evaluation.names import LEAK_FREE, MODEL
from fuzzysift.evaluation.titles import TITLES
from fuzzysift.report import wording
from fuzzysift.report.document import Block, Points, Table
from fuzzysift.report.estimates import by_metric, compared, difference, number, one
from fuzzysift.report.performance_section import lead
from fuzzysift.report.results import Results, Section, pick

SHOWN = ["auc", "brier", "log_loss", "calibration_slope", "calibration_intercept", "accuracy"]


def _by_auc(results: Results) -> pd.DataFrame:
    """The methods that were scored, the best first."""
    scored = pick(results["assessment"].metrics, metric="auc", method=list(PREDICTORS))
    return scored.sort_values("estimate", ascending=False, kind="stable")


def findings(results: Results) -> list[str]:
    """The model is fixed in advance: reporting the best of many would flatter."""
    if failure := one(results["metrics"], method=MODEL, protocol=LEAK_FREE)["failure"]:
        return [f"The model could not be scored. {failure}"]
    rivals = _by_auc(results).dropna(subset="estimate")
    rivals = rivals[~rivals["method"].isin([MODEL, GUESSING])]
    if rivals.empty:
        return []
    best = rivals.iloc[0]
    text = (
        f"The model's AUC is {compared(lead(results, 'auc', best['method']))} that of the best "
        f"other method, {TITLES[best['method']]} ({number(best['estimate'])})."
    )
    behind = [m for m in rivals["method"][1:] if lead(results, "auc", m)["verdict"] == "worse"]
    if behind:
        text += f" It is worse than that of {wording.listing([TITLES[m] for m in behind], most=3)}."
    return [text]


def blocks(results: Results) -> list[Block]:
    assessment, order = results["assessment"], list(_by_auc(results)["method"])
    shown: list[Block] = []
    if order:
        scores = pick(assessment.metrics, metric=SHOWN).set_index("method").loc[order].reset_index()
        table = by_metric(scores.assign(method=scores["method"].map(TITLES)), "method")
        caption = (
            f"All methods on the same folds, with 95% intervals. {TITLES[MODEL]} is the model of "
            "this report. The others ran with fixed settings, and tuning might improve them. A "
            "dash marks a score that a method cannot give."
        )
        shown.append(Table("methods", caption, table, numbers=scores))
    gains = pick(assessment.differences, rival=order)
    if rivals := [name for name in order if name in set(gains["rival"])]:
        table = pd.DataFrame({"Against": [TITLES[name] for name in rivals]})
        for metric in ("auc", "log_loss", "accuracy"):
            table[METRICS[metric].title] = [difference(lead(results, metric, r)) for r in rivals]
        caption = (
            "The model's score less each method's, with its paired 95% interval and the verdict "
            "on the model. The intervals are not corrected for the number of comparisons."
        )
        shown.append(Table("differences", caption, table, numbers=gains))
    return shown + remarks(pick(results["metrics"], protocol=LEAK_FREE, method=list(PREDICTORS)))


def remarks(metrics: pd.DataFrame) -> list[Block]:
    """Why methods failed or were capped, with one line for those that share a reason."""
    titles = metrics["method"].map(TITLES)
    lines = [
        f"{wording.listing(list(names), most=20)}: {remark}"
        for remark, names in titles.groupby(metrics["failure"] + metrics["note"], sort=False)
        if remark
    ]
    return [Points(lines)] if lines else []


def methods(results: Results) -> list[str]:
    rivals = [TITLES[name] for name in _by_auc(results)["method"] if name not in (MODEL, GUESSING)]
    listed = wording.listing(sorted(rivals), most=20)
    return [f"The model was compared on the same splits with {listed}."] if rivals else []


RIVALS = Section(
    "classifiers", "Other methods", ("assessment", "metrics"), blocks, findings, methods
)
