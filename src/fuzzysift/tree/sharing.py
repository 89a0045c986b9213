"""What leave-one-out trees share.

A node's test depends only on its rows, so it is remembered under a 63-bit name for them. Nodes
off the left-out row's path recur as they are. Nodes on the path recur with another row missing,
and two passes over each feature for each class find the test for every row that could be missing.
"""

from typing import Any

import numpy as np

from fuzzysift.core.compiled import kernel
from fuzzysift.tree.layout import (
    LEAF,
    MISSING,
    NO_CUT,
    Memory,
    Sorted,
    Work,
    uncut_cost,
)
from fuzzysift.tree.splits import (
    choose_feature,
    count_classes,
    isolate_level,
    least_side,
    move_left,
    rate_cut,
    rate_features,
    rate_test,
    sort_places,
)


@kernel
def _slot(memos: np.ndarray, key: int) -> int:
    """Where the key is, or else the free slot where it belongs."""
    slot = key & (len(memos) - 1)
    while memos[slot].key != 0 and memos[slot].key != key:
        slot = (slot + 1) & (len(memos) - 1)
    return slot


@kernel
def _remember(memory: Memory, key: int, feature: int, threshold: float) -> None:
    if 2 * memory.filled[0] >= len(memory.memos):
        for slot in range(len(memory.memos)):
            memory.memos[slot].key = 0
        memory.filled[0] = 0
    memo = memory.memos[_slot(memory.memos, key)]
    memory.filled[0] += memo.key == 0
    memo.key, memo.feature, memo.threshold = key, feature, threshold


@kernel
def _rate_cuts_without_each(
    data: Sorted, work: Work, memory: Memory, feature: int, label: int, size: int
) -> None:
    """One feature's best cut without each row of one class in turn.

    Taking the row from a side of n rows, n_c of them of its class, changes a cut's cost by
    step[n_c − 1] − step[n − 1]. So all cuts above the row change alike whichever row it is, and
    so do all cuts below it.
    """
    places, values, labels = work.places, data.values[feature], data.labels[feature]
    costs, step, least = memory.costs, data.step, least_side(size - 1, data.classes)
    total = work.totals[label]
    uncut = costs[0] + step[total - 1] - step[size - 1]

    best, best_cut, tries, remaining = NO_CUT, 0, 0, total
    for position in range(size - 1, -1, -1):
        cut = position + 1
        if remaining and least < cut <= size - least and costs[cut] != NO_CUT:
            tries += 1
            cost = costs[cut] + step[remaining - 1] - step[cut - 1]
            if cost <= best:
                best, best_cut = cost, cut - 1
        above = memory.above[position]
        above[0], above[1], above[2] = best, best_cut, tries
        remaining -= labels[places[position]] == label

    best, best_cut, tries, remaining = NO_CUT, 0, 0, total
    for position in range(size):
        allowed = remaining > 0 and least <= position < size - least and costs[position] != NO_CUT
        if allowed:
            tries += 1
            cost = costs[position] + step[remaining - 1] - step[size - position - 1]
            if cost < best:
                best, best_cut = cost, position
        if labels[places[position]] != label:
            continue
        remaining -= 1
        above = memory.above[position]
        cost, cut = (best, best_cut) if best <= above[0] else (above[0], above[1])
        candidate = memory.candidates[memory.owners[places[position]], feature]
        candidate.gain = 0.0
        if cost != NO_CUT:
            # Without a row whose value is its own, the cuts on its two sides are one.
            count = tries + above[2] - (allowed and costs[position + 1] != NO_CUT)
            low = values[places[cut - 1 + (cut > position)]]
            high = values[places[cut + (cut >= position)]]
            span = values[places[size - 1 - (position == size - 1)]]
            span -= values[places[int(position == 0)]]
            rate_cut(candidate, data.n_log_n, uncut - cost, cut, size - 1, count, span, low, high)


@kernel
def _rate_levels_without_each(
    data: Sorted, work: Work, memory: Memory, feature: int, label: int, size: int
) -> None:
    """One categorical feature's best level without each row of one class in turn.

    The row's own level competes with the best of the others: the best of all, or the runner-up.
    An offer is a test's (change in cost, first position, rows), so the least one wins.
    """
    places, values, labels = work.places, data.values[feature], data.labels[feature]
    step, least, total = data.step, least_side(size - 1, data.classes), work.totals[label]
    uncut_change = step[total - 1] - step[size - 1]
    best = second = (NO_CUT, 0, 0)
    tries = 0
    for rating in (False, True):
        start: Any = np.int64(0)
        while start < size:
            stop, change = isolate_level(data, work, feature, start, size)
            rows, alike, known = stop - start, 0, values[places[start]] != MISSING
            for place in places[start:stop]:
                alike += labels[place] == label
            offers = known and alike < total and least <= rows < size - least
            if offers and not rating:
                tries += 1
                offer = (change + step[total - alike - 1] - step[size - rows - 1], start, rows)
                if offer[0] < second[0]:
                    best, second = (offer, best) if offer[0] < best[0] else (best, offer)
            if alike and rating:
                offer, count = second if best[1] == start else best, tries - offers
                if known and least < rows <= size - least:
                    count += 1
                    own = (change + step[alike - 1] - step[rows - 1], start, rows - 1)
                    offer = own if own < offer else offer
                for place in places[start:stop]:
                    if labels[place] == label:
                        candidate = memory.candidates[memory.owners[place], feature]
                        candidate.gain, candidate.threshold = 0.0, values[places[offer[1]]]
                        if count:
                            saving, left = uncut_change - offer[0], offer[2]
                            rate_test(candidate, data.n_log_n, saving, left, size - 1, count - 1.0)
            start = stop


@kernel
def _remember_without_each(
    data: Sorted, work: Work, memory: Memory, rows: np.ndarray, key: int
) -> None:
    """Remember the test for these rows without each one of them."""
    size, places = len(rows), work.places
    count_classes(data.y, rows, work.totals)
    memory.costs[0] = uncut_cost(data.n_log_n, work.totals, size)
    for feature in range(len(work.candidates)):
        ranks, values, labels = data.ranks[feature], data.values[feature], data.labels[feature]
        sort_places(ranks, rows, work)
        for index in range(size):
            memory.owners[ranks[rows[index]]] = index
        for label in range(data.classes):
            work.below[label] = 0
        cost = memory.costs[0]
        for cut in range(1, size):
            cost += move_left(data.step, work, labels[places[cut - 1]], cut - 1, size)
            memory.costs[cut] = cost if values[places[cut - 1]] < values[places[cut]] else NO_CUT
        for label in range(data.classes):
            work.below[label] = 0
        for label in range(data.classes):
            if work.totals[label] and data.categorical[feature]:
                _rate_levels_without_each(data, work, memory, feature, label, size)
            elif work.totals[label]:
                _rate_cuts_without_each(data, work, memory, feature, label, size)
    for index in range(size):
        candidates = memory.candidates[index]
        feature = choose_feature(candidates, size - 1, (len(data.y) - 1) / data.classes)
        name = key ^ memory.row_keys[rows[index]]
        _remember(memory, name, feature, candidates[feature].threshold)


@kernel
def find_test(
    data: Sorted, work: Work, memory: Memory, rows: np.ndarray, held: int, on_path: bool
) -> tuple[int, float]:
    """The feature and threshold for these rows, whose classes are counted in `work.totals`.

    `held` is the row left out of the training set, or −1 for none.
    """
    key, memos = np.int64(0), memory.memos
    if held >= 0:
        for row in rows:
            key ^= memory.row_keys[row]
        memo = memos[_slot(memos, key)]
        if memo.key:
            return memo.feature, memo.threshold
    if on_path:
        # Solving for every row pays only if the node recurs, so the first visit leaves a mark.
        whole = key ^ memory.row_keys[held]
        if memos[_slot(memos, ~whole)].key:
            for index in range(len(rows)):
                work.guests[index] = rows[index]
            work.guests[len(rows)] = held
            _remember_without_each(data, work, memory, work.guests[: len(rows) + 1], whole)
            memo = memos[_slot(memos, key)]  # The last one stored, so it cannot have been cleared.
            return memo.feature, memo.threshold
        _remember(memory, ~whole, np.int64(LEAF), 0.0)
    rate_features(data, work, rows)
    feature = choose_feature(work.candidates, len(rows), (len(data.y) - (held >= 0)) / data.classes)
    threshold = work.candidates[feature].threshold
    if held >= 0:
        _remember(memory, key, feature, threshold)
    return feature, threshold
