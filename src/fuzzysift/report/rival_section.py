"""The model beside other methods, on the same folds."""

import pandas as pd

from fuzzysift.evaluation.measures import CHOICES, METRICS
from fuzzysift.evaluation.methods import PREDICTORS, serving
from fuzzysift.evaluation.names import CARD, LEAK_FREE, MODEL
from fuzzysift.evaluation.titles import TITLES
from fuzzysift.report import wording
from fuzzysift.report.document import Block, Points, Table, Text
from fuzzysift.report.estimates import by_metric, compared, difference, number, one
from fuzzysift.report.outcome_wording import scored_when
from fuzzysift.report.performance_section import lead
from fuzzysift.report.results import ANY_OUTCOME, Results, Section, pick

SHOWN = ["auc", "brier", "log_loss", "calibration_slope", "calibration_intercept", "accuracy"]
SHOWN += ["rmse", "r2", "mae", "c_index"]
COMPARED = {kind: choice.compared for kind, choice in CHOICES.items()}
COMPARED["classes"] = ("auc", "log_loss", "accuracy")


def _best_first(results: Results) -> pd.DataFrame:
    """The methods that were scored, the best first."""
    scored = pick(results["assessment"].metrics, metric=results.leading, method=list(PREDICTORS))
    return scored.sort_values(
        "estimate", ascending=METRICS[results.leading].ideal == "lower", kind="stable"
    )


def findings(results: Results) -> list[str]:
    """The model is fixed in advance: reporting the best of many would flatter."""
    if failure := one(results["metrics"], method=MODEL, protocol=LEAK_FREE)["failure"]:
        return [f"The model could not be scored. {failure}"]
    rivals = _best_first(results).dropna(subset="estimate")
    rivals = rivals[~rivals["method"].isin([MODEL, results.guess])]
    # The card has a sentence of its own.
    beside = " beside the card" * (list(rivals["method"][:1]) == [CARD])
    rivals = rivals[rivals["method"] != CARD]
    if rivals.empty:
        return []
    best, metric = rivals.iloc[0], results.leading
    text = (
        f"The model's {results.leading_title} is {compared(lead(results, metric, best['method']))} "
        f"that of the best other method{beside}, {TITLES[best['method']]} "
        f"({number(best['estimate'], metric)})."
    )
    if lead(results, metric, best["method"])["verdict"] == "better":
        text += " The other methods had little or no tuning."
    behind = [m for m in rivals["method"][1:] if lead(results, metric, m)["verdict"] == "worse"]
    if behind:
        text += f" It is worse than that of {wording.listing([TITLES[m] for m in behind], most=3)}."
    return [text]


def blocks(results: Results) -> list[Block]:
    assessment, order = results["assessment"], list(_best_first(results)["method"])
    shown: list[Block] = []
    if order:
        scores = pick(assessment.metrics, metric=SHOWN).set_index("method").loc[order].reset_index()
        table = by_metric(scores.assign(method=scores["method"].map(TITLES)), "method")
        caption = (
            f"All methods on the same folds, with 95% intervals. {TITLES[MODEL]} is the model of "
            "this report. The others ran with little or no tuning, and more might improve them. A "
            "dash marks a score that a method cannot give." + scored_when(results)
        )
        shown.append(Table("methods", caption, table, numbers=scores))
    gains = pick(assessment.differences, rival=order)
    if rivals := [name for name in order if name in set(gains["rival"])]:
        table = pd.DataFrame({"Against": [TITLES[name] for name in rivals]})
        for metric in COMPARED[results.kind]:
            table[METRICS[metric].title] = [difference(lead(results, metric, r)) for r in rivals]
        caption = (
            "The model's score less each method's, with its paired 95% interval and the verdict "
            "on the model. The intervals are not corrected for the number of comparisons."
        )
        shown.append(Table("differences", caption, table, numbers=gains))
    if results.kind != "classes":
        shown.append(Text(_skipped(results)))
    return shown + remarks(pick(results["metrics"], protocol=LEAK_FREE, method=list(PREDICTORS)))


def _skipped(results: Results) -> str:
    names = [TITLES[m] for m in results["study"].classifiers if not serving(m, results.kind)]
    names.append("paper 2's comparison of subsets")
    return f"As they do not serve this outcome, these were skipped: {wording.listing(names, 20)}."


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
    rivals = [
        TITLES[name]
        for name in _best_first(results)["method"]
        if name not in (MODEL, results.guess)
    ]
    listed = wording.listing(sorted(rivals), most=20)
    return [f"The model was compared on the same splits with {listed}."] if rivals else []


RIVALS = Section(
    "classifiers",
    "Other methods",
    ("assessment", "metrics"),
    blocks,
    findings,
    methods,
    ANY_OUTCOME,
)
