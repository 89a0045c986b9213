"""Growing a subtree, with a queue in place of recursion."""

from typing import Any

import numpy as np

from fuzzysift.core.compiled import kernel
from fuzzysift.tree.layout import LEAF, Memory, Sorted, Work
from fuzzysift.tree.sharing import find_test
from fuzzysift.tree.splits import count_classes


@kernel
def goes_left(node: Any, value: float) -> bool:
    return value == node.threshold if node.by_level else value <= node.threshold


@kernel
def partition(X: np.ndarray, node: Any, rows: np.ndarray, spare: np.ndarray) -> int:
    """Move the rows that go left to the front, keeping their order, and return their number."""
    feature = np.uint64(node.feature)
    left = right = 0
    for index in range(len(rows)):
        row = rows[index]
        # Writing to both sides avoids a branch that cannot be predicted.
        rows[np.uint64(left)] = spare[np.uint64(right)] = row
        is_left = goes_left(node, X[row, feature])
        left += is_left
        right += not is_left
    for index in range(right):
        rows[np.uint64(left + index)] = spare[index]
    return left


@kernel
def hand_down(X: np.ndarray, work: Work, node: Any, cut: int, held: int) -> None:
    """Give the node's first `cut` rows to its left child, and the others to its right."""
    left, right = work.nodes[node.left], work.nodes[node.right]
    left.start, left.stop = node.start, node.start + cut
    right.start, right.stop = node.start + cut, node.stop
    left.on_path = node.on_path and goes_left(node, X[held, node.feature])
    right.on_path = node.on_path and not left.on_path


@kernel
def grow(data: Sorted, work: Work, memory: Memory, root: int, keep_test: bool, held: int) -> None:
    """Grow the subtree of the rows at `root`, then collapse the parts that correct no errors."""
    nodes, queue = work.nodes, work.queue
    queue[0], done, count = root, 0, 1
    while done < count:
        index = queue[done]
        done += 1
        node = nodes[index]
        rows = work.rows[node.start : node.stop]
        node.errors = node.leaf_errors = count_classes(data.y, rows, work.totals)
        if not (keep_test and index == root):
            node.feature = LEAF
            if len(rows) >= 4 and 1000 * node.leaf_errors > len(rows):
                node.feature, node.threshold = find_test(
                    data, work, memory, rows, held, node.on_path
                )
        if node.feature != LEAF:
            node.by_level = data.categorical[node.feature]
            cut = partition(data.X, node, rows, work.spare)
            node.left = queue[count] = index + 1
            node.right = queue[count + 1] = index + cut
            count += 2
            hand_down(data.X, work, node, cut, held)
    for position in range(count - 1, keep_test - 1, -1):
        node = nodes[queue[position]]
        if node.feature != LEAF:
            node.errors = nodes[node.left].errors + nodes[node.right].errors
            if node.errors >= 0.999 * node.leaf_errors:
                node.feature, node.errors = LEAF, node.leaf_errors
