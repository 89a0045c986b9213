"""95% intervals for any score of predictions, from each independent unit's influence on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv, stdtrit

from fuzzysift.evaluation.statistics import Interval

TAIL = 0.025
# What a sample did not show once can still be expected three times in it: the rule of three.
UNSEEN = 3.0
# The largest difference that a unit could show between two methods, over the largest that one did.
BEYOND_THE_SEEN = 1.5
# Two methods are taken to differ on the worst kind of unit by this share of its whole effect.
GAP_ON_A_HARD_UNIT = 0.25


@dataclass(frozen=True, eq=False)
class Estimate:
    """A score, and what its interval is made from.

    To first order, the score's error is the sum of the units' influences.
    """

    value: float
    influence: np.ndarray  # Repeats × units.
    size: float  # The number of equally weighted units that would tell as much.
    folds: int = 1  # More than one where the rows that are scored also trained the models.
    # How far one more unit of the worst kind would move the score down, and up. Without them,
    # the interval is symmetric.
    worst: tuple[float, float] | None = None
    limits: tuple[float, float] = (-np.inf, np.inf)
    least_variance: float = 0.0

    @classmethod
    def undefined(cls) -> "Estimate":
        return cls(np.nan, np.zeros((1, 1)), 0.0)

    def interval(self) -> Interval:
        """A score interval: a margin m solves m² = t² × variance + 3 × m × tail.

        The tail is the rate at which the variance grows as the true score moves away: the third
        moment of the influences over the second, with the worst unit among them. So a sample
        that happens to lack the rare bad case does not get a narrow interval.
        """
        if np.isnan(self.value) or self.size <= 1:
            return Interval(self.value, np.nan, np.nan)
        influence = self.influence.mean(axis=0)
        squares = influence**2
        second, third = squares.sum(), squares @ influence
        variance = max(second * self.size / (self.size - 1), self.least_variance)
        spread = stdtrit(self._freedom(squares), 1 - TAIL) ** 2 * variance * self._overlap()
        margins = []
        for side, worst in zip((-1, 1), self.worst or (0.0, 0.0), strict=True):
            tail = max(side * third + worst**3, 0) / (second + worst**2) if worst**2 else 0.0
            margins.append(UNSEEN * tail / 2 + np.sqrt((UNSEEN * tail / 2) ** 2 + spread))
        low, high = np.clip([self.value - margins[0], self.value + margins[1]], *self.limits)
        return Interval(self.value, float(low), float(high))

    def minus(self, other: "Estimate") -> Interval:
        """The paired difference from another score of the same units."""
        value = self.value - other.value
        if np.isnan(value):
            return Interval(np.nan, np.nan, np.nan)
        if other.worst == (0, 0):  # A constant, such as the AUC of guessing.
            return Interval(*(limit - other.value for limit in self.interval()))
        influence = self.influence - other.influence
        seen = np.abs(influence.mean(axis=0)).max()
        worst = max(BEYOND_THE_SEEN * seen, self._step(), self._unseen_gap())
        span = self.limits[1] - self.limits[0]
        size = min(self.size, other.size)
        return Estimate(
            value, influence, size, self.folds, (worst, worst), (-span, span)
        ).interval()

    def _step(self) -> float:
        """The least by which one row can change the score."""
        return 0.0

    def _unseen_gap(self) -> float:
        """How far two methods may differ on a hard unit. It fades as the sample shows errors."""
        worst = max(self.worst or (0.0,))
        errors = min(self.value - self.limits[0], self.limits[1] - self.value)
        return GAP_ON_A_HARD_UNIT * worst * np.exp(-errors / worst) if worst else 0.0

    def _freedom(self, squares: np.ndarray) -> float:
        """Satterthwaite's degrees of freedom, which are few if a few units make the variance."""
        total = squares.sum()
        unevenness = (squares @ squares) / total**2 - 1 / len(squares) if total > 1e-100 else 0.0
        return max(min(2 / max(unevenness, 1e-12), self.size - 1), 1.0)

    def _overlap(self) -> float:
        """The factor by which cross-validation adds to the variance.

        Each row also trains the models that score the others. The part of the variance that comes
        from noise in the fits therefore counts twice. Repeats differ by 1 / (folds - 1) of that
        part, and with one repeat it is taken to be the whole.
        """
        if self.folds == 1:
            return 1.0
        if len(self.influence) == 1:
            return 2.0
        total = np.sum(self.influence.mean(axis=0) ** 2)
        noise = (self.folds - 1) * self.influence.var(axis=0, ddof=1).sum()
        return 1 + min(noise / total, 1.0) if total else 1.0


@dataclass(frozen=True, eq=False)
class Proportion(Estimate):
    """A share of `rows` rows."""

    rows: float = 0.0

    def interval(self) -> Interval:
        """Clopper and Pearson's interval, on as many independent rows as would tell as much.

        The design effect that divides the rows is estimated with one more unit, wholly wrong for
        the lower limit and wholly right for the upper. A few units cannot rule out such a one.
        """
        share, rows = self.value, self.rows
        per_unit = max(rows / self.size, 1.0)
        between = np.sum((self.influence.mean(axis=0) * rows) ** 2) / max(1 - 1 / self.size, 1e-9)

        def limit(of: float) -> float:
            if of <= 0:
                return 0.0
            effect = (between + (per_unit * of) ** 2) / (rows * of * (1 - of) + per_unit * of**2)
            effect = min(effect, per_unit) if self.size > 1 else per_unit
            size = rows / max(effect * self._overlap(), 1.0)
            return float(betaincinv(size * of, size * (1 - of) + 1, TAIL))

        return Interval(share, limit(share), 1 - limit(1 - share))

    def _step(self) -> float:
        return 1 / self.rows


def average(parts: Sequence[Estimate]) -> Estimate:
    """The unweighted mean of those that are defined, such as one for each class."""
    parts = [part for part in parts if not np.isnan(part.value)]
    if len(parts) < 2:
        return parts[0] if parts else Estimate.undefined()
    down, up = np.max([part.worst or (0.0, 0.0) for part in parts], axis=0) / len(parts)
    mean = Estimate(
        float(np.mean([part.value for part in parts])),
        np.mean([part.influence for part in parts], axis=0),
        len(parts) ** 2 / sum(1 / part.size for part in parts),
    )
    return replace(mean, folds=parts[0].folds, worst=(down, up), limits=parts[0].limits)
