"""The full model for classes."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from fuzzysift.boost.estimator import BoostEstimator
from fuzzysift.boost.loss import Loss
from fuzzysift.boost.rules import strongest_rules
from fuzzysift.core.columns import column_names
from fuzzysift.core.compiled import one_blas_thread
from fuzzysift.core.errors import Refusal
from fuzzysift.core.predictors import ScoresToClasses
from fuzzysift.core.weights import row_weights

MOST_CLASSES = 1_000
MOST_SCORES = 2**27  # Rows × classes. The fit holds about 100 bytes for each.


class F1BoostClassifier(ScoresToClasses, BoostEstimator):
    """A sum of fuzzy transforms on one to six features each, with calibrated probabilities.

    It is a weighted blend of parts. Lines, curves and broad interactions are ridge fits on fuzzy
    partitions, and boosted F¹-transforms add thresholds and sharp interactions. Five internal
    folds decide when each part stops and how much it counts. Categories and missing values need
    no preparation.

    Parameters
    ----------
    learning_rate : float, default=0.2
        The share of each boosted step that is taken.
    max_rounds : int, default=600
        A cap on the boosted rounds. Held-out rows usually stop the fit sooner.
    class_weight : "balanced", dict or None, default=None
        With weights, the probabilities describe the reweighted classes.
    random_state : int, RandomState or None, default=None
        A seed gives the same model for any `n_jobs`.
    n_jobs : int or None, default=None
        The number of threads.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of `predict_proba`'s columns.
    part_weights_ : Series
        Each part's weight in the blend.
    n_rounds_ : int
        The boosted rounds that each fold kept.
    feature_importances_ : ndarray
        Each feature's share of the spread of the scores.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from fuzzysift import F1BoostClassifier
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> model = F1BoostClassifier(random_state=0).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.9
    True
    """

    _outcome = "classes"

    def __init__(
        self,
        *,
        learning_rate: float = 0.2,
        max_rounds: int = 600,
        class_weight: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.learning_rate, self.max_rounds = learning_rate, max_rounds
        self.class_weight, self.random_state, self.n_jobs = class_weight, random_state, n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows of one group stay in one internal fold. Only the ratios of weights matter."""
        matrix, outcome = self._read_table(X, y)
        n_classes = len(self.classes_)
        if n_classes > MOST_CLASSES or n_classes * len(matrix) > MOST_SCORES:
            raise Refusal(
                f"{len(matrix):,} rows in {n_classes:,} classes are past the limits of "
                f"{MOST_CLASSES:,} classes and {MOST_SCORES:,} rows × classes. "
                "Merge classes or take a sample of the rows."
            )
        weights = row_weights(outcome, sample_weight, self.class_weight)
        model, held_out = self._train(matrix, Loss(outcome), weights, groups)
        self._keep(model)
        self._unmeasured_rules = held_out.measure_rules
        return self

    def rules(self, n: int = 10) -> pd.DataFrame:
        """Up to `n` fuzzy rules. Strength is how far the favoured class's score rises inside."""
        check_is_fitted(self)
        self._measure_rules()
        return strongest_rules(self.model_, column_names(self), self.levels_, self.classes_, n)

    def to_state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        self._measure_rules()
        return super().to_state()

    def __getstate__(self) -> dict[str, Any]:
        self._measure_rules()  # So that no training row is pickled.
        return super().__getstate__()

    def _measure_rules(self) -> None:
        """It would be a fifth of a fit, and most fits are never asked for their rules."""
        if (measure := self.__dict__.pop("_unmeasured_rules", None)) and hasattr(self, "model_"):
            with one_blas_thread():
                self.model_ = self.model_._replace(rules=measure())
