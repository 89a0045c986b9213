"""How well a dataset can be classified."""

import pandas as pd

from fuzzysift.evaluation.names import LEAK_FREE, MODEL, PUBLISHED
from fuzzysift.evaluation.scoring import fold_difference
from fuzzysift.evaluation.statistics import Interval
from fuzzysift.evaluation.titles import TITLES
from fuzzysift.report import classifier_figures as draw
from fuzzysift.report import wording
from fuzzysift.report.document import Block, Figure, Figures, Table
from fuzzysift.report.results import Results, Section, pick


def _lead_over(results: Results, rival: str) -> Interval:
    tests = pick(results["scores"], protocol=LEAK_FREE, phase="test")
    return fold_difference(
        pick(tests, method=MODEL), pick(tests, method=rival), results["study"].folds
    )


def findings(results: Results) -> list[str]:
    """The model is fixed in advance: reporting the best of many would flatter."""
    metrics = pick(results["metrics"], protocol=LEAK_FREE).set_index("method")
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
    lines = [
        expected + ("." if better else ", and the model is not clearly more accurate than that.")
    ]
    if len(results.classes) == 2:
        lines.append(
            f"Its sensitivity for “{results.facts['positive']}” is {model['sensitivity']:.1%}, "
            f"and its specificity {model['specificity']:.1%}."
        )
    rivals = metrics["accuracy"].drop([MODEL, "majority"], errors="ignore").dropna()
    if len(rivals):
        rival = str(rivals.idxmax())
        lead = _lead_over(results, rival)
        verdict = "the folds do not tell the two apart"
        if pd.isna(lead.low):
            verdict = "one split gives no interval"
        if lead.low > 0 or lead.high < 0:
            verdict = f"F¹ boosting is {'ahead' if lead.low > 0 else 'behind'}"
        lines.append(
            f"The best other method is {TITLES[rival]}, at {rivals[rival]:.1%}; {verdict}."
        )
    return lines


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


def comparison(results: Results) -> list[Block]:
    metrics = pick(results["metrics"], protocol=LEAK_FREE)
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
    blocks: list[Block] = [Table("leak-free", caption, table)]
    published = pick(results["metrics"], protocol=PUBLISHED)
    if len(published):
        caption = (
            "Published protocol: ambiguous rows are dropped first, and duplicate rows and any "
            "leaking columns stay in. These figures are not estimates for new data."
        )
        blocks.append(Table("published", caption, _metric_table(published)))
    scree = draw.scree(pick(results["scree"], split=0))
    figures = [Figure("scree", "Scree plot of the first split's training rows.", scree)]
    if "curves" in results.inputs and results["curves"]["accuracy"].notna().any():
        caption = (
            "The F¹-transform's accuracy against the partition size, on at most 5,000 training "
            "rows of the first split. A size that was refused has no point."
        )
        figures.append(Figure("partition-size", caption, draw.partition_sizes(results["curves"])))
    return [*blocks, Figures(figures)]


def methods(results: Results) -> list[str]:
    facts, study = results.facts, results["study"]
    metrics = pick(results["metrics"], protocol=LEAK_FREE)
    splits = int(metrics["splits"].max())
    design = f"{study.folds}-fold stratified cross-validation"
    if splits > study.folds:
        design += f", repeated {splits // study.folds} times"
    elif splits < study.folds:
        design = f"one stratified split that held out 1/{study.folds} of the rows"
    together = (
        f"Rows with the same {facts['group']}, and duplicate rows,"
        if facts["group"]
        else "Duplicate rows"
    )
    rivals = [TITLES[method] for method in metrics["method"] if method != MODEL]
    sentences = [
        f"The classifier was fixed in advance, and evaluated by {design}.",
        f"{together} stayed on one side of every split, and imputation, encoding, scaling, PCA "
        "and selection were fitted on training rows only.",
        "The interval for accuracy is Wilson's, with the sample size reduced for dependent rows.",
    ]
    if rivals:
        sentences.append(
            "The classifier was compared on the same splits with "
            f"{wording.listing(rivals, most=20)}, using Nadeau and Bengio's corrected paired "
            "interval."
        )
    return sentences


READS = ("study", "scores", "metrics", "scree")
CLASSIFIERS = Section("classifiers", "Classifiers", READS, comparison, findings, methods)
