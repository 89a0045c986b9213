"""From a coded table to the inputs that the terms read: scaled numbers, levels and gap flags."""

from typing import NamedTuple, Self

import numpy as np

from fuzzysift.boost.terms import BLOCK, LEVEL_CODES, aligned_zeros
from fuzzysift.core.columns import Levels
from fuzzysift.core.compiled import kernel
from fuzzysift.core.filling import blank_out, find_fill_values

NUMBER, LEVEL, GAP = 0, 1, 2
# Within these sizes no ramp can overflow in single precision.
SMALLEST, LARGEST = 1e-15, 1e15


class Encoding(NamedTuple):
    """One entry for each input: every column, then a flag for each numeric column with gaps."""

    columns: np.ndarray  # int64
    kinds: np.ndarray  # int64
    origin: np.ndarray  # A number's input is (value - origin) / unit.
    unit: np.ndarray
    fill: np.ndarray  # The input for a gap: the median, or the code after the last kept level.
    first_level: np.ndarray  # int64: where a column's levels start in `level_codes`.
    level_codes: np.ndarray  # Commonest first. Rare levels share the code of a gap.

    @classmethod
    def learn(cls, matrix: np.ndarray, ordered: np.ndarray, levels: Levels) -> Self:
        """`ordered` holds a sample of each column, sorted with gaps last, columns × rows."""
        least, low, median, high, most = usual_quantiles(ordered, [0, 0.05, 0.5, 0.95, 1]).T
        unit = np.where(high > low, high / 2 - low / 2, most / 2 - least / 2)
        unit[unit == 0] = 1.0
        # Moving the origin costs precision near 0, so it is done only for values far from 0.
        origin = np.where(np.abs(median) / 100 > unit, median, 0.0)
        fill = (median - origin) / unit
        sizes = np.array([len(known or ()) for known in levels], dtype=np.int64)
        first_level = np.cumsum(sizes) - sizes
        level_codes = np.zeros(sizes.sum())
        for column in np.flatnonzero(sizes):
            codes = matrix[:, column]
            counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=sizes[column])
            fill[column] = min(np.count_nonzero(counts), LEVEL_CODES - 1)
            rank = np.argsort(np.argsort(-counts, kind="stable"))
            level_codes[first_level[column] :][: len(rank)] = np.minimum(rank, fill[column])
        flagged = np.flatnonzero((sizes == 0) & np.isnan(matrix).any(axis=0))
        columns = np.append(np.arange(len(levels)), flagged)
        kinds = np.append(np.where(sizes > 0, LEVEL, NUMBER), np.full(len(flagged), GAP))
        origin, unit = (np.where(kinds == NUMBER, origin[columns], 0.0), unit[columns])
        fill = np.where(kinds == GAP, 1.0, fill[columns])
        return cls(columns, kinds, origin, unit, fill, first_level[columns], level_codes)


def usual_quantiles(ordered: np.ndarray, shares: list[float]) -> np.ndarray:
    """Columns × shares: quantiles of sorted columns, without their gaps and fill values."""
    if fill_values := find_fill_values(ordered):
        ordered = np.sort(blank_out(ordered.T, fill_values).T)
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=1) - 1, 0)
    places = (last[:, None] * shares).round().astype(int)
    return np.nan_to_num(np.take_along_axis(ordered, places, 1))


def encode(matrix: np.ndarray, encoding: Encoding) -> np.ndarray:
    """The inputs of each row, in blocks."""
    blocks = aligned_zeros(-(-len(matrix) // BLOCK), len(encoding.columns), BLOCK)
    _fill_inputs(matrix, encoding, blocks)
    return blocks


@kernel
def _fill_inputs(matrix: np.ndarray, encoding: Encoding, blocks: np.ndarray) -> None:
    columns, kinds, origin, unit, fill, first_level, level_codes = encoding
    for block in range(len(blocks)):
        for index in range(len(columns)):
            column, kind = columns[index], kinds[index]
            for row in range(min(BLOCK, len(matrix) - block * BLOCK)):
                value = matrix[block * BLOCK + row, column]
                if np.isnan(value):
                    value = fill[index]
                elif kind == NUMBER:
                    value = min(max((value - origin[index]) / unit[index], -LARGEST), LARGEST)
                elif kind == LEVEL:
                    value = level_codes[first_level[index] + int(value)]
                else:
                    value = 0.0
                blocks[block, index, row] = value if abs(value) > SMALLEST else 0.0
