"""
`F1BoostRegressor` predicts a number, and `F1BoostSurvival` predicts the time to an event. Both run
here with their default settings, on real tables that played no part in choosing those settings.

Every method gets the same five folds, and duplicate rows always share a fold. On a table of over
1,000 rows, only the first two folds are predicted. The peers run with their default settings on one
thread. For them, missing values are filled with the median, and each category becomes a yes/no
column. Ridge regression and the penalised Cox model get scaled columns, and choose their penalty by
cross-validation.

On each table the methods are ranked, with 1 for the best, and the *mean rank* is the average over
the tables. A figure that is *relative to ours* is the method's own divided by fuzzysift's, as a
geometric mean over the tables. Times are processor times.

### Predicting a number

The *RMSE*, or root mean squared error, is the typical size of a prediction's error, so lower is
better.

### How often the 90% prediction intervals hold the true number

An interval's *coverage* is the share of the cases in which it holds the true value. It should be
0.9 here.

### Predicting the time to an event

The *C-index* is the share of the pairs of patients in which the one with the earlier event was
given the higher risk, so higher is better. The *Brier score* is the mean squared error of the
predicted risks, so lower is better. It is averaged over the three quartiles of the event times. It
is weighted to allow for *censoring*, which is follow-up that ends before the event. The peers are
those of scikit-survival. The tables come from SurvSet, and are cut to 2,000 rows.
"""

import time
import warnings

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import fuzzysift
from benchmarks.cache import memory
from benchmarks.outcome_tables import NUMBER_CONFIRMATION, SURVIVAL_CONFIRMATION, load
from fuzzysift.core.design import Design
from fuzzysift.core.filling import NumericEncoder
from fuzzysift.core.outcome import read_outcome

OURS = "fuzzysift"
PEERS = {
    "number": ["CatBoost", "LightGBM", "Random forest", "Ridge"],
    "survival": ["Penalised Cox", "Survival forest", "Gradient boosting"],
}
LOWER_IS_BETTER = {"RMSE": True, "C-index": False, "Brier score": True}


def _number_peer(name):
    from catboost import CatBoostRegressor
    from lightgbm import LGBMRegressor

    return {
        "CatBoost": CatBoostRegressor(verbose=0, thread_count=1, allow_writing_files=False),
        "LightGBM": LGBMRegressor(verbose=-1, n_jobs=1),
        "Random forest": RandomForestRegressor(random_state=0),
        "Ridge": make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 4, 30))),
    }[name]


def _survival_peer(name):
    from sksurv.ensemble import GradientBoostingSurvivalAnalysis, RandomSurvivalForest
    from sksurv.linear_model import CoxPHSurvivalAnalysis

    cox = make_pipeline(StandardScaler(), CoxPHSurvivalAnalysis())
    penalties = {"coxphsurvivalanalysis__alpha": [1, 10, 100, 1000]}
    return {
        "Penalised Cox": GridSearchCV(cox, penalties, cv=KFold(3, shuffle=True, random_state=0)),
        "Survival forest": RandomSurvivalForest(random_state=0),
        "Gradient boosting": GradientBoostingSurvivalAnalysis(random_state=0),
    }[name]


def score(kind: str, method: str, table: str, fold: int) -> dict[str, float]:
    X, y = load(kind, table)
    test = Design.of(X).folds(read_outcome(y, kind).strata, 5, np.random.default_rng(0)) == fold
    training, new = X[~test], X[test]
    y = y.to_numpy() if kind == "number" else y.to_records(index=False)
    if method == OURS:
        ours = fuzzysift.F1BoostRegressor if kind == "number" else fuzzysift.F1BoostSurvival
        model = ours(random_state=fold)
    else:
        model = _number_peer(method) if kind == "number" else _survival_peer(method)
        training, new = map(NumericEncoder().fit(training).transform, (training, new))
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        start = time.process_time()
        model.fit(training, y[~test])
        found = {"seconds": time.process_time() - start}
        model = getattr(model, "best_estimator_", model)
        if kind == "survival":
            return found | _survival_scores(model, new, y, test)
        if method == OURS:
            low, high = model.predict_interval(new).T
            found["coverage"] = np.mean((low <= y[test]) & (y[test] <= high))
        return found | {"RMSE": np.sqrt(np.mean((model.predict(new) - y[test]) ** 2))}


def _survival_scores(model, new, y, test):
    from sksurv.metrics import brier_score, concordance_index_censored

    times = np.unique(np.quantile(y["time"][y["event"]], [0.25, 0.5, 0.75]))
    times = times[(times >= y["time"][test].min()) & (times < y["time"][test].max())]
    if hasattr(model, "predict_risk"):
        surviving = 1 - model.predict_risk(new, times)
    else:
        surviving = np.array([curve(times) for curve in model.predict_survival_function(new)])
    ordered = concordance_index_censored(y["event"][test], y["time"][test], model.predict(new))
    return {
        "C-index": ordered[0],
        "Brier score": brier_score(y, y[test], surviving, times)[1].mean(),
    }


@memory.cache
def peer_score(kind: str, method: str, table: str, fold: int) -> dict[str, float]:
    return score(kind, method, table, fold)


def all_scores(kind: str, tables: list[str], methods: list[str]) -> pd.DataFrame:
    """Mean scores by table and method."""
    rows = [
        {"table": table, "method": method}
        | (score if method == OURS else peer_score)(kind, method, table, fold)
        for table in tables
        for method in methods
        for fold in range(5 if len(load(kind, table)[0]) <= 1000 else 2)
    ]
    return pd.DataFrame(rows).groupby(["table", "method"], sort=False).mean()


def comparison(scores: pd.DataFrame) -> pd.DataFrame:
    columns = {"Tables": scores.groupby("method").size()}
    for name in [name for name in LOWER_IS_BETTER if name in scores]:
        each = scores[name].unstack()
        columns[f"Mean rank in {name}"] = each.rank(axis=1, ascending=LOWER_IS_BETTER[name]).mean()
        columns[f"{name}, relative to ours"] = each.div(each[OURS], axis=0).apply(gmean)
    seconds = scores["seconds"].unstack()
    columns["Time to fit, relative to ours"] = seconds.div(seconds[OURS], axis=0).apply(gmean)
    table = pd.DataFrame(columns).round(3)
    return table.sort_values(table.columns[1]).reset_index(names="Method")


def measure() -> dict[str, pd.DataFrame]:
    score("number", OURS, "autoMPG6", 0)  # Loading the kernels is no part of a fit.
    numbers = all_scores("number", NUMBER_CONFIRMATION, [OURS, *PEERS["number"]])
    survival = all_scores("survival", SURVIVAL_CONFIRMATION, [OURS, *PEERS["survival"]])
    covered = numbers["coverage"].dropna()
    intervals = {
        "Mean coverage": covered.mean(),
        "Lowest on any table": covered.min(),
        "Highest on any table": covered.max(),
        "Share of tables with a coverage from 0.87 to 0.93": covered.between(0.87, 0.93).mean(),
    }
    return {
        "Predicting a number": comparison(numbers),
        "How often the 90% prediction intervals hold the true number": pd.DataFrame(
            [intervals]
        ).round(3),
        "Predicting the time to an event": comparison(survival),
    }
