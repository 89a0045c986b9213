"""The booster's one view of an outcome: its loss, and kernels for the loss's derivatives.

Each loss is that of an exponential family with its canonical link. A row with target t, weight w
and fitted mean μ has the residual w (t - μ) and the curvature w Var(μ).
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from fuzzysift.boost.terms import BLOCK, ONE, VECTORISED, ZERO
from fuzzysift.core.compiled import kernel

MULTINOMIAL, GAUSSIAN, POISSON = range(3)
HIGHEST_LOG_HAZARD = np.float32(12)


@dataclass(frozen=True)
class Loss:
    """Log loss. Two classes have one score, the log odds, and more have one each."""

    outcome: Any
    family: ClassVar[int] = MULTINOMIAL
    # Penalties were tuned for classes, whose curvature is about 1/4. They grow with the curvature.
    penalty_scale: ClassVar[float] = 1.0

    @property
    def moves(self) -> bool:
        """Whether `targets` depend on the scores, and must be renewed as those change."""
        return self.family == POISSON

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, outcome=self.outcome.take(rows))

    def value(self, scores: np.ndarray, weights: np.ndarray) -> float:
        """A positive measure of misfit, whose ratios compare two sets of scores."""
        return self.outcome.loss(scores, weights)

    def targets(self, scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The family's targets (score columns × rows) and weights, near these scores."""
        return self.outcome.indicators, weights

    def yardstick(self, opening: float, lowest: float) -> float:
        """The value that progress is measured against. Log loss can fall towards 0 for ever."""
        return opening


class SquaredLoss(Loss):
    """For a standardised number."""

    family, penalty_scale = GAUSSIAN, 4.0

    def targets(self, scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.outcome.values[None], weights

    def yardstick(self, opening: float, lowest: float) -> float:
        return lowest + 1e-4 * opening


class CoxLoss(Loss):
    """Given the baseline hazard, it is Poisson's loss with that hazard as each row's exposure."""

    family, penalty_scale = POISSON, 4.0

    def value(self, scores: np.ndarray, weights: np.ndarray) -> float:
        """The reciprocal of an event's partial likelihood, as a geometric mean."""
        events = weights @ self.outcome.event
        return float(np.exp(min(self.outcome.losses(scores, weights) @ weights / events, 500)))

    def targets(self, scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        exposure = self.outcome.hazards(scores, weights).cumsum()[self.outcome.ranks]
        exposure = np.clip(exposure, 1e-15, 1e15)
        return (self.outcome.event / exposure)[None], weights * exposure


@kernel(fastmath=VECTORISED)
def quick_exp(x: np.float32) -> np.float32:
    """exp(x), for x up to 12, as a polynomial of x / 64, squared six times. It vectorises."""
    y = (x if x > np.float32(-30) else np.float32(-30)) * np.float32(1 / 64)
    power = ONE + y * (ONE + y * (np.float32(1 / 2) + y * np.float32(1 / 6)))
    for _ in range(6):
        power *= power
    return power


@kernel(fastmath=VECTORISED)
def _softmax(scores: np.ndarray, means: np.ndarray, work: np.ndarray) -> None:
    """Fill `means` with one block's probabilities. Two lines of `work` are written over."""
    for row in range(BLOCK):
        work[0, row], work[1, row] = scores[0, row], ZERO
    for column in range(1, len(scores)):
        for row in range(BLOCK):
            score, highest = scores[column, row], work[0, row]
            work[0, row] = score if score > highest else highest
    for column in range(len(scores)):
        for row in range(BLOCK):
            means[column, row] = quick_exp(scores[column, row] - work[0, row])
        for row in range(BLOCK):
            work[1, row] += means[column, row]
    for column in range(len(scores)):
        for row in range(BLOCK):
            means[column, row] /= work[1, row]


@kernel(fastmath=VECTORISED)
def derivatives(
    family: int,
    scores: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    residuals: np.ndarray,
    curvatures: np.ndarray,
) -> None:
    """Fill one block's residuals and curvatures."""
    if family == GAUSSIAN:
        for row in range(BLOCK):
            residuals[0, row] = (targets[0, row] - scores[0, row]) * weights[0, row]
            curvatures[0, row] = weights[0, row]
    elif family == POISSON:
        for row in range(BLOCK):
            score = scores[0, row] if scores[0, row] < HIGHEST_LOG_HAZARD else HIGHEST_LOG_HAZARD
            curvatures[0, row] = quick_exp(score) * weights[0, row]
            residuals[0, row] = targets[0, row] * weights[0, row] - curvatures[0, row]
    elif len(scores) == 1:
        for row in range(BLOCK):
            odds = quick_exp(-abs(scores[0, row]))
            likelier = ONE / (ONE + odds)
            mean = likelier if scores[0, row] > ZERO else odds * likelier
            residuals[0, row] = (targets[0, row] - mean) * weights[0, row]
            curvatures[0, row] = odds * likelier * likelier * weights[0, row]
    else:
        _softmax(scores, residuals, curvatures)
        for column in range(len(scores)):
            for row in range(BLOCK):
                mean = residuals[column, row]
                residuals[column, row] = (targets[column, row] - mean) * weights[0, row]
                curvatures[column, row] = mean * (ONE - mean) * weights[0, row]


@kernel(fastmath=VECTORISED)
def curvature_along(
    family: int,
    change: np.ndarray,
    residuals: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray,
) -> float:
    """The second derivative along a change of scores, Σ w Var(change · outcome).

    `means` is working memory, one value for each row.
    """
    total = ZERO
    for row in range(len(weights)):
        means[row] = ZERO
    for column in range(len(targets)):
        for row in range(len(weights)):
            weighted_mean = weights[row] * targets[column, row] - residuals[column, row]
            weighted = (weights[row] if family == GAUSSIAN else weighted_mean) * change[column, row]
            means[row] += weighted
            total += weighted * change[column, row]
    for row in range(len(weights) if family == MULTINOMIAL else 0):
        total -= means[row] * means[row] / (weights[row] + np.float32(1e-20))
    return max(np.float64(total), 0.0)
