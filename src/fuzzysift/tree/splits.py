"""Choosing a node's test by penalised gain ratio.

The cost of a cut is the entropy left after it, times the rows: Σ over both sides of
n log n − Σ over classes of n_c log n_c. Cut k has k rows on its left.
"""

import math
from typing import Any

import numpy as np
from numba import boolean
from numba.extending import intrinsic

from fuzzysift.core.compiled import kernel
from fuzzysift.tree.layout import (
    LEAF,
    MISSING,
    NO_CUT,
    UNITS_PER_BIT,
    Sorted,
    Work,
    uncut_cost,
)

LEAST_GAIN = 1e-4


def _count_trailing_zeros(_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(boolean, False))

    return word(word), generate


_lowest_bit: Any = intrinsic(_count_trailing_zeros)


@kernel
def sort_places(ranks: np.ndarray, rows: np.ndarray, work: Work) -> None:
    """Put the rows' ranks in `work.places`, ascending: set a bit for each, and read them back."""
    bits, used_words, places = work.bits, work.used_words, work.places
    for row in rows:
        rank = ranks[row]
        bits[rank >> 6] |= 1 << (rank & 63)
        used_words[rank >> 12] |= 1 << ((rank >> 6) & 63)
    count = 0
    for group in range((len(ranks) >> 12) + 1):
        used = used_words[group]
        used_words[group] = 0
        while used:
            index = 64 * group + _lowest_bit(used)
            used &= used - 1
            word = bits[index]
            bits[index] = 0
            while word:
                places[np.uint64(count)] = 64 * index + _lowest_bit(word)
                word &= word - 1
                count += 1


@kernel
def count_classes(y: np.ndarray, rows: np.ndarray, totals: np.ndarray) -> int:
    """Fill `totals`, and return the rows outside the largest class."""
    for label in range(len(totals)):
        totals[label] = 0
    for row in rows:
        totals[y[row]] += 1
    largest = 0
    for total in totals:
        largest = max(largest, total)
    return len(rows) - largest


@kernel
def least_side(size: int, classes: int) -> int:
    """⌈max(2, min(25, 0.1 n / K))⌉"""
    return max(2, min(25, (size + 10 * classes - 1) // (10 * classes)))


@kernel
def _midpoint(low: float, high: float) -> float:
    """A threshold halfway between two values.

    In rounded data another row often lies right on it, and rounding error picks that row's side.
    The nudge picks the side that C5.0's single precision does.
    """
    middle, nudge = low / 2 + high / 2, 1e-6 * (high / 2 - low / 2)
    goes_left = np.float32(middle) <= (np.float32(low) + np.float32(high)) / np.float32(2)
    middle += nudge if goes_left else -nudge
    return middle if low <= middle < high else low


@kernel
def rate_test(
    candidate: Any, n_log_n: np.ndarray, saving: int, left: int, size: int, choices: float
) -> None:
    """Gain = (saving − log₂ choices) / n, and ratio = gain / the entropy of the two sides."""
    bits = saving / UNITS_PER_BIT - math.log2(max(1.0, choices))
    candidate.gain = bits / size
    candidate.ratio = bits * UNITS_PER_BIT / (n_log_n[size] - n_log_n[left] - n_log_n[size - left])


@kernel
def rate_cut(
    candidate: Any,
    n_log_n: np.ndarray,
    saving: int,
    cut: int,
    size: int,
    tries: int,
    span: float,
    low: float,
    high: float,
) -> None:
    """Rate the cut between `low` and `high`, as one of min(tries, span / gap) choices."""
    choices = span / (high - low) if span < tries * (high - low) else float(tries)
    rate_test(candidate, n_log_n, saving, cut, size, choices)
    candidate.threshold = _midpoint(low, high)


@kernel
def choose_feature(candidates: np.ndarray, size: int, rows_per_class: float) -> int:
    """The best gain ratio among the features with at least the mean gain, or LEAF.

    From 500 to 1,000 training rows per class, the mean gives way to 0.9 log₂(features) / n.
    """
    total, count = 0.0, 0
    for feature in range(len(candidates)):
        if candidates[feature].gain >= LEAST_GAIN:
            total += candidates[feature].gain
            count += 1
    if count == 0:
        return LEAF
    blend = min(1.0, max(0.0, rows_per_class / 500 - 1))
    bar = (1 - blend) * total / count + blend * 0.9 * math.log2(count) / size
    bar = max(0.999 * bar, LEAST_GAIN)
    best, best_gain, best_ratio = LEAF, 0.0, 0.0
    for feature in range(len(candidates)):
        gain, ratio = candidates[feature].gain, candidates[feature].ratio
        if gain >= bar and ratio > (0.999 if gain > best_gain else 1.0) * best_ratio:
            best, best_gain, best_ratio = feature, gain, ratio
    return best


@kernel
def _only_cut(data: Sorted, work: Work, feature: int, rows: np.ndarray) -> tuple[int, int]:
    """The cost and position of the cut in a feature of two values, which needs no sorting."""
    ranks, lower_rows, below = data.ranks[feature], data.lower_rows[feature], work.below
    for row in rows:
        if ranks[row] < lower_rows:
            below[data.y[row]] += 1
    cut = cost = 0
    for label in range(data.classes):
        cut += below[label]
        cost -= data.n_log_n[below[label]] + data.n_log_n[work.totals[label] - below[label]]
    return cost + data.n_log_n[cut] + data.n_log_n[len(rows) - cut], cut


@kernel
def move_left(step: np.ndarray, work: Work, label: int, cut: int, size: int) -> int:
    """Move the row after `cut` to the left side, and return the change in cost."""
    moved = work.below[label]
    work.below[label] = moved + 1
    # Unsigned indices spare the test for counting from the end.
    change = step[np.uint64(work.totals[label] - moved - 1)] - step[np.uint64(moved)]
    return change + step[np.uint64(cut)] - step[np.uint64(size - cut - 1)]


@kernel
def isolate_level(data: Sorted, work: Work, feature: int, start: int, size: int) -> tuple[int, int]:
    """Where the level at `start` of `work.places` stops, and the change in cost if it goes left."""
    places, values, labels = work.places, data.values[feature], data.labels[feature]
    level, stop, change = values[places[start]], start, 0
    while stop < size and values[places[stop]] == level:
        change += move_left(data.step, work, labels[places[stop]], stop - start, size)
        stop += 1
    for place in places[start:stop]:
        work.below[labels[place]] = 0
    return stop, change


@kernel
def _rate_levels(data: Sorted, work: Work, feature: int, size: int, least: int) -> None:
    """Rate the best level against the rest. Like L values, L levels are L − 1 choices."""
    candidate = work.candidates[feature]
    best, left, tries, start = NO_CUT, 0, 0, np.int64(0)
    while start < size:
        level = data.values[feature, work.places[start]]
        stop, change = isolate_level(data, work, feature, start, size)
        if level != MISSING and least <= stop - start <= size - least:
            tries += 1
            if change < best:
                best, left, candidate.threshold = change, stop - start, level
        start = stop
    if tries:
        rate_test(candidate, data.n_log_n, -best, left, size, tries - 1.0)


@kernel
def rate_features(data: Sorted, work: Work, rows: np.ndarray) -> None:
    """Fill `work.candidates` with each feature's cheapest cut, the lowest on ties."""
    size, places = len(rows), work.places
    least = least_side(size, data.classes)
    uncut = uncut_cost(data.n_log_n, work.totals, size)
    for feature in range(len(work.candidates)):
        candidate, values = work.candidates[feature], data.values[feature]
        candidate.gain = 0.0
        for label in range(data.classes):
            work.below[label] = 0
        if data.categorical[feature]:
            sort_places(data.ranks[feature], rows, work)
            _rate_levels(data, work, feature, size, least)
            continue
        if data.lower_rows[feature]:
            best, best_cut = _only_cut(data, work, feature, rows)
            tries = int(least <= best_cut <= size - least)
            low, high = values[0], values[-1]
            span = high - low
        else:
            sort_places(data.ranks[feature], rows, work)
            labels = data.labels[feature]
            cost, best, best_cut, tries = uncut, NO_CUT, 1, 0
            for cut in range(1, size - least + 1):
                last, following = places[np.uint64(cut - 1)], places[np.uint64(cut)]
                cost += move_left(data.step, work, labels[last], cut - 1, size)
                allowed = (cut >= least) & (values[last] < values[following])
                tries += allowed
                if allowed & (cost < best):
                    best, best_cut = cost, cut
            low, high = values[places[best_cut - 1]], values[places[best_cut]]
            span = values[places[size - 1]] - values[places[0]]
        if tries:
            rate_cut(candidate, data.n_log_n, uncut - best, best_cut, size, tries, span, low, high)
