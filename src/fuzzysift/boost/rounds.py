"""Boosting one fold: each round fits an F¹-transform of the residuals on newly chosen axes."""

from typing import NamedTuple

import numpy as np

from fuzzysift.boost.bins import BinnedInputs
from fuzzysift.boost.constants import LONGEST_STEP, SEARCH_ROWS, SEARCH_SHARE
from fuzzysift.boost.loss import derivatives
from fuzzysift.boost.search import SearchGuide, SearchRows, choose_axes, uniform
from fuzzysift.boost.terms import (
    BLOCK,
    MOST_AXES,
    VECTORISED,
    ZERO,
    Terms,
    add_inverse,
    find_rises,
    weigh_cells,
)
from fuzzysift.core.compiled import kernel


class FoldState(NamedTuple):
    """One fold's state. All but `training` are in blocks. Held-out rows have weight 0."""

    training: np.ndarray  # Row numbers.
    targets: np.ndarray
    weights: np.ndarray
    scores: np.ndarray
    residuals: np.ndarray
    curvatures: np.ndarray


@kernel(fastmath=VECTORISED)
def add_direct(
    cells: np.ndarray,
    rises: np.ndarray,
    residuals: np.ndarray,
    curvatures: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add one block to ΣAg, ΣAh, ΣAgu, ΣAhu and ΣAhu², held as cells × score columns × 5.

    A is a cell of all axes but the last, and u is the membership on the last.
    """
    for cell in range(len(sums)):
        for column in range(len(residuals)):
            g = h = gu = hu = huu = ZERO
            for row in range(BLOCK):
                member, u = cells[cell, row], rises[row]
                residual, curvature = residuals[column, row], curvatures[column, row]
                g += member * residual
                h += member * curvature
                gu += member * u * residual
                hu += member * u * curvature
                huu += member * u * curvature * u
            for place, total in enumerate((g, h, gu, hu, huu)):
                sums[cell, column, place] += total


@kernel
def solve_components(
    sums: np.ndarray, rate: float, ridge: float, components: np.ndarray, first: int
) -> None:
    """Write each cell's Newton step c0 + c1 (u - ū), at u = 0 and at u = 1, times `rate`.

    c0 = ΣAg / (ΣAh + λ) and c1 = ΣAg(u - ū) / (ΣAh(u - ū)² + λ / 4), with ū = ΣAhu / ΣAh.
    """
    for cell in range(len(sums)):
        for column in range(sums.shape[1]):
            g, h, gu = sums[cell, column, 0], sums[cell, column, 1], sums[cell, column, 2]
            centre = sums[cell, column, 3] / (h + 1e-9)
            spread = max(sums[cell, column, 4] - centre * centre * h, 0.0)
            level, slope = g / (h + ridge), (gu - centre * g) / (spread + ridge / 4)
            for end in range(2):
                step = min(max(level + slope * (end - centre), -LONGEST_STEP), LONGEST_STEP)
                components[first + end * len(sums) + cell, column] = rate * step


@kernel
def draw_sample(fold: FoldState, state: np.ndarray) -> SearchRows:
    """Rows for one search. Many classes are split into two random sides, which share a term."""
    training, _, _, _, residuals, curvatures = fold
    n_scores = residuals.shape[1]
    side = np.ones((2, n_scores), np.float32)
    if n_scores > 1:
        inside = int(uniform(state) * n_scores)
        outside = (inside + 1 + int(uniform(state) * (n_scores - 1))) % n_scores
        for column in range(n_scores):
            side[0, column] = column == inside or (column != outside and uniform(state) < 0.5)
            side[1, column] = 0.3  # About the share of all curvature that lies between the sides.
    size = min(int(SEARCH_SHARE * len(training)) + 1, max(SEARCH_ROWS, len(training) // 8))
    rows, cells = np.empty(size, np.uint32), np.zeros(size, np.uint32)
    sample = SearchRows(rows, cells, np.empty(size, np.float32), np.empty(size, np.float32))
    place = int(uniform(state) * len(training))
    for index in range(size):  # The rows are shuffled, so a run of them is a random sample.
        place = place + 1 if place + 1 < len(training) else 0
        rows[index] = training[place]
        block, row = rows[index] // BLOCK, rows[index] % BLOCK
        residual = curvature = ZERO
        for column in range(n_scores):
            residual += side[0, column] * residuals[block, column, row]
            curvature += side[1, column] * curvatures[block, column, row]
        sample.residuals[index], sample.curvatures[index] = residual, curvature
    return sample


@kernel
def boost(
    family: int,
    inputs: np.ndarray,
    bins: BinnedInputs,
    fold: FoldState,
    guide: SearchGuide,
    rate: float,
    ridge: float,
    terms: Terms,
) -> None:
    """Fill the blank `terms`, all of one depth, and add them to the fold's scores."""
    _, targets, weights, scores, residuals, curvatures = fold
    depths, sets, components = terms
    depth = np.int64(depths[0])
    rises = np.zeros((MOST_AXES, BLOCK), np.float32)
    cells = np.zeros((1 << (depth - 1), BLOCK), np.float32)
    for term in range(len(depths)):
        sample = draw_sample(fold, guide.state)
        choose_axes(sample, bins, guide, sets, term * depth, depth, np.float32(2 * ridge))
        sums = np.zeros((len(cells), scores.shape[1], 5))
        for block in range(len(inputs)):
            find_rises(inputs[block], sets, term * depth, depth, rises)
            weigh_cells(rises, depth - 1, cells)
            add_direct(cells, rises[depth - 1], residuals[block], curvatures[block], sums)
        solve_components(sums, rate, ridge, components, term << depth)
        for block in range(len(inputs)):
            find_rises(inputs[block], sets, term * depth, depth, rises)
            add_inverse(rises, depth, components, term << depth, scores[block])
            aim = targets[block], weights[block]
            derivatives(family, scores[block], *aim, residuals[block], curvatures[block])
