"""Choosing a term's axes, one after another, by Newton gain on histograms.

Gains are in units of what an axis gains on pure noise.
"""

from typing import NamedTuple, Self

import numpy as np

from fuzzysift.boost.bins import BinnedInputs
from fuzzysift.boost.constants import REACHES, SEED_SHARE
from fuzzysift.boost.histograms import (
    HistogramShape,
    add_rows,
    add_rows_to_four,
    best_cut,
    order_bins,
    ramp_gain,
)
from fuzzysift.boost.terms import LEVEL_CODES, MOST_AXES, Sets
from fuzzysift.core.compiled import kernel

Run = tuple[int, int]  # A start and a stop in `Search.rows`.


class Search(NamedTuple):
    """What steers one fold's search, the rows that it sees, and its working memory."""

    merit: np.ndarray  # The gain that each input has brought.
    seeds: np.ndarray  # int64, seeds × 3: inputs that seem to act together, padded with -1.
    state: np.ndarray  # uint64: the random generator.
    rows: np.ndarray  # uint32: the fold's training rows, twice over so that a run may wrap round.
    codes: np.ndarray  # Inputs × those rows.
    before: np.ndarray  # By padded row: the number of training rows before it.
    packed: np.ndarray  # int64: the residual and curvature of each row in a run of `rows`.
    places: np.ndarray  # uint32: where its cell starts in a histogram, on the axes so far.
    candidates: np.ndarray  # int64: the inputs to try on one axis.
    running_merit: np.ndarray
    sums: np.ndarray  # int64, 2 × cells and bins: histograms, empty between uses.
    below: np.ndarray  # Running sums of the best candidate and of the latest,
    orders: np.ndarray  # and the orders of their bins.
    by_bin: np.ndarray  # float32
    moves: np.ndarray  # uint32, by bin: how far a split moves its rows in a histogram.

    @classmethod
    def of(
        cls,
        bins: BinnedInputs,
        seeds: np.ndarray,
        training: np.ndarray,
        size: int,
        rng: np.random.Generator,
    ) -> Self:
        """For searches among `size` of the padded rows, of which only the `training` ones count."""
        state, n_inputs = rng.integers(2**63, size=1, dtype=np.uint64), len(bins.codes)
        rows = np.flatnonzero(training)
        before = np.zeros(len(training) + 1, np.int64)
        np.cumsum(training, out=before[1:])
        own = rows.astype(np.uint32), bins.codes.take(rows, axis=1)
        if size == len(training):
            own = np.concatenate([own[0]] * 2), np.concatenate([own[1]] * 2, axis=1)
        seen = *own, before, np.zeros(size, np.int64), np.zeros(size, np.uint32)
        proposed = np.zeros(n_inputs + 3, np.int64), np.zeros(n_inputs)
        # An odd stride spreads the cells over the cache.
        lines = np.zeros((6, (bins.counts.max() | 1) << MOST_AXES - 1), np.int64)
        sums, below = lines[:4], lines[4:]
        by_bin = np.zeros((2, LEVEL_CODES), np.uint8), np.zeros(LEVEL_CODES, np.float32)
        moves = np.zeros(LEVEL_CODES, np.uint32)
        return cls(np.zeros(n_inputs), seeds, state, *seen, *proposed, sums, below, *by_bin, moves)


@kernel
def uniform(state: np.ndarray) -> float:
    """A draw from [0, 1), by Knuth's linear congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (state[0] >> np.uint64(40)) / 2.0**24


@kernel
def draw(running_total: np.ndarray, state: np.ndarray) -> int:
    """An index, with probabilities proportional to the steps of a running total."""
    low, high = 0, len(running_total) - 1
    wanted = uniform(state) * running_total[high]
    while low < high:
        middle = (low + high) >> 1
        if running_total[middle] > wanted:
            high = middle
        else:
            low = middle + 1
    return low


@kernel
def propose(search: Search, everything: bool) -> int:
    """Fill the candidates, half by merit and half at random, and return their even number."""
    candidates, state, n_inputs, count = search.candidates, search.state, len(search.merit), 0
    for attempt in range(n_inputs if everything else int(np.sqrt(n_inputs)) + 3):
        if everything:
            index = attempt
        elif attempt > np.sqrt(n_inputs) + 1 and count & 1 == 0:
            break  # The last attempt only fills a pair.
        elif uniform(state) < 0.5:
            index = draw(search.running_merit, state)
        else:
            index = int(uniform(state) * n_inputs)
        new = True
        for place in range(0 if everything else count):
            new &= candidates[place] != index
        candidates[count] = index
        count += new
    candidates[count] = candidates[0]
    return count + (count & 1)


@kernel
def pick_seed(search: Search) -> tuple[int, int]:
    """Perhaps a seed, whose inputs become the first axes, and its length."""
    seeds, state = search.seeds, search.state
    if not len(seeds) or uniform(state) >= SEED_SHARE:
        return 0, 0
    seed, length = int(uniform(state) * len(seeds)), 0
    while length < seeds.shape[1] and seeds[seed, length] >= 0:
        length += 1
    return seed, length


@kernel
def widest_ramp(
    below: np.ndarray, cut: int, margin: float, shape: HistogramShape, state: np.ndarray
) -> tuple[int, int]:
    """The end bins of a ramp around `cut`. Each narrower one must gain `margin` more."""
    best, ends = -np.inf, (cut, cut + 1)
    for step in range(len(REACHES)):
        reach = int(REACHES[step] * shape.n_bins + uniform(state))
        low, high = max(cut - reach, 0), min(cut + reach + 1, shape.n_bins - 1)
        gain = ramp_gain(below, low, high, shape) + step * margin
        if gain > best:
            best, ends = gain, (low, high)
    return ends


@kernel
def _resized(shape: HistogramShape, n_cells: int, n_bins: int) -> HistogramShape:
    return HistogramShape(
        n_cells, n_bins, shape.stride, shape.residual_unit, shape.curvature_unit, shape.ridge
    )


@kernel
def best_candidate(
    search: Search, bins: BinnedInputs, run: Run, count: int, base: HistogramShape, noise: float
) -> tuple[int, int, float, int]:
    """The best input, its cut and its gain, and which of `below` and `orders` are its."""
    (start, stop), sums, seeding = run, search.sums, search.merit[0] == 0
    top, chosen, cut, earned, kept = -np.inf, -1, 0, 0.0, 0
    for place in range(count):
        index = search.candidates[place]
        if place < 4 <= count and base.n_cells <= 8:
            if place == 0:
                add_rows_to_four(
                    search.packed[: stop - start],
                    search.places,
                    search.codes,
                    search.candidates,
                    start,
                    sums,
                )
            own = sums[place]
        elif place & 1:
            own = sums[1]
        else:
            own = sums[0]
            codes, other = search.codes[index], search.codes[search.candidates[place + 1]]
            add_rows(search.packed, search.places, codes[start:stop], other[start:stop], sums)
        shape = _resized(base, base.n_cells, bins.counts[index])
        categorical = bins.categorical[index]
        order, below = search.orders[1 - kept], search.below[1 - kept]
        order_bins(own, categorical, shape, order, search.by_bin)
        after, gain = best_cut(own, order, shape, below, search.by_bin)
        # Sorting many levels gains by chance alone.
        gain = gain / noise - categorical * 0.5 * max(shape.n_bins - 8, 0)
        if seeding:
            search.merit[index] = 1e-9 + max(gain - 6, 0.0) / np.sqrt(len(search.merit))
        jittered = gain + 4 * np.sqrt(shape.n_cells) * (uniform(search.state) - 0.5)
        if jittered > top or chosen < 0 or bins.counts[chosen] == 1:
            top, chosen, cut, earned, kept = jittered, index, after, gain, 1 - kept
    return chosen, cut, earned, kept


@kernel
def split_rows(
    search: Search, codes: np.ndarray, order: np.ndarray, cut: int, shape: HistogramShape
) -> None:
    """Move the rows whose bins come after `cut` in `order` to the upper cells."""
    moves = search.moves
    for place in range(shape.n_bins):
        moves[order[place]] = (place > cut) * shape.n_cells * shape.stride
    for row in range(len(codes)):
        search.places[row] += moves[codes[row]]


@kernel
def choose_axes(
    search: Search,
    bins: BinnedInputs,
    run: Run,
    base: HistogramShape,
    noise: float,
    sets: Sets,
    first: int,
    depth: int,
) -> None:
    """Write `depth` fuzzy sets into the blank `sets` from `first`, by a run of rows."""
    merit, seeds, total = search.merit, search.seeds, 0.0
    opening = merit[0] == 0  # The first term tries every input, which seeds their merits.
    for index in range(len(merit)):
        total += merit[index]
        search.running_merit[index] = total
    seed, planted = (0, 0) if opening else pick_seed(search)
    for axis in range(depth):
        n_cells, count = 1 << axis, propose(search, opening)
        if axis < planted:
            search.candidates[0], search.candidates[1], count = (
                seeds[seed, axis],
                seeds[seed, axis],
                2,
            )
        shape = _resized(base, n_cells, 0)
        chosen, cut, earned, kept = best_candidate(search, bins, run, count, shape, noise)
        shape, order = _resized(base, n_cells, bins.counts[chosen]), search.orders[kept]
        if axis < planted - 1:  # No gain can show before the seed's last input.
            cut = (shape.n_bins - 1) >> 1
        elif axis == planted - 1:
            for place in range(axis):
                merit[seeds[seed, place]] += max(earned - n_cells, 0.0)
            if earned < 2 * n_cells + 4:  # It is used up, or it was chance.
                seeds[seed, 0] = -1
        merit[chosen] += max(earned - n_cells, 0.0)
        sets.inputs[first + axis] = chosen
        if bins.categorical[chosen]:
            for place in range(cut + 1, shape.n_bins):
                sets.levels[first + axis, order[place] >> 6] |= np.uint64(1 << (order[place] & 63))
        elif shape.n_bins > 1:
            margin = noise if depth <= 4 else noise / 4  # Deep terms are there for detail.
            low, high = widest_ramp(search.below[kept], cut, margin, shape, search.state)
            sets.low[first + axis] = bins.most[chosen, low]
            sets.high[first + axis] = bins.least[chosen, high]
        if axis < depth - 1:
            split_rows(search, search.codes[chosen][run[0] : run[1]], order, cut, shape)
