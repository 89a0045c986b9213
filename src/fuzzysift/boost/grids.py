"""The direct and inverse transforms on many terms at once: of one axis (lines), or four (grids).

`rises` is sets × rows. A grid's 16 cells are linear in the 16 products of its axes' memberships
x, y, z and w, so no table of cells is needed. Products are numbered as cells are: bit 0 stands
for x. Cell or product c of grid g is at c × grids + g.
"""

import numpy as np

from fuzzysift.boost.terms import VECTORISED, ZERO
from fuzzysift.core.compiled import kernel

CACHED_ROWS = 1024
LINES_AT_ONCE = 8

Four = tuple[np.float32, np.float32, np.float32, np.float32]


@kernel(fastmath=VECTORISED)
def _gather(sums: Four, value: np.float32, x: np.float32, y: np.float32) -> Four:
    return sums[0] + value, sums[1] + value * x, sums[2] + value * y, sums[3] + value * (x * y)


@kernel(fastmath=VECTORISED)
def _evaluate(factors: Four, x: np.float32, y: np.float32) -> np.float32:
    return factors[0] + x * factors[1] + y * (factors[2] + x * factors[3])


@kernel(fastmath=VECTORISED)
def _add_times(sums: Four, value: np.float32, four: Four) -> Four:
    a, b, c, d = four
    return sums[0] + value * a, sums[1] + value * b, sums[2] + value * c, sums[3] + value * d


@kernel(fastmath=VECTORISED)
def _dot(a: Four, b: Four) -> np.float32:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]


@kernel
def _four(values: np.ndarray, first: int, step: int) -> Four:
    return values[first], values[first + step], values[first + 2 * step], values[first + 3 * step]


@kernel
def _four_sets(rises: np.ndarray, first: int, row: np.uint64) -> Four:
    return rises[first, row], rises[first + 1, row], rises[first + 2, row], rises[first + 3, row]


@kernel
def _subtract_ends(table: np.ndarray, grids: int, end: int) -> None:
    """On each axis, subtract the other end's values from those at this `end`, 0 or 1.

    The lower cell is 1 - x and the upper x. So at end 0, sums of products become sums of cells,
    and at end 1, components become the factors of products.
    """
    for vector in range(len(table)):
        for axis in range(4):
            half = grids << axis
            for lower in range(0, 16 * grids, 2 * half):
                changed, other = np.uint64(lower + half * end), np.uint64(lower + half * (1 - end))
                for place in range(np.uint64(half)):
                    table[vector, changed + place] -= table[vector, other + place]


@kernel(fastmath=VECTORISED)
def add_line_sums(rises: np.ndarray, vectors: np.ndarray, sums: np.ndarray) -> None:
    """Add Σ_rows vector × rise to vectors × lines."""
    for first in range(0, rises.shape[1], CACHED_ROWS):
        count = min(CACHED_ROWS, rises.shape[1] - first)
        for line in range(0, len(rises), LINES_AT_ONCE):
            for vector in range(len(vectors)):
                a = b = ZERO, ZERO, ZERO, ZERO
                for offset in range(count):
                    row = np.uint64(first) + np.uint64(offset)
                    value = vectors[vector, row]
                    a = _add_times(a, value, _four_sets(rises, line, row))
                    b = _add_times(b, value, _four_sets(rises, line + 4, row))
                totals = a + b
                for place in range(LINES_AT_ONCE):
                    sums[vector, line + place] += totals[place]


@kernel(fastmath=VECTORISED)
def add_lines(rises: np.ndarray, components: np.ndarray, scores: np.ndarray) -> None:
    """Add Σ component × rise to vectors × rows."""
    for first in range(0, rises.shape[1], CACHED_ROWS):
        count = min(CACHED_ROWS, rises.shape[1] - first)
        for line in range(0, len(rises), LINES_AT_ONCE):
            for vector in range(len(scores)):
                own = components[vector]
                a, b = _four(own, line, 1), _four(own, line + 4, 1)
                for offset in range(count):
                    row = np.uint64(first) + np.uint64(offset)
                    near = _dot(a, _four_sets(rises, line, row))
                    scores[vector, row] += near + _dot(b, _four_sets(rises, line + 4, row))


@kernel(fastmath=VECTORISED)
def add_grid_sums(rises: np.ndarray, vectors: np.ndarray, sums: np.ndarray) -> None:
    """Write Σ_rows vector × cell into the blank vectors × cells."""
    grids = len(rises) >> 2
    for first in range(0, rises.shape[1], CACHED_ROWS):
        count = min(CACHED_ROWS, rises.shape[1] - first)
        for grid in range(grids):
            for vector in range(len(vectors)):
                a = b = c = d = ZERO, ZERO, ZERO, ZERO
                for offset in range(count):
                    row = np.uint64(first) + np.uint64(offset)
                    (x, y, z, w), value = _four_sets(rises, 4 * grid, row), vectors[vector, row]
                    a, b = _gather(a, value, x, y), _gather(b, value * z, x, y)
                    c, d = _gather(c, value * w, x, y), _gather(d, value * z * w, x, y)
                totals = a + b + c + d
                for product in range(16):
                    sums[vector, product * grids + grid] += totals[product]
    _subtract_ends(sums, grids, np.int64(0))  # A literal would compile it again.


@kernel(fastmath=VECTORISED)
def add_grids(rises: np.ndarray, components: np.ndarray, scores: np.ndarray) -> None:
    """Add Σ component × cell to vectors × rows. The components are written over."""
    grids = len(rises) >> 2
    _subtract_ends(components, grids, np.int64(1))
    for first in range(0, rises.shape[1], CACHED_ROWS):
        count = min(CACHED_ROWS, rises.shape[1] - first)
        for grid in range(grids):
            for vector in range(len(scores)):
                own = components[vector]
                a, b = _four(own, grid, grids), _four(own, 4 * grids + grid, grids)
                c, d = _four(own, 8 * grids + grid, grids), _four(own, 12 * grids + grid, grids)
                for offset in range(count):
                    row = np.uint64(first) + np.uint64(offset)
                    x, y, z, w = _four_sets(rises, 4 * grid, row)
                    near, far = _evaluate(a, x, y), _evaluate(c, x, y)
                    corners = near, _evaluate(b, x, y), far, _evaluate(d, x, y)
                    scores[vector, row] += _evaluate(corners, z, w)
