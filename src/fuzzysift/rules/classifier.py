"""The rule card for classes."""

from typing import Any

import numpy as np

from fuzzysift.core.errors import Refusal
from fuzzysift.core.predictors import ScoresToClasses
from fuzzysift.rules.estimator import RuleEstimator
from fuzzysift.rules.scales import ClassScale, RiskScale, Scale


class FuzzyRuleClassifier(ScoresToClasses, RuleEstimator):
    """A few fuzzy rules whose whole points add up to the log odds, ten points to the unit.

    `card()` prints the whole model: a row worked out from it by hand gives `predict_proba`. Of
    two classes the card gives the risk of the second, and `card(positive)` that of either.
    Categories and missing values need no preparation. A table of noise gives no rules.

    Parameters
    ----------
    max_rules : int, default=10
        Fewer are used if no more earn their place.
    class_weight : "balanced", dict or None, default=None
        With weights, the probabilities describe the reweighted classes.
    random_state : int, RandomState or None, default=0
        Seeds the test against noise, and the sample of a long table on which rules are chosen.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of `predict_proba`'s columns.
    rules_ : DataFrame
        The most useful first: each `rule` in words, its `points`, the class that it `favours`,
        its `coverage` of the training rows and its `features`. With two classes, points count
        towards the second. With more, they are the favoured class's, and each class has a column.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from fuzzysift import FuzzyRuleClassifier
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> model = FuzzyRuleClassifier(max_rules=4).fit(X[::2], y[::2])
    >>> len(model.rules_), model.score(X[1::2], y[1::2]) > 0.9
    (4, True)
    >>> print(model.card(positive=0).splitlines()[0])
    Risk of 0
    """

    _outcome = "classes"

    def __init__(
        self, max_rules: int = 10, *, class_weight: Any = None, random_state: Any = 0
    ) -> None:
        self.max_rules, self.class_weight, self.random_state = max_rules, class_weight, random_state

    def _scale(self, positive: Any = None) -> Scale:
        labels = self.classes_.tolist()
        if positive is not None and (len(labels) > 2 or positive not in labels):
            raise Refusal(f"positive must be one of two classes, and the classes are {labels}.")
        if len(labels) > 2:
            return ClassScale(self.model_, labels)
        if positive is not None and positive == labels[0]:
            return RiskScale(self.model_.reversed(), labels[0])
        return RiskScale(self.model_, labels[1])

    def _points(self) -> dict[str, np.ndarray]:
        points = self.model_.points
        if len(points) == 1:
            return {"points": points[0], "favours": self.classes_[(points[0] > 0).astype(int)]}
        each = {
            f"points for {label}": own for label, own in zip(self.classes_, points, strict=True)
        }
        return {"points": points.max(axis=0), "favours": self.classes_[points.argmax(0)], **each}
