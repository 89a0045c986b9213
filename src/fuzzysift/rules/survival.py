"""The rule card for a time to an event."""

from typing import Any

import numpy as np

from fuzzysift.core.predictors import ScoresToRisks
from fuzzysift.core.survival import BaselineHazard
from fuzzysift.rules.conditions import written
from fuzzysift.rules.estimator import RuleEstimator
from fuzzysift.rules.nodes import roundest
from fuzzysift.rules.scales import Scale, SurvivalScale
from fuzzysift.rules.search import ChosenRule
from fuzzysift.rules.training import CardTraining

# Unless told otherwise, the card gives risks at round times near these shares of a late event's.
LATE_EVENT, STATED_SHARES, STATED_LEEWAY = 0.9, np.array([0.25, 0.5, 1.0]), 0.2


class FuzzyRuleSurvival(ScoresToRisks, RuleEstimator):
    """The card of `FuzzyRuleClassifier` for a censored time, under proportional hazards.

    `y` is as for `F1BoostSurvival`. Ten points are one unit of log hazard. `card(times)` turns
    the total into the risk by each of `times`, by default three round ones within follow-up.

    Parameters
    ----------
    max_rules, random_state
        As for `FuzzyRuleClassifier`.

    Attributes
    ----------
    rules_ : DataFrame
        Each `rule` in words, its `points`, `coverage` and `features`.
    baseline_hazard_ : BaselineHazard
        The `cumulative` hazard at `times` of a row with 0 points.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from fuzzysift import FuzzyRuleSurvival
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"age": rng.uniform(40, 90, 300)})
    >>> years = rng.exponential(np.exp((90 - X.age) / 15))
    >>> y = pd.DataFrame({"died": years < 10, "years": years.clip(max=10)})
    >>> "Risk by time 5" in FuzzyRuleSurvival().fit(X, y).card(times=[1, 5])
    True
    """

    _outcome = "survival"

    def _keep(self, training: CardTraining, chosen: list[ChosenRule]) -> None:
        card, outcome = training.card(chosen), training.outcome
        hazard = BaselineHazard.learn(outcome, card.scores(training.matrix), training.weights)
        printable = np.array([float(f"{value:.4g}") for value in hazard.cumulative])
        self.baseline_hazard_, self.model_ = hazard._replace(cumulative=printable), card

    def _scale(self, times: Any = None) -> Scale:
        steps = self.baseline_hazard_.times
        if times is None:
            near = np.quantile(steps, LATE_EVENT) * STATED_SHARES
            leeway = np.minimum(STATED_LEEWAY * near, steps[-1] - near) + 1e-100
            times = [min(float(written(time)), steps[-1]) for time in roundest(near, leeway)]
        times = np.unique(times).tolist()
        return SurvivalScale(self.model_, self.baseline_hazard_, times)
