"""`C50Classifier` against scikit-learn's entropy tree and, if it is installed, R's C50.

Everything runs on one thread with compiled kernels. Leave-one-out is timed in full for
`C50Classifier` and scikit-learn, which refits without each row. R refits for 20 evenly spaced
rows, and its time is scaled to all rows. Agreement is with C50 0.2.0's stored predictions.

The large tables are seeded normal noise, with a noisy class that depends on three columns.
scikit-learn's tree is not pruned, and C5.0's is.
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
        "Dataset": name,
        "Agreement, % (target 99)": round(100 * agreement, 1),
        "C50Classifier, s": round(ours, 3),
        "scikit-learn, s": round(theirs, 2),
        "Times faster (target 10)": round(theirs / ours),
        "R C50, s": round(r_seconds(X, y), 1),
    }


def fit_row(rows: int, features: int) -> dict[str, object]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, features))
    y = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=rows) > 0
    ours, theirs = (seconds(partial(tree.fit, X, y)) for tree in (C50Classifier(), entropy_tree()))
    return {
        "Rows × features": f"{rows:,} × {features:,}",
        "C50Classifier, s": round(ours, 2),
        "scikit-learn, s": round(theirs, 2),
        "Times faster (no target)": round(theirs / ours, 1),
    }


def measure() -> dict[str, pd.DataFrame]:
    leave_one_out = pd.DataFrame(map(leave_one_out_row, DATASETS)).dropna(axis="columns")
    return {
        "Leave-one-out C5.0": leave_one_out,
        "Fitting one tree": pd.DataFrame(fit_row(*shape) for shape in SHAPES),
    }
