"""Log loss and its derivatives. Two classes have one score, the log odds; more have one each."""

import numpy as np

from fuzzysift.boost.terms import BLOCK, ONE, VECTORISED, ZERO
from fuzzysift.core.compiled import kernel


def log_probabilities(scores: np.ndarray) -> np.ndarray:
    """Classes × rows, from score columns × rows."""
    if len(scores) == 1:
        scores = np.concatenate([np.zeros_like(scores), scores])
    shifted = scores - scores.max(axis=0)
    return shifted - np.log(np.exp(shifted).sum(axis=0))


@kernel(fastmath=VECTORISED)
def quick_exp(x: np.float32) -> np.float32:
    """exp(x) for x ≤ 0 as a Taylor polynomial of x / 64, squared six times. It vectorises."""
    y = (x if x > np.float32(-30) else np.float32(-30)) * np.float32(1 / 64)
    power = ONE + y * (ONE + y * (np.float32(1 / 2) + y * np.float32(1 / 6)))
    for _ in range(6):
        power *= power
    return power


@kernel(fastmath=VECTORISED)
def derivatives(
    scores: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    residuals: np.ndarray,
    curvatures: np.ndarray,
) -> None:
    """Fill one block's residuals w (y - p) and curvatures w p (1 - p)."""
    if len(scores) == 1:
        for row in range(BLOCK):
            odds = quick_exp(-abs(scores[0, row]))
            likelier = ONE / (ONE + odds)
            chance = likelier if scores[0, row] > ZERO else odds * likelier
            residuals[0, row] = (targets[0, row] - chance) * weights[0, row]
            curvatures[0, row] = odds * likelier * likelier * weights[0, row]
        return
    # The curvatures' last two lines hold each row's top score and its total until they are due.
    top, total = len(scores) - 2, len(scores) - 1
    for row in range(BLOCK):
        curvatures[top, row], curvatures[total, row] = scores[0, row], ZERO
    for column in range(1, len(scores)):
        for row in range(BLOCK):
            score, highest = scores[column, row], curvatures[top, row]
            curvatures[top, row] = score if score > highest else highest
    for column in range(len(scores)):
        for row in range(BLOCK):
            residuals[column, row] = quick_exp(scores[column, row] - curvatures[top, row])
        for row in range(BLOCK):
            curvatures[total, row] += residuals[column, row]
    for column in range(len(scores)):
        for row in range(BLOCK):
            residuals[column, row] /= curvatures[total, row]
        for row in range(BLOCK):
            chance = residuals[column, row]
            residuals[column, row] = (targets[column, row] - chance) * weights[0, row]
            curvatures[column, row] = chance * (ONE - chance) * weights[0, row]
