"""Kernels over the cells of a grid of fuzzy partitions.

A cell is one node from each axis. A point lies in one box between nodes, and belongs to the 2^d
cells at that box's corners. Bit s of a corner's number says that it is at the upper end of axis s.
"""

import numpy as np

from fuzzysift.core.compiled import kernel
from fuzzysift.core.partition import locate, raised_cosine


def place(nodes: np.ndarray, points: np.ndarray, cosine: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each point's box, as the key Σ k_s n^s of its lowest cell, and its upper memberships."""
    boxes = np.empty(len(points), dtype=np.int64)
    rises = np.empty(points.shape)
    _place(nodes, points, cosine, boxes, rises)
    return boxes, rises


@kernel
def _place(
    nodes: np.ndarray, points: np.ndarray, cosine: bool, boxes: np.ndarray, rises: np.ndarray
) -> None:
    for row in range(len(points)):
        key = 0
        for axis in range(len(nodes) - 1, -1, -1):
            left, rise = locate(nodes[axis], points[row, axis])
            key = key * nodes.shape[1] + left
            rises[row, axis] = raised_cosine(rise) if cosine else rise
        boxes[row] = key


@kernel
def corner_weights(rises: np.ndarray, weights: np.ndarray) -> None:
    """Fill `weights` with A_1(x_1) ··· A_d(x_d) for each corner of a point's box."""
    weights[0] = 1.0
    filled = 1
    for rise in rises:
        for corner in range(filled):
            weights[filled + corner] = weights[corner] * rise
            weights[corner] *= 1.0 - rise
        filled *= 2


def scatter(
    slots: np.ndarray, boxes: np.ndarray, rises: np.ndarray, values: np.ndarray, sums: np.ndarray
) -> None:
    """The direct transform's sums: sums[cell] += Σ_rows A_cell(row) values[row].

    `slots[box, corner]` is the row of `sums` that holds a cell.
    """
    _scatter(slots, boxes, rises, values, sums, np.empty(slots.shape[1]))


@kernel
def _scatter(
    slots: np.ndarray,
    boxes: np.ndarray,
    rises: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
    weights: np.ndarray,
) -> None:
    for row in range(len(boxes)):
        corner_weights(rises[row], weights)
        for corner in range(len(weights)):
            slot, weight = np.uint64(slots[boxes[row], corner]), weights[corner]
            for column in range(values.shape[1]):
                sums[slot, column] += weight * values[row, column]


def gather(
    slots: np.ndarray, boxes: np.ndarray, rises: np.ndarray, table: np.ndarray
) -> np.ndarray:
    """The inverse transform's sums: Σ_cells A_cell(row) table[cell]. Slot -1 is an empty cell."""
    sums = np.zeros((len(boxes), table.shape[1]))
    _gather(slots, boxes, rises, table, sums, np.empty(slots.shape[1]))
    return sums


@kernel
def _gather(
    slots: np.ndarray,
    boxes: np.ndarray,
    rises: np.ndarray,
    table: np.ndarray,
    sums: np.ndarray,
    weights: np.ndarray,
) -> None:
    for row in range(len(boxes)):
        corner_weights(rises[row], weights)
        for corner in range(len(weights)):
            slot, weight = slots[boxes[row], corner], weights[corner]
            if slot >= 0:
                for column in range(table.shape[1]):
                    sums[row, column] += weight * table[slot, column]
