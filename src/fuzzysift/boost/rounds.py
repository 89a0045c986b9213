"""Boosting one fold: each round fits an F¹-transform of the residuals on newly chosen axes."""

from typing import NamedTuple, Self

import numpy as np

from fuzzysift.boost.bins import BinnedInputs
from fuzzysift.boost.constants import LONGEST_STEP, SEARCH_SHARE
from fuzzysift.boost.histograms import PACKED_TOTAL, HistogramShape, pack
from fuzzysift.boost.loss import derivatives
from fuzzysift.boost.search import Run, Search, choose_axes, uniform
from fuzzysift.boost.terms import (
    BLOCK,
    CACHE_LINE,
    MOST_AXES,
    VECTORISED,
    ZERO,
    Terms,
    add_inverse,
    aligned_zeros,
    find_rises,
    weigh_cells,
)
from fuzzysift.core.compiled import kernel, prefetch

CACHED_INPUTS = 2**17


class FoldState(NamedTuple):
    """One fold's rows, in blocks. Held-out rows have weight 0."""

    targets: np.ndarray
    weights: np.ndarray
    scores: np.ndarray
    residuals: np.ndarray
    curvatures: np.ndarray


class RoundMemory(NamedTuple):
    """The working memory of one fold's rounds."""

    rises: np.ndarray
    cells: np.ndarray
    sums: np.ndarray  # Cells × score columns × 5.
    searched: np.ndarray  # The residuals and curvatures of the rows that a search sees,
    packed: np.ndarray  # and both in one integer.

    @classmethod
    def of(cls, n_scores: int, searched_rows: int) -> Self:
        lines = aligned_zeros(MOST_AXES + (1 << MOST_AXES - 1), BLOCK)
        rises, cells, searched = (
            lines[:MOST_AXES],
            lines[MOST_AXES:],
            aligned_zeros(2, searched_rows),
        )
        return cls(
            rises,
            cells,
            np.zeros((len(cells), n_scores, 5)),
            searched,
            np.zeros(searched_rows, np.int64),
        )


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
            totals = g, h, gu, hu, huu
            for place in range(5):
                sums[cell, column, place] += totals[place]


@kernel
def solve_components(
    sums: np.ndarray, rate: float, ridge: float, components: np.ndarray, first: int
) -> None:
    """Write each cell's Newton step c0 + c1 (u - ū), at u = 0 and at u = 1, times `rate`.

    c0 = ΣAg / (ΣAh + λ) and c1 = ΣAg(u - ū) / (ΣAh(u - ū)² + λ / 4), with ū = ΣAhu / ΣAh. The sums
    are left empty.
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
            for place in range(5):
                sums[cell, column, place] = 0.0


@kernel(fastmath=VECTORISED)
def draw_rows(fold: FoldState, searched: np.ndarray, search: Search) -> tuple[int, Run]:
    """Fill `searched` from a run of the shuffled rows, and return its start and training rows.

    Many classes are split into two random sides, which share a term.
    """
    residuals, curvatures, size = fold.residuals, fold.curvatures, searched.shape[1]
    n_scores, n_blocks = residuals.shape[1], size // BLOCK
    state, before = search.state, search.before
    first = int(uniform(state) * (len(residuals) - n_blocks + 1))
    inside = int(uniform(state) * n_scores)
    outside = (inside + 1 + int(uniform(state) * (n_scores - 1))) % n_scores
    # About this share of all curvature lies between the sides.
    between = np.float32(0.3 if n_scores > 1 else 1)
    for row in range(size):
        searched[0, row] = searched[1, row] = ZERO
    for column in range(n_scores):
        side = np.float32(column == inside or (column != outside and uniform(state) < 0.5))
        for block in range(n_blocks):
            for row in range(BLOCK):
                searched[0, block * BLOCK + row] += side * residuals[first + block, column, row]
                searched[1, block * BLOCK + row] += between * curvatures[first + block, column, row]
    skipped = int((1 - SEARCH_SHARE) * size)
    start = int(uniform(state) * (size - skipped))
    if n_blocks < len(residuals):
        return first * BLOCK, (before[first * BLOCK], before[first * BLOCK + size])
    for row in range(np.uint64(start), np.uint64(start + skipped)):
        searched[0, row] = searched[1, row] = ZERO
    return 0, (before[start + skipped], before[size] + before[start])


@kernel(fastmath=VECTORISED)
def pack_rows(
    scratch: RoundMemory, first: int, run: Run, search: Search, ridge: float
) -> tuple[HistogramShape, float]:
    """Put the run's rows in the first cell. Return the histograms' units, and the gain on noise."""
    searched, packed = scratch.searched, scratch.packed
    sizes = squares = curvature = np.float32(1e-12)
    for row in range(searched.shape[1]):
        sizes, squares = sizes + abs(searched[0, row]), squares + searched[0, row] ** 2
        curvature += searched[1, row]
    per_residual, per_curvature = PACKED_TOTAL / sizes, PACKED_TOTAL / curvature
    for row in range(searched.shape[1]):
        packed[row] = pack(searched[0, row] * per_residual, searched[1, row] * per_curvature)
        search.places[row] = 0
    rows = search.rows[run[0] : run[1]]
    for place in range(len(rows)):
        search.packed[place] = packed[np.uint64(rows[place] - first)]
    units = sizes / PACKED_TOTAL, curvature / PACKED_TOTAL
    stride = search.sums.shape[1] >> MOST_AXES - 1
    shape = HistogramShape(1, 0, stride, units[0], units[1], np.float32(ridge))
    return shape, np.float64(squares) / (curvature + ridge)


@kernel
def _fetch_ahead(inputs: np.ndarray, block: int, columns: np.ndarray) -> None:
    """A term reads short, scattered runs of a long table, which the processor cannot foresee."""
    if block + 1 < len(inputs) and inputs.size > CACHED_INPUTS:
        for axis in range(len(columns)):
            start = ((block + 1) * inputs.shape[1] + columns[axis]) * BLOCK
            for place in range(0, BLOCK, CACHE_LINE // 4):
                prefetch(inputs, start + place)


@kernel
def boost(
    family: int,
    inputs: np.ndarray,
    bins: BinnedInputs,
    fold: FoldState,
    search: Search,
    scratch: RoundMemory,
    rate: float,
    ridge: float,
    terms: Terms,
    own: tuple[int, int],
) -> None:
    """Fill the fold's `own` range of the blank `terms`, all of one depth, and add to its scores."""
    targets, weights, scores, residuals, curvatures = fold
    depths, sets, components = terms
    depth, rises, cells = np.int64(depths[0]), scratch.rises, scratch.cells
    sums = scratch.sums[: 1 << (depth - 1)]
    for term in range(own[0], own[1]):
        first, run = draw_rows(fold, scratch.searched, search)
        shape, noise = pack_rows(scratch, first, run, search, 2 * ridge)
        choose_axes(search, bins, run, shape, noise, sets, term * depth, depth)
        columns = sets.inputs[term * depth : (term + 1) * depth]
        for block in range(len(inputs)):
            _fetch_ahead(inputs, block, columns)
            find_rises(inputs[block], sets, term * depth, depth, rises)
            weigh_cells(rises, depth - 1, cells)
            add_direct(cells, rises[depth - 1], residuals[block], curvatures[block], sums)
        solve_components(sums, rate, ridge, components, term << depth)
        for block in range(len(inputs)):
            _fetch_ahead(inputs, block, columns)
            find_rises(inputs[block], sets, term * depth, depth, rises)
            add_inverse(rises, depth, components, term << depth, scores[block])
            aim = targets[block], weights[block]
            derivatives(family, scores[block], *aim, residuals[block], curvatures[block])
