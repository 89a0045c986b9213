"""Fitting all components of a layout at once, as ridge regression on its cells.

The penalty shrinks with every conjugate-gradient step, so one run passes through all strengths.
All folds advance together, and their held-out rows choose the step to keep.
"""

import numpy as np

from fuzzysift.boost.constants import (
    FIRST_PENALTY,
    INTERCEPT_SCALE,
    MOST_STEPS,
    PENALTY_DECAY,
    RIDGE_PROGRESS,
)
from fuzzysift.boost.descent import correlate, fold_residuals, newton_step, update_direction
from fuzzysift.boost.layouts import Layout
from fuzzysift.boost.loss import curvature_along
from fuzzysift.boost.problem import Part, Problem, out_of_reach
from fuzzysift.boost.terms import Terms, cell_table, from_blocks, sum_terms


class CellMatrix:
    """A layout's memberships on the training rows, centred and scaled, then a constant line."""

    def __init__(self, problem: Problem, layout: Layout) -> None:
        rows = problem.n_rows
        self.layout, self.inputs = layout, problem.inputs
        self.depths = np.full(len(layout.sets.inputs) // layout.depth, layout.depth, np.int32)
        self.table = cell_table(problem.inputs, self.depths, layout.sets, 1)
        cells = self.table[:-1, :rows]
        self.means = cells.mean(axis=1)
        cells -= self.means[:, None]
        variance = np.einsum("cr,cr->c", cells, cells) @ layout.scales**2 / rows
        self.scales = (layout.scales / np.sqrt(variance + 1e-12)).astype(np.float32)
        self.table[-1] = INTERCEPT_SCALE
        self.table[:-1] *= self.scales[:, None]

    def terms(self, coefficients: np.ndarray) -> tuple[Terms, np.ndarray]:
        """The terms and intercepts that equal `coefficients`, score columns × lines."""
        scaled = coefficients[:, :-1] * self.scales
        # Terms of one axis have a line only for their upper cell.
        step = 2 if self.layout.depth == 1 else 1
        components = np.zeros((step * len(self.scales), len(scaled)), np.float32)
        components[step - 1 :: step] = scaled.T
        intercepts = INTERCEPT_SCALE * coefficients[:, -1] - scaled @ self.means
        return Terms(self.depths, self.layout.sets, components), intercepts

    def scores(self, coefficients: np.ndarray) -> np.ndarray:
        """`coefficients @ table`, which the inverse transform gives several times faster."""
        terms, intercepts = self.terms(coefficients)
        scores = from_blocks(sum_terms(self.inputs, terms), self.table.shape[1])
        return np.add(scores, intercepts[:, None], order="C")


class RidgePath:
    """Every fold's coefficients and scores, advanced a conjugate-gradient step at a time."""

    def __init__(self, problem: Problem, cells: CellMatrix) -> None:
        self.problem, self.cells = problem, cells
        n_folds, n_scores, (lines, padded) = (
            problem.n_folds,
            len(problem.baseline),
            cells.table.shape,
        )
        self.scores = np.tile(problem.baseline[:, None], (n_folds, 1, padded))
        self.targets, self.residuals = np.zeros((2, *self.scores.shape), np.float32)
        self.weights = np.zeros((n_folds, padded), np.float32)
        zeros = np.zeros((3, n_folds, n_scores * lines), np.float32)
        self.values, self.descent, self.direction = zeros
        columns = problem.folds * n_scores + np.arange(n_scores)[:, None]
        self._own = columns * padded + np.arange(problem.n_rows)
        self._aim()

    def _aim(self) -> None:
        problem, rows = self.problem, self.problem.n_rows
        for fold, scores in enumerate(self.scores):
            aim = problem.loss.targets(scores[:, :rows], problem.weights * (problem.folds != fold))
            self.targets[fold, :, :rows], self.weights[fold, :rows] = aim

    def advance(self, penalty: float) -> None:
        family, (lines, padded) = self.problem.loss.family, self.cells.table.shape
        scores, residuals, targets, weights = (
            self.scores,
            self.residuals,
            self.targets,
            self.weights,
        )
        if self.problem.loss.moves:
            self._aim()
        fold_residuals(family, scores, targets, weights, residuals)
        sums = correlate(residuals.reshape(-1, padded), self.cells.table)[:, :lines]
        sums = np.ascontiguousarray(sums).reshape(self.values.shape)
        update_direction(sums, self.values, penalty, self.descent, self.direction)
        changes = self.cells.scores(self.direction.reshape(-1, lines)).reshape(scores.shape)
        for fold, change in enumerate(changes):
            curvature = curvature_along(
                family, change, residuals[fold], targets[fold], weights[fold]
            )
            along = self.descent[fold], self.direction[fold], change.ravel()
            newton_step(*along, curvature, penalty, self.values[fold], scores[fold].ravel())

    def held_out(self) -> np.ndarray:
        return self.scores.take(self._own)


def fit_ridge(problem: Problem, layout: Layout, patience: int, rival: float = np.inf) -> Part:
    """The path ends after `patience` steps without progress, or far behind the loss `rival`."""
    path = RidgePath(problem, CellMatrix(problem, layout))
    best_step, best_values, held_out = 0, path.values.copy(), path.held_out()
    lowest = loss = opening = problem.misfit(held_out)
    penalty = FIRST_PENALTY * problem.loss.penalty_scale * float(problem.weights.sum())
    for step in range(1, MOST_STEPS + 1):
        path.advance(penalty)
        penalty *= PENALTY_DECAY
        latest = path.held_out()
        before, loss = loss, problem.misfit(latest)
        if loss < lowest - RIDGE_PROGRESS * problem.loss.yardstick(opening, lowest):
            lowest, best_step, best_values, held_out = loss, step, path.values.copy(), latest
        elif step > max(best_step, 6) + patience:
            break
        # The first steps are short, because the penalty is still strong.
        if step >= 12 and out_of_reach(loss, 2 * (before - loss), rival):
            break
    coefficients = best_values.mean(axis=0).reshape(len(problem.baseline), -1)
    terms, intercepts = path.cells.terms(coefficients)
    return Part(terms, problem.baseline + intercepts, held_out)
