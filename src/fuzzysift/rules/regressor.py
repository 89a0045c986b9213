"""The rule card for a number."""

import numpy as np

from fuzzysift.core.predictors import ScoresToNumbers
from fuzzysift.core.residuals import ErrorSpread
from fuzzysift.rules.estimator import RuleEstimator
from fuzzysift.rules.scales import NumberScale, Scale
from fuzzysift.rules.search import ChosenRule
from fuzzysift.rules.training import CardTraining


class FuzzyRuleRegressor(ScoresToNumbers, RuleEstimator):
    """The card of `FuzzyRuleClassifier` for a number. A point is a power of ten of its unit.

    Parameters
    ----------
    max_rules, random_state
        As for `FuzzyRuleClassifier`.

    Attributes
    ----------
    rules_ : DataFrame
        Each `rule` in words, its `points`, `coverage` and `features`.
    errors_ : ErrorSpread
        The training errors, widened for the search, from which the intervals come.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from fuzzysift import FuzzyRuleRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> model = FuzzyRuleRegressor().fit(X[:300], y[:300])
    >>> model.score(X[300:], y[300:]) > 0.4
    True
    """

    _outcome = "number"

    def _keep(self, training: CardTraining, chosen: list[ChosenRule]) -> None:
        card = training.card(chosen)
        predicted = card.scores(training.matrix)[0]
        errors = training.centre + training.spread * training.outcome.y - predicted
        # Akaike's final prediction error, with the search counted among the degrees of freedom.
        used = min((1 + sum(one.optimism for one in chosen)) / training.weights.sum(), 0.8)
        errors *= np.sqrt((1 + used) / (1 - used))
        self.errors_, self.model_ = ErrorSpread.learn(predicted, errors, training.weights), card

    def _scale(self) -> Scale:
        return NumberScale(self.model_)
