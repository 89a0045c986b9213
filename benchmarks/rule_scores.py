"""Out-of-fold risks of the rule card, the full model and their peers on the real tables."""

import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.cache import memory
from benchmarks.real_tables import load
from fuzzysift.core.design import Design
from fuzzysift.core.filling import NumericEncoder

FOLDS, MOST_ROWS = 3, 3000
PEERS = ["FasterRisk", "FIGS", "RuleFit", "lasso"]


@cache
def folds_of(table: str) -> np.ndarray:
    X, y = load(table, MOST_ROWS)
    return Design.of(X).folds(y, FOLDS, np.random.default_rng(0))


def own_risks(model, table: str) -> tuple[np.ndarray, float]:
    """Each row's held-out risk, and the CPU seconds of one fit."""
    X, y = load(table, MOST_ROWS)
    risks, seconds = np.zeros(len(y)), 0.0
    for fold in range(FOLDS):
        test = folds_of(table) == fold
        train, start = (X[~test], y[~test]), time.process_time()
        with threadpool_limits(1):
            model.fit(*train)
        seconds += (time.process_time() - start) / FOLDS
        risks[test] = model.predict_proba(X[test])[:, 1]
    return risks, seconds


@memory.cache
def peer_risks(peer: str, table: str) -> tuple[np.ndarray, float]:
    """As `own_risks`. Peers get indicators of levels and of gaps, and medians in the gaps."""
    X, y = load(table, MOST_ROWS)
    folds, gaps = folds_of(table), X.loc[:, X.isna().any()].isna()
    coded = {
        f"X{fold}": np.hstack([NumericEncoder().fit(X[folds != fold]).transform(X), gaps])
        for fold in range(FOLDS)
    }
    python = os.environ.get("PEERS_PYTHON", sys.executable)
    script = Path(__file__).with_name("rule_peers.py")
    with TemporaryDirectory() as folder:
        np.savez(Path(folder, "split.npz"), y=y, folds=folds, **coded)
        one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        command = [python, "-I", script, peer, folder]
        subprocess.run(command, check=True, capture_output=True, env=os.environ | one_thread)
        result = np.load(Path(folder, "result.npz"))
        return result["risks"], float(result["seconds"])
