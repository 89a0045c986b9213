"""Kernels for one conjugate-gradient step of all folds."""

import numpy as np

from fuzzysift.boost.loss import derivatives
from fuzzysift.boost.terms import BLOCK, VECTORISED, ZERO
from fuzzysift.core.compiled import kernel

CACHED_ROWS = 8 * BLOCK


@kernel(fastmath=VECTORISED)
def correlate(residuals: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """`residuals @ lines.T`. BLAS is slower on so thin a product.

    Four lines stay in the cache while they meet every row of `residuals`.
    """
    last = len(lines) - 1
    sums = np.zeros((len(residuals), len(lines) + 3), np.float32)
    for first in range(0, lines.shape[1], CACHED_ROWS):
        count = min(CACHED_ROWS, lines.shape[1] - first)
        for line in range(0, len(lines), 4):
            second, third, fourth = min(line + 1, last), min(line + 2, last), min(line + 3, last)
            for vector in range(len(residuals)):
                a = b = c = d = ZERO
                for offset in range(count):
                    row = np.uint64(first) + np.uint64(offset)
                    residual = residuals[vector, row]
                    a, b = a + residual * lines[line, row], b + residual * lines[second, row]
                    c, d = c + residual * lines[third, row], d + residual * lines[fourth, row]
                for place, total in enumerate((a, b, c, d)):
                    sums[vector, line + place] += total
    return sums


@kernel(fastmath=VECTORISED)
def fold_residuals(
    family: int, scores: np.ndarray, targets: np.ndarray, weights: np.ndarray, residuals: np.ndarray
) -> None:
    """Fill `residuals`. Like `scores` and `targets`, it is folds × score columns × padded rows."""
    n_scores = scores.shape[1]
    block = np.empty((5, n_scores, BLOCK), np.float32)
    score, target, weight, residual, curvature = block[0], block[1], block[2], block[3], block[4]
    for fold in range(len(scores)):
        for first in range(0, scores.shape[2], BLOCK):
            start = np.uint64(first)
            for column in range(n_scores):
                for row in range(BLOCK):
                    score[column, row] = scores[fold, column, start + np.uint64(row)]
                    target[column, row] = targets[fold, column, start + np.uint64(row)]
            for row in range(BLOCK):
                weight[0, row] = weights[fold, start + np.uint64(row)]
            derivatives(family, score, target, weight, residual, curvature)
            for column in range(n_scores):
                for row in range(BLOCK):
                    residuals[fold, column, start + np.uint64(row)] = residual[column, row]


@kernel(fastmath=VECTORISED)
def update_direction(
    sums: np.ndarray, values: np.ndarray, penalty: float, descent: np.ndarray, direction: np.ndarray
) -> None:
    """Renew each fold's `descent`, the negative gradient, and its search direction (Polak-Ribière).

    `sums` are those of `correlate`, and `values` the coefficients.
    """
    for fold in range(len(sums)):
        change, before = 0.0, 1e-30
        for index in range(sums.shape[1]):
            new = sums[fold, index] - np.float32(penalty) * values[fold, index]
            change += new * (new - descent[fold, index])
            before += descent[fold, index] * descent[fold, index]
            descent[fold, index] = new
        keep = np.float32(min(max(change / before, 0.0), 10.0))
        for index in range(sums.shape[1]):
            direction[fold, index] = descent[fold, index] + keep * direction[fold, index]


@kernel(fastmath=VECTORISED)
def newton_step(
    descent: np.ndarray,
    direction: np.ndarray,
    change: np.ndarray,
    curvature: float,
    penalty: float,
    values: np.ndarray,
    scores: np.ndarray,
) -> None:
    """One fold's step along its search direction, cut to change scores by 1 on average."""
    slope = length = size = 0.0
    for index in range(len(direction)):
        slope += descent[index] * direction[index]
        length += direction[index] * direction[index]
    for index in range(len(change)):
        size += change[index] * change[index]
    limit = 1.0 / np.sqrt(size / len(change) + 1e-30)
    step = np.float32(min(max(slope / (curvature + penalty * length + 1e-30), -limit), limit))
    for index in range(len(direction)):
        values[index] += step * direction[index]
    for index in range(len(change)):
        scores[index] += step * change[index]
