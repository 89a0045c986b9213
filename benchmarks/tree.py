"""
`C50Classifier` is a decision tree that follows the rules of the program C5.0. It is timed against
scikit-learn's tree with the entropy criterion and, if it is installed, against R's C50 package.
Everything runs on one thread.

### Leaving out one row at a time

In *leave-one-out* testing, each row is predicted by a tree that was fitted on all the other rows.
This is timed in full for `C50Classifier`, and for scikit-learn, which fits a new tree for each row.
R fits new trees for only 20 evenly spaced rows, and its time is scaled up to all rows. The
agreement is the share of the rows that get the same class as in the stored predictions of C50
0.2.0. The tables are seven of the papers' datasets.

### Fitting one tree

These tables hold normally distributed random numbers, and the class depends on three of the columns
and on chance. `C50Classifier` prunes its tree, which means that it cuts back weak branches, and
scikit-learn does not.
"""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from benchmarks.timing import seconds
from fuzzysift import C50Classifier
from fuzzysift.tables.catalogue import load

REFERENCE = Path(__file__).parents[1] / "tests" / "reference"
DATASETS = ["sonar", "pima", "wdbc", "climate", "spectf", "spectf349", "ecoli"]
SHAPES = [(50_000, 20), (200_000, 20), (500, 20_000)]
AGREEMENT, FASTER = "Agreement with C5.0, %", "Times faster than scikit-learn"
R_SCRIPT = """
if (!requireNamespace("C50", quietly = TRUE)) { cat("nan"); quit() }
table <- read.csv(commandArgs(TRUE)[1]); y <- factor(table$y); table$y <- NULL
rows <- round(seq(1, nrow(table), length.out = 20))
time <- system.time(for (i in rows) predict(C50::C5.0(table[-i, ], y[-i]), table[i, ]))
cat(time[["elapsed"]] * nrow(table) / length(rows))
"""


def entropy_tree() -> DecisionTreeClassifier:
    return DecisionTreeClassifier(criterion="entropy", random_state=0)


def refit_entropy_tree(X: np.ndarray, y: np.ndarray) -> None:
    for row in range(len(y)):
        entropy_tree().fit(np.delete(X, row, axis=0), np.delete(y, row)).predict(X[[row]])


def r_seconds(X: np.ndarray, y: np.ndarray) -> float:
    if not shutil.which("Rscript"):
        return np.nan
    with tempfile.TemporaryDirectory() as folder:
        table, script = Path(folder, "table.csv"), Path(folder, "time.R")
        pd.DataFrame(X).assign(y=y).to_csv(table, index=False)
        script.write_text(R_SCRIPT)
        return float(subprocess.check_output(["Rscript", script, table], text=True))


def leave_one_out_row(name: str) -> dict[str, object]:
    table = load(name)
    features = table.features if table.published_features is None else table.published_features
    reference = pd.read_csv(REFERENCE / f"c50_loo_{'spectf267' if name == 'spectf' else name}.csv")
    X, (y, classes) = features.to_numpy(float), pd.factorize(reference["actual"], sort=True)
    predict_each = partial(C50Classifier().leave_one_out, X, y)
    agreement = np.mean(classes[predict_each()] == reference["predicted"])
    ours, theirs = seconds(predict_each, repeats=3), seconds(partial(refit_entropy_tree, X, y))
    return {
        "Table": name,
        AGREEMENT: round(100 * agreement, 1),
        "C50Classifier, seconds": round(ours, 3),
        "scikit-learn, seconds": round(theirs, 2),
        FASTER: round(theirs / ours),
        "R's C50, seconds": round(r_seconds(X, y), 1),
    }


def fit_row(rows: int, features: int) -> dict[str, object]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, features))
    y = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=rows) > 0
    C50Classifier().fit(X[:100], y[:100])  # Loading the kernels is no part of a fit.
    ours, theirs = (seconds(partial(tree.fit, X, y)) for tree in (C50Classifier(), entropy_tree()))
    return {
        "Rows × features": f"{rows:,} × {features:,}",
        "C50Classifier, seconds": round(ours, 2),
        "scikit-learn, seconds": round(theirs, 2),
        "Times faster (no target)": round(theirs / ours, 1),
    }


def summary(each: pd.DataFrame) -> pd.DataFrame:
    targets = {AGREEMENT: 99, FASTER: 10}
    rows = [(name, each[name].min(), each[name].max(), aim) for name, aim in targets.items()]
    columns = ["Measure", "Lowest on any table", "Highest on any table", "Target"]
    return pd.DataFrame(rows, columns=columns, dtype=object)


def measure() -> dict[str, pd.DataFrame]:
    leave_one_out = pd.DataFrame(map(leave_one_out_row, DATASETS)).dropna(axis="columns")
    return {
        "Leaving out one row at a time": summary(leave_one_out),
        "Leave-one-out on each table": leave_one_out,
        "Fitting one tree": pd.DataFrame(fit_row(*shape) for shape in SHAPES),
    }
