"""
`F1TransformClassifier` is the classifier of the first paper. It reduces a table to a few *principal
components*, which are weighted sums of the columns, and lays a grid over them.

### One F¹-transform on Adult

Each time covers fitting on Adult's training file and predicting its test file, on one thread. The
transform uses nine components and one size of grid, and its time includes finding the components. A
grid with more *nodes*, or points along each axis, has more occupied cells, so three sizes are
shown. The peer is a random forest of 100 trees on the original features, with each category as a
yes/no column.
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
    columns = [
        "Variant",
        "Nodes on each axis",
        "Seconds",
        "Forest's seconds",
        "Times faster",
        "Target",
    ]
    return {"One F¹-transform on Adult": pd.DataFrame(rows, columns=columns).round(2)}
