"""Kernels for one conjugate-gradient step of all folds.

Scores, targets and residuals are folds × score columns × padded rows.
"""

from typing import NamedTuple

import numpy as np

from fuzzysift.boost.loss import curvature_along, derivatives
from fuzzysift.boost.terms import BLOCK, VECTORISED
from fuzzysift.core.compiled import kernel


class Descent(NamedTuple):
    """The state of every fold's descent."""

    scores: np.ndarray
    targets: np.ndarray
    weights: np.ndarray  # Folds × padded rows. Held-out rows have 0.
    residuals: np.ndarray
    values: np.ndarray  # Folds × coefficients, like the next two.
    descent: np.ndarray  # The negative gradient.
    direction: np.ndarray  # The search direction.
    block: np.ndarray  # Working memory: 5 × score columns × BLOCK,
    by_row: np.ndarray  # and a value for each row.


@kernel(fastmath=VECTORISED)
def fill_residuals(family: int, state: Descent) -> None:
    scores, targets, weights, residuals, block = state[0], state[1], state[2], state[3], state.block
    score, target, weight, residual, curvature = block[0], block[1], block[2], block[3], block[4]
    for fold in range(len(scores)):
        for first in range(0, scores.shape[2], BLOCK):
            start = np.uint64(first)
            for column in range(len(score)):
                for row in range(BLOCK):
                    score[column, row] = scores[fold, column, start + np.uint64(row)]
                    target[column, row] = targets[fold, column, start + np.uint64(row)]
            for row in range(BLOCK):
                weight[0, row] = weights[fold, start + np.uint64(row)]
            derivatives(family, score, target, weight, residual, curvature)
            for column in range(len(score)):
                for row in range(BLOCK):
                    residuals[fold, column, start + np.uint64(row)] = residual[column, row]


@kernel(fastmath=VECTORISED)
def update_direction(
    sums: np.ndarray, values: np.ndarray, penalty: float, descent: np.ndarray, direction: np.ndarray
) -> None:
    """Renew the gradient from Σ residual × cell, and the direction by Polak and Ribière's rule."""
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
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = np.float32(0)
    for index in range(len(first)):
        total += first[index] * second[index]
    return np.float64(total)


@kernel(fastmath=VECTORISED)
def _add(values: np.ndarray, step: np.float32, change: np.ndarray) -> None:
    for index in range(len(values)):
        values[index] += step * change[index]


@kernel(fastmath=VECTORISED)
def newton_steps(family: int, state: Descent, changes: np.ndarray, penalty: float) -> None:
    """Each fold's step along its direction, which gives the scores `changes`.

    A step is cut to change the scores by 1 on average.
    """
    for fold in range(len(changes)):
        change, direction, size = changes[fold], state.direction[fold], 1e-30
        rows = state.residuals[fold], state.targets[fold], state.weights[fold]
        curvature = curvature_along(family, change, *rows, state.by_row)
        for column in range(len(change)):
            size += _dot(change[column], change[column]) / change.size
        step = _dot(state.descent[fold], direction)
        step /= curvature + penalty * _dot(direction, direction) + 1e-30
        taken = np.float32(min(max(step, -1 / np.sqrt(size)), 1 / np.sqrt(size)))
        _add(state.values[fold], taken, direction)
        for column in range(len(change)):
            _add(state.scores[fold, column], taken, change[column])
