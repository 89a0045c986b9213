"""A user's table, row by row."""

import numpy as np
import pandas as pd

from fuzzysift.evaluation.metrics import confusion
from fuzzysift.evaluation.names import MODEL
from fuzzysift.evaluation.predictions import probabilities_of
from fuzzysift.report import classifier_figures as draw
from fuzzysift.report.canvas import COLOURS
from fuzzysift.report.document import Block, Figure, Figures, Table
from fuzzysift.report.results import Results, Section, pick

FEWEST_FOR_A_CURVE = 5


def blocks(results: Results) -> list[Block]:
    """From the first repeat, in which each row is tested once."""
    if pick(results["metrics"], method=MODEL)["failure"].any():
        return []
    tested = pick(results["predictions"], phase="test", split=list(range(results["study"].folds)))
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


READS = ("options", "study", "metrics", "predictions")
PREDICTIONS = Section("predictions", "Out-of-fold predictions", READS, blocks)
