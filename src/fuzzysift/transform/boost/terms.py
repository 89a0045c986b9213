"""The model's terms, and the kernels that evaluate them.

A term is a fuzzy transform on a grid with two nodes an axis. Each axis is a fuzzy set and its
complement, and cells are numbered as in `transform.cells`. Rows are held in blocks, as arrays of
blocks × columns × BLOCK, so that every inner loop runs along rows and is vectorised.
"""

from typing import NamedTuple

import numpy as np

from fuzzysift.compiled import kernel

BLOCK = 128
MOST_AXES = 5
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
    levels: np.ndarray  # uint8, sets × LEVEL_CODES / 8

    @classmethod
    def blank(cls, count: int) -> "Sets":
        return cls.ramps(*np.zeros((3, count)))

    @classmethod
    def ramps(cls, inputs: np.ndarray, low: np.ndarray, high: np.ndarray) -> "Sets":
        levels = np.zeros((len(inputs), LEVEL_CODES // 8), np.uint8)
        return cls(inputs.astype(np.int32), low.astype(np.float32), high.astype(np.float32), levels)

    @classmethod
    def of_levels(cls, inputs: np.ndarray, admitted: np.ndarray) -> "Sets":
        """`admitted` has a row of LEVEL_CODES booleans for each set."""
        blank = cls.ramps(inputs, *np.zeros((2, len(inputs))))
        return blank._replace(levels=np.packbits(admitted, axis=1, bitorder="little"))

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


def to_blocks(columns: np.ndarray) -> np.ndarray:
    """Columns × rows as blocks × columns × BLOCK, padded with zeros."""
    width, rows = columns.shape
    padded = np.zeros((width, rows + -rows % BLOCK), np.float32)
    padded[:, :rows] = columns
    return np.ascontiguousarray(padded.reshape(width, -1, BLOCK).swapaxes(0, 1))


def from_blocks(blocks: np.ndarray, rows: int) -> np.ndarray:
    return blocks.swapaxes(0, 1).reshape(blocks.shape[1], -1)[:, :rows]


@kernel(fastmath=VECTORISED)
def weigh_cells(inputs: np.ndarray, sets: Sets, first: int, depth: int, cells: np.ndarray) -> None:
    """Fill `cells` with A_1(x_1) ··· A_d(x_d) for one block, from `depth` sets at `first`."""
    for row in range(BLOCK):
        cells[0, row] = ONE
    for axis in range(depth):
        chosen, filled = first + axis, 1 << axis
        column, low, high = sets.inputs[chosen], sets.low[chosen], sets.high[chosen]
        # The memberships wait in the last cell to be filled.
        last = 2 * filled - 1
        if low < high:
            slope = ONE / (high - low)
            for row in range(BLOCK):
                rise = (inputs[column, row] - low) * slope
                rise = rise if rise > ZERO else ZERO
                cells[last, row] = rise if rise < ONE else ONE
        else:
            for row in range(BLOCK):
                level = np.uint8(np.int32(inputs[column, row]))
                cells[last, row] = (sets.levels[chosen, level >> 3] >> (level & 7)) & 1
        for cell in range(filled - 1):
            for row in range(BLOCK):
                upper = cells[cell, row] * cells[last, row]
                cells[filled + cell, row] = upper
                cells[cell, row] -= upper
        for row in range(BLOCK):
            upper = cells[filled - 1, row] * cells[last, row]
            cells[last, row] = upper
            cells[filled - 1, row] -= upper


@kernel(fastmath=VECTORISED)
def add_inverse(
    cells: np.ndarray, depth: int, components: np.ndarray, first: int, scores: np.ndarray
) -> None:
    """The inverse transform of one block: scores += Σ_cell A_cell component[first + cell]."""
    for column in range(len(scores)):
        if depth == 1:
            a, b = components[first, column], components[first + 1, column]
            for row in range(BLOCK):
                scores[column, row] += a * cells[0, row] + b * cells[1, row]
            continue
        for cell in range(0, 1 << depth, 4):
            a, b = components[first + cell, column], components[first + cell + 1, column]
            c, d = components[first + cell + 2, column], components[first + cell + 3, column]
            for row in range(BLOCK):
                lower = a * cells[cell, row] + b * cells[cell + 1, row]
                scores[column, row] += lower + c * cells[cell + 2, row] + d * cells[cell + 3, row]


@kernel
def sum_terms(inputs: np.ndarray, terms: Terms) -> np.ndarray:
    """The sum of the terms' inverse transforms, in blocks."""
    scores = np.zeros((len(inputs), terms.components.shape[1], BLOCK), np.float32)
    cells = np.empty((1 << MOST_AXES, BLOCK), np.float32)
    for block in range(len(inputs)):
        block_inputs, block_scores = inputs[block], scores[block]
        first_set = first_cell = np.int64(0)
        for term in range(len(terms.depths)):
            depth = np.int64(terms.depths[term])
            weigh_cells(block_inputs, terms.sets, first_set, depth, cells)
            add_inverse(cells, depth, terms.components, first_cell, block_scores)
            first_set += depth
            first_cell += 1 << depth
    return scores


@kernel
def cell_table(inputs: np.ndarray, depths: np.ndarray, sets: Sets, spare: int) -> np.ndarray:
    """Every row's membership in every cell, cells × padded rows, then `spare` unfilled lines.

    A term of one axis gives only its upper cell.
    """
    count = spare
    for depth in depths:
        count += 1 << depth if depth > 1 else 1
    table = np.empty((count, len(inputs) * BLOCK), np.float32)
    cells = np.empty((1 << MOST_AXES, BLOCK), np.float32)
    for block in range(len(inputs)):
        block_inputs, start = inputs[block], np.uint64(block * BLOCK)
        first_set = line = np.int64(0)
        for term in range(len(depths)):
            depth = np.int64(depths[term])
            weigh_cells(block_inputs, sets, first_set, depth, cells)
            first_set += depth
            for cell in range(1 if depth == 1 else 0, 1 << depth):
                for row in range(BLOCK):
                    table[line, start + np.uint64(row)] = cells[cell, row]
                line += 1
    return table
