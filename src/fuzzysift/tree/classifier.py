"""A decision tree that agrees with C5.0's default tree."""

from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from scipy.sparse import csr_array
from sklearn.base import ClassifierMixin, clone

from fuzzysift.core.columns import TableEstimator
from fuzzysift.core.compiled import thread_map
from fuzzysift.core.errors import Refusal
from fuzzysift.tree.fitting import build, find_leaves
from fuzzysift.tree.layout import LEAF, MISSING, Memory, Sorted, Work


class C50Classifier(ClassifierMixin, TableEstimator):
    """A gain-ratio tree with C5.0's default growing and pruning rules.

    Two things differ from C5.0. A categorical column is tested for one level against the rest. A
    missing number sorts below every value; at a node whose training rows had none in that column,
    it follows the larger branch.

    Parameters
    ----------
    n_jobs : int or None, default=None
        Threads for sorting the columns and for `leave_one_out`. The result is the same.

    Attributes
    ----------
    nodes_ : structured array
        Root first, with `feature` (−1 at a leaf), `threshold`, `left` and `right`. Where
        `by_level` is true, the threshold is a position in the column's `levels_`.
    counts_ : sparse array
        Nodes × classes: the training rows at each leaf.
    n_leaves_ : int
        The number of leaves.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fuzzysift import C50Classifier
    >>> X, y = load_iris(return_X_y=True)
    >>> bool((C50Classifier().leave_one_out(X, y) == y).mean() > 0.9)
    True
    """

    def __init__(self, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        matrix = self._learn_columns(X)
        return self._fit(matrix, self._learn_labels(matrix, y))

    def predict_proba(self, X: Any) -> np.ndarray:
        """The leaf's class shares, with one more row that is split as the training set is."""
        return self._shares(self._read_columns(X))

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def leave_one_out(self, X: Any, y: Any) -> np.ndarray:
        """Each row's prediction by the tree fitted on all other rows. Leaves `self` unchanged."""
        model = clone(self)
        matrix = model._learn_columns(X)
        codes = model._learn_labels(matrix, y)
        if len(codes) < 2:
            raise Refusal("Leave-one-out needs at least two rows, and the table has one.")
        data = model._sort(matrix, codes)
        predicted = np.empty_like(codes)
        # The rules depend on the number of classes, so a class's only row cannot share trees.
        apart = np.bincount(codes)[codes] == 1

        def predict_each(rows: np.ndarray) -> None:
            work, memory = Work.of(data), Memory.of(*data.X.shape)
            predicted[rows] = [build(data, work, memory, row) for row in rows.tolist()]

        shares = np.array_split(np.flatnonzero(~apart), effective_n_jobs(self.n_jobs))
        thread_map(predict_each, shares, self.n_jobs)
        for row in np.flatnonzero(apart):
            other_codes, present = pd.factorize(np.delete(codes, row), sort=True)
            model._fit(np.delete(matrix, row, axis=0), other_codes)
            predicted[row] = present[model._shares(matrix[[row]]).argmax()]
        return model.classes_[predicted]

    def _sort(self, matrix: np.ndarray, codes: np.ndarray) -> Sorted:
        categorical = np.array([levels is not None for levels in self.levels_])
        return Sorted.of(_mark_missing(matrix), codes, categorical, self.n_jobs)

    def _fit(self, matrix: np.ndarray, codes: np.ndarray) -> Self:
        data = self._sort(matrix, codes)
        work = Work.of(data)
        slots = work.queue[: build(data, work, Memory.of(0, 0), -1)]
        self.nodes_ = work.nodes[slots]
        # The queue is breadth first, so the children of the i-th test are 2i + 1 and 2i + 2.
        tests = self.nodes_["feature"] != LEAF
        self.nodes_["left"] = np.where(tests, 2 * tests.cumsum() - 1, LEAF)
        self.nodes_["right"] = np.where(tests, 2 * tests.cumsum(), LEAF)
        self.n_leaves_ = int(np.sum(~tests))
        self.counts_ = csr_array(
            (np.ones(len(codes)), (self._leaves(data.X), codes)), (len(slots), data.classes)
        )
        self.class_prior_ = np.bincount(codes) / len(codes)
        return self

    def _leaves(self, marked: np.ndarray) -> np.ndarray:
        leaves = np.empty(len(marked), np.int64)
        find_leaves(np.require(self.nodes_, requirements=["W", "A"]), marked, leaves)
        return leaves

    def _shares(self, matrix: np.ndarray) -> np.ndarray:
        reached, leaves = pd.factorize(self._leaves(_mark_missing(matrix)))
        counts = self.counts_[leaves].toarray()
        shares = (counts + self.class_prior_) / (counts.sum(axis=1, keepdims=True) + 1)
        # C5.0 gives a tie to the commonest class overall, or else to the first. In that case the
        # tied classes get equal shares, so that the first largest share is still the prediction.
        tied = counts == counts.max(axis=1, keepdims=True)
        level = np.mean(shares, axis=1, where=tied, keepdims=True)
        return np.where(tied & ~tied[:, [self.class_prior_.argmax()]], level, shares)[reached]


def _mark_missing(matrix: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(matrix), MISSING, matrix)
