"""What only a user's own table gets: row-level results and a methods paragraph."""

from importlib.metadata import version

import numpy as np
import pandas as pd

from fuzzysift.evaluation.metrics import confusion
from fuzzysift.evaluation.names import LEAK_FREE, MODEL, TITLES
from fuzzysift.evaluation.scoring import probabilities_of
from fuzzysift.report import classifier_figures as draw
from fuzzysift.report import wording
from fuzzysift.report.canvas import COLOURS
from fuzzysift.report.document import Block, Figure, Figures, Heading, Table, Text
from fuzzysift.report.results import Results, pick

FEWEST_FOR_A_CURVE = 5


def prediction_blocks(results: Results) -> list[Block]:
    """From the first repeat, in which each row is tested once."""
    if pick(results.metrics, method=MODEL)["failure"].any():
        return []
    tested = pick(results.predictions, phase="test", split=list(range(results.study.folds)))
    tested = tested.sort_values("row")
    rows, classes = results.rows.iloc[tested["row"]], pd.Index(results.classes)
    truth, predicted = classes.get_indexer(rows["label"]), tested["predicted"].to_numpy()
    probabilities = probabilities_of(tested).astype(float)

    counts = pd.DataFrame(confusion(truth, predicted, len(classes)), columns="Predicted " + classes)
    counts.insert(0, "Actual", classes)
    counts["Recall"] = np.diag(counts.iloc[:, 1:]) / counts.iloc[:, 1:].sum(axis=1)
    sizes = rows["label"].value_counts().head(len(COLOURS))
    commonest = sizes.index[sizes >= min(FEWEST_FOR_A_CURVE, sizes.iloc[1])]
    drawn = [results.facts["positive"]] if len(classes) == 2 else sorted(commonest)
    curves = {c: (truth == classes.get_loc(c), probabilities[:, classes.get_loc(c)]) for c in drawn}
    figures = [
        Figure("roc", "ROC curve of each class shown against the rest.", draw.roc(curves)),
        Figure("calibration", "Calibration, in bins of equal size.", draw.calibration(curves)),
    ]
    listed = rows.filter(["source_row", "group", "label"]).reset_index(drop=True)
    listed = listed.rename(columns={"source_row": "Row", "group": "Group", "label": "Actual"})
    listed = listed.assign(Predicted=classes[predicted], Fold=tested["split"].to_numpy() + 1)
    listed[[f"P({name})" for name in classes]] = probabilities.round(6)
    caption = "Out-of-fold predictions, by row of the file."
    return [
        Heading("Out-of-fold predictions", anchor="predictions"),
        Table(
            "confusion", "F¹ boosting's confusion matrix on the first repeat of the folds.", counts
        ),
        Figures(figures),
        *([_per_group(listed, results.facts["group"])] if "Group" in listed else []),
        Table("predictions", caption, listed, most_rows=8),
    ]


def _per_group(listed: pd.DataFrame, group: str) -> Table:
    by_group = listed.assign(right=listed["Actual"] == listed["Predicted"]).groupby("Group")
    table = by_group.agg(
        Rows=("right", "size"),
        Classes=("Actual", lambda labels: ", ".join(sorted(set(labels)))),
        Accuracy=("right", "mean"),
    )
    caption = (
        f"Results per {group}, worst first. Their mean accuracy is {table['Accuracy'].mean():.1%}."
    )
    return Table("groups", caption, table.sort_values("Accuracy", kind="stable").reset_index(), 12)


def methods_blocks(results: Results) -> list[Block]:
    facts, study = results.facts, results.study
    metrics = pick(results.metrics, protocol=LEAK_FREE)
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
        f"We analysed {len(results.rows):,} rows and "
        f"{wording.count(results.features.shape[1], 'feature')} with fuzzysift "
        f"{version('fuzzysift')} (seed {study.seed}), to predict {facts['target']} "
        f"({len(results.classes)} classes).",
        *(note for note in facts["notes"] if not note.startswith("The header")),
        "Relevant ranges were found by supervised fuzzy discretization, after Paja (2023). The "
        "whole search was repeated on labels permuted"
        + (f" by {facts['group']}" if facts["group"] else " at random")
        + ", which gave step-down adjusted p-values (Westfall and Young). Boruta, with shadows cut "
        "like the real features, looked for interactions. Together they aim at a 5% chance of any "
        "false discovery.",
        "The classifier, fixed in advance, was a boosted sum of F¹-transforms, after Cardone and "
        f"Di Martino (2023). It was evaluated by {design}.",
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
    sentences.append("The final model was refitted on all rows.")
    return [Heading("Methods", anchor="methods"), Text(" ".join(sentences))]
