"""Choosing a term's axes, one after another, by Newton gain on histograms.

G and H are a cell's sums of residuals and curvatures. Fitting the cell lowers the loss by about
G² / 2(H + λ). Gains are in units of what an axis gains on pure noise.
"""

from typing import NamedTuple

import numpy as np

from fuzzysift.boost.bins import BinnedInputs
from fuzzysift.boost.constants import REACHES, SEED_SHARE
from fuzzysift.boost.terms import VECTORISED, ZERO, Sets
from fuzzysift.core.compiled import kernel


class SearchRows(NamedTuple):
    """The rows on which one term is chosen."""

    rows: np.ndarray  # uint32
    cells: np.ndarray  # uint32: each row's cell on the axes chosen so far.
    residuals: np.ndarray  # float32
    curvatures: np.ndarray  # float32


class SearchGuide(NamedTuple):
    """What steers one fold's search."""

    merit: np.ndarray  # The gain that each input has brought.
    seeds: np.ndarray  # int64, seeds × 3: inputs that seem to act together, padded with -1.
    state: np.ndarray  # uint64: the random generator.


@kernel
def uniform(state: np.ndarray) -> float:
    """A draw from [0, 1), by Knuth's linear congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (state[0] >> np.uint64(40)) / 2.0**24


@kernel
def draw(running_total: np.ndarray, state: np.ndarray) -> int:
    """An index, with probabilities proportional to the steps of a running total."""
    wanted = uniform(state) * running_total[-1]
    low, high = 0, len(running_total) - 1
    while low < high:
        middle = (low + high) // 2
        if running_total[middle] > wanted:
            high = middle
        else:
            low = middle + 1
    return low


@kernel
def histogram(sample: SearchRows, codes: np.ndarray, n_cells: int, n_bins: int) -> np.ndarray:
    """G and H, as cells × bins × 2."""
    rows, cells, residuals, curvatures = sample
    sums = np.zeros((n_cells, n_bins, 2), np.float32)
    for index in range(len(rows)):
        cell, code = cells[index], codes[rows[index]]
        sums[cell, code, 0] += residuals[index]
        sums[cell, code, 1] += curvatures[index]
    return sums


@kernel
def order_bins(sums: np.ndarray, categorical: bool, ridge: np.float32) -> np.ndarray:
    """Numeric bins keep their order. Levels are sorted by G / (H + λ)."""
    order, steps = np.empty(sums.shape[1], np.uint8), np.empty(sums.shape[1])
    for code in range(len(order)):
        place = code
        if categorical:
            residual = curvature = 0.0
            for cell in range(len(sums)):
                residual += sums[cell, code, 0]
                curvature += sums[cell, code, 1]
            step = residual / (curvature + ridge)
            while place > 0 and steps[place - 1] > step:
                steps[place], order[place] = steps[place - 1], order[place - 1]
                place -= 1
            steps[place] = step
        order[place] = code
    return order


@kernel(fastmath=VECTORISED)
def best_cut(sums: np.ndarray, order: np.ndarray, ridge: np.float32) -> tuple[int, float]:
    """The place in `order` after which a crisp cut of every cell gains most, and that gain."""
    work = np.zeros((3, len(order)), np.float32)
    for cell in range(len(sums)):
        residual = curvature = ZERO
        for place in range(len(order)):
            residual += sums[cell, order[place], 0]
            curvature += sums[cell, order[place], 1]
            work[0, place], work[1, place] = residual, curvature
        uncut = residual * residual / (curvature + ridge)
        for place in range(len(order)):
            below, above = work[0, place], residual - work[0, place]
            gain = below * below / (work[1, place] + ridge)
            work[2, place] += gain + above * above / (curvature - work[1, place] + ridge) - uncut
    best = 0
    for place in range(1, len(order) - 1):
        if work[2, place] > work[2, best]:
            best = place
    return best, np.float64(work[2, best])


@kernel(fastmath=VECTORISED)
def ramp_gain(sums: np.ndarray, low: int, high: int, ridge: np.float32) -> float:
    """The gain of a slope in each cell along u, which rises from 0 in bin `low` to 1 in `high`."""
    gain, slope = np.float64(0), 1.0 / (high - low)
    for cell in range(len(sums)):
        g = h = gu = hu = huu = 0.0
        for code in range(sums.shape[1]):
            u = min(max(code - low, 0), high - low) * slope
            g += sums[cell, code, 0]
            h += sums[cell, code, 1]
            gu += u * sums[cell, code, 0]
            hu += u * sums[cell, code, 1]
            huu += u * u * sums[cell, code, 1]
        centre = hu / (h + 1e-9)
        gain += (gu - centre * g) ** 2 / (huu - centre * hu + ridge / 4)
    return gain


@kernel
def widest_ramp(
    sums: np.ndarray, cut: int, margin: float, ridge: np.float32, state: np.ndarray
) -> tuple[int, int]:
    """The end bins of a ramp around `cut`. Each narrower one must gain `margin` more."""
    best, ends = -np.inf, (cut, cut + 1)
    for step in range(len(REACHES)):
        reach = int(REACHES[step] * sums.shape[1] + uniform(state))
        low, high = max(cut - reach, 0), min(cut + reach + 1, sums.shape[1] - 1)
        gain = ramp_gain(sums, low, high, ridge) + step * margin
        if gain > best:
            best, ends = gain, (low, high)
    return ends


@kernel
def propose(guide: SearchGuide, depth: int, everything: bool) -> np.ndarray:
    """Candidate inputs, axes × candidates: half by merit, half at random. -1 is no candidate."""
    merit, _, state = guide
    count = len(merit) if everything else int(np.sqrt(len(merit))) + 2
    running_total, total = np.empty(len(merit)), 0.0
    for index in range(len(merit)):
        total += merit[index]
        running_total[index] = total
    candidates = np.empty((depth, count), np.int64)
    last_axis = np.zeros(len(merit), np.int64)
    for axis in range(depth):
        for place in range(count):
            if everything:
                index = place
            elif uniform(state) < 0.5:
                index = draw(running_total, state)
            else:
                index = int(uniform(state) * len(merit))
            candidates[axis, place] = index if last_axis[index] <= axis else -1
            last_axis[index] = axis + 1
    return candidates


@kernel
def plant_seed(guide: SearchGuide, candidates: np.ndarray) -> tuple[int, int]:
    """Perhaps make a seed's inputs the only candidates for the first axes: (seed, its length)."""
    _, seeds, state = guide
    if not len(seeds) or uniform(state) >= SEED_SHARE:
        return 0, 0
    seed, length = int(uniform(state) * len(seeds)), 0
    while length < seeds.shape[1] and seeds[seed, length] >= 0:
        for place in range(candidates.shape[1]):
            candidates[length, place] = -1 if place else seeds[seed, length]
        length += 1
    return seed, length


@kernel
def choose_axes(
    sample: SearchRows,
    bins: BinnedInputs,
    guide: SearchGuide,
    sets: Sets,
    first: int,
    depth: int,
    ridge: np.float32,
) -> None:
    """Write `depth` fuzzy sets into the blank `sets`, from position `first`."""
    rows, cells, residuals, curvatures = sample
    codes, counts, categorical, least, most = bins
    merit, seeds, state = guide
    squares, curvature = 1e-9, np.float64(ridge)
    for index in range(len(rows)):
        squares += residuals[index] ** 2
        curvature += curvatures[index]
    noise = squares / curvature
    opening = merit[0] == 0  # The first term tries every input, which seeds their merits.
    candidates = propose(guide, depth, opening)
    seed, planted = (0, 0) if opening else plant_seed(guide, candidates)
    for axis in range(depth):
        n_cells = 1 << axis
        top, chosen, cut, earned = -np.inf, 0, 0, 0.0
        chosen_sums = np.zeros((1, 1, 2), np.float32)
        for index in candidates[axis]:
            if index < 0:
                continue
            sums = histogram(sample, codes[index], n_cells, counts[index])
            place, gain = best_cut(sums, order_bins(sums, categorical[index], ridge), ridge)
            # Sorting many levels gains by chance alone.
            gain = gain / noise - categorical[index] * 0.5 * max(counts[index] - 8, 0)
            if opening and axis == 0:
                merit[index] = 1e-9 + max(gain - 6, 0.0) / np.sqrt(len(merit))
            jittered = gain + 4 * np.sqrt(n_cells) * (uniform(state) - 0.5)
            if jittered > top or chosen_sums.shape[1] == 1:
                top, chosen, cut, earned, chosen_sums = jittered, index, place, gain, sums
        if axis < planted - 1:  # No gain can show before the seed's last input.
            cut = (chosen_sums.shape[1] - 1) // 2
        elif axis == planted - 1:
            for place in range(axis):
                merit[seeds[seed, place]] += max(earned - n_cells, 0.0)
            if earned < 2 * n_cells + 4:  # It is used up, or it was chance.
                seeds[seed, 0] = -1
        merit[chosen] += max(earned - n_cells, 0.0)
        order = order_bins(chosen_sums, categorical[chosen], ridge)
        upper = np.zeros(256, np.uint32)
        for place in range(cut + 1, len(order)):
            upper[order[place]] = n_cells
            if categorical[chosen]:
                sets.levels[first + axis, order[place] // 64] |= np.uint64(1 << order[place] % 64)
        sets.inputs[first + axis] = chosen
        if len(order) > 1 and not categorical[chosen]:
            margin = noise if depth <= 4 else noise / 4  # Deep terms are there for detail.
            low, high = widest_ramp(chosen_sums, cut, margin, ridge, state)
            sets.low[first + axis], sets.high[first + axis] = most[chosen, low], least[chosen, high]
        for index in range(len(rows)):
            cells[index] += upper[codes[chosen, rows[index]]]
