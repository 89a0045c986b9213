"""Growing one Gini tree on memberships, which are mostly zero.

Memberships are rounded up to `STEPS` steps, so a node's values fit one 64-bit mask and nothing
is ever sorted. A column is read through its non-zero rows or the node's rows, whichever are fewer.
"""

from typing import NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from fuzzysift.compiled import kernel

STEPS = 63
LEAF = -1

# These kernels allocate nothing. Without reference counts, passing tuples of arrays is free.
borrowing_kernel = kernel(_nrt=False)


class Training(NamedTuple):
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


class Scratch(NamedTuple):
    random: np.ndarray  # The generator's state
    rows: np.ndarray  # The sample. Node i holds rows[first[i] : last[i]].
    first: np.ndarray
    last: np.ndarray
    depth: np.ndarray
    node_of: np.ndarray  # By row, and -1 out of the bag
    weights: np.ndarray  # By row, times its number of draws
    found: np.ndarray
    histogram: np.ndarray  # (STEPS + 1) × classes, all zero between uses
    totals: np.ndarray
    above: np.ndarray
    visits: np.ndarray  # How many nodes have been searched
    tried: np.ndarray  # By column, the last visit that drew it


def allocate(columns: int, rows: int, classes: int) -> tuple[Tree, Scratch]:
    def by_node() -> np.ndarray:
        return np.zeros(2 * rows, dtype=np.int64)

    return Tree(by_node(), by_node(), by_node(), by_node()), Scratch(
        random=np.zeros(1, dtype=np.uint64),
        rows=np.zeros(rows, dtype=np.uint32),
        first=by_node(),
        last=by_node(),
        depth=by_node(),
        node_of=np.zeros(rows, dtype=np.int32),
        weights=np.zeros(rows, dtype=np.int64),
        found=np.zeros(rows + 1, dtype=np.uint32),
        histogram=np.zeros((STEPS + 1, classes), dtype=np.int64),
        totals=np.zeros(classes, dtype=np.int64),
        above=np.zeros(classes, dtype=np.int64),
        visits=np.zeros(1, dtype=np.int64),
        tried=np.zeros(columns, dtype=np.int64),
    )


@borrowing_kernel
def draw(random: np.ndarray, bound: int) -> int:
    """A random integer in [0, bound), by SplitMix64."""
    random[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = random[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(((bits >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))


@intrinsic
def _lowest_bit(_context, _mask):
    def generate(context, builder, _signature, arguments):
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), generate


@borrowing_kernel
def _fill_histogram(data: Training, work: Scratch, node: int, column: int) -> int:
    """Add up the node's non-zero rows by step and class. Return the mask of steps that occur."""
    steps, count = data.steps[column], np.uint64(0)
    # Each row is written and then kept or not, since a branch here could not be predicted.
    if data.starts[column + 1] - data.starts[column] < work.last[node] - work.first[node]:
        for entry in range(np.uint64(data.starts[column]), np.uint64(data.starts[column + 1])):
            row = data.nonzero[entry]
            work.found[count] = row
            count += np.uint64(work.node_of[row] == node)
    else:
        for entry in range(np.uint64(work.first[node]), np.uint64(work.last[node])):
            row = work.rows[entry]
            work.found[count] = row
            count += np.uint64(steps[row] > 0)
    mask = 0
    for entry in range(count):
        row = work.found[entry]
        work.histogram[steps[row], data.labels[row]] += work.weights[row]
        mask |= 1 << (STEPS - np.int64(steps[row]))
    return mask


@borrowing_kernel
def _best_threshold(work: Scratch, mask: int, total: int) -> tuple[float, int]:
    """The highest Σ L_k² / L + Σ R_k² / R over the splits between steps, and its threshold.

    L_k and R_k weigh class k on the two sides. The score is 0 if there is no split. Empties
    the histogram.
    """
    for label in range(len(work.totals)):
        work.above[label] = 0
    best, threshold, upper = 0.0, 0, 0
    while mask:
        step = STEPS - _lowest_bit(mask)
        mask &= mask - 1
        upper_squares = lower_squares = 0.0
        for label in range(len(work.totals)):
            weight = work.histogram[np.uint64(step), label]
            work.histogram[np.uint64(step), label] = 0
            upper += weight
            work.above[label] += weight
            upper_squares += float(work.above[label]) ** 2
            lower_squares += float(work.totals[label] - work.above[label]) ** 2
        score = upper_squares / upper + lower_squares / max(total - upper, 1)
        if score > best and upper < total:
            best, threshold = score, (step + max(STEPS - _lowest_bit(mask), 0)) // 2
    return best, threshold


@borrowing_kernel
def _best_split(data: Training, work: Scratch, node: int, total: int) -> tuple[int, int]:
    """The best (column, threshold) among distinct random columns, or LEAF if none splits."""
    best, best_column, best_threshold = 0.0, LEAF, 0
    work.visits[0] += 1
    visit = work.visits[0]
    for _ in range(data.candidates):
        column = draw(work.random, len(data.steps))
        while work.tried[column] == visit:
            column = draw(work.random, len(data.steps))
        work.tried[column] = visit
        score, threshold = _best_threshold(work, _fill_histogram(data, work, node, column), total)
        if score > best:
            best, best_column, best_threshold = score, column, threshold
    return best_column, best_threshold


@borrowing_kernel
def _weigh(data: Training, work: Scratch, node: int) -> tuple[int, int]:
    """Total the node's classes. Return its weight and its heaviest class."""
    for label in range(len(work.totals)):
        work.totals[label] = 0
    for entry in range(np.uint64(work.first[node]), np.uint64(work.last[node])):
        row = work.rows[entry]
        work.node_of[row] = node
        work.totals[data.labels[row]] += work.weights[row]
    total, heaviest = 0, np.int64(data.labels[work.rows[work.first[node]]])
    for label in range(len(work.totals)):
        total += work.totals[label]
        if work.totals[label] > work.totals[heaviest]:
            heaviest = label
    return total, heaviest


@borrowing_kernel
def _partition(steps: np.ndarray, threshold: int, work: Scratch, node: int) -> int:
    """Move the node's rows at or below the threshold to the front. Return where the rest start."""
    middle = np.uint64(work.first[node])
    for entry in range(np.uint64(work.first[node]), np.uint64(work.last[node])):
        row = work.rows[entry]
        work.rows[entry] = work.rows[middle]
        work.rows[middle] = row
        middle += np.uint64(steps[row] <= threshold)
    return np.int64(middle)


@borrowing_kernel
def grow(data: Training, tree: Tree, work: Scratch, sampled: int) -> int:
    """Split work.rows[:sampled] until nodes are pure, too deep or unsplittable. Count the nodes."""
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
