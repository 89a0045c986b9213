"""Acting on a predicted probability: stated thresholds, and the decision curve."""

import pandas as pd

from fuzzysift.report import performance_figures as draw
from fuzzysift.report import wording
from fuzzysift.report.document import Block, Figure, Figures, Table
from fuzzysift.report.estimates import by_metric, interval, one, percent
from fuzzysift.report.performance_section import confusion
from fuzzysift.report.results import Results, Section, pick

REASONS = {
    "given": "Yours",
    "half": "More likely than not",
    "prevalence": "Share in training rows",
    "round": "Round number",
}


def _rates(rows: pd.DataFrame) -> str:
    sensitivity, specificity = (
        interval(one(rows, metric=m)) for m in ("sensitivity", "specificity")
    )
    return f"sensitivity is {sensitivity} and specificity {specificity}"


def findings(results: Results) -> list[str]:
    thresholds = results["assessment"].thresholds
    used, common = pick(thresholds, used=True), pick(thresholds, rule="prevalence")
    if used.empty:
        return []
    threshold = used["threshold"].iloc[0]
    text = f"At {'your' if used['rule'].iloc[0] == 'given' else 'the default'} threshold of "
    text += f"{percent(threshold)} for “{results.positive}”, {_rates(used)}."
    if (
        len(common)
        and used["rule"].iloc[0] != "given"
        and abs(common["threshold"].iloc[0] - threshold) > 0.1
    ):
        text += (
            f" At {percent(common['threshold'].iloc[0])}, its share in training, {_rates(common)}."
        )
    return [text]


def blocks(results: Results) -> list[Block]:
    thresholds, decision = results["assessment"].thresholds, results["assessment"].decision
    if thresholds.empty:
        return []
    named = thresholds.assign(
        threshold=thresholds["threshold"].map(percent), reason=thresholds["rule"].map(REASONS)
    )
    used = one(named, used=True)["threshold"]
    caption = (
        f"A row is called “{results.positive}” if its probability of that reaches the threshold. "
        f"The saved model uses {used}; --threshold sets it. Sensitivity is the share of "
        f"“{results.positive}” rows that are called so, and specificity the share of the others "
        "that are not. PPV and NPV are the shares of positive and of negative calls that are "
        "right, and change with how common the outcome is. Intervals are 95%."
    )
    curve = (
        "Decision curve, with a 95% band. Net benefit is true positives less false positives, "
        "which are weighted by the odds of the threshold. At the threshold that you would act on, "
        "the highest line is the best policy."
    )
    svg = draw.decision_curve(decision, wording.listing(results.facts.get("covariates", [])))
    return [
        Table("thresholds", caption, by_metric(named, "threshold", "reason"), numbers=thresholds),
        Figures([Figure("decision-curve", curve, svg)]),
        confusion(results, f"threshold {used}"),
    ]


def methods(results: Results) -> list[str]:
    if results["assessment"].thresholds.empty:
        return []
    return [
        "Thresholds were fixed in advance or followed from how common the outcome was, and none "
        "was tuned to the scores. Clinical usefulness was assessed by net benefit."
    ]


THRESHOLDS = Section(
    "thresholds",
    "Thresholds and decisions",
    ("assessment",),
    blocks,
    findings,
    methods,
    own_only=True,
)
