"""How well a dataset can be classified, and what the boosted model learned from it."""

import pandas as pd

from fuzzysift.evaluation.names import LEAK_FREE, MODEL, PUBLISHED, TITLES
from fuzzysift.evaluation.scoring import fold_difference
from fuzzysift.evaluation.statistics import Interval
from fuzzysift.report import classifier_figures as draw
from fuzzysift.report import wording
from fuzzysift.report.document import Block, Figure, Figures, Heading, Table
from fuzzysift.report.results import Results, pick


def _lead_over(results: Results, rival: str) -> Interval:
    tests = pick(results.scores, protocol=LEAK_FREE, phase="test")
    return fold_difference(
        pick(tests, method=MODEL), pick(tests, method=rival), results.study.folds
    )


def performance_findings(results: Results) -> list[str]:
    """The model is fixed in advance: reporting the best of many would flatter."""
    metrics = pick(results.metrics, protocol=LEAK_FREE).set_index("method")
    model = metrics.loc[MODEL]
    if model["failure"]:
        return [f"F¹ boosting could not be scored. {model['failure']}"]
    unseen = "rows of new groups" if results.facts["group"] else "new rows"
    expected = (
        f"Expected accuracy of F¹ boosting on {unseen}: {model['accuracy']:.1%} (95% interval "
        f"{model['accuracy_low']:.1%} to {model['accuracy_high']:.1%}; balanced accuracy "
        f"{model['recall']:.1%}). Always guessing the commonest class gives "
        f"{model['majority_rate']:.1%}"
    )
    better = model["accuracy_low"] > model["majority_rate"]
    findings = [
        expected + ("." if better else ", and the model is not clearly more accurate than that.")
    ]
    if len(results.classes) == 2:
        findings.append(
            f"Its sensitivity for “{results.facts['positive']}” is {model['sensitivity']:.1%}, "
            f"and its specificity {model['specificity']:.1%}."
        )
    rivals = metrics["accuracy"].drop([MODEL, "majority"], errors="ignore").dropna()
    if len(rivals):
        rival = str(rivals.idxmax())
        lead = _lead_over(results, rival)
        verdict = (
            "one split gives no interval"
            if pd.isna(lead.low)
            else "the folds do not tell the two apart"
        )
        if lead.low > 0 or lead.high < 0:
            verdict = f"F¹ boosting is {'ahead' if lead.low > 0 else 'behind'}"
        findings.append(
            f"The best other method is {TITLES[rival]}, at {rivals[rival]:.1%}; {verdict}."
        )
    return findings


def _metric_table(metrics: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "Method": metrics["method"].map(TITLES),
            "Test accuracy": map(wording.with_spread, metrics["accuracy"], metrics["accuracy_sd"]),
            "Precision": metrics["precision"],
            "Recall": metrics["recall"],
            "F1": metrics["f1"],
            "Log loss": metrics["log_loss"],
            "Training accuracy": metrics["train_accuracy"],
            "Training F1": metrics["train_f1"],
            "CPU seconds": metrics["cpu_seconds"],
        }
    )
    remarks = metrics["failure"] + metrics["note"]
    return table.assign(Remarks=remarks) if (remarks != "").any() else table


def classifier_blocks(results: Results) -> list[Block]:
    metrics = pick(results.metrics, protocol=LEAK_FREE)
    metrics = metrics.sort_values("accuracy", ascending=False, kind="stable")
    table = _metric_table(metrics)
    leads = [
        "" if m in (MODEL, "majority") else wording.points(_lead_over(results, m))
        for m in metrics["method"]
    ]
    table.insert(2, "F¹ boosting's lead", leads)
    caption = (
        f"Leak-free: all methods on the same {wording.count(metrics['splits'].max(), 'split')}, "
        "with the standard deviation between them. The lead is in points, with its 95% interval. "
        "Precision, recall and F1 are unweighted means over classes, so a rare class that is "
        "missed lowers them. MFC is the classifier on the F⁰ fuzzy transform, and ANN a neural "
        "network."
    )
    blocks: list[Block] = [
        Heading("Classifiers", anchor="classifiers"),
        Table("leak-free", caption, table),
    ]
    published = pick(results.metrics, protocol=PUBLISHED)
    if len(published):
        caption = (
            "Published protocol: ambiguous rows are dropped first, and duplicate rows and any "
            "leaking columns stay in. These figures are not estimates for new data."
        )
        blocks.append(Table("published", caption, _metric_table(published)))
    scree = draw.scree(pick(results.scree, split=0))
    figures = [Figure("scree", "Scree plot of the first split's training rows.", scree)]
    if results.curves["accuracy"].notna().any():
        caption = (
            "The F¹-transform's accuracy against the partition size, on at most 5,000 training "
            "rows of the first split. A size that was refused has no point."
        )
        figures.append(Figure("partition-size", caption, draw.partition_sizes(results.curves)))
    return [*blocks, Figures(figures)]


def explanation_blocks(results: Results) -> list[Block]:
    caption = (
        "Each feature's share in the model refitted on all rows. This is no test of relevance."
    )
    figures = [Figure("model-importance", caption, draw.importances(results.importances))]
    for number, surface in enumerate(results.explanation["surfaces"], start=1):
        names, points = surface["axes"], pd.DataFrame(surface["points"])
        svg = (
            draw.term_surface(points, names) if "y" in points else draw.term_curve(points, names[0])
        )
        figures.append(Figure(f"term-{number}", f"The term in {' and '.join(names)}.", svg))
    blocks: list[Block] = [
        Heading("What the boosted model learned", anchor="model"),
        Figures(figures),
    ]
    rules = pd.DataFrame(results.explanation["rules"])
    if len(rules):
        caption = (
            "The model's strongest fuzzy rules. They are not tested, and noise has some too. "
            "Strength is how far the class's log odds rise where the rule holds, and coverage is "
            "the share of rows that it applies to."
        )
        blocks.append(Table("rules", caption, rules.rename(columns=str.capitalize)))
    return blocks
