"""Fitting all components of a layout at once, as ridge logistic regression on its cells.

The penalty shrinks with every conjugate-gradient step, so one run passes through all strengths.
All folds advance together, and their held-out rows choose the step to keep.
"""

import numpy as np

from fuzzysift.compiled import kernel
from fuzzysift.transform.boost.layouts import Layout
from fuzzysift.transform.boost.loss import derivatives
from fuzzysift.transform.boost.problem import Part, Problem
from fuzzysift.transform.boost.terms import BLOCK, VECTORISED, Terms, cell_table

FIRST_PENALTY = 0.02  # For each row, with cells scaled to a total variance of 1.
PENALTY_DECAY = 0.75
MOST_STEPS = 200
PROGRESS = 3e-4
CONSTANT = 0.3  # The value of the intercept's column.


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
            weighted = (weights[row] * targets[column, row] - residuals[column, row]) * change[
                column, row
            ]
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


def follow_path(design: np.ndarray, problem: Problem, patience: int) -> tuple[np.ndarray, ...]:
    """Return the best step's coefficients, averaged over folds, and its held-out scores."""
    rows, padded, n_folds = len(problem.labels), design.shape[1], problem.n_folds
    targets = np.zeros((len(problem.prior), padded), np.float32)
    targets[:, :rows] = problem.targets
    weights = np.zeros((n_folds, padded), np.float32)
    weights[:, :rows] = problem.weights * (problem.folds != np.arange(n_folds)[:, None])
    scores = np.tile(problem.prior[:, None], (n_folds, 1, padded))
    residuals = np.empty_like(scores)
    values, descent, heading = np.zeros((3, n_folds, len(targets) * len(design)), np.float32)
    own = problem.folds * targets.size + np.arange(len(targets))[:, None] * padded + np.arange(rows)
    best = values.copy(), scores.take(own)
    lowest = problem.loss(best[1])
    progress, best_step, penalty = PROGRESS * lowest, 0, FIRST_PENALTY * rows
    for step in range(1, MOST_STEPS + 1):
        fold_residuals(scores, targets, weights, residuals)
        pull = residuals.reshape(-1, padded) @ design.T
        turn(pull.reshape(n_folds, -1), descent, values, penalty, heading)
        change = (heading.reshape(-1, len(design)) @ design).reshape(scores.shape)
        for fold in range(n_folds):
            curvature = curvature_along(change[fold], residuals[fold], targets, weights[fold])
            changed, moved = change[fold].ravel(), scores[fold].ravel()
            move(descent[fold], heading[fold], changed, curvature, penalty, values[fold], moved)
        penalty *= PENALTY_DECAY
        held_out = scores.take(own)
        loss = problem.loss(held_out)
        if loss < lowest - progress:
            lowest, best_step, best = loss, step, (values.copy(), held_out)
        elif step > max(best_step, 6) + patience:
            break
    return best[0].mean(axis=0).reshape(len(targets), -1).T, best[1]


def fit_jointly(problem: Problem, layout: Layout, patience: int) -> Part:
    """`patience` is the number of steps without progress after which the path ends."""
    rows = len(problem.labels)
    depths = np.full(len(layout.sets.inputs) // layout.depth, layout.depth, np.int32)
    design = cell_table(problem.inputs, depths, layout.sets, 1)
    means = design[:-1, :rows].mean(axis=1)
    design[:-1] -= means[:, None]
    design[:, rows:] = 0
    variances = np.einsum("cr,cr->c", design[:-1], design[:-1]) / rows
    scales = (layout.scales / np.sqrt(variances @ layout.scales**2 + 1e-12)).astype(np.float32)
    design[:-1] *= scales[:, None]
    design[-1, :rows] = CONSTANT
    coefficients, held_out = follow_path(design, problem, patience)
    components = coefficients[:-1] * scales[:, None]
    intercept = problem.prior + CONSTANT * coefficients[-1] - means @ components
    if layout.depth == 1:  # The lower cells' components are 0.
        components = np.hstack([np.zeros_like(components), components]).reshape(-1, len(intercept))
    return Part(Terms(depths, layout.sets, np.ascontiguousarray(components)), intercept, held_out)
