"""Fitting all components of a layout at once, as ridge regression on its cells.

The penalty shrinks with every conjugate-gradient step, so one run passes through all strengths.
All folds advance together, and their held-out rows choose the step to keep.
"""

import numpy as np

from fuzzysift.boost.cell_matrix import CellMatrix, fill_scores, fill_sums
from fuzzysift.boost.constants import (
    FIRST_PENALTY,
    MOST_STEPS,
    PENALTY_DECAY,
    RIDGE_PROGRESS,
)
from fuzzysift.boost.descent import Descent, fill_residuals, newton_steps, update_direction
from fuzzysift.boost.layouts import Layout
from fuzzysift.boost.problem import Part, Problem, out_of_reach
from fuzzysift.boost.terms import BLOCK, aligned_zeros


class RidgePath:
    """Every fold's coefficients and scores, advanced a conjugate-gradient step at a time."""

    def __init__(self, problem: Problem, cells: CellMatrix) -> None:
        self.problem, self.cells = problem, cells
        n_folds, n_scores, padded = problem.n_folds, len(problem.baseline), cells.rises.shape[1]
        scores, targets, residuals, self._fold_changes = aligned_zeros(4, n_folds, n_scores, padded)
        scores += problem.baseline[:, None]
        by_coefficient = np.zeros((4, n_folds, n_scores * (len(cells.scales) + 1)), np.float32)
        values, descent, direction, self._fold_sums = by_coefficient
        by_row, block = aligned_zeros(n_folds + 1, padded), aligned_zeros(5, n_scores, BLOCK)
        self.state = Descent(
            scores, targets, by_row[1:], residuals, values, descent, direction, block, by_row[0]
        )
        # The matrix sees a vector for each score column of each fold.
        self._residuals, self._sums, self._direction, self._changes = (
            array.reshape(n_folds * n_scores, -1)
            for array in (residuals, self._fold_sums, direction, self._fold_changes)
        )
        columns = problem.folds * n_scores + np.arange(n_scores)[:, None]
        self._own = columns * padded + np.arange(problem.n_rows)
        self._aim()

    def _aim(self) -> None:
        problem, state, rows = self.problem, self.state, self.problem.n_rows
        for fold, scores in enumerate(state.scores):
            aim = problem.loss.targets(scores[:, :rows], problem.weights * (problem.folds != fold))
            state.targets[fold, :, :rows], state.weights[fold, :rows] = aim

    def advance(self, penalty: float) -> None:
        loss, state = self.problem.loss, self.state
        if loss.moves:
            self._aim()
        fill_residuals(loss.family, state)
        fill_sums(self.cells, self._residuals, self._sums)
        update_direction(self._fold_sums, state.values, penalty, state.descent, state.direction)
        fill_scores(self.cells, self._direction, self._sums, self._changes)
        newton_steps(loss.family, state, self._fold_changes, penalty)

    def held_out(self) -> np.ndarray:
        return self.state.scores.take(self._own)


def fit_ridge(problem: Problem, layout: Layout, patience: int, rival: float = np.inf) -> Part:
    """The path ends after `patience` steps without progress, or far behind a `rival`'s `left`."""
    path = RidgePath(problem, CellMatrix.of(problem, layout))
    best_step, best_values, held_out = 0, path.state.values.copy(), path.held_out()
    lowest = loss = opening = max(problem.misfit(held_out), 1e-12)
    penalty = FIRST_PENALTY * problem.loss.penalty_scale * float(problem.weights.sum())
    for step in range(1, MOST_STEPS + 1):
        path.advance(penalty)
        penalty *= PENALTY_DECAY
        latest = path.held_out()
        before, loss = loss, problem.misfit(latest)
        if loss < lowest - RIDGE_PROGRESS * problem.loss.yardstick(opening, lowest):
            lowest, best_step, best_values, held_out = loss, step, path.state.values.copy(), latest
        elif step > max(best_step, 6) + patience:
            break
        # The first steps are short, because the penalty is still strong.
        if step >= 12 and out_of_reach(loss, 2 * (before - loss), rival * opening):
            break
    coefficients = best_values.mean(axis=0).reshape(len(problem.baseline), -1)
    terms, intercepts = path.cells.terms(layout, coefficients)
    return Part(terms, problem.baseline + intercepts, held_out, lowest / opening)
