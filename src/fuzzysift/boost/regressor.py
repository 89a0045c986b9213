"""The full model for a number."""

from typing import Any, Self

import numpy as np

from fuzzysift.boost.estimator import BoostEstimator
from fuzzysift.boost.loss import SquaredLoss
from fuzzysift.core.errors import Refusal
from fuzzysift.core.outcome import Number
from fuzzysift.core.predictors import ScoresToNumbers
from fuzzysift.core.residuals import ErrorSpread
from fuzzysift.core.weights import row_weights

LARGEST = 1e25  # Components are kept in single precision.


class F1BoostRegressor(ScoresToNumbers, BoostEstimator):
    """The model of `F1BoostClassifier` for a number, with prediction intervals.

    Parameters
    ----------
    learning_rate, max_rounds, random_state, n_jobs
        As for `F1BoostClassifier`.

    Attributes
    ----------
    part_weights_, n_rounds_, feature_importances_
        As for `F1BoostClassifier`.
    errors_ : ErrorSpread
        The errors on held-out rows, from which the intervals come.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from fuzzysift import F1BoostRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = F1BoostRegressor(random_state=0).fit(X[:300], y[:300])
    >>> low, high = model.predict_interval(X[300:], coverage=0.9).T
    >>> bool(y[300:].between(low, high).mean() > 0.8)
    True
    """

    _outcome = "number"

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows of one group stay in one internal fold. Only the ratios of weights matter."""
        matrix, outcome = self._read_table(X, y)
        weights = row_weights(outcome, sample_weight)
        if np.count_nonzero(weights) < 2:
            raise Refusal("There is only one sample to learn from. At least two are needed.")
        if np.abs(outcome.values).max() > LARGEST:
            raise Refusal(f"y has values beyond {LARGEST:g}. Correct them, or change the unit.")
        centre = outcome.baseline(weights)
        unit = np.sqrt(outcome.dispersion(centre[:, None], weights)) or 1.0
        loss = SquaredLoss(Number((outcome.values - centre) / unit))
        model, held = self._train(matrix, loss, weights, groups)
        errors = held.outcome.values - held.scores[0]
        self.errors_ = ErrorSpread.learn(
            centre + unit * held.scores[0], unit * errors, held.weights
        )
        terms, intercept = model.terms.times(unit), centre + unit * model.intercept
        self._keep(model._replace(terms=terms, intercept=intercept))
        return self
