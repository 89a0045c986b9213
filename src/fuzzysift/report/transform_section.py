"""Paper 1's comparison of classifiers, with its scree plot and its partition sizes."""

import pandas as pd

from fuzzysift.evaluation.methods import PREDICTORS
from fuzzysift.evaluation.names import LEAK_FREE, PUBLISHED
from fuzzysift.evaluation.titles import TITLES
from fuzzysift.report import classifier_figures as draw
from fuzzysift.report import wording
from fuzzysift.report.document import Block, Figure, Figures, Table
from fuzzysift.report.results import Results, Section, pick
from fuzzysift.report.rival_section import remarks


def _metric_table(metrics: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Method": metrics["method"].map(TITLES),
            "Test accuracy": map(wording.with_spread, metrics["accuracy"], metrics["accuracy_sd"]),
            "Precision": metrics["precision"],
            "Recall": metrics["recall"],
            "F1": metrics["f1"],
            "Training accuracy": metrics["train_accuracy"],
            "Training F1": metrics["train_f1"],
            "CPU seconds": metrics["cpu_seconds"],
        }
    )


def blocks(results: Results) -> list[Block]:
    metrics = pick(results["metrics"], protocol=LEAK_FREE, method=list(PREDICTORS))
    metrics = metrics.sort_values("accuracy", ascending=False, kind="stable")
    caption = (
        "The methods by the measures of paper 1 (Cardone and Di Martino, 2023), on the same "
        f"{wording.count(metrics['splits'].max(), 'split')}, with the standard deviation between "
        "them. Precision, recall and F1 are unweighted means over classes, so a rare class that is "
        "missed lowers them. The F¹-transform is that paper's classifier, MFC the one on the F⁰ "
        "fuzzy transform, and ANN a neural network."
    )
    shown: list[Block] = [Table("accuracy", caption, _metric_table(metrics))]
    published = pick(results["metrics"], protocol=PUBLISHED)
    if len(published):
        caption = (
            "Published protocol: ambiguous rows are dropped first, and duplicate rows and any "
            "leaking columns stay in. These figures are not estimates for new data."
        )
        shown += [Table("published", caption, _metric_table(published)), *remarks(published)]
    scree = draw.scree(pick(results["scree"], split=0))
    figures = [Figure("scree", "Scree plot of the first split's training rows.", scree)]
    if "curves" in results.inputs and results["curves"]["accuracy"].notna().any():
        caption = (
            "The F¹-transform's accuracy against the partition size, on at most 5,000 training "
            "rows of the first split. A size that was refused has no point."
        )
        figures.append(Figure("partition-size", caption, draw.partition_sizes(results["curves"])))
    return [*shown, Figures(figures)]


TRANSFORM = Section(
    "transform", "Paper 1: the F¹-transform classifier", ("metrics", "scree"), blocks
)
