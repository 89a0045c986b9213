"""Growing one Gini tree on memberships, which are mostly zero.

Memberships are rounded up to `STEPS` steps, so a node's values fit one 64-bit mask and nothing
is ever sorted. A column is read through its non-zero rows or the node's rows, whichever are fewer.
"""

from typing import NamedTuple

import numpy as np

from fuzzysift.core.compiled import kernel
from fuzzysift.selection.primitives import draw, lowest_bit

STEPS = 63
LEAF = -1
HALF = 2**32 - 1


class ForestRows(NamedTuple):
    steps: np.ndarray  # columns × rows, 0 to STEPS
    starts: np.ndarray  # Column c's non-zero rows are nonzero[starts[c] : starts[c + 1]].
    nonzero: np.ndarray
    labels: np.ndarray
    weights: np.ndarray  # Positive integers, so that every sum is exact.
    units: np.ndarray
    candidates: int
    max_depth: int


class Tree(NamedTuple):
    column: np.ndarray  # LEAF for a leaf
    threshold: np.ndarray  # Steps above it go to the child after `child`.
    child: np.ndarray
    label: np.ndarray


class TreeScratch(NamedTuple):
    random: np.ndarray  # The generator's state
    rows: np.ndarray  # The sample. Node i holds rows[first[i] : last[i]].
    first: np.ndarray
    last: np.ndarray
    depth: np.ndarray
    weights: np.ndarray  # By row, times its number of draws
    packed: np.ndarray  # With two classes: the weight, in the upper half for the second class
    in_node: np.ndarray  # `packed` for the rows of the node being split, and 0 for the others
    found: np.ndarray
    histogram: np.ndarray  # (STEPS + 1) × classes, all zero between uses
    by_step: np.ndarray  # The same for two classes, packed
    totals: np.ndarray
    above: np.ndarray
    visits: np.ndarray  # How many nodes have been searched
    tried: np.ndarray  # By column, the last visit that drew it


def allocate(columns: int, rows: int, classes: int) -> tuple[Tree, TreeScratch]:
    def by_node() -> np.ndarray:
        return np.zeros(2 * rows, dtype=np.int64)

    return Tree(by_node(), by_node(), by_node(), by_node()), TreeScratch(
        random=np.zeros(1, dtype=np.uint64),
        rows=np.zeros(rows, dtype=np.uint32),
        first=by_node(),
        last=by_node(),
        depth=by_node(),
        in_node=np.zeros(rows, dtype=np.int64),
        weights=np.zeros(rows, dtype=np.int64),
        packed=np.zeros(rows, dtype=np.int64),
        found=np.zeros(rows + 1, dtype=np.uint32),
        histogram=np.zeros((STEPS + 1, classes), dtype=np.int64),
        by_step=np.zeros(STEPS + 1, dtype=np.int64),
        totals=np.zeros(classes, dtype=np.int64),
        above=np.zeros(classes, dtype=np.int64),
        visits=np.zeros(1, dtype=np.int64),
        tried=np.zeros(columns, dtype=np.int64),
    )


@kernel
def _find_nonzero(
    data: ForestRows, work: TreeScratch, node: int, column: int
) -> tuple[np.uint64, int]:
    """List the node's non-zero rows in `work.found`. Return their number and packed weight."""
    count, both = np.uint64(0), 0
    # Each row is written and then kept or not, since a branch here could not be predicted.
    if data.starts[column + 1] - data.starts[column] < work.last[node] - work.first[node]:
        for entry in range(np.uint64(data.starts[column]), np.uint64(data.starts[column + 1])):
            row = data.nonzero[entry]
            work.found[count] = row
            count += np.uint64(work.in_node[row] > 0)
            both += work.in_node[row]
    else:
        steps = data.steps[column]
        for entry in range(np.uint64(work.first[node]), np.uint64(work.last[node])):
            row = work.rows[entry]
            work.found[count] = row
            count += np.uint64(steps[row] > 0)
        for entry in range(count):
            both += work.packed[work.found[entry]]
    return count, both


@kernel
def _threshold(step: int, lower_steps: int) -> int:
    """Halfway from `step` to the next one down in a mask, which has bit STEPS - s for step s."""
    return (step + max(STEPS - lowest_bit(lower_steps), 0)) // 2


@kernel
def _split_many(
    data: ForestRows, work: TreeScratch, column: int, count: int, total: int
) -> tuple[float, int]:
    """The highest Σ L_k² / L + Σ R_k² / R over the column's splits, and its threshold.

    L_k and R_k weigh class k on the two sides. The score is -1 if there is no split.
    """
    steps, mask = data.steps[column], 0
    for entry in range(count):
        row = work.found[entry]
        work.histogram[steps[row], data.labels[row]] += work.weights[row]
        mask |= 1 << (STEPS - steps[row])
    for label in range(len(work.totals)):
        work.above[label] = 0
    best, threshold, upper = -1.0, 0, 0
    while mask:
        step = STEPS - lowest_bit(mask)
        mask &= mask - 1
        upper_squares = lower_squares = 0
        for label in range(len(work.totals)):
            weight = work.histogram[np.uint64(step), label]
            work.histogram[np.uint64(step), label] = 0
            upper += weight
            work.above[label] += weight
            upper_squares += work.above[label] ** 2
            lower_squares += (work.totals[label] - work.above[label]) ** 2
        score = upper_squares / upper + lower_squares / max(total - upper, 1)
        if score > best and upper < total:
            best, threshold = score, _threshold(step, mask)
    return best, threshold


@kernel
def _gain(first: int, second: int, work: TreeScratch) -> float:
    """For two classes with these weights on one side, a rising function of the Gini gain.

    It is (first × all second - second × all first)² / (L R), and NaN if a side is empty.
    """
    excess = float(first * work.totals[1] - second * work.totals[0])
    side = first + second
    return excess * excess / (side * (work.totals[0] + work.totals[1] - side))


@kernel
def _split_two(data: ForestRows, work: TreeScratch, column: int, count: int) -> tuple[float, int]:
    """As `_split_many` by `_gain`, with both classes' weights in the halves of one integer."""
    steps, mask = data.steps[column], 0
    for entry in range(count):
        row = work.found[entry]
        work.by_step[steps[row]] += work.packed[row]
        mask |= 1 << (STEPS - steps[row])
    best, best_mask, upper = -1.0, 0, 0
    while mask:
        step = np.uint64(STEPS - lowest_bit(mask))
        upper += work.by_step[step]
        work.by_step[step] = 0
        score = _gain(upper & HALF, upper >> 32, work)
        best_mask = mask if score > best else best_mask
        best = score if score > best else best
        mask &= mask - 1
    return best, _threshold(STEPS - lowest_bit(best_mask), best_mask & (best_mask - 1))


@kernel
def _best_split(data: ForestRows, work: TreeScratch, node: int, total: int) -> tuple[int, int]:
    """The best (column, threshold) among distinct random columns, or LEAF if none splits."""
    best, best_column, best_threshold = -1.0, LEAF, 0
    rows = work.rows[work.first[node] : work.last[node]]
    for row in rows:
        work.in_node[row] = work.packed[row]
    work.visits[0] += 1
    none = np.int64(0)  # A literal would compile `_gain` again.
    for _ in range(data.candidates):
        column = draw(work.random, len(data.steps))
        while work.tried[column] == work.visits[0]:
            column = draw(work.random, len(data.steps))
        work.tried[column] = work.visits[0]
        count, both = _find_nonzero(data, work, node, column)
        if len(work.totals) != 2:
            score, threshold = _split_many(data, work, column, count, total)
        # No split does better than to part one class's non-zero rows from all other rows.
        elif (_gain(both & HALF, none, work) > best) | (_gain(none, both >> 32, work) > best):
            score, threshold = _split_two(data, work, column, count)
        else:
            continue
        if score > best:
            best, best_column, best_threshold = score, column, threshold
    for row in rows:
        work.in_node[row] = 0
    return best_column, best_threshold


@kernel
def _weigh(data: ForestRows, work: TreeScratch, node: int) -> tuple[int, np.int64]:
    """Total the node's classes. Return its weight and its heaviest class."""
    for label in range(len(work.totals)):
        work.totals[label] = 0
    both = 0
    for entry in range(np.uint64(work.first[node]), np.uint64(work.last[node])):
        row = work.rows[entry]
        both += work.packed[row]
        if len(work.totals) != 2:
            work.totals[data.labels[row]] += work.weights[row]
    if len(work.totals) == 2:
        work.totals[0], work.totals[1] = both & HALF, both >> 32
    total, heaviest = 0, np.int64(data.labels[work.rows[work.first[node]]])
    for label in range(len(work.totals)):
        total += work.totals[label]
        if work.totals[label] > work.totals[heaviest]:
            heaviest = np.int64(label)
    return total, heaviest


@kernel
def _partition(steps: np.ndarray, threshold: int, work: TreeScratch, node: int) -> np.int64:
    """Move the node's rows at or below the threshold to the front. Return where the rest start."""
    middle = np.uint64(work.first[node])
    for entry in range(np.uint64(work.first[node]), np.uint64(work.last[node])):
        row = work.rows[entry]
        work.rows[entry] = work.rows[middle]
        work.rows[middle] = row
        middle += np.uint64(steps[row] <= threshold)
    return np.int64(middle)


@kernel
def grow(data: ForestRows, tree: Tree, work: TreeScratch, sampled: int) -> int:
    """Split work.rows[:sampled] until nodes are pure, too deep or unsplittable. Count the nodes."""
    for row in range(len(data.labels)):
        work.packed[row] = work.weights[row] << (32 if data.labels[row] else 0)
    work.first[0], work.last[0], work.depth[0] = 0, sampled, 0
    node, nodes = np.int64(0), 1
    while node < nodes:
        total, tree.label[node] = _weigh(data, work, node)
        tree.column[node] = LEAF
        if work.totals[tree.label[node]] < total and work.depth[node] < data.max_depth:
            tree.column[node], tree.threshold[node] = _best_split(data, work, node, total)
        if tree.column[node] != LEAF:
            middle = _partition(data.steps[tree.column[node]], tree.threshold[node], work, node)
            work.first[nodes], work.last[nodes] = work.first[node], middle
            work.first[nodes + 1], work.last[nodes + 1] = middle, work.last[node]
            work.depth[nodes] = work.depth[nodes + 1] = work.depth[node] + 1
            tree.child[node] = nodes
            nodes += 2
        node += 1
    return nodes
