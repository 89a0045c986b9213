"""Against the outputs of R's C50 0.2.0, with default settings.

`c50_trees.json` lists each tree's tests as (column, threshold) and leaves as (rows, errors).
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fuzzysift import C50Classifier
from fuzzysift.tables.catalogue import load

REFERENCE = Path(__file__).parents[1] / "reference"
TREES = json.loads((REFERENCE / "c50_trees.json").read_text())
pytestmark = pytest.mark.usefixtures("mirror")


def published_features(name):
    table = load("spectf" if name == "spectf267" else name)
    return table.features if table.published_features is None else table.published_features


def predictions(name):
    return pd.read_csv(REFERENCE / f"c50_loo_{name}.csv")


@pytest.mark.parametrize("name", [*TREES, "ecoli"])
def test_leave_one_out_agrees(name):
    reference = predictions(name)
    predicted = C50Classifier().leave_one_out(published_features(name), reference["actual"])
    assert predicted.tolist() == reference["predicted"].tolist()


@pytest.mark.parametrize("name", TREES)
def test_the_tree_is_the_same(name):
    model = C50Classifier().fit(published_features(name), predictions(name)["actual"])
    is_test = model.nodes_["feature"] >= 0
    tests = sorted(model.nodes_[is_test][["feature", "threshold"]].tolist())
    np.testing.assert_allclose(tests, TREES[name]["tests"], rtol=1e-6)
    counts = model.counts_.toarray()[~is_test]
    assert sorted([leaf.sum(), leaf.sum() - leaf.max()] for leaf in counts) == TREES[name]["leaves"]
