import runpy
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from fuzzysift import FuzzyFeatureSelector
from fuzzysift.selection import chain
from fuzzysift.tables.catalogue import load


@pytest.fixture(scope="session")
def cases():
    """The benchmarks' synthetic tables."""
    path = Path(__file__).parents[2] / "benchmarks" / "selection_cases.py"
    return SimpleNamespace(**runpy.run_path(str(path)))


@pytest.fixture(scope="session")
def sonar(mirror):
    return load("sonar")


@pytest.fixture(scope="session")
def reference():
    return Path(__file__).parents[1] / "reference"


@pytest.fixture
def random_sample():
    def make(seed, grouped=True):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame({"number": rng.random(70), "level": rng.choice(list("abcdef"), 70)})
        X = X.mask(rng.random(X.shape) < 0.1).assign(other=rng.random(70))
        groups = rng.integers(30, size=70) if grouped else None
        return chain.read(FuzzyFeatureSelector(), X, rng.random(70) < 0.35, groups)

    return make


@pytest.fixture
def all_sets():
    def each(bins, column):
        """Every run or set of a column's bins: its kind, its number of bins and its rows."""
        count, ordered = bins.counts[column], bins.ordered[column]
        runs = [range(*ends) for ends in combinations(range(count), 2)]
        sets = (held for size in range(1, count) for held in combinations(range(count), size))
        for held in runs if ordered else sets:
            kind = ("window" if held[0] else "threshold") if ordered else "levels"
            yield kind, len(held), np.isin(bins.codes[column], held)

    return each


@pytest.fixture
def clinic():
    """Risk rises with a high dose and on two wards. Everything else is noise or useless."""
    rng = np.random.default_rng(0)
    rows = 400
    X = pd.DataFrame(
        {
            "dose {mg}": rng.uniform(0, 100, rows),
            "ward": pd.Categorical(rng.choice(list("abcdefgh"), rows)),
            "noise": rng.normal(size=rows),
            "tied": rng.poisson(0.05, rows),
            "constant": 3.0,
            "empty": np.nan,
            "no levels": pd.Categorical([None] * rows, categories=["x"]),
            "id": [f"p{row}" for row in range(rows)],
        },
        index=np.arange(rows) + 1000,
    )
    risk = (X["dose {mg}"] > 75) | X["ward"].isin(["b", "e"])
    y = pd.Series(np.where(rng.random(rows) < np.where(risk, 0.9, 0.1), "ill", "well"), X.index)
    for name in ("dose {mg}", "ward"):
        X[name] = X[name].mask(rng.random(rows) < 0.1)
    return X, y
