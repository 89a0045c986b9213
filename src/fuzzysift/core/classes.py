"""A classifier's predictions, from its scores."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from fuzzysift.core.outcome import log_probabilities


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
