"""Fit and prediction on Adult's given split, for one F¹-transform and for the 100-tree forest.

The transform uses nine principal components and one partition size, and its time includes the
PCA. The forest runs on the original features with one-hot categories. Each has one thread, and
kernels are compiled beforehand. A finer partition occupies more cells, so three sizes are shown.
"""

import pandas as pd

from benchmarks.timing import seconds
from fuzzysift import F1TransformClassifier
from fuzzysift.evaluation.methods import build
from fuzzysift.tables.catalogue import load


def measure() -> dict[str, pd.DataFrame]:
    adult = load("adult")
    X, y, test = adult.features, adult.labels, adult.given_test
    training, queries = (X[~test], y[~test]), X[test]

    def timed(model):
        return seconds(lambda: model.fit(*training).predict(queries), repeats=2)

    forest = timed(build("forest"))
    rows = []
    for variant in ("default", "paper"):
        for n_nodes in (3, 5, 7):
            own = timed(F1TransformClassifier(9, n_nodes, variant=variant))
            rows.append((variant, n_nodes, own, forest, forest / own, "2"))
    columns = ["Variant", "Nodes", "Seconds", "Forest's seconds", "Times faster", "Target"]
    return {"One F¹-transform on Adult": pd.DataFrame(rows, columns=columns).round(2)}
