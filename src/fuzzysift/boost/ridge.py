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
from fuzzysift.boost.descent import Descent, fill_residuals, newton_steps, update_direction
from fuzzysift.boost.grids import CELLS_OF_PRODUCTS, add_product_sums, add_products
from fuzzysift.boost.layouts import Layout
from fuzzysift.boost.problem import Part, Problem, out_of_reach
from fuzzysift.boost.terms import BLOCK, Terms, aligned_zeros, cell_table


class CellMatrix:
    """A layout's memberships on the training rows, centred and scaled, then a constant line.

    Terms have one axis, and then only their upper cell counts, or four axes.
    """

    def __init__(self, problem: Problem, layout: Layout) -> None:
        rows, n_sets, self.layout = problem.n_rows, len(layout.sets.inputs), layout
        self.depths = np.full(n_sets // layout.depth, layout.depth, np.int32)
        self.rises = cell_table(problem.inputs, np.ones(n_sets, np.int32), layout.sets)
        present = (np.arange(self.rises.shape[1]) < rows).astype(np.float32)
        self.means = self._cell_sums(present[None])[0] / rows
        # Only the total variance of a grid's cells is needed, which one block tells.
        some = (
            self.rises
            if layout.depth == 1
            else cell_table(problem.inputs[:1], self.depths, layout.sets)
        )
        some = some[:, :rows]
        squares = np.einsum("cr,cr->c", some, some) / some.shape[1]
        variance = max((squares - some.mean(axis=1) ** 2) @ layout.scales**2, 1e-6)
        self.scales = (layout.scales / np.sqrt(variance)).astype(np.float32)

    def _cell_sums(self, vectors: np.ndarray) -> np.ndarray:
        if self.layout.depth == 1:
            return vectors @ self.rises.T
        sums = np.zeros((len(vectors), len(self.depths), 16), np.float32)
        add_product_sums(self.rises.reshape(len(self.depths), 4, -1), vectors, sums)
        return (sums.reshape(-1, 16) @ CELLS_OF_PRODUCTS.T).reshape(len(vectors), -1)

    def sums(self, vectors: np.ndarray) -> np.ndarray:
        """Vectors × lines: `vectors` times the matrix's transpose."""
        totals = vectors.sum(axis=1, keepdims=True)
        centred = (self._cell_sums(vectors) - totals * self.means) * self.scales
        return np.concatenate([centred, INTERCEPT_SCALE * totals], axis=1)

    def _unscaled(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        components = coefficients[:, :-1] * self.scales
        return components, INTERCEPT_SCALE * coefficients[:, -1] - components @ self.means

    def scores(self, coefficients: np.ndarray) -> np.ndarray:
        """Vectors × padded rows: `coefficients` times the matrix."""
        components, intercepts = self._unscaled(coefficients)
        if self.layout.depth == 1:
            return components @ self.rises + intercepts[:, None]
        scores = aligned_zeros(len(intercepts), self.rises.shape[1])
        scores += intercepts[:, None]
        factors = (components.reshape(-1, 16) @ CELLS_OF_PRODUCTS).reshape(len(scores), -1, 16)
        add_products(self.rises.reshape(len(self.depths), 4, -1), factors, scores)
        return scores

    def terms(self, coefficients: np.ndarray) -> tuple[Terms, np.ndarray]:
        """The terms and intercepts that equal `coefficients`, score columns × lines."""
        own, intercepts = self._unscaled(coefficients)
        step = 2 if self.layout.depth == 1 else 1
        components = np.zeros((step * len(self.scales), len(own)), np.float32)
        components[step - 1 :: step] = own.T
        return Terms(self.depths, self.layout.sets, components), intercepts


class RidgePath:
    """Every fold's coefficients and scores, advanced a conjugate-gradient step at a time."""

    def __init__(self, problem: Problem, cells: CellMatrix) -> None:
        self.problem, self.cells = problem, cells
        n_folds, n_scores, padded = problem.n_folds, len(problem.baseline), cells.rises.shape[1]
        scores = aligned_zeros(n_folds, n_scores, padded)
        scores += problem.baseline[:, None]
        by_coefficient = n_folds, n_scores * (len(cells.scales) + 1)
        shapes = [scores.shape, (n_folds, padded), scores.shape, *[by_coefficient] * 3]
        shapes += [(5, n_scores, BLOCK), (padded,)]
        self.state = Descent(scores, *(aligned_zeros(*shape) for shape in shapes))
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
        sums = self.cells.sums(state.residuals.reshape(-1, len(state.by_row)))
        update_direction(
            sums.reshape(state.values.shape), state.values, penalty, state.descent, state.direction
        )
        changes = self.cells.scores(state.direction.reshape(sums.shape))
        newton_steps(loss.family, state, changes.reshape(state.scores.shape), penalty)

    def held_out(self) -> np.ndarray:
        return self.state.scores.take(self._own)


def fit_ridge(problem: Problem, layout: Layout, patience: int, rival: float = np.inf) -> Part:
    """The path ends after `patience` steps without progress, or far behind a `rival`'s `left`."""
    path = RidgePath(problem, CellMatrix(problem, layout))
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
    terms, intercepts = path.cells.terms(coefficients)
    return Part(terms, problem.baseline + intercepts, held_out, lowest / opening)
