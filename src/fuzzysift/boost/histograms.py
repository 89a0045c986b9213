"""Histograms of residuals and curvatures, and the Newton gains of cuts and ramps on them.

G and H are a cell's sums of residuals and curvatures. Fitting the cell lowers the loss by about
G² / 2(H + λ). A row's residual and curvature are rounded to whole numbers and packed into one
integer, so that one addition adds both. A histogram is flat: cells follow each other, a `stride`
apart.
"""

from typing import NamedTuple

import numpy as np

from fuzzysift.boost.terms import VECTORISED, ZERO
from fuzzysift.core.compiled import kernel

PACKED_TOTAL = np.float32(2**30)


class HistogramShape(NamedTuple):
    """The shape of a histogram, the units of its packed sums, and the ridge λ."""

    n_cells: int
    n_bins: int
    stride: int
    residual_unit: np.float32
    curvature_unit: np.float32
    ridge: np.float32


@kernel
def pack(residual: np.float32, curvature: np.float32) -> np.int64:
    """The arguments are in their units. The curvature is not negative, so it never borrows."""
    return (np.int64(np.int32(residual)) << 32) + np.int64(np.int32(curvature))


@kernel(fastmath=VECTORISED)
def unpack(packed: np.int64, shape: HistogramShape) -> tuple[np.float32, np.float32]:
    residual, curvature = np.float32(np.int32(packed >> 32)), np.float32(np.int32(packed))
    return residual * shape.residual_unit, curvature * shape.curvature_unit


@kernel
def add_rows(
    packed: np.ndarray, places: np.ndarray, codes: np.ndarray, other: np.ndarray, sums: np.ndarray
) -> None:
    """Add each row to the histograms of two inputs. `places` are where the rows' cells start."""
    for row in range(len(codes)):
        value, place = packed[row], places[row]
        sums[0, place + codes[row]] += value
        sums[1, place + other[row]] += value


@kernel
def add_rows_to_four(
    packed: np.ndarray,
    places: np.ndarray,
    codes: np.ndarray,
    inputs: np.ndarray,
    start: int,
    sums: np.ndarray,
) -> None:
    """As `add_rows`, for four `inputs` and the rows of their `codes` from `start`.

    Among few cells, an addition often waits for the last one to the same bin. Others fill the wait.
    """
    a, b, c, d = inputs[0], inputs[1], inputs[2], inputs[3]
    for row in range(len(packed)):
        value, place, at = packed[row], places[row], np.uint64(start + row)
        sums[0, place + codes[a, at]] += value
        sums[1, place + codes[b, at]] += value
        sums[2, place + codes[c, at]] += value
        sums[3, place + codes[d, at]] += value


@kernel
def order_bins(
    sums: np.ndarray, categorical: bool, shape: HistogramShape, order: np.ndarray, steps: np.ndarray
) -> None:
    """Fill `order`. Numeric bins keep theirs, and levels are sorted by G / (H + λ)."""
    for code in range(shape.n_bins):
        place = code
        if categorical:
            total = 0
            for cell in range(shape.n_cells):
                total += sums[cell * shape.stride + code]
            residual, curvature = unpack(total, shape)
            step = residual / (curvature + shape.ridge)
            while place > 0 and steps[place - 1] > step:
                steps[place], order[place] = steps[place - 1], order[place - 1]
                place -= 1
            steps[place] = step
        order[place] = code


@kernel(fastmath=VECTORISED)
def best_cut(
    sums: np.ndarray, order: np.ndarray, shape: HistogramShape, below: np.ndarray, gains: np.ndarray
) -> tuple[int, float]:
    """The place in `order` after which a crisp cut of every cell gains most, and that gain.

    Fills `below` with the running sums of the histogram, and empties that.
    """
    ridge, n_bins, uncut = shape.ridge, np.uint64(shape.n_bins), ZERO
    for place in range(n_bins):
        gains[place] = ZERO
    for cell in range(shape.n_cells):
        start, total = np.uint64(cell * shape.stride), 0
        for place in range(n_bins):
            total += sums[start + order[place]]
            below[start + place], sums[start + order[place]] = total, 0
        residual, curvature = unpack(total, shape)
        uncut += residual * residual / (curvature + ridge)
        for place in range(n_bins):
            g, h = unpack(below[start + place], shape)
            lower, upper = h + ridge, curvature - h + ridge
            gains[place] += (g * g * upper + (residual - g) ** 2 * lower) / (lower * upper)
    best, highest = 0, gains[0]
    for place in range(1, shape.n_bins - 1):
        if gains[place] > highest:
            best, highest = place, gains[place]
    return best, np.float64(highest - uncut)


@kernel(fastmath=VECTORISED)
def ramp_gain(below: np.ndarray, low: int, high: int, shape: HistogramShape) -> float:
    """The gain of a slope in each cell along u, which rises from 0 in bin `low` to 1 in `high`.

    u is the mean of the crisp cuts between them, so its sums follow from theirs.
    """
    gain, slope = 0.0, 1.0 / (high - low)
    for cell in range(shape.n_cells):
        start, total = cell * shape.stride + low, below[cell * shape.stride + shape.n_bins - 1]
        g_above = h_above = h_squares = ZERO
        for step in range(high - low):
            residual, curvature = unpack(total - below[np.uint64(start + step)], shape)
            g_above, h_above = g_above + residual, h_above + curvature
            h_squares += np.float32(2 * np.int32(step) + 1) * curvature
        g, h = unpack(total, shape)
        centre = slope * h_above / (h + 1e-9)
        spread = max(slope * (slope * h_squares - centre * h_above), 0.0)
        gain += (slope * g_above - centre * g) ** 2 / (spread + shape.ridge / 4)
    return gain
