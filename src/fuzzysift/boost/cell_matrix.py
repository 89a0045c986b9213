"""A layout's memberships on the training rows, as a matrix that multiplies vectors.

Its lines are the cells, centred and scaled, and then a constant. Terms have one axis, and then
only their upper cell counts, or four axes. Cell c of grid g is line c × grids + g.
"""

from typing import NamedTuple, Self

import numpy as np

from fuzzysift.boost.constants import INTERCEPT_SCALE
from fuzzysift.boost.grids import LINES_AT_ONCE, add_grid_sums, add_grids, add_line_sums, add_lines
from fuzzysift.boost.layouts import Layout
from fuzzysift.boost.problem import Problem
from fuzzysift.boost.terms import VECTORISED, ZERO, Terms, cell_table
from fuzzysift.core.compiled import kernel


class CellMatrix(NamedTuple):
    rises: np.ndarray  # Sets × padded rows.
    means: np.ndarray  # By cell, like the next.
    scales: np.ndarray

    @classmethod
    def of(cls, problem: Problem, layout: Layout) -> Self:
        rows, sets, scales = problem.n_rows, layout.sets, layout.scales
        if spare := -len(sets.inputs) % LINES_AT_ONCE if layout.depth == 1 else 0:
            sets = sets.take(np.arange(len(scales) + spare) % len(scales))
            scales = np.append(scales, np.zeros(spare))
        rises = some = cell_table(problem.inputs, np.ones(len(sets.inputs), np.int32), sets)
        if layout.depth > 1:  # Only the total variance of the cells is needed, which a block tells.
            some = cell_table(problem.inputs[:1], _depths(layout), sets)
        some = some[:, :rows]
        evenly = np.full(some.shape[1], 1 / some.shape[1], np.float32)
        variance = max((np.vecdot(some, some) * evenly[0] - (some @ evenly) ** 2) @ scales**2, 1e-6)
        if layout.depth > 1:
            scales = scales.reshape(-1, 1 << layout.depth).T.ravel()
        raw = cls(rises, np.zeros(len(scales), np.float32), np.ones(len(scales), np.float32))
        present = (np.arange(rises.shape[1]) < rows).astype(np.float32)
        sums = np.empty((1, len(scales) + 1), np.float32)
        fill_sums(raw, present[None], sums)
        return cls(rises, sums[0, :-1] / rows, (scales / np.sqrt(variance)).astype(np.float32))

    def terms(self, layout: Layout, coefficients: np.ndarray) -> tuple[Terms, np.ndarray]:
        """The terms and intercepts that equal `coefficients`, score columns × lines."""
        own, depths = coefficients[:, :-1] * self.scales, _depths(layout)
        components = np.zeros((len(depths), 1 << layout.depth, len(own)), np.float32)
        if layout.depth == 1:
            components[:, 1] = own.T[: len(depths)]
        else:
            components[:] = own.reshape(len(own), -1, len(depths)).T
        intercepts = INTERCEPT_SCALE * coefficients[:, -1] - own @ self.means
        return Terms(depths, layout.sets, components.reshape(-1, len(own))), intercepts


def _depths(layout: Layout) -> np.ndarray:
    return np.full(len(layout.sets.inputs) // layout.depth, layout.depth, np.int32)


@kernel(fastmath=VECTORISED)
def fill_sums(cells: CellMatrix, vectors: np.ndarray, sums: np.ndarray) -> None:
    """Vectors × lines: `vectors` times the matrix's transpose."""
    rises, means, scales = cells
    for vector in range(len(sums)):
        for cell in range(len(scales)):
            sums[vector, cell] = ZERO
    if len(scales) == len(rises):
        add_line_sums(rises, vectors, sums)
    else:
        add_grid_sums(rises, vectors, sums)
    for vector in range(len(sums)):
        total = ZERO
        for row in range(vectors.shape[1]):
            total += vectors[vector, row]
        for cell in range(len(scales)):
            sums[vector, cell] = (sums[vector, cell] - total * means[cell]) * scales[cell]
        sums[vector, len(scales)] = INTERCEPT_SCALE * total


@kernel(fastmath=VECTORISED)
def fill_scores(
    cells: CellMatrix, coefficients: np.ndarray, components: np.ndarray, scores: np.ndarray
) -> None:
    """Vectors × padded rows: `coefficients` times the matrix. `components` is working memory."""
    rises, means, scales = cells
    for vector in range(len(scores)):
        intercept = np.float32(INTERCEPT_SCALE) * coefficients[vector, len(scales)]
        for cell in range(len(scales)):
            component = components[vector, cell] = coefficients[vector, cell] * scales[cell]
            intercept -= component * means[cell]
        for row in range(scores.shape[1]):
            scores[vector, row] = intercept
    if len(scales) == len(rises):
        add_lines(rises, components, scores)
    else:
        add_grids(rises, components, scores)
