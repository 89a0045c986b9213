"""Kernels over the cells of a grid of fuzzy partitions.

A cell is one node from each axis. A point lies in one box between nodes, and belongs to the 2^d
cells at that box's corners. Bit s of a corner's number says that it is at the upper end of axis s.
"""

from typing import NamedTuple

import numpy as np

from fuzzysift.core.compiled import kernel
from fuzzysift.core.partition import raised_cosine

EMPTY = -1
GOLDEN = 0x9E3779B97F4A7C15  # 2^64 over the golden ratio, which spreads keys evenly.


class Corners(NamedTuple):
    """The cells around some rows."""

    slots: np.ndarray  # Boxes × corners: where each cell is stored.
    boxes: np.ndarray  # By row
    rises: np.ndarray  # Rows × axes: the membership in the upper node.
    weights: np.ndarray  # Room for one row's membership in each corner.


@kernel
def place(
    scaled: np.ndarray, n_nodes: int, cosine: bool, boxes: np.ndarray, rises: np.ndarray
) -> None:
    """Each point's box, as the key Σ k_s n^s of its lowest cell, and its upper memberships."""
    for row in range(len(scaled)):
        key = 0
        for axis in range(scaled.shape[1] - 1, -1, -1):
            left = int(scaled[row, axis])
            left -= left == n_nodes - 1
            key = key * n_nodes + left
            rise = scaled[row, axis] - left
            rises[row, axis] = raised_cosine(rise) if cosine else rise
        boxes[row] = key


@kernel
def look_up(
    table: np.ndarray,
    cells: np.ndarray,
    known: int,
    boxes: np.ndarray,
    corners: np.ndarray,
    slots: np.ndarray,
) -> int:
    """Fill `slots` (boxes × corners) with places in `cells`, and return the new `known`.

    `table` is a hash table of the places of the first `known` cells, whose length is a power of
    two. A new cell is added while `cells` has room, and is EMPTY after that.
    """
    last = np.uint64(len(table) - 1)
    for box in range(len(boxes)):
        for corner in range(len(corners)):
            key = boxes[box] + corners[corner]
            entry = (np.uint64(key) * np.uint64(GOLDEN) >> np.uint64(32)) & last
            while table[entry] != EMPTY and cells[np.uint64(table[entry])] != key:
                entry = (entry + np.uint64(1)) & last
            if table[entry] == EMPTY and known < len(cells):
                table[entry], cells[known] = known, key
                known += 1
            slots[box, corner] = table[entry]
    return known


class CellIndex:
    """Numbers cells in the order in which they are met, up to `room` of them."""

    def __init__(self, cells: np.ndarray, room: int) -> None:
        self._table = np.full(1 << (2 * room).bit_length(), EMPTY, dtype=np.int32)
        self._cells, self._known = np.empty(room, dtype=np.int64), 0
        self.slots(np.array(cells), np.zeros(1, dtype=np.int64))

    @property
    def cells(self) -> np.ndarray:
        return self._cells[: self._known]

    def slots(self, boxes: np.ndarray, corners: np.ndarray) -> np.ndarray:
        slots = np.empty((len(boxes), len(corners)), dtype=np.int32)
        self._known = look_up(self._table, self._cells, self._known, boxes, corners, slots)
        return slots


@kernel
def _corner_weights(rises: np.ndarray, weights: np.ndarray) -> None:
    """Fill `weights` with A_1(x_1) ··· A_d(x_d) for each corner of a point's box."""
    weights[0] = 1.0
    filled = np.uint64(1)
    for rise in rises:
        for corner in range(filled):
            weights[filled + corner] = weights[corner] * rise
            weights[corner] *= 1.0 - rise
        filled += filled


@kernel
def scatter(around: Corners, values: np.ndarray, sums: np.ndarray) -> None:
    """The direct transform's sums: sums[cell] += Σ_rows A_cell(row) values[row]."""
    for row in range(len(around.boxes)):
        _corner_weights(around.rises[row], around.weights)
        slots = around.slots[around.boxes[row]]
        for corner in range(len(slots)):
            slot, weight = np.uint64(slots[corner]), around.weights[corner]
            for column in range(values.shape[1]):
                sums[slot, column] += weight * values[row, column]


@kernel
def gather(around: Corners, table: np.ndarray, sums: np.ndarray) -> None:
    """The inverse transform's sums: sums[row] += Σ_cells A_cell(row) table[cell]."""
    for row in range(len(around.boxes)):
        _corner_weights(around.rises[row], around.weights)
        slots = around.slots[around.boxes[row]]
        for corner in range(len(slots)):
            slot, weight = slots[corner], around.weights[corner]
            if slot != EMPTY:
                for column in range(table.shape[1]):
                    sums[row, column] += weight * table[np.uint64(slot), column]
