"""Kernels for one conjugate-gradient step of all five folds."""

import numpy as np

from fuzzysift.boost.loss import derivatives
from fuzzysift.boost.terms import BLOCK, VECTORISED, ZERO
from fuzzysift.core.compiled import kernel

CACHED_ROWS = 8 * BLOCK


@kernel(fastmath=VECTORISED)
def correlate(residuals: np.ndarray, design: np.ndarray) -> np.ndarray:
    """Σ_rows residual × design line, as folds × score columns × lines. Needs five folds.

    Two lines meet all folds in one pass. BLAS is slower on so thin a product.
    """
    sums = np.zeros((5, residuals.shape[1], len(design)), np.float32)
    for first in range(0, design.shape[1], CACHED_ROWS):
        count = min(CACHED_ROWS, design.shape[1] - first)
        for line in range(0, len(design), 2):
            other = min(line + 1, len(design) - 1)
            for column in range(residuals.shape[1]):
                a0 = a1 = a2 = a3 = a4 = b0 = b1 = b2 = b3 = b4 = ZERO
                for offset in range(count):
                    row = np.uint64(first) + np.uint64(offset)
                    a, b = design[line, row], design[other, row]
                    r0, r1 = residuals[0, column, row], residuals[1, column, row]
                    r2, r3 = residuals[2, column, row], residuals[3, column, row]
                    r4 = residuals[4, column, row]
                    a0, a1, a2, a3 = a0 + a * r0, a1 + a * r1, a2 + a * r2, a3 + a * r3
                    b0, b1, b2, b3 = b0 + b * r0, b1 + b * r1, b2 + b * r2, b3 + b * r3
                    a4, b4 = a4 + a * r4, b4 + b * r4
                first_sums, second_sums = (a0, a1, a2, a3, a4), (b0, b1, b2, b3, b4)
                for fold in range(5):
                    sums[fold, column, line] += first_sums[fold]
                    if other > line:
                        sums[fold, column, other] += second_sums[fold]
    return sums


@kernel(fastmath=VECTORISED)
def fold_residuals(
    scores: np.ndarray, targets: np.ndarray, weights: np.ndarray, residuals: np.ndarray
) -> None:
    """Fill `residuals`, which like `scores` is folds × score columns × padded rows."""
    block = np.empty((5, len(targets), BLOCK), np.float32)
    score, target, weight, residual, curvature = block[0], block[1], block[2], block[3], block[4]
    for fold in range(len(scores)):
        for first in range(0, targets.shape[1], BLOCK):
            start = np.uint64(first)
            for column in range(len(targets)):
                for row in range(BLOCK):
                    score[column, row] = scores[fold, column, start + np.uint64(row)]
                    target[column, row] = targets[column, start + np.uint64(row)]
            for row in range(BLOCK):
                weight[0, row] = weights[fold, start + np.uint64(row)]
            derivatives(score, target, weight, residual, curvature)
            for column in range(len(targets)):
                for row in range(BLOCK):
                    residuals[fold, column, start + np.uint64(row)] = residual[column, row]


@kernel(fastmath=VECTORISED)
def curvature_along(
    change: np.ndarray, residuals: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> float:
    """One fold's second derivative along a change of scores: Σ w Var_p(change)."""
    means = np.zeros(len(weights), np.float32)
    total = np.float32(0)
    for column in range(len(targets)):
        for row in range(len(weights)):
            weighted_chance = weights[row] * targets[column, row] - residuals[column, row]
            weighted = weighted_chance * change[column, row]
            means[row] += weighted
            total += weighted * change[column, row]
    for row in range(len(weights)):
        total -= means[row] * means[row] / (weights[row] + np.float32(1e-20))
    return max(np.float64(total), 0.0)


@kernel(fastmath=VECTORISED)
def turn(
    pull: np.ndarray, last: np.ndarray, values: np.ndarray, penalty: float, heading: np.ndarray
) -> None:
    """Update each fold's heading by Polak and Ribière's rule. `last` becomes the new descent."""
    for fold in range(len(pull)):
        turned, before = 0.0, 1e-30
        for index in range(pull.shape[1]):
            descent = pull[fold, index] - np.float32(penalty) * values[fold, index]
            turned += descent * (descent - last[fold, index])
            before += last[fold, index] * last[fold, index]
            last[fold, index] = descent
        keep = np.float32(min(max(turned / before, 0.0), 10.0))
        for index in range(pull.shape[1]):
            heading[fold, index] = last[fold, index] + keep * heading[fold, index]


@kernel(fastmath=VECTORISED)
def move(
    descent: np.ndarray,
    heading: np.ndarray,
    change: np.ndarray,
    curvature: float,
    penalty: float,
    values: np.ndarray,
    scores: np.ndarray,
) -> None:
    """One fold's Newton step along its heading, cut to change scores by 1 on average."""
    slope = length = size = 0.0
    for index in range(len(heading)):
        slope += descent[index] * heading[index]
        length += heading[index] * heading[index]
    for index in range(len(change)):
        size += change[index] * change[index]
    limit = 1.0 / np.sqrt(size / len(change) + 1e-30)
    step = np.float32(min(max(slope / (curvature + penalty * length + 1e-30), -limit), limit))
    for index in range(len(heading)):
        values[index] += step * heading[index]
    for index in range(len(change)):
        scores[index] += step * change[index]
