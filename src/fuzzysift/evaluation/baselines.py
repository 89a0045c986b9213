"""The baselines' preprocessing, and those that scikit-learn does not offer ready-made."""

from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_tb
from typing import Any, Self

import numpy as np
from boruta import BorutaPy
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from fuzzysift.core.columns import TableEstimator
from fuzzysift.core.design import assign_folds, independent_units
from fuzzysift.core.errors import Refusal
from fuzzysift.core.filling import Filling
from fuzzysift.core.outcome import Classes, Number, Outcome

HISTOGRAM_BINS = 255


def fit_with_groups(model: Any, X: Any, y: Any, groups: Any) -> Any:
    """Fit, passing `groups` to a model that validates internally."""
    if groups is not None and has_fit_parameter(model, "groups"):
        return model.fit(X, y, groups=groups)
    return model.fit(X, y)


@contextmanager
def _library_refusals() -> Iterator[None]:
    """scikit-learn refuses data with a plain `ValueError`. One from anywhere else is a fault."""
    try:
        yield
    except ValueError as error:
        *_, (frame, _) = walk_tb(error.__traceback__)
        if frame.f_globals["__name__"].startswith("sklearn.") and type(error) is ValueError:
            raise Refusal(str(error)) from error
        raise


class Baseline(TableEstimator):
    """A model of an `outcome` of some kind, behind preprocessing learned from its training rows.

    `categories` is "one-hot", "codes" or "native". Past `max_rows` it trains on a sample, and
    past `max_columns` on the columns with the largest F statistic. `note_` says so.
    """

    def __init__(
        self,
        model: Any,
        categories: str = "one-hot",
        scale: bool = False,
        max_rows: int | None = None,
        max_columns: int | None = None,
        random_state: int = 0,
        outcome: str = Classes.kind,
    ) -> None:
        self.model = model
        self.outcome = outcome
        self.categories = categories
        self.scale = scale
        self.max_rows = max_rows
        self.max_columns = max_columns
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        matrix = self._learn_columns(X)
        outcome = self._learn_outcome(matrix, y, self.outcome)
        codes = outcome.strata
        rows = self._training_rows(codes)
        self.columns_ = self._training_columns(matrix, outcome)
        matrix, model = matrix[rows][:, self.columns_], clone(self.model)
        levels = [self.levels_[column] for column in self.columns_]
        self.filling_ = Filling.learn(matrix, levels, self.categories == "one-hot")
        if self.categories == "native":
            native = [0 < len(known or []) < HISTOGRAM_BINS for known in levels]
            self.empty_ = np.isnan(matrix).all(axis=0)
            # Its early stopping needs a stratified split, which a lone row makes impossible.
            stopping = "auto" if np.bincount(codes[rows]).min() > 1 else False
            model.set_params(categorical_features=native, early_stopping=stopping)
        self.scaler_ = StandardScaler().fit(self.filling_.apply(matrix)) if self.scale else None
        groups = None if groups is None else np.asarray(groups)[rows]
        target = codes[rows] if isinstance(outcome, Classes) else outcome.take(rows)
        target = target.values if isinstance(target, Number) else target
        with _library_refusals():
            self.model_ = fit_with_groups(model, self._prepare(matrix), target, groups)
        if hasattr(model, "n_jobs"):
            # Threads add the trees' votes in any order, which can flip a tie.
            model.n_jobs = None
        return self

    def predict(self, X: Any) -> np.ndarray:
        predicted = self.model_.predict(self._inputs(X))
        return self.classes_[predicted] if self.outcome == Classes.kind else predicted

    @available_if(lambda self: hasattr(self.model, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.model_.predict_proba(self._inputs(X))

    @property
    def calls_by_vote(self) -> bool:
        """Whether `predict` may name another class than the likeliest."""
        return getattr(self.model, "calls_by_vote", False)

    def predict_risk(self, X: Any, time: float) -> np.ndarray:
        return self.model_.predict_risk(self._inputs(X), time)

    def _inputs(self, X: Any) -> np.ndarray:
        return self._prepare(self._read_columns(X)[:, self.columns_])

    def _training_rows(self, codes: np.ndarray) -> np.ndarray:
        self.note_ = ""
        if self.max_rows is None or len(codes) <= self.max_rows:
            return np.arange(len(codes))
        self.note_ = f"Trained on a random sample of {self.max_rows:,} training rows."
        sample = np.random.default_rng(self.random_state).permutation(len(codes))[: self.max_rows]
        one_of_each_class = np.unique(codes, return_index=True)[1]
        return np.union1d(sample, one_of_each_class)

    def _training_columns(self, matrix: np.ndarray, outcome: Outcome) -> np.ndarray:
        if self.max_columns is None or matrix.shape[1] <= self.max_columns:
            return np.arange(matrix.shape[1])
        self.note_ += f"Trained on the {self.max_columns:,} columns with the largest F statistic."
        filled = Filling.learn(matrix, self.levels_, one_hot=False).apply(matrix)
        test, y = f_classif, outcome.strata
        if not isinstance(outcome, Classes):  # Against the residuals of a constant.
            test, y = f_regression, outcome.derivatives(np.zeros((1, len(outcome))))[0][0]
        return SelectKBest(test, k=self.max_columns).fit(filled, y).get_support(indices=True)

    def _prepare(self, matrix: np.ndarray) -> np.ndarray:
        if self.categories == "native":
            return np.where(self.empty_, 0.0, matrix)
        filled = self.filling_.apply(matrix)
        return filled if self.scaler_ is None else self.scaler_.transform(filled)


def inner_splits(
    X: np.ndarray, codes: np.ndarray, groups: Any, seed: int, n_folds: int = 3
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Training and held-out masks. A class that a fold would take whole is also trained on."""
    rng = np.random.default_rng(seed)
    folds = assign_folds(codes, independent_units(X, groups), n_folds, rng)
    held_out = [folds == fold for fold in np.unique(folds)]
    return [(~held | ~np.isin(codes, codes[~held]), held) for held in held_out]


def best_pls(
    X: np.ndarray, Y: np.ndarray, splits: list[tuple[np.ndarray, np.ndarray]], most: int
) -> PLSRegression:
    """Fitted with the number of components that has the least squared error in the splits."""
    fewest_rows = min(int(fit.sum()) for fit, _ in splits)
    most = max(1, min(most, X.shape[1], fewest_rows - 1))
    errors = np.zeros(most)
    for fit, out in splits:
        pls = PLSRegression(most, scale=False).fit(X[fit], Y[fit])
        # Components are nested, so partial sums give the prediction for every count.
        steps = pls.transform(X[out])[:, :, None] * pls.y_loadings_.T
        predicted = pls.intercept_ + steps.cumsum(axis=1)
        errors += ((predicted - Y[out, None]) ** 2).sum(axis=(0, 2))
    return PLSRegression(int(errors.argmin()) + 1, scale=False).fit(X, Y)


class PLSDA(ClassifierMixin, BaseEstimator):
    """PLS on class indicators, then a logistic link. Inner folds choose the component count."""

    def __init__(self, max_components: int = 15, random_state: int = 0) -> None:
        self.max_components = max_components
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: Any, groups: Any = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        indicators = np.eye(len(self.classes_))[codes]
        splits = inner_splits(X, codes, groups, self.random_state, n_folds=5)
        self.pls_ = best_pls(X, indicators, splits, self.max_components)
        self.link_ = LogisticRegression(C=10, max_iter=500).fit(self.pls_.predict(X), codes)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.link_.predict_proba(self.pls_.predict(X))


def plain_boruta(seed: int = 0, threads: int = 1) -> BorutaPy:
    """BorutaPy as its README sets it up."""
    forest = RandomForestClassifier(n_jobs=threads, class_weight="balanced", max_depth=5)
    return BorutaPy(forest, n_estimators="auto", random_state=seed)
