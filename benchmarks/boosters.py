"""`F1BoostClassifier` against CatBoost, LightGBM and XGBoost, all with defaults and one thread.

The real tables are those of `benchmarks/real_tables.py` that shaped no default, and six with
several classes, on which CatBoost takes minutes and is left out.
Every method gets the same five folds, with duplicate rows on one side; tables over
1,000 rows use the first two. Each peer takes categories and gaps in its own way. Times are the CPU
time of a fit, taken side by side, apart from CatBoost's, which are kept with its scores in
`benchmarks/.cache`. Ratios are geometric means over tables. The large table is scikit-learn's
`make_classification` with 20 columns. The first fit is of a 300 × 9 table, with no cached kernels.
"""

import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

import fuzzysift
from benchmarks import boost_tables, real_tables
from benchmarks.boost_scores import memory
from fuzzysift.core.design import Design

OURS, QUICK_PEERS = "fuzzysift", ["LightGBM", "XGBoost"]
SEVERAL_CLASSES = ["automobile", "dermatology", "flare", "led7digit", "wine_white", "digits"]
FIRST_FIT = """
import time, numpy, fuzzysift
X, model = numpy.random.default_rng(0).normal(size=(300, 9)), fuzzysift.{}()
start = time.process_time()
model.fit(X, X[:, 0] > 0)
print(time.process_time() - start)
"""


def build(method: str, seed: int):
    if method == "CatBoost":
        from catboost import CatBoostClassifier

        return CatBoostClassifier(verbose=0, thread_count=1, allow_writing_files=False)
    from lightgbm import LGBMClassifier
    from xgboost import XGBClassifier

    return {
        OURS: fuzzysift.F1BoostClassifier(random_state=seed),
        "LightGBM": LGBMClassifier(verbose=-1, n_jobs=1),
        "XGBoost": XGBClassifier(n_jobs=1, enable_categorical=True),
    }[method]


def load(table: str) -> tuple[pd.DataFrame, np.ndarray]:
    X, y = (boost_tables if table in SEVERAL_CLASSES else real_tables).load(table)
    X = X.set_axis([f"x{place}" for place in range(X.shape[1])], axis=1)
    text = [name for name in X if X[name].dtype.kind == "O"]
    X[text] = X[text].astype(object).fillna("missing").astype(str).astype("category")
    return X, pd.factorize(y, sort=True)[0]


def timed_fit(model, X, y, new, truth, **options) -> dict[str, float]:
    with threadpool_limits(1):
        start = time.process_time()
        model.fit(X, y, **options)
        fitted = time.process_time()
        probabilities = model.predict_proba(new)
        seconds = {"fit": fitted - start, "predict": time.process_time() - fitted}
    floored = np.maximum(probabilities.astype(float), 1e-6)
    floored /= floored.sum(axis=1, keepdims=True)
    return seconds | {"log loss": log_loss(truth, floored, labels=np.unique(y))}


def score(method: str, table: str, fold: int) -> dict[str, float]:
    X, y = load(table)
    test = Design.of(X).folds(y, 5, np.random.default_rng(0)) == fold
    text = {"cat_features": list(X.select_dtypes("category"))} if method == "CatBoost" else {}
    return timed_fit(build(method, fold), X[~test], y[~test], X[test], y[test], **text)


@memory.cache
def catboost_score(table: str, fold: int) -> dict[str, float]:
    return score("CatBoost", table, fold)


def folds_of(table: str) -> range:
    return range(5 if len(load(table)[1]) <= 1000 else 2)


def real_scores() -> pd.DataFrame:
    """Tables × measure and method."""
    rows = []
    for table in [*real_tables.CONFIRMATION, *SEVERAL_CLASSES]:
        for fold in folds_of(table):
            found = {method: score(method, table, fold) for method in [OURS, *QUICK_PEERS]}
            if table not in SEVERAL_CLASSES:
                found["CatBoost"] = catboost_score(table, fold)
            rows += [{"table": table, "method": method, **each} for method, each in found.items()]
    return pd.DataFrame(rows).groupby(["table", "method"]).mean().unstack()


def summary(scores: pd.DataFrame) -> pd.DataFrame:
    losses, times = (
        scores[m].div(scores[m][OURS], axis=0).drop(columns=OURS) for m in ("log loss", "fit")
    )
    columns = {
        "Its log loss over ours": losses.apply(gmean, nan_policy="omit").round(3),
        "Tables where ours is lower": (losses > 1).sum().astype(str)
        + " of "
        + losses.count().astype(str),
        "Its fit time over ours": times.apply(gmean, nan_policy="omit").round(2),
        "The same at worst": times.min().round(2),
    }
    return pd.DataFrame(columns).reset_index(names="Peer")


def large() -> pd.DataFrame:
    X, y = make_classification(
        400_000, 20, n_informative=10, n_clusters_per_class=4, flip_y=0.05, random_state=1
    )
    rows = [
        {"Rows": f"{size:,}", "Method": method}
        | timed_fit(build(method, 0), X[:size], y[:size], X[300_000:], y[300_000:])
        for size in (30_000, 300_000)
        for method in [OURS, *QUICK_PEERS]
    ]
    names = {"fit": "Fit, s", "predict": "Predicting 100,000 rows, s", "log loss": "Log loss"}
    return pd.DataFrame(rows).round({"fit": 2, "predict": 2, "log loss": 3}).rename(columns=names)


def first_fit(estimator: str) -> float:
    with TemporaryDirectory() as cache:
        command = [sys.executable, "-c", FIRST_FIT.format(estimator)]
        return round(
            float(subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": cache})), 1
        )


def measure() -> dict[str, pd.DataFrame]:
    for method in [OURS, *QUICK_PEERS]:  # Loading libraries and kernels is no part of a fit.
        score(method, "hepatitis", 0)
    scores = real_scores()
    each = scores[["log loss", "fit"]].round(4)
    each.columns = [f"{method} {name}" for name, method in each.columns]
    estimators = ["F1BoostClassifier", "FuzzyFeatureSelector", "FuzzyRuleClassifier"]
    return {
        "Real tables": summary(scores),
        "A large table": large(),
        "The first fit after installing": pd.DataFrame(
            {"Estimator": estimators, "Seconds": map(first_fit, estimators)}
        ),
        "Each real table": each.reset_index(names="Table"),
    }
