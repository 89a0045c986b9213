"""What permuting each column costs one tree on its held-out rows, with a bit for each row.

Permute a column at its splits one by one, from the root down. Each such step changes the answer
only for rows that reach the split and now turn the other way, and all below it is still as it was.
So the loss is a sum over splits, and no row is predicted twice.
"""

from typing import NamedTuple

import numpy as np

from fuzzysift.core.compiled import kernel
from fuzzysift.selection.primitives import WORD, bits_above, lowest_bit
from fuzzysift.selection.tree import LEAF, ForestRows, Tree

WORDS = 8
BLOCK = WORDS * WORD  # Rows that are followed at a time.
OWN, PERMUTED = 0, 1
NONE = 2**32 - 1


class Paths(NamedTuple):
    """The ways of one block of rows through a tree. Masks are WORDS long."""

    parent: np.ndarray
    splits: np.ndarray  # By column: the start of a list of the nodes that split on it
    next_split: np.ndarray  # By node: the rest of that list, or NONE
    values: np.ndarray  # One column's OWN and PERMUTED steps
    members: np.ndarray  # By class
    enters: np.ndarray  # Nodes × OWN and PERMUTED: the rows that its parent's test sends here
    right: np.ndarray  # By node: the rows that would get their class if they started here
    changed: np.ndarray

    @classmethod
    def of(cls, columns: int, nodes: int, classes: int) -> "Paths":
        return cls(
            parent=np.zeros(nodes, dtype=np.uint32),
            splits=np.zeros(columns, dtype=np.uint32),
            next_split=np.zeros(nodes, dtype=np.uint32),
            values=np.zeros((2, BLOCK), dtype=np.uint8),
            members=np.zeros((classes, WORDS), dtype=np.int64),
            enters=np.zeros((nodes, 2, WORDS), dtype=np.int64),
            right=np.zeros((nodes, WORDS), dtype=np.int64),
            changed=np.zeros(WORDS, dtype=np.int64),
        )


@kernel
def _link(tree: Tree, paths: Paths, nodes: int) -> None:
    for node in range(nodes):
        if tree.column[node] != LEAF:
            paths.splits[tree.column[node]] = NONE
    for node in range(nodes):
        if tree.column[node] != LEAF:
            paths.parent[tree.child[node]] = paths.parent[tree.child[node] + 1] = node
            paths.next_split[node] = paths.splits[tree.column[node]]
            paths.splits[tree.column[node]] = node


@kernel
def _gather(steps: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
    for place in range(np.uint64(min(len(rows), len(values)))):
        values[place] = steps[rows[place]]


@kernel
def _mark_turns(tree: Tree, paths: Paths, column: int) -> None:
    """Test the column's values at each of its splits."""
    node = paths.splits[column]
    while node != NONE:
        low, high = paths.enters[tree.child[node]], paths.enters[tree.child[node] + 1]
        threshold = np.uint8(tree.threshold[node])
        for kind in range(2):
            for word in range(WORDS):
                upper = bits_above(paths.values[kind], WORD * word, threshold)
                low[kind, word], high[kind, word] = ~upper, upper
        node = paths.next_split[node]


@kernel
def _mark_right(tree: Tree, paths: Paths, nodes: int) -> None:
    for node in range(nodes - 1, -1, -1):
        right = paths.right[node]
        if tree.column[node] == LEAF:
            for word in range(WORDS):
                right[word] = paths.members[tree.label[node], word]
        else:
            low, high = paths.right[tree.child[node]], paths.right[tree.child[node] + 1]
            upper = paths.enters[tree.child[node] + 1, OWN]
            for word in range(WORDS):
                right[word] = upper[word] & high[word] | ~upper[word] & low[word]


@kernel
def _loss_at(data: ForestRows, tree: Tree, paths: Paths, node: int, rows: np.ndarray) -> int:
    """The weight of right answers that this split loses, once those above it are permuted."""
    low, high = paths.right[tree.child[node]], paths.right[tree.child[node] + 1]
    turns, changed = paths.enters[tree.child[node]], paths.changed
    for word in range(WORDS):
        changed[word] = (turns[OWN, word] ^ turns[PERMUTED, word]) & (low[word] ^ high[word])
    below, column = np.uint32(node), tree.column[node]
    while below:
        kind = np.uint64(tree.column[paths.parent[below]] == column)
        for word in range(WORDS):
            changed[word] &= paths.enters[below, kind, word]
        below = paths.parent[below]
    lost = 0
    for word in range(WORDS):
        bits = changed[word]
        while bits:
            bit = lowest_bit(bits)
            was_right = paths.right[node, word] >> bit & 1
            lost += data.weights[rows[WORD * word + bit]] * (2 * was_right - 1)
            bits &= bits - 1
    return lost


@kernel
def count_losses(
    data: ForestRows,
    tree: Tree,
    paths: Paths,
    nodes: int,
    held_out: np.ndarray,
    shift: np.ndarray,
    lost: np.ndarray,
) -> None:
    """Add to `lost` the weight of right answers that each column loses.

    A row takes its permuted value from the row `shift[column]` places further along `held_out`.
    """
    _link(tree, paths, nodes)
    for start in range(0, len(held_out), BLOCK):
        rows = held_out[start : start + BLOCK]
        for label in range(len(paths.members)):
            for word in range(WORDS):
                paths.members[label, word] = 0
        for place in range(len(rows)):
            paths.members[data.labels[rows[place]], place // WORD] |= 1 << place % WORD
        for node in range(nodes):
            column = tree.column[node]
            if column != LEAF and paths.splits[column] == node:
                steps, permuted = data.steps[column], paths.values[PERMUTED][: len(rows)]
                donors = held_out[(start + shift[column]) % len(held_out) :]
                _gather(steps, rows, paths.values[OWN])
                _gather(steps, donors, permuted)
                _gather(steps, held_out, permuted[len(donors) :])
                _mark_turns(tree, paths, column)
        _mark_right(tree, paths, nodes)
        for node in range(nodes):
            if tree.column[node] != LEAF:
                lost[tree.column[node]] += _loss_at(data, tree, paths, node, rows)
