"""The baselines for a number and for a time to an event that scikit-learn does not offer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge

from fuzzysift.core.outcome import Survival
from fuzzysift.core.regression import fit_linear
from fuzzysift.core.survival import BaselineHazard
from fuzzysift.evaluation.baselines import best_pls, inner_splits
from fuzzysift.evaluation.censoring import kaplan_meier

PENALTIES = 10.0 ** np.arange(4, -3.5, -0.5)  # For columns of unit variance, strongest first.
COX_PENALTIES = PENALTIES[:11]


def regression_forest(**settings: Any) -> RandomForestRegressor:
    """With Breiman's defaults for regression: a third of the columns, and nodes of five rows."""
    return RandomForestRegressor(max_features=1 / 3, min_samples_split=5, **settings)


class TunedRidge(RegressorMixin, BaseEstimator):
    """Ridge regression. Inner folds, which keep groups whole, choose the penalty."""

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, groups: Any = None) -> Self:
        errors = np.zeros(len(PENALTIES))
        for fit, out in inner_splits(X, np.zeros(len(y), int), groups, self.random_state, 5):
            each = Ridge(PENALTIES, solver="svd").fit(X[fit], np.tile(y[fit, None], len(PENALTIES)))
            errors += ((each.predict(X[out]) - y[out, None]) ** 2).sum(axis=0)
        self.ridge_ = Ridge(PENALTIES[errors.argmin()], solver="svd").fit(X, y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.ridge_.predict(X)


class TunedPLS(RegressorMixin, BaseEstimator):
    """Partial least squares. Inner folds choose the component count."""

    def __init__(self, max_components: int = 15, random_state: int = 0) -> None:
        self.max_components = max_components
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, groups: Any = None) -> Self:
        splits = inner_splits(X, np.zeros(len(y), int), groups, self.random_state, 5)
        self.pls_ = best_pls(X, y[:, None], splits, self.max_components)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.pls_.predict(X)[:, 0]


class PenalisedCox(BaseEstimator):
    """Cox regression with a ridge penalty, chosen by the cross-validated partial likelihood."""

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: Survival, groups: Any = None) -> Self:
        # A ridge fit lies in the span of the rows, which is the smaller space in a wide table.
        wide = X.shape[1] > len(X)
        basis = np.linalg.svd(X, full_matrices=False)[2].T if wide else np.eye(X.shape[1])
        X, losses = X @ basis, np.zeros(len(COX_PENALTIES))
        for rows, _ in inner_splits(X, y.strata, groups, self.random_state):
            start, part = None, y.take(rows)
            for place, penalty in enumerate(COX_PENALTIES):
                fit = fit_linear(part, X[rows], ridge=penalty, start=start)
                start = fit.coefficients
                # What the held-out rows add to the loss (Verweij and van Houwelingen 1993).
                losses[place] += y.losses(start[:, 1:] @ X.T).sum() - fit.loss
        chosen = fit_linear(y, X, ridge=COX_PENALTIES[losses.argmin()]).coefficients[:, 1:]
        self.coef_, self.baseline_hazard_ = basis @ chosen[0], BaselineHazard.learn(y, chosen @ X.T)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X @ self.coef_

    def predict_risk(self, X: np.ndarray, time: float) -> np.ndarray:
        return self.baseline_hazard_.risks(self.predict(X), time)


class KaplanMeier(BaseEstimator):
    """The same risk for every row."""

    def fit(self, X: np.ndarray, y: Survival) -> Self:
        self.outcome_ = y
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.zeros(len(X))

    def predict_risk(self, X: np.ndarray, time: float) -> np.ndarray:
        last_known = np.array([min(time, self.outcome_.times[-1])])
        return np.full(len(X), 1 - kaplan_meier(self.outcome_, last_known)["estimate"].iloc[0])
