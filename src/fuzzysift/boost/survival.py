"""The full model for a time to an event."""

from typing import Any, Self

from fuzzysift.boost.estimator import BoostEstimator
from fuzzysift.boost.loss import CoxLoss
from fuzzysift.core.predictors import ScoresToRisks
from fuzzysift.core.survival import BaselineHazard
from fuzzysift.core.weights import row_weights


class F1BoostSurvival(ScoresToRisks, BoostEstimator):
    """The model of `F1BoostClassifier` for a censored time, under proportional hazards.

    `y` is a DataFrame or structured array of the event (true or 1 where it happened) and the time.

    Parameters
    ----------
    learning_rate, max_rounds, random_state, n_jobs
        As for `F1BoostClassifier`.

    Attributes
    ----------
    part_weights_, n_rounds_, feature_importances_
        As for `F1BoostClassifier`.
    baseline_hazard_ : BaselineHazard
        The `cumulative` hazard at `times` of a row whose score is 0.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from fuzzysift import F1BoostSurvival
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"age": rng.uniform(40, 90, 300)})
    >>> years = rng.exponential(np.exp((90 - X.age) / 15))
    >>> y = pd.DataFrame({"died": years < 10, "years": years.clip(max=10)})
    >>> model = F1BoostSurvival(random_state=0).fit(X, y)
    >>> young, old = model.predict_risk(pd.DataFrame({"age": [45, 85]}), 5)
    >>> bool(young < 0.5 < old)
    True
    """

    _outcome = "survival"

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows of one group stay in one internal fold. Only the ratios of weights matter."""
        matrix, outcome = self._read_table(X, y)
        weights = row_weights(outcome, sample_weight)
        model, held = self._train(matrix, CoxLoss(outcome), weights, groups)
        hazard = BaselineHazard.learn(held.outcome, held.scores, held.weights)
        hazard.times[-1] = outcome.time[weights > 0].max()  # The held-out rows may be a sample.
        self.baseline_hazard_ = hazard
        self._keep(model)
        return self
