"""Fitting all components of a layout at once, as ridge logistic regression on its cells.

The penalty shrinks with every conjugate-gradient step, so one run passes through all strengths.
All folds advance together, and their held-out rows choose the step to keep.
"""

import numpy as np

from fuzzysift.boost.descent import correlate, curvature_along, fold_residuals, move, turn
from fuzzysift.boost.layouts import Layout
from fuzzysift.boost.problem import FOLDS, Part, Problem, out_of_reach
from fuzzysift.boost.terms import Terms, cell_table, from_blocks, sum_terms

FIRST_PENALTY = 0.02  # For each row, with cells scaled to a total variance of 1.
PENALTY_DECAY = 0.75
MOST_STEPS = 200
PROGRESS = 3e-4
CONSTANT = np.float32(0.3)  # The value of the intercept's line.


class Design:
    """A layout's memberships on the training rows, centred and scaled, then a constant line."""

    def __init__(self, problem: Problem, layout: Layout) -> None:
        rows = len(problem.labels)
        self.layout, self.inputs = layout, problem.inputs
        self.depths = np.full(len(layout.sets.inputs) // layout.depth, layout.depth, np.int32)
        self.table = cell_table(problem.inputs, self.depths, layout.sets, 1)
        cells = self.table[:-1, :rows]
        self.means = cells.mean(axis=1)
        cells -= self.means[:, None]
        variance = np.einsum("cr,cr->c", cells, cells) @ layout.scales**2 / rows
        self.scales = (layout.scales / np.sqrt(variance + 1e-12)).astype(np.float32)
        self.table[-1] = CONSTANT
        self.table[:-1] *= self.scales[:, None]

    def terms(self, coefficients: np.ndarray) -> tuple[Terms, np.ndarray]:
        """The terms and intercepts that equal `coefficients`, score columns × lines."""
        scaled = coefficients[:, :-1] * self.scales
        # Terms of one axis have a line only for their upper cell.
        step = 2 if self.layout.depth == 1 else 1
        components = np.zeros((step * len(self.scales), len(scaled)), np.float32)
        components[step - 1 :: step] = scaled.T
        intercepts = CONSTANT * coefficients[:, -1] - scaled @ self.means
        return Terms(self.depths, self.layout.sets, components), intercepts

    def scores(self, coefficients: np.ndarray) -> np.ndarray:
        """`coefficients @ table`, which the inverse transform gives several times faster."""
        terms, intercepts = self.terms(coefficients)
        scores = from_blocks(sum_terms(self.inputs, terms), self.table.shape[1])
        return np.add(scores, intercepts[:, None], order="C")


def fit_jointly(problem: Problem, layout: Layout, patience: int, rival: float = np.inf) -> Part:
    """The path ends after `patience` steps without progress, or far behind the loss `rival`."""
    design = Design(problem, layout)
    rows, (lines, padded) = len(problem.labels), design.table.shape
    targets = np.zeros((len(problem.prior), padded), np.float32)
    targets[:, :rows] = problem.targets
    weights = np.zeros((FOLDS, padded), np.float32)
    weights[:, :rows] = problem.weights * (problem.folds != np.arange(FOLDS)[:, None])
    scores = np.tile(problem.prior[:, None], (FOLDS, 1, padded))
    residuals = np.empty_like(scores)
    values, descent, heading = np.zeros((3, FOLDS, len(targets) * lines), np.float32)
    own = problem.folds * targets.size + np.arange(len(targets))[:, None] * padded + np.arange(rows)
    best_values, held_out = values.copy(), scores.take(own)
    lowest = loss = problem.loss(held_out)
    progress, best_step, penalty = (
        PROGRESS * lowest,
        0,
        FIRST_PENALTY * float(problem.weights.sum()),
    )
    for step in range(1, MOST_STEPS + 1):
        fold_residuals(scores, targets, weights, residuals)
        pull = correlate(residuals, design.table)
        turn(pull.reshape(FOLDS, -1), descent, values, penalty, heading)
        change = design.scores(heading.reshape(-1, lines)).reshape(scores.shape)
        for fold in range(FOLDS):
            curvature = curvature_along(change[fold], residuals[fold], targets, weights[fold])
            changed, moved = change[fold].ravel(), scores[fold].ravel()
            move(descent[fold], heading[fold], changed, curvature, penalty, values[fold], moved)
        penalty *= PENALTY_DECAY
        latest = scores.take(own)
        before, loss = loss, problem.loss(latest)
        if loss < lowest - progress:
            lowest, best_step, best_values, held_out = loss, step, values.copy(), latest
        elif step > max(best_step, 6) + patience:
            break
        # The first steps are short, because the penalty is still strong.
        if step >= 12 and out_of_reach(loss, 2 * (before - loss), rival):
            break
    terms, intercepts = design.terms(best_values.mean(axis=0).reshape(-1, lines))
    return Part(terms, problem.prior + intercepts, held_out)
