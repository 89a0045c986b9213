"""Paper 1's tables and figures, regenerated."""

import numpy as np
import pandas as pd

from fuzzysift.evaluation.names import LEAK_FREE, PRINTED, PUBLISHED
from fuzzysift.evaluation.scoring import fold_difference
from fuzzysift.evaluation.titles import TITLES
from fuzzysift.papers.claims import PAPER_ONE
from fuzzysift.papers.printed import Rerun, three_values
from fuzzysift.report import classifier_figures as draw
from fuzzysift.report import wording
from fuzzysift.report.document import Block, Figure, Figures, Heading, Points, Table, Text
from fuzzysift.report.results import pick
from fuzzysift.transform.base import MOST_NODES
from fuzzysift.transform.classifier import F1TransformClassifier

MEASURES = {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "f1": "F1"}
DETAILED = {"4": "wine_white", "5": "wine_red", "7": "adult"}


def paper_one_blocks(rerun: Rerun, numbers: pd.DataFrame) -> list[Block]:
    run = rerun.run
    titled = numbers.assign(
        dataset=numbers["dataset"].map(run.title), method=numbers["method"].map(TITLES)
    )
    sizes = three_values(
        pick(titled, table="2"), ["dataset"], {"rows": "Rows", "features": "Features"}
    )
    blocks: list[Block] = [
        Heading("Paper 1: PCA and the F¹-transform", 2, "paper-1"),
        Text("Cardone and Di Martino, Algorithms 16(3):128, 2023, doi:10.3390/a16030128."),
        Heading("What the paper leaves open", anchor="choices-1"),
        Points(_choices(rerun)),
        Heading("Algorithm 1 as printed", anchor="literal"),
        _literal(rerun),
        Heading("Table 2 and Figures 3-5: the data", anchor="data-1"),
        Table("paper1-table2", "Table 2. Some printed feature counts include the target.", sizes),
        Figures([_scree(rerun, numbers, n, name) for n, name in enumerate(DETAILED.values(), 3)]),
        Heading("Tables 4, 5 and 7: three datasets in detail", anchor="detail-1"),
    ]
    for table, name in DETAILED.items():
        frame = three_values(pick(titled, table=table), ["phase", "method"], MEASURES)
        blocks.append(Table(f"paper1-table{table}", f"Table {table}. {run.title(name)}.", frame))
    table_8, keys = pick(titled, table="8"), ["dataset", "method"]
    test = three_values(pick(table_8, phase="test"), keys, {"accuracy": "Test accuracy"})
    train = three_values(pick(table_8, phase="train"), keys, {"accuracy": "Training accuracy"})
    times = three_values(table_8, keys, {"cpu_seconds": "CPU seconds"}, digits=3)
    frame = test.rename(columns={"Test accuracy, printed": "Accuracy, printed"})
    frame = frame.merge(train.drop(columns="Training accuracy, printed")).merge(times)
    caption = (
        "Table 8. For Adult and the wines, the printed accuracies equal the training rows of "
        "Tables 4, 5 and 7, so both training and test accuracy are given. CPU times are per fit "
        "and prediction, and the printed ones come from another machine."
    )
    heading = Heading("Table 8: accuracy and CPU time", anchor="table-8")
    return [*blocks, heading, Table("paper1-table8", caption, frame, len(frame))]


def _choices(rerun: Rerun) -> list[str]:
    methods = rerun.run.sections["adult"]["study"]["methods"]
    paper = F1TransformClassifier.paper()
    return [
        "The printed equations rarely give a model, so “F¹-transform (paper)” is Algorithm 1 with "
        "the smallest repair: slopes are fitted to f − c⁰, and only occupied cells are kept.",
        f"The threshold θ is not given. It is {paper.theta} here, and is compared with "
        f"training accuracy. The search stops at {MOST_NODES} fuzzy sets a side, or earlier "
        "where the grid grows too large. The basic functions are triangular.",
        "No rule is given for the elbow. The printed component counts are used for Adult and the "
        "wines. Elsewhere it is the point farthest below the scree plot's chord. Balance Scale's "
        "scree plot is flat, so all four components are kept.",
        "Ambiguous data points are taken to be rows without a label, or with equal features and "
        "different labels. Leak-free, the latter are dropped from training rows only.",
        "Precision, recall and F1 are unweighted means over classes. Training scores are taken "
        "on at most 5,000 rows.",
        "Missing values get the training median. The SVM's and the ANN's inputs are "
        "standardised. The ANN's layers have "
        f"{wording.listing([str(n) for n in methods['ann']['hidden_layer_sizes']])} units, and "
        f"the SVM trains on at most {methods['svm_paper']['max_rows']:,} rows. The forest and the "
        "ANN take categories one-hot, and the others as integers.",
        "MFC's weights could not be found in a public text, so it is a reconstruction. It gets "
        "the same principal components as the F¹-transform, since its cost doubles with each "
        "feature. The paper gave it the original features (Section 4.1.1).",
        "Table 8's “Diabetes” is not in Table 2. It is taken to be the Pima data.",
    ]


def _literal(rerun: Rerun) -> Table:
    rows = []
    for name in PAPER_ONE:
        metrics = pick(rerun.run.metrics, dataset=name, protocol=PUBLISHED).set_index("method")
        metrics = metrics.reindex(["f1_literal", "f1_literal_waived", "f1_paper"])
        literal, waived, repaired = (row for _, row in metrics.iterrows())
        rows.append(
            {
                "Dataset": rerun.run.title(name),
                "As printed": literal["failure"] or literal["accuracy"],
                "No density check": waived["failure"] or waived["accuracy"],
                "Repaired": repaired["failure"] or repaired["accuracy"],
                "Repaired, training rows": repaired["train_accuracy"],
                "Fuzzy sets a side": wording.with_spread(repaired["n_nodes"], 0, 1),
                "Commonest class": metrics["majority_rate"].max(),
            }
        )
    return Table(
        "paper1-literal", "Test accuracy under the published protocol.", pd.DataFrame(rows)
    )


def _scree(rerun: Rerun, numbers: pd.DataFrame, figure: int, name: str) -> Figure:
    printed = int(pick(numbers, table="scree", dataset=name)[PRINTED].iloc[0])
    svg = draw.scree(pick(rerun.scree, dataset=name, protocol=PUBLISHED, split=0), printed)
    return Figure(
        f"paper1-figure{figure}", f"Figure {figure}. Scree plot of {rerun.run.title(name)}.", svg
    )


def leak_blocks(rerun: Rerun) -> list[Block]:
    run, rows = rerun.run, []
    for (name, leak), leaky in rerun.leaks.groupby(["dataset", "leak"], sort=False):
        where = {
            "dataset": name,
            "protocol": LEAK_FREE,
            "phase": "test",
            "split": list(leaky["split"]),
        }
        sound = pick(run.scores, method="forest", **where)
        rows.append(
            {
                "Dataset": run.title(name),
                "Leak": leak,
                "With it": np.average(leaky["accuracy"], weights=sound["rows"]),
                "Without": np.average(sound["accuracy"], weights=sound["rows"]),
                "Difference": wording.points(fold_difference(leaky, sound, run.folds(name))),
            }
        )
    caption = (
        "The random forest's test accuracy, and the difference in points with its 95% interval."
    )
    return [
        Heading("Duplicate rows and leaking columns", 2, "leaks"),
        Table("leaks", caption, pd.DataFrame(rows)),
    ]
