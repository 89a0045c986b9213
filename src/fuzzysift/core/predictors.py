"""An estimator's predictions for each kind of outcome, from its scores. They go before its base."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from fuzzysift.core.outcome import log_probabilities, read_outcome
from fuzzysift.core.residuals import ErrorSpread
from fuzzysift.core.state import read_curves, to_arrays
from fuzzysift.core.survival import BaselineHazard, concordance


class ScoresToClasses(ClassifierMixin):
    """For an estimator whose `_scores(X)` are score columns × rows."""

    classes_: np.ndarray
    _scores: Callable[[Any], np.ndarray]

    def decision_function(self, X: Any) -> np.ndarray:
        """The log odds of the second of two classes, or else a score for each class."""
        scores = self._scores(X)
        return scores[0] if len(scores) == 1 else scores.T

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.exp(log_probabilities(self._scores(X))).T

    def predict(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        return self.classes_[(scores[0] > 0).astype(int) if len(scores) == 1 else scores.argmax(0)]


class ScoresToNumbers(RegressorMixin):
    """The score is the prediction, and `errors_` give its interval."""

    errors_: ErrorSpread
    _scores: Callable[[Any], np.ndarray]

    def predict(self, X: Any) -> np.ndarray:
        return self._scores(X)[0]

    def predict_interval(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """Rows × 2: limits that hold this share of new rows' values."""
        predicted = self.predict(X)
        return self.errors_.interval(predicted, coverage)

    def to_state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        meta, arrays = super().to_state()
        return meta, arrays | to_arrays(self.errors_, "errors.")

    @classmethod
    def from_state(cls, meta: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        model = super().from_state(meta, arrays)
        model.errors_ = read_curves(ErrorSpread, arrays, "errors.")
        return model


class ScoresToRisks:
    """The score is a log relative hazard, and `baseline_hazard_` turns it into risks."""

    baseline_hazard_: BaselineHazard
    _scores: Callable[[Any], np.ndarray]

    def predict(self, X: Any) -> np.ndarray:
        """A risk score: the logarithm of each row's relative hazard."""
        return self._scores(X)[0]

    def predict_risk(self, X: Any, times: Any) -> np.ndarray:
        """The probability of the event by each time, as rows × times, or rows for one time."""
        scores = self.predict(X)
        return self.baseline_hazard_.risks(scores, times)

    def score(self, X: Any, y: Any) -> float:
        """Harrell's C-index."""
        return concordance(read_outcome(y, "survival"), self.predict(X))  # type: ignore[arg-type]

    def to_state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        meta, arrays = super().to_state()  # type: ignore[misc]
        return meta, arrays | to_arrays(self.baseline_hazard_, "hazard.")

    @classmethod
    def from_state(cls, meta: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        model = super().from_state(meta, arrays)  # type: ignore[misc]
        model.baseline_hazard_ = read_curves(BaselineHazard, arrays, "hazard.")
        return model

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.target_tags.required = True
        return tags
