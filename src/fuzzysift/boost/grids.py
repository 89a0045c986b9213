"""The direct and inverse transforms on grids of four axes, without a table of their cells.

A grid's 16 cells are linear in the 16 products of its axes' memberships x, y, z and w. Products
are numbered as cells are: bit 0 stands for x.
"""

from functools import reduce

import numpy as np

from fuzzysift.boost.terms import VECTORISED, ZERO
from fuzzysift.core.compiled import kernel

# Cells × products. On each axis the lower cell is 1 - x, and the upper one x.
CELLS_OF_PRODUCTS = reduce(np.kron, [np.array([[1, -1], [0, 1]], np.float32)] * 4)
CACHED_ROWS = 1024

Four = tuple[np.float32, np.float32, np.float32, np.float32]


@kernel(fastmath=VECTORISED)
def _gather(sums: Four, value: np.float32, x: np.float32, y: np.float32) -> Four:
    return sums[0] + value, sums[1] + value * x, sums[2] + value * y, sums[3] + value * (x * y)


@kernel(fastmath=VECTORISED)
def _evaluate(factors: Four, x: np.float32, y: np.float32) -> np.float32:
    return factors[0] + x * factors[1] + y * (factors[2] + x * factors[3])


@kernel
def _four(values: np.ndarray, first: int) -> Four:
    return values[first], values[first + 1], values[first + 2], values[first + 3]


@kernel(fastmath=VECTORISED)
def add_product_sums(rises: np.ndarray, vectors: np.ndarray, sums: np.ndarray) -> None:
    """Add Σ_rows vector × product to vectors × grids × 16. `rises` is grids × 4 × rows."""
    for first in range(0, rises.shape[2], CACHED_ROWS):
        count = min(CACHED_ROWS, rises.shape[2] - first)
        for grid in range(len(rises)):
            for vector in range(len(vectors)):
                a = b = c = d = ZERO, ZERO, ZERO, ZERO
                for offset in range(count):
                    row = np.uint64(first) + np.uint64(offset)
                    x, y, value = rises[grid, 0, row], rises[grid, 1, row], vectors[vector, row]
                    z, w = rises[grid, 2, row], rises[grid, 3, row]
                    a, b = _gather(a, value, x, y), _gather(b, value * z, x, y)
                    c, d = _gather(c, value * w, x, y), _gather(d, value * z * w, x, y)
                totals = a + b + c + d
                for product in range(16):
                    sums[vector, grid, product] += totals[product]


@kernel(fastmath=VECTORISED)
def add_products(rises: np.ndarray, factors: np.ndarray, scores: np.ndarray) -> None:
    """Add Σ factor × product to vectors × rows. `factors` is vectors × grids × 16."""
    for first in range(0, rises.shape[2], CACHED_ROWS):
        count = min(CACHED_ROWS, rises.shape[2] - first)
        for grid in range(len(rises)):
            for vector in range(len(scores)):
                own = factors[vector, grid]
                a, b, c, d = _four(own, 0), _four(own, 4), _four(own, 8), _four(own, 12)
                for offset in range(count):
                    row = np.uint64(first) + np.uint64(offset)
                    x, y = rises[grid, 0, row], rises[grid, 1, row]
                    near, far = _evaluate(a, x, y), _evaluate(c, x, y)
                    corners = near, _evaluate(b, x, y), far, _evaluate(d, x, y)
                    scores[vector, row] += _evaluate(
                        corners, rises[grid, 2, row], rises[grid, 3, row]
                    )
