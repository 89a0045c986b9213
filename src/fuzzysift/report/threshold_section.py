"""Acting on a predicted probability: stated thresholds, and the decision curve."""

import pandas as pd

from fuzzysift.report import performance_figures as draw
from fuzzysift.report import wording
from fuzzysift.report.document import Block, Figure, Figures, Table
from fuzzysift.report.estimates import by_metric, interval, one, threshold_percent
from fuzzysift.report.performance_section import confusion
from fuzzysift.report.results import Results, Section, pick

FAR_APART = 0.1  # A prevalence this far from one half earns its threshold a place in the findings.
REASONS = {
    "given": "Yours",
    "half": "More likely than not",
    "prevalence": "Share in training rows",
    "round": "Round number",
}


def _rates(rows: pd.DataFrame) -> str:
    known = pick(rows, metric=["sensitivity", "specificity"]).dropna(subset="estimate")
    return wording.listing([f"{row['metric']} is {interval(row)}" for _, row in known.iterrows()])


def findings(results: Results) -> list[str]:
    thresholds = results["assessment"].thresholds
    used, common = one(thresholds, used=True), one(thresholds, rule="prevalence")
    if thresholds.empty:
        return []
    given = used["rule"] == "given"
    text = (
        f"At {'your' if given else 'the default'} threshold of "
        f"{threshold_percent(used['threshold'])} for “{results.positive}”, "
        f"{_rates(pick(thresholds, used=True))}."
    )
    if not given and abs(common["threshold"] - used["threshold"]) > FAR_APART:
        text += (
            f" At {threshold_percent(common['threshold'])}, its share of the training rows, "
            f"{_rates(pick(thresholds, rule='prevalence'))}."
        )
    return [text]


def blocks(results: Results) -> list[Block]:
    thresholds, decision = results["assessment"].thresholds, results["assessment"].decision
    if thresholds.empty:
        return []
    named = thresholds.assign(
        threshold=thresholds["threshold"].map(threshold_percent),
        reason=thresholds["rule"].map(REASONS),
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
        "Thresholds were fixed in advance or followed from how common the outcome was in "
        "training, with no search for the best. Usefulness was assessed by net benefit."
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
