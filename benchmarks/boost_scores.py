"""Leak-free splits of the comparison's tables, and each method's scores on them."""

import time
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from threadpoolctl import threadpool_limits

from benchmarks.boost_tables import PAPERS, load
from fuzzysift.core.columns import code_levels, find_levels
from fuzzysift.core.copies import duplicate_sets
from fuzzysift.core.design import assign_folds
from fuzzysift.evaluation import methods

FORESTS = ["forest", "hist_gradient_boosting"]
PEERS = ["svm", *FORESTS, "ann", "mfc", "logistic", "ebm"]
FOLDS = 5
EBM_SPLITS = {
    **dict.fromkeys(["adult", "bank", "thyroid"], 1),
    **dict.fromkeys(["balance", "climate", "spectf", "wdbc", "wine_red", "wine_white"], 2),
}
memory = Memory(Path(__file__).parent / ".cache", verbose=0)


def build(method: str, seed: int):
    if method == "ebm":
        from interpret.glassbox import ExplainableBoostingClassifier

        return ExplainableBoostingClassifier(random_state=seed, n_jobs=1)
    return methods.build(method, seed, 1)


def n_splits(table: str, with_ebm: bool = False) -> int:
    """EBM takes a hundred times as long as the others, so it gets only the first splits."""
    rows = len(load(table)[1])
    if with_ebm:
        return EBM_SPLITS.get(table, FOLDS)
    if rows > 20_000:
        return 2
    return 2 * FOLDS if rows < 1_000 and table in PAPERS else FOLDS


@cache
def test_rows(table: str, split: int) -> np.ndarray:
    """One fold of a repeated five-fold split that keeps duplicate rows together."""
    X, y = load(table)
    units = duplicate_sets(np.asarray(code_levels(X, find_levels(X)), dtype=float))
    rng = np.random.default_rng(split // FOLDS)
    return assign_folds(pd.factorize(y, sort=True)[0], units, FOLDS, rng) == split % FOLDS


def score(model, table: str, split: int) -> dict[str, float]:
    """Accuracy, log loss with probabilities floored at 1e-6, and the fit's CPU seconds."""
    X, y = load(table)
    test = test_rows(table, split)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        train = X[~test], y[~test]
        start = time.process_time()
        model.fit(*train)
        seconds = time.process_time() - start
        truth = (model.predict_proba(X[test]) * (y[test, None] == model.classes_)).sum(axis=1)
        accuracy = np.mean(model.predict(X[test]) == y[test])
    return {
        "accuracy": accuracy,
        "log_loss": -np.log(np.maximum(truth, 1e-6)).mean(),
        "seconds": seconds,
    }


@memory.cache
def peer_score(method: str, table: str, split: int) -> dict[str, float]:
    return score(build(method, split), table, split)


def peers_of(table: str) -> list[str]:
    return PEERS if table in PAPERS else FORESTS
