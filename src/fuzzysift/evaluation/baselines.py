"""The two baselines that scikit-learn does not offer as ready classifiers with probabilities."""

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel

from fuzzysift.core.design import assign_folds, independent_units

# Past this, one matrix product gives the same kernel far sooner than libsvm's own loop.
COLUMNS_FOR_BLAS = 2_000


def inner_splits(
    X: np.ndarray, codes: np.ndarray, groups: Any, seed: int, n_folds: int = 3
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Training and held-out masks. A class that a fold would take whole is also trained on."""
    rng = np.random.default_rng(seed)
    folds = assign_folds(codes, independent_units(X, groups), n_folds, rng)
    held_out = [folds == fold for fold in np.unique(folds)]
    return [(~held | ~np.isin(codes, codes[~held]), held) for held in held_out]


class CalibratedSVM(ClassifierMixin, BaseEstimator):
    """An SVM whose probabilities are a logistic fit to its out-of-fold margins."""

    def __init__(self, svm: Any, random_state: int = 0) -> None:
        self.svm = svm
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: Any, groups: Any = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        svm = clone(self.svm)
        if X.shape[1] > COLUMNS_FOR_BLAS:
            gamma = 1 / (X.shape[1] * (X.var() or 1)) if svm.gamma == "scale" else svm.gamma
            svm.set_params(kernel=partial(rbf_kernel, gamma=gamma))
        self.svm_ = clone(svm).fit(X, codes)
        splits = inner_splits(X, codes, groups, self.random_state)
        margins = [_margins(clone(svm).fit(X[fit], codes[fit]), X[out]) for fit, out in splits]
        truth = np.concatenate([codes[out] for _, out in splits])
        self.link_ = LogisticRegression(max_iter=500).fit(np.vstack(margins), truth)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.svm_.predict(X)]

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.link_.predict_proba(_margins(self.svm_, X))


def _margins(svm: Any, X: np.ndarray) -> np.ndarray:
    return svm.decision_function(X).reshape(len(X), -1)


class PLSDA(ClassifierMixin, BaseEstimator):
    """PLS on class indicators, then a logistic link. Inner folds choose the component count."""

    def __init__(self, max_components: int = 15, random_state: int = 0) -> None:
        self.max_components = max_components
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: Any, groups: Any = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        indicators = np.eye(len(self.classes_))[codes]
        splits = inner_splits(X, codes, groups, self.random_state, n_folds=5)
        fewest_rows = min(int(fit.sum()) for fit, _ in splits)
        most = max(1, min(self.max_components, X.shape[1], fewest_rows - 1))
        errors = np.zeros(most)
        for fit, out in splits:
            pls = PLSRegression(most, scale=False).fit(X[fit], indicators[fit])
            # Components are nested, so partial sums give the prediction for every count.
            steps = pls.transform(X[out])[:, :, None] * pls.y_loadings_.T
            predicted = pls.intercept_ + steps.cumsum(axis=1)
            errors += ((predicted - indicators[out, None]) ** 2).sum(axis=(0, 2))
        self.pls_ = PLSRegression(int(errors.argmin()) + 1, scale=False).fit(X, indicators)
        self.link_ = LogisticRegression(C=10, max_iter=500).fit(self.pls_.predict(X), codes)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.link_.predict_proba(self.pls_.predict(X))
