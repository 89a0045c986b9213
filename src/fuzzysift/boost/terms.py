"""The model's terms, and the kernels that evaluate them.

A term is a fuzzy transform on a grid with two nodes an axis. Each axis is a fuzzy set and its
complement, and cells are numbered as in `transform.cells`. Rows are held in blocks, as arrays of
blocks × columns × BLOCK, so that every inner loop runs along rows and is vectorised.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fuzzysift.core.compiled import kernel

BLOCK = 128
CACHE_LINE = 64
MOST_AXES = 6
LEVEL_CODES = 256
ZERO, ONE = np.float32(0), np.float32(1)
# Sums may be reordered, which lets them be vectorised. The order does not depend on threads.
VECTORISED = {"reassoc", "contract", "nnan", "nsz"}


class Sets(NamedTuple):
    """Fuzzy sets. On a numeric input one rises from 0 at `low` to 1 at `high`.

    Where `low` equals `high` the input is categorical, and bit c of `levels` admits level c.
    """

    inputs: np.ndarray  # int32
    low: np.ndarray  # float32
    high: np.ndarray  # float32
    levels: np.ndarray  # uint64, sets × LEVEL_CODES / 64

    @classmethod
    def blank(cls, count: int) -> "Sets":
        levels = np.zeros((count, LEVEL_CODES // 64), np.uint64)
        low, high = np.zeros((2, count), np.float32)
        return cls(np.zeros(count, np.int32), low, high, levels)

    @classmethod
    def ramps(cls, inputs: np.ndarray, low: np.ndarray, high: np.ndarray) -> "Sets":
        levels = np.zeros((len(inputs), LEVEL_CODES // 64), np.uint64)
        return cls(inputs.astype(np.int32), low.astype(np.float32), high.astype(np.float32), levels)

    @classmethod
    def of_levels(cls, inputs: np.ndarray, admitted: np.ndarray) -> "Sets":
        """`admitted` has a row of LEVEL_CODES booleans for each set."""
        blank = cls.ramps(inputs, *np.zeros((2, len(inputs))))
        return blank._replace(levels=np.packbits(admitted, axis=1, bitorder="little").view("<u8"))

    @classmethod
    def join(cls, parts: "list[Sets]") -> "Sets":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, chosen: np.ndarray | slice) -> "Sets":
        return Sets(*(field[chosen] for field in self))


class Terms(NamedTuple):
    """A sum of terms. Each takes the next `depth` sets and the next 2^depth components."""

    depths: np.ndarray  # int32
    sets: Sets
    components: np.ndarray  # float32, cells × score columns

    @classmethod
    def blank(cls, count: int, depth: int, n_scores: int) -> "Terms":
        components = np.zeros((count << depth, n_scores), np.float32)
        return cls(np.full(count, depth, np.int32), Sets.blank(count * depth), components)

    @classmethod
    def join(cls, parts: "list[Terms]") -> "Terms":
        depths, sets, components = zip(*parts, strict=True)
        return cls(np.concatenate(depths), Sets.join(list(sets)), np.concatenate(components))

    def times(self, factor: float) -> "Terms":
        return self._replace(components=self.components * np.float32(factor))


def aligned_zeros(*shape: int) -> np.ndarray:
    return _aligned(np.zeros, shape)


def _aligned(make: Callable[..., np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """Float32 that start on a cache line. A vector that spans two takes twice as long."""
    size = math.prod(shape)
    spacious = make(size + CACHE_LINE // 4, np.float32)
    start = -spacious.ctypes.data % CACHE_LINE // 4
    return spacious[start : start + size].reshape(shape)


def to_blocks(columns: np.ndarray) -> np.ndarray:
    """Columns × rows as blocks × columns × BLOCK, padded with zeros."""
    width, rows = columns.shape
    blocks, whole = aligned_zeros(-(-rows // BLOCK), width, BLOCK), rows // BLOCK
    blocks[:whole] = columns[:, : whole * BLOCK].reshape(width, whole, BLOCK).swapaxes(0, 1)
    blocks[whole:, :, : rows % BLOCK] = columns[:, whole * BLOCK :]
    return blocks


def from_blocks(blocks: np.ndarray, rows: int) -> np.ndarray:
    return blocks.swapaxes(0, 1).reshape(blocks.shape[1], -1)[:, :rows]


@kernel(fastmath=VECTORISED)
def find_rises(inputs: np.ndarray, sets: Sets, first: int, depth: int, rises: np.ndarray) -> None:
    """Fill `rises` with one block's memberships in the `depth` sets from `first` on."""
    columns, lows, highs, levels = sets
    for axis in range(depth):
        column, low, high = columns[first + axis], lows[first + axis], highs[first + axis]
        if low < high:
            slope = ONE / (high - low)
            for row in range(BLOCK):
                rise = (inputs[column, row] - low) * slope
                rise = rise if rise > ZERO else ZERO
                rises[axis, row] = rise if rise < ONE else ONE
        else:
            a, b = levels[first + axis, 0], levels[first + axis, 1]
            c, d = levels[first + axis, 2], levels[first + axis, 3]
            for row in range(BLOCK):
                level = np.int32(inputs[column, row])
                word = (a if level < 64 else b) if level < 128 else (c if level < 192 else d)
                rises[axis, row] = ONE if word >> np.uint64(level & 63) & np.uint64(1) else ZERO


@kernel(fastmath=VECTORISED)
def weigh_cells(rises: np.ndarray, depth: int, cells: np.ndarray) -> None:
    """Fill `cells` with A_1(x_1) ··· A_d(x_d) over the first `depth` axes of one block."""
    for row in range(BLOCK):
        cells[0, row] = ONE
    for axis in range(depth):
        for cell in range(1 << axis):
            for row in range(BLOCK):
                upper = cells[cell, row] * rises[axis, row]
                cells[cell, row] -= upper
                cells[cell + (1 << axis), row] = upper


@kernel(fastmath=VECTORISED)
def _mix(lower: np.float32, upper: np.float32, rise: np.float32) -> np.float32:
    return lower + rise * (upper - lower)


@kernel(fastmath=VECTORISED)
def _mix_square(corners: tuple[np.float32, ...], x: np.float32, y: np.float32) -> np.float32:
    return _mix(_mix(corners[0], corners[1], x), _mix(corners[2], corners[3], x), y)


@kernel
def _side(present: bool, upper: int) -> tuple[np.float32, np.float32]:
    """Intercept and slope of one end's membership as a function of the rise."""
    if not present:
        return ONE, ZERO
    return (ZERO, ONE) if upper else (ONE, -ONE)


@kernel
def _square(components: np.ndarray, first: int, column: int) -> tuple[np.float32, ...]:
    lower = components[first, column], components[first + 1, column]
    return lower[0], lower[1], components[first + 2, column], components[first + 3, column]


@kernel(fastmath=VECTORISED)
def add_inverse(
    rises: np.ndarray, depth: int, components: np.ndarray, first: int, scores: np.ndarray
) -> None:
    """The inverse transform of one block: scores += Σ_cell A_cell component[first + cell].

    It interpolates along one axis after another, which keeps four axes in registers. On an
    axis that the term lacks, both ends read the same components.
    """
    if depth == 1:
        for column in range(len(scores)):
            lower, upper = components[first, column], components[first + 1, column]
            for row in range(BLOCK):
                scores[column, row] += _mix(lower, upper, rises[0, row])
        return
    last = (1 << depth) - 1
    for outer in range(0, last, 16):
        # The cell on the fifth and sixth axes has membership (p + q x)(r + s y).
        p, q = _side(depth > 4, outer & 16)
        r, s = _side(depth > 5, outer & 32)
        start = first + outer
        for column in range(len(scores)):
            a = _square(components, start, column)
            b = _square(components, start + (4 & last), column)
            c = _square(components, start + (8 & last), column)
            d = _square(components, start + (12 & last), column)
            for row in range(BLOCK):
                x, y = rises[0, row], rises[1, row]
                near = _mix(_mix_square(a, x, y), _mix_square(b, x, y), rises[2, row])
                far = _mix(_mix_square(c, x, y), _mix_square(d, x, y), rises[2, row])
                member = (p + q * rises[4, row]) * (r + s * rises[5, row])
                scores[column, row] += member * _mix(near, far, rises[3, row])


def sum_terms(inputs: np.ndarray, terms: Terms) -> np.ndarray:
    """The sum of the terms' inverse transforms, in blocks."""
    scores = aligned_zeros(len(inputs), terms.components.shape[1], BLOCK)
    _add_terms(inputs, terms, aligned_zeros(MOST_AXES, BLOCK), scores)
    return scores


@kernel
def _add_terms(inputs: np.ndarray, terms: Terms, rises: np.ndarray, scores: np.ndarray) -> None:
    depths, sets, components = terms
    for block in range(len(inputs)):
        block_inputs, block_scores = inputs[block], scores[block]
        first_set = first_cell = np.int64(0)
        for term in range(len(depths)):
            depth = np.int64(depths[term])
            find_rises(block_inputs, sets, first_set, depth, rises)
            add_inverse(rises, depth, components, first_cell, block_scores)
            first_set += depth
            first_cell += 1 << depth


def cell_table(inputs: np.ndarray, depths: np.ndarray, sets: Sets) -> np.ndarray:
    """Every row's membership in every cell, cells × padded rows.

    A term of one axis gives only its upper cell.
    """
    count = np.where(depths > 1, 1 << depths, 1).sum()
    table = _aligned(np.empty, (int(count), len(inputs) * BLOCK))
    work = aligned_zeros(MOST_AXES + (1 << MOST_AXES), BLOCK)
    _fill_table(inputs, depths, sets, work[:MOST_AXES], work[MOST_AXES:], table)
    return table


@kernel
def _fill_table(
    inputs: np.ndarray,
    depths: np.ndarray,
    sets: Sets,
    rises: np.ndarray,
    cells: np.ndarray,
    table: np.ndarray,
) -> None:
    for block in range(len(inputs)):
        block_inputs, start = inputs[block], np.uint64(block * BLOCK)
        first_set = line = np.int64(0)
        for term in range(len(depths)):
            depth = np.int64(depths[term])
            find_rises(block_inputs, sets, first_set, depth, rises)
            weigh_cells(rises, depth, cells)
            first_set += depth
            for cell in range(1 if depth == 1 else 0, 1 << depth):
                for row in range(BLOCK):
                    table[line, start + np.uint64(row)] = cells[cell, row]
                line += 1
