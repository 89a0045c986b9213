"""The SVM baseline: scikit-learn's, with probabilities."""

from functools import partial
from itertools import combinations
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from sklearn.utils import gen_batches

from fuzzysift.evaluation.baselines import inner_splits

# Past this, one matrix product gives the same kernel far sooner than libsvm's own loop.
COLUMNS_FOR_BLAS = 2_000
KERNEL_CELLS = 2**21  # Computed at a time.


class CalibratedSVM(ClassifierMixin, BaseEstimator):
    """An SVM whose probabilities are a logistic fit to its out-of-fold margins."""

    calls_by_vote = True

    def __init__(self, svm: Any, random_state: int = 0) -> None:
        self.svm = svm
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: Any, groups: Any = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.svm_ = self._fitted(X, codes)
        splits = inner_splits(X, codes, groups, self.random_state)
        margins = [_margins(self._fitted(X[fit], codes[fit]), X[out]) for fit, out in splits]
        truth = np.concatenate([codes[out] for _, out in splits])
        self.link_ = LogisticRegression(max_iter=500).fit(np.vstack(margins), truth)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        sides = np.array(list(combinations(range(len(self.classes_)), 2)))
        # With two classes, scikit-learn turns libsvm's margin around.
        margins = _margins(self.svm_, X) * (-1 if len(sides) == 1 else 1)
        winners = np.where(margins > 0, *sides.T)
        votes = [(winners == code).sum(axis=1) for code in range(len(self.classes_))]
        return self.classes_[np.argmax(votes, axis=0)]

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.link_.predict_proba(_margins(self.svm_, X))

    def _fitted(self, X: np.ndarray, codes: np.ndarray) -> SVC:
        gamma = self.svm.gamma
        gamma = 1 / (X.shape[1] * (X.var() or 1)) if gamma == "scale" else gamma
        kernel = partial(rbf_kernel, gamma=gamma) if X.shape[1] > COLUMNS_FOR_BLAS else "rbf"
        return clone(self.svm).set_params(gamma=gamma, kernel=kernel).fit(X, codes)


def calibrated_svm(**settings: Any) -> CalibratedSVM:
    return CalibratedSVM(SVC(decision_function_shape="ovo", **settings))


def _margins(svm: Any, X: np.ndarray) -> np.ndarray:
    """The `decision_function` for each pair of classes, by matrix products."""
    if callable(svm.kernel):
        return svm.decision_function(X).reshape(len(X), -1)
    owner = np.repeat(np.arange(len(svm.classes_)), svm.n_support_)
    weights = np.column_stack(
        [
            (owner == one) * svm.dual_coef_[other - 1] + (owner == other) * svm.dual_coef_[one]
            for one, other in combinations(range(len(svm.classes_)), 2)
        ]
    )
    vectors = svm.support_vectors_
    parts = gen_batches(len(X), max(1, KERNEL_CELLS // len(vectors)))
    kernels = (rbf_kernel(X[part], vectors, gamma=svm.gamma) for part in parts)
    return np.vstack([kernel @ weights for kernel in kernels]) + svm.intercept_
