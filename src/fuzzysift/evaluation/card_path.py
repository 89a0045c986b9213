"""How well the rule card predicts with each number of its rules."""

from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.core.outcome import Outcome
from fuzzysift.evaluation.assessment import score
from fuzzysift.evaluation.measures import choice_for
from fuzzysift.evaluation.predictions import Predictions
from fuzzysift.evaluation.splits import Split
from fuzzysift.evaluation.trials import predictions_for, target


class CardPath:
    """Each fold's card is cut to its first rules, with their points refitted and no new search."""

    def __init__(self, outcome: Outcome, units: np.ndarray) -> None:
        self.outcome, self.units = outcome, units
        self.by_split: list[list[pd.DataFrame]] = []

    def add(self, card: Any, X: pd.DataFrame, split: Split) -> None:
        """`card` was fitted on the split's training rows."""
        shorter = card.shortened(X.iloc[split.train], target(self.outcome, split.train))
        tested = [predictions_for(one, X, split.test, self.outcome) for one in shorter]
        self.by_split.append([frame.assign(split=split.number) for frame in tested])

    def facts(self) -> dict[str, Any]:
        """The leading metric by the most rules allowed. A fold's card may have stopped sooner."""
        records, leading = [], choice_for(self.outcome).overall[:1]
        for rules in range(max(map(len, self.by_split), default=0)):
            tested = pd.concat(path[min(rules, len(path) - 1)] for path in self.by_split)
            predictions = Predictions.of_splits(tested, self.outcome, self.units)
            records += score(predictions, leading, rules=rules)
        return {"by_rules": records}
