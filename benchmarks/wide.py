"""
A *wide* table has about as many columns as independent rows, or more, as tables of spectra and gene
expression do. Here the full model, with its default settings, is compared on real wide tables with
the methods that chemists usually apply to them. These are ridge regression, discriminant analysis
by partial least squares (PLS-DA) or on principal components (PCA-LDA), and a linear support vector
machine (SVM).

### Mean AUC on wide tables

The *AUC* is the chance that a row of a class is ranked above a row that is not of that class. It is
0.5 for guessing and 1 for a perfect ranking. It is averaged over the folds and, with more than two
classes, over each class against the rest.

Every method gets the raw table and the same five folds, which keep each patient's rows together. A
table of fewer than 300 rows is dealt into folds twice. For the peers, missing values are filled
with the median, a positive and skewed table is replaced by its logarithms, and the columns are
scaled. Ridge regression chooses its penalty by the exact errors of leaving out each row in turn.
The other peers choose their penalty or their number of components on further folds, by patient,
within the training rows. Only the tables of the first line shaped fuzzysift's default settings.
"""

import warnings

import numpy as np
import pandas as pd
from scipy.stats import skew
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeClassifierCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from benchmarks.cache import memory
from benchmarks.wide_tables import CONFIRMATION, TUNING, available, load
from fuzzysift import F1BoostClassifier
from fuzzysift.core.design import Design
from fuzzysift.evaluation.baselines import PLSDA, inner_splits

OURS, PEERS = "fuzzysift", ["Ridge", "PLS-DA", "PCA-LDA", "Linear SVM"]


def test_sets(table: str) -> list[np.ndarray]:
    X, y, groups = load(table)
    design, repeats = Design.of(X, groups), 2 if len(y) < 300 else 1
    folds = [design.folds(y, 5, np.random.default_rng(seed)) for seed in range(repeats)]
    return [each == fold for each in folds for fold in range(5)]


def auc(y: np.ndarray, scores: np.ndarray) -> float:
    if scores.ndim == 1:
        return roc_auc_score(y, scores)
    return np.mean([roc_auc_score(y == label, scores[:, label]) for label in np.unique(y)])


def _prepared(X: pd.DataFrame, test: np.ndarray) -> np.ndarray:
    """Scaled, and rotated into the span of the training rows, which no linear peer notices."""
    X = X.fillna(X[~test].median()).to_numpy()
    if X.min() > 0 and np.nanmedian(skew(X[~test])) > 1:
        X = np.log(X)
    X = StandardScaler().fit(X[~test]).transform(X)
    return PCA(svd_solver="full").fit(X[~test]).transform(X)


def _peer_scores(peer: str, X: np.ndarray, y: np.ndarray, groups: np.ndarray, test: np.ndarray):
    training = X[~test], y[~test]
    if peer == "PLS-DA":
        return PLSDA().fit(*training, groups[~test]).predict_proba(X[test])
    if peer == "Ridge":
        return RidgeClassifierCV(np.logspace(-3, 6, 28)).fit(*training).decision_function(X[test])
    leading = FunctionTransformer(lambda X, count: X[:, :count])
    model, grid = {
        "PCA-LDA": (
            make_pipeline(leading, LinearDiscriminantAnalysis()),
            {"functiontransformer__kw_args": [{"count": n} for n in (2, 5, 10, 20, 30)]},
        ),
        "Linear SVM": (
            SVC(kernel="linear", max_iter=100_000),
            {"C": np.logspace(-1, 3, 5) / training[0].var(axis=0).sum()},
        ),
    }[peer]
    splits = [tuple(map(np.flatnonzero, s)) for s in inner_splits(*training, groups[~test], 0, 5)]
    search = GridSearchCV(model, grid, cv=splits, scoring=_held_out_auc).fit(*training)
    return _scores(search.best_estimator_, X[test])


def _scores(model, X):
    return model.predict_proba(X) if hasattr(model, "predict_proba") else model.decision_function(X)


def _held_out_auc(model, X, y):
    return auc(y, _scores(model, X))


@memory.cache
def peer_aucs(table: str) -> dict[str, float]:
    X, y, groups = load(table)
    found = []
    with warnings.catch_warnings(action="ignore"):
        for test in test_sets(table):
            rotated = _prepared(X, test)
            found.append(
                {p: auc(y[test], _peer_scores(p, rotated, y, groups, test)) for p in PEERS}
            )
    return pd.DataFrame(found).mean().to_dict()


def own_auc(table: str) -> float:
    X, y, groups = load(table)
    aucs = []
    for seed, test in enumerate(test_sets(table)):
        model = F1BoostClassifier(random_state=seed).fit(X[~test], y[~test], groups=groups[~test])
        aucs.append(auc(y[test], model.predict_proba(X[test])))
    return float(np.mean(aucs))


def measure() -> dict[str, pd.DataFrame]:
    tables = available([*TUNING, *CONFIRMATION])
    aucs = pd.DataFrame({table: {OURS: own_auc(table)} | peer_aucs(table) for table in tables}).T
    role = pd.Series(
        np.where(aucs.index.isin(TUNING), "Used to choose our defaults", "New to the model"),
        aucs.index,
    )
    means = aucs.groupby(role, sort=False).mean()
    means["Our lead over the peer with the best mean"] = means[OURS] - means[PEERS].max(axis=1)
    gaps = aucs[OURS] - aucs[PEERS].max(axis=1)
    means["Our lead over a table's best peer, at worst"] = gaps.groupby(role).min()
    means.insert(0, "Tables", role.value_counts())
    return {"Mean AUC on wide tables": means.round(3).reset_index(names="Kind of table")}
