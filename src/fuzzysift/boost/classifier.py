"""The estimator: a sum of small fuzzy transforms that explains its scores."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted

from fuzzysift.boost import state
from fuzzysift.boost.boosted import Settings
from fuzzysift.boost.effects import Effects, Explanation
from fuzzysift.boost.loss import log_probabilities
from fuzzysift.boost.model import Model
from fuzzysift.boost.rules import strongest_rules
from fuzzysift.boost.surfaces import tabulate
from fuzzysift.boost.training import train
from fuzzysift.core.columns import TableEstimator, column_names
from fuzzysift.core.errors import Refusal

MOST_CLASSES = 1_000
MOST_SCORES = 2**27  # Rows × classes. The fit holds about 100 bytes for each.


class F1BoostClassifier(ClassifierMixin, TableEstimator):
    """A sum of fuzzy transforms on one to six features each, with calibrated probabilities.

    Boosted F¹-transforms find thresholds and interactions. Lines, curves and broad interactions
    are fitted beside them. Five internal folds decide when each part stops and how much it
    counts. Categories and missing values need no preparation.

    `class_weight` is None, "balanced" or a dict; probabilities then describe the reweighted
    classes. A seed gives the same model for any `n_jobs`.
    """

    model_: Model

    def __init__(
        self,
        *,
        learning_rate: float = 0.2,
        max_rounds: int = 600,
        class_weight: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.learning_rate = learning_rate
        self.max_rounds = max_rounds
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows of one group stay in one internal fold. Only the ratios of weights matter."""
        if not (isinstance(self.learning_rate, Real) and 0 < float(self.learning_rate) <= 1):
            raise Refusal(f"learning_rate must be above 0 and at most 1, not {self.learning_rate}.")
        if not (isinstance(self.max_rounds, Integral) and int(self.max_rounds) >= 1):
            raise Refusal(f"max_rounds must be a count of 1 or more, not {self.max_rounds!r}.")
        self.__dict__.pop("model_", None)  # A refused fit must not leave the old model behind.
        matrix = self._learn_columns(X)
        labels = self._learn_labels(matrix, y)
        n_classes = len(self.classes_)
        if n_classes > MOST_CLASSES or n_classes * len(labels) > MOST_SCORES:
            raise Refusal(
                f"{len(labels):,} rows in {n_classes:,} classes are past the limits of "
                f"{MOST_CLASSES:,} classes and {MOST_SCORES:,} rows × classes. "
                "Merge classes or take a sample of the rows."
            )
        weights = self._row_weights(labels, sample_weight)
        if np.ptp(labels[weights > 0]) == 0:
            raise Refusal("The rows that have weight hold only 1 class. At least two are needed.")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        settings = Settings(float(self.learning_rate), int(self.max_rounds), rng, self.n_jobs)
        self.model_ = train(matrix, self.levels_, labels, n_classes, weights, groups, settings)
        self._regrouped: list[Effects] = []
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The log odds of the second of two classes, or else a score for each class."""
        scores = self._scores(X)
        return scores[0] if len(scores) == 1 else scores.T

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.exp(log_probabilities(self._scores(X))).T

    def predict(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        return self.classes_[(scores[0] > 0).astype(int) if len(scores) == 1 else scores.argmax(0)]

    def explain(self, X: Any) -> Explanation:
        """Each term's contribution to each row. With the intercept they add up to the score."""
        return self._effects().explain(self._read_columns(X))

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's spread of contributions, with interactions shared out. They sum to 1."""
        spreads = np.sqrt(self._effects().variances)
        return spreads / (spreads.sum() or 1.0)

    def term_importances(self) -> pd.DataFrame:
        """The terms of `explain` by the standard deviation of their contributions."""
        effects, names = self._effects(), column_names(self)
        rows = [
            (term, tuple(names[column] for column in effect.columns), effect.importance)
            for term, effect in effects.named.items()
        ]
        frame = pd.DataFrame(rows, columns=["term", "features", "importance"])
        return frame.sort_values("importance", ascending=False, kind="stable", ignore_index=True)

    def term_surface(self, term: str) -> pd.DataFrame:
        """A term of one or two features on a grid. `attrs["axes"]` names x and y."""
        effect = self._effects().named.get(term)
        if effect is None or len(effect.columns) > 2:
            raise Refusal(f"{term!r} is not a term of one or two features. See term_importances().")
        frame = tabulate(self.model_, effect, self.levels_, self.classes_)
        frame.attrs["axes"] = [column_names(self)[column] for column in effect.columns]
        return frame

    def rules(self, n: int = 10) -> pd.DataFrame:
        """Up to `n` fuzzy rules. Strength is how far the favoured class's score rises inside."""
        check_is_fitted(self)
        return strongest_rules(self.model_, column_names(self), self.levels_, self.classes_, n)

    def to_state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """All that a fitted model knows, as JSON values and numeric arrays."""
        check_is_fitted(self)
        meta = {
            "format": state.FORMAT,
            "classes": self.classes_.tolist(),
            "features": column_names(self) if hasattr(self, "feature_names_in_") else None,
            "levels": [None if known is None else list(known) for known in self.levels_],
        }
        if not all(map(_plain_values, [meta["classes"], *filter(None, self.levels_)])):
            raise Refusal("Only text and numbers can be saved as labels or levels. Convert them.")
        return meta, state.to_arrays(self.model_)

    @classmethod
    def from_state(cls, meta: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        """The model that `to_state` described, with default parameters. Damage is refused."""
        state.require(isinstance(meta, Mapping) and "format" in meta, "its description")
        if meta["format"] != state.FORMAT:
            raise Refusal(
                f"The saved model has format {meta['format']!r}, and this version reads format "
                f"{state.FORMAT}. Upgrade fuzzysift."
            )
        classes: Any = meta.get("classes")
        levels: Any = meta.get("levels")
        names = meta.get("features")
        state.require(_plain_values(classes) and len(classes) > 1, "the classes")
        state.require(isinstance(levels, list) and levels, "the levels")
        state.require(all(known is None or _plain_values(known) for known in levels), "the levels")
        model = cls()
        if names is not None:
            named = _plain_values(names) and all(isinstance(name, str) for name in names)
            state.require(named and len(names) == len(levels), "the feature names")
            model.feature_names_in_ = np.array(names, dtype=object)
        model.classes_ = pd.Index(classes).to_numpy()
        model.levels_, model.n_features_in_ = levels, len(levels)
        model.model_, model._regrouped = state.from_arrays(arrays, levels, len(classes)), []
        return model

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _scores(self, X: Any) -> np.ndarray:
        matrix = self._read_columns(X)
        return self.model_.scores(matrix, self.n_jobs)

    def _effects(self) -> Effects:
        """Worked out on first use, since most fits are never explained."""
        check_is_fitted(self)
        if not self._regrouped:
            self._regrouped.append(Effects(self.model_, column_names(self)))
        return self._regrouped[0]

    def _row_weights(self, labels: np.ndarray, sample_weight: Any) -> np.ndarray:
        weights = np.ones(len(labels))
        if sample_weight is not None:
            weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64)
            if weights.shape != labels.shape:
                raise Refusal(f"sample_weight needs one entry for each of the {len(labels)} rows.")
        if self.class_weight is not None:
            with np.errstate(divide="ignore"):  # "balanced", for a class without weight.
                by_class = compute_class_weight(
                    self.class_weight,
                    classes=self.classes_,
                    y=self.classes_[labels],
                    sample_weight=weights,
                )
            weights = weights * np.nan_to_num(by_class, posinf=0.0)[labels]
        if weights.min() < 0 or weights.max() == 0:
            raise Refusal("Weights must not be negative, and at least one weight must be non-zero.")
        return np.ldexp(weights, -np.frexp(weights.max())[1])  # Exact, and sums cannot overflow.


def _plain_values(values: Any) -> bool:
    """Whether this is a list of distinct strings, numbers or booleans."""
    plain = isinstance(values, list) and all(isinstance(v, str | int | float) for v in values)
    return plain and len(set(values)) == len(values)
