"""The arrays that the tree's kernels read and write. The kernels themselves allocate nothing."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import xlogy

from fuzzysift.core.compiled import kernel, thread_map

LEAF = -1  # In place of a node's feature.
MISSING = -np.inf  # Sorts below every value, and needs nothing learned from other rows.
# Entropies are summed as integers of this many units per bit. The sums are then exact in any
# order, so ties are true ties, and leaving a row out gives the same digits as refitting.
UNITS_PER_BIT = 2**28
NO_CUT = 2**62  # Above the cost of any cut.

NODE = np.dtype(
    [
        ("threshold", np.float64),  # Values at or below it go left.
        ("estimate", np.float64),  # The subtree's pessimistic errors.
        ("feature", np.int64),
        ("left", np.int64),
        ("right", np.int64),
        ("start", np.int64),  # The node holds `Work.rows[start:stop]`.
        ("stop", np.int64),
        ("leaf_errors", np.int64),  # Training errors if the node were a leaf.
        ("errors", np.int64),  # The subtree's training errors.
        ("leaves", np.int64),
        ("by_level", np.bool_),  # The threshold is a level's code, and only that level goes left.
        ("missing_left", np.bool_),
        ("on_path", np.bool_),  # The row that is left out would reach this node.
    ],
    align=True,
)
CANDIDATE = np.dtype([("gain", np.float64), ("ratio", np.float64), ("threshold", np.float64)])
TASK = np.dtype([("node", np.int64), ("opened", np.bool_), ("raised", np.bool_)], align=True)
VISIT = np.dtype([("node", np.int64), ("start", np.int64), ("stop", np.int64)])
MEMO = np.dtype([("key", np.int64), ("feature", np.int64), ("threshold", np.float64)])


# Importing a kernel from here also ties the importer's cache to the constants above.
@kernel
def uncut_cost(n_log_n: np.ndarray, totals: np.ndarray, size: int) -> int:
    """A node's entropy times its rows, in units: n log n − Σ over classes of n_c log n_c."""
    cost = n_log_n[size]
    for total in totals:
        cost -= n_log_n[total]
    return cost


class Sorted(NamedTuple):
    """The training set, with each feature sorted once."""

    X: np.ndarray  # rows × features
    y: np.ndarray
    categorical: np.ndarray
    ranks: np.ndarray  # features × rows: each row's place in the feature's order.
    values: np.ndarray  # features × rows, in that order.
    labels: np.ndarray  # features × rows, in that order.
    lower_rows: np.ndarray  # For a feature of two values, the rows with the lower one. Else 0.
    n_log_n: np.ndarray  # n log₂ n, in units.
    step: np.ndarray  # n_log_n[n + 1] − n_log_n[n]
    classes: int

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray, categorical: np.ndarray, n_jobs: int | None) -> Self:
        rows, features = X.shape
        y = y.astype(np.uint32)
        values = X.T.copy()
        ranks, labels = np.empty((2, features, rows), np.uint32)
        width = max(1, 2**16 // rows)

        def sort(first: int) -> None:
            block = slice(first, first + width)
            order = values[block].argsort(axis=1)
            labels[block] = y[order]
            order += rows * np.arange(len(order))[:, None]
            values[block] = values[block].ravel()[order]
            ranks[block].ravel()[order] = np.arange(rows, dtype=np.uint32)

        thread_map(sort, range(0, features, width), n_jobs)
        lowest = (values == values[:, :1]).sum(axis=1)
        highest = (values == values[:, -1:]).sum(axis=1)
        lower_rows = np.where(lowest + highest == rows, lowest, 0)
        sizes = np.arange(rows + 2)
        n_log_n = np.rint(xlogy(sizes, sizes) / np.log(2) * UNITS_PER_BIT).astype(np.int64)
        classes = int(y.max()) + 1
        step = np.diff(n_log_n)
        return cls(X, y, categorical, ranks, values, labels, lower_rows, n_log_n, step, classes)


class Work(NamedTuple):
    """One thread's tree and scratch space.

    A subtree grown on n rows has under n nodes, and owns the n − 1 slots from its root's on.
    So it can be regrown in place.
    """

    nodes: np.ndarray
    rows: np.ndarray
    guests: np.ndarray  # A copy of some rows, free to be reordered.
    spare: np.ndarray
    places: np.ndarray  # A node's ranks in one feature, ascending.
    bits: np.ndarray  # One bit a rank, and
    used_words: np.ndarray  # one bit for each word of `bits` that is not zero.
    totals: np.ndarray  # A node's rows by class.
    below: np.ndarray  # The same, for the left of a cut.
    queue: np.ndarray
    tasks: np.ndarray  # The stack of local pruning.
    visits: np.ndarray  # The stack that sends `guests` down a subtree.
    candidates: np.ndarray  # Each feature's best cut.

    @classmethod
    def of(cls, data: Sorted) -> Self:
        rows, features = data.X.shape
        return cls(
            nodes=np.zeros(rows + 1, NODE),
            rows=np.zeros(rows + 1, np.uint32),
            guests=np.zeros(rows + 1, np.uint32),
            spare=np.zeros(rows + 1, np.uint32),
            places=np.zeros(rows + 1, np.uint32),
            bits=np.zeros(rows // 64 + 1, np.int64),
            used_words=np.zeros(rows // 64**2 + 1, np.int64),
            totals=np.zeros(data.classes, np.int64),
            below=np.zeros(data.classes, np.int64),
            queue=np.zeros(rows + 1, np.int64),
            tasks=np.zeros(rows + 1, TASK),
            visits=np.zeros(rows + 1, VISIT),
            candidates=np.zeros(features, CANDIDATE),
        )


class Memory(NamedTuple):
    """The splits that one thread's leave-one-out trees share. Empty for a single fit."""

    row_keys: np.ndarray  # Random numbers. Their exclusive or names a set of rows.
    memos: np.ndarray  # A hash table with linear probing. Key 0 marks a free slot.
    filled: np.ndarray  # One number: the slots in use.
    candidates: np.ndarray  # rows × features: the best cuts without each row.
    owners: np.ndarray  # By rank: the row's position among the node's rows.
    costs: np.ndarray  # By cut: its cost with all the node's rows.
    above: np.ndarray  # By position: the best cost, its cut and the number of cuts above it.

    @classmethod
    def of(cls, rows: int, features: int) -> Self:
        slots = max(min(128 * rows, 2**22), 8 * rows)
        return cls(
            np.random.default_rng(0).integers(1, 2**63, rows),
            np.zeros(1 << slots.bit_length(), MEMO),
            np.zeros(1, np.int64),
            np.zeros((rows, features), CANDIDATE),
            np.zeros(rows + 1, np.int64),
            np.zeros(rows + 1, np.int64),
            np.zeros((rows + 1, 3), np.int64),
        )
