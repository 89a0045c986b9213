"""Building each compared method with the preprocessing that it needs."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from boruta import BorutaPy
from sklearn.base import ClassifierMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

import fuzzysift
from fuzzysift.core.columns import Filling, TableEstimator
from fuzzysift.evaluation.baselines import PLSDA, CalibratedSVM
from fuzzysift.evaluation.names import OWN_CLASSIFIERS
from fuzzysift.method_settings import MethodSettings

HISTOGRAM_BINS = 255


def fit_with_groups(model: Any, X: Any, y: Any, groups: Any) -> Any:
    """Fit, passing `groups` to a model that validates internally."""
    if groups is not None and has_fit_parameter(model, "groups"):
        return model.fit(X, y, groups=groups)
    return model.fit(X, y)


class Baseline(ClassifierMixin, TableEstimator):
    """A scikit-learn classifier behind preprocessing that is learned from its training rows.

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
    ) -> None:
        self.model = model
        self.categories = categories
        self.scale = scale
        self.max_rows = max_rows
        self.max_columns = max_columns
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        matrix = self._learn_columns(X)
        codes = self._learn_labels(matrix, y)
        rows = self._training_rows(codes)
        self.columns_ = self._training_columns(matrix, codes)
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
        self.model_ = fit_with_groups(model, self._prepare(matrix), codes[rows], groups)
        if hasattr(model, "n_jobs"):
            # Threads add the trees' votes in any order, which can flip a tie.
            model.n_jobs = None
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[
            self.model_.predict(self._prepare(self._read_columns(X)[:, self.columns_]))
        ]

    @available_if(lambda self: hasattr(self.model, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.model_.predict_proba(self._prepare(self._read_columns(X)[:, self.columns_]))

    def _training_rows(self, codes: np.ndarray) -> np.ndarray:
        self.note_ = ""
        if self.max_rows is None or len(codes) <= self.max_rows:
            return np.arange(len(codes))
        self.note_ = f"Trained on a random sample of {self.max_rows:,} training rows."
        sample = np.random.default_rng(self.random_state).permutation(len(codes))[: self.max_rows]
        one_of_each_class = np.unique(codes, return_index=True)[1]
        return np.union1d(sample, one_of_each_class)

    def _training_columns(self, matrix: np.ndarray, codes: np.ndarray) -> np.ndarray:
        if self.max_columns is None or matrix.shape[1] <= self.max_columns:
            return np.arange(matrix.shape[1])
        self.note_ += f"Trained on the {self.max_columns:,} columns with the largest F statistic."
        filled = Filling.learn(matrix, self.levels_, one_hot=False).apply(matrix)
        return SelectKBest(k=self.max_columns).fit(filled, codes).get_support(indices=True)

    def _prepare(self, matrix: np.ndarray) -> np.ndarray:
        if self.categories == "native":
            return np.where(self.empty_, 0.0, matrix)
        filled = self.filling_.apply(matrix)
        return filled if self.scaler_ is None else self.scaler_.transform(filled)


def build(name: str, seed: int = 0, threads: int = 1, **settings: Any) -> Any:
    """An unfitted classifier that takes DataFrames. `settings` replace the method's defaults."""
    settings = MethodSettings().model_dump().get(name, {}) | settings
    if name in OWN_CLASSIFIERS:
        class_name, variant = OWN_CLASSIFIERS[name]
        estimator = getattr(fuzzysift, class_name)
        settings = {key: value for key, value in settings.items() if value is not None}
        if name == "f1_literal_waived":
            settings["require_dense"] = False
        construct = getattr(estimator, variant) if variant else estimator
        return construct(random_state=seed, n_jobs=threads, **settings)
    caps = settings.pop("max_rows", None), settings.pop("max_columns", None)
    models: dict[str, Callable[[], Any]] = {
        "svm": lambda: CalibratedSVM(SVC(decision_function_shape="ovo", **settings), seed),
        "svm_paper": lambda: SVC(**settings),
        "forest": lambda: RandomForestClassifier(random_state=seed, n_jobs=threads, **settings),
        "ann": lambda: MLPClassifier(random_state=seed, **settings),
        "logistic": lambda: LogisticRegression(max_iter=1000, **settings),
        "hist_gradient_boosting": lambda: HistGradientBoostingClassifier(
            random_state=seed, **settings
        ),
        "pls_da": lambda: PLSDA(random_state=seed, **settings),
        "majority": lambda: DummyClassifier(strategy="prior"),
    }
    categories = {"hist_gradient_boosting": "native", "svm_paper": "codes", "majority": "codes"}
    scale = name in ("svm", "svm_paper", "ann", "logistic")
    return Baseline(models[name](), categories.get(name, "one-hot"), scale, *caps, seed)


def plain_boruta(seed: int = 0, threads: int = 1) -> BorutaPy:
    """BorutaPy as its README sets it up."""
    forest = RandomForestClassifier(n_jobs=threads, class_weight="balanced", max_depth=5)
    return BorutaPy(forest, n_estimators="auto", random_state=seed)
