"""What selecting features and objects does to accuracy."""

import pandas as pd

from fuzzysift.evaluation.fold_selection import ROWS_TO_TRAIN_SCORERS
from fuzzysift.evaluation.names import LEAK_FREE, PUBLISHED
from fuzzysift.evaluation.scoring import fold_difference, pool_subsets
from fuzzysift.evaluation.subsets import CHOSEN
from fuzzysift.evaluation.titles import TITLES
from fuzzysift.report import selection_figures as draw
from fuzzysift.report import wording
from fuzzysift.report.document import Block, Figure, Figures, Table
from fuzzysift.report.results import Results, Section, pick

SWEEP_TITLES = {
    ("ffs", LEAK_FREE): "Default, cross-validated",
    ("ffs_paper", LEAK_FREE): "Paper, cross-validated",
    ("ffs_paper", PUBLISHED): "Paper, published",
}


def blocks(results: Results) -> list[Block]:
    pooled = pool_subsets(results["selection"])
    caption = (
        "Fuzzy feature selection (FFS) keeps the features, and fuzzy object selection (FOS) the "
        "rows, with more than a share EPS of their values in relevant ranges. C5.0 is a decision "
        "tree. The table gives test accuracy after selecting on each fold's training rows, EPS "
        "included. The filters keep as many features as FFS did in that fold. FOS drops training "
        "rows only. The last column is C5.0's gain over all features, in points, with its 95% "
        "interval."
    )
    if results.facts.get("covariates"):
        caption += " FFS always keeps the covariates."
    if pooled["objects"].max() > ROWS_TO_TRAIN_SCORERS:
        caption += (
            f" Both classifiers train on a sample of {ROWS_TO_TRAIN_SCORERS:,} of those rows."
        )
    caption += "".join(f" {note}" for note in set(pick(pooled, protocol=PUBLISHED)["note"]) if note)
    figures = []
    for method, counted in (("ffs", "features"), ("fos", "objects")):
        swept = pick(pooled, method=method, scorer="c50").query("setting != @CHOSEN")
        curves = {SWEEP_TITLES[key]: c for key, c in swept.groupby(["selector", "protocol"])}
        svg = draw.sweep(curves, {"accuracy": "Accuracy"}, counted)
        text = f"{TITLES[method]} over EPS: mean and standard deviation over folds or seeds."
        if PUBLISHED in swept["protocol"].to_numpy():
            text += " The published protocol selects on the rows that it then scores."
        figures.append(Figure(f"sweep-{method}", text, svg))
    return [Table("selection", caption, _comparison(results, pooled)), Figures(figures)]


def _comparison(results: Results, pooled: pd.DataFrame) -> pd.DataFrame:
    compared = {"protocol": LEAK_FREE, "setting": ["", CHOSEN]}
    folds = pick(results["selection"], scorer="c50", **compared)
    everything = pick(folds, selector="ffs", method="all_features")
    rows = []
    for (selector, method), scores in pick(pooled, **compared).groupby(
        ["selector", "method"], sort=False
    ):
        if method == "fos" or (selector == "ffs_paper" and method not in ("ffs", "ffs_fos")):
            continue
        accuracy, first = scores.set_index("scorer")["accuracy"], scores.iloc[0]
        gain = fold_difference(
            pick(folds, selector=selector, method=method), everything, results["study"].folds
        )
        rows.append(
            {
                "Subset": TITLES[method] + (" (paper)" if selector == "ffs_paper" else ""),
                "Features": wording.with_spread(first["features"], first["features_sd"], 1),
                "Training rows": wording.with_spread(first["objects"], 0, 0),
                "C5.0": accuracy.get("c50"),
                "F¹-transform": accuracy.get("f1"),
                "Gain": first["note"] or ("" if method == "all_features" else wording.points(gain)),
            }
        )
    return pd.DataFrame(rows)


SELECTION = Section(
    "selection", "Paper 2: selecting features and objects", ("study", "selection"), blocks
)
