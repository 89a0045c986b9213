"""The rule card's peers, each held to ten terms: `python rule_peers.py NAME FOLDER`.

FasterRisk pins old libraries, so this script runs in an environment of its own and imports
nothing from fuzzysift. It reads FOLDER/split.npz and writes FOLDER/result.npz.
"""

import sys
import time
from pathlib import Path

import numpy as np
from fasterrisk.fasterrisk import RiskScoreClassifier, RiskScoreOptimizer
from imodels import FIGSClassifier, RuleFitClassifier
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import l1_min_c

SIZE = 10


def fasterrisk(X, y):
    """On indicators of the deciles, since its whole-number points need binary columns."""
    deciles = np.quantile(X, np.arange(1, 10) / 10, axis=0, method="lower")
    cuts = []
    for column, values in enumerate(X.T):
        inner = np.unique([values.min()] if len(set(values)) == 2 else deciles[:, column])
        cuts += [(column, cut) for cut in inner if cut < values.max()]

    def binary(rows):
        return np.column_stack([rows[:, column] <= cut for column, cut in cuts]).astype(float)

    search = RiskScoreOptimizer(X=binary(X), y=2 * y - 1, k=min(SIZE, len(cuts)))
    search.optimize()
    model = RiskScoreClassifier(*(part[0] for part in search.get_models()))
    return lambda rows: model.predict_prob(binary(rows))


def lasso(X, y):
    """The cross-validated penalty among those that leave at most ten columns."""
    scaler = StandardScaler().fit(X)
    X = scaler.transform(X)
    settings = {"penalty": "l1", "solver": "liblinear", "intercept_scaling": 10, "random_state": 0}
    allowed = []
    for strength in l1_min_c(X, y, loss="log") * np.logspace(0, 3, 60):
        if np.count_nonzero(LogisticRegression(C=strength, **settings).fit(X, y).coef_) > SIZE:
            break
        allowed.append(strength)
    model = LogisticRegressionCV(Cs=allowed, scoring="neg_log_loss", **settings).fit(X, y)
    return lambda rows: model.predict_proba(scaler.transform(rows))[:, 1]


def from_imodels(kind):
    def fit(X, y):
        model = kind(max_rules=SIZE, random_state=0).fit(X, y)
        return lambda rows: model.predict_proba(rows)[:, 1]

    return fit


PEERS = {
    "FasterRisk": fasterrisk,
    "FIGS": from_imodels(FIGSClassifier),
    "RuleFit": from_imodels(RuleFitClassifier),
    "lasso": lasso,
}

if __name__ == "__main__":
    name, folder = sys.argv[1], Path(sys.argv[2])
    split = np.load(folder / "split.npz")
    risks, seconds = np.zeros(len(split["y"])), []
    for fold in np.unique(split["folds"]):
        test, X = split["folds"] == fold, split[f"X{fold}"]
        start = time.process_time()
        predict = PEERS[name](X[~test], split["y"][~test])
        seconds.append(time.process_time() - start)
        risks[test] = predict(X[test])
    np.savez(folder / "result.npz", risks=risks, seconds=np.mean(seconds))
