"""The kernels that Python calls: fit a tree, predict each row without it, and find leaves."""

from typing import Any

import numpy as np

from fuzzysift.core.compiled import kernel
from fuzzysift.tree.growing import goes_left, grow
from fuzzysift.tree.layout import LEAF, MISSING, Memory, Sorted, Work
from fuzzysift.tree.pruning import list_nodes, prune_globally, prune_locally
from fuzzysift.tree.splits import count_classes


@kernel
def _settle(data: Sorted, work: Work, node: Any, held: int) -> None:
    """Lower the threshold to a training value, and choose the side for missing values."""
    if node.by_level:
        node.missing_left = False
        return
    values = data.values[node.feature]
    low, high = 0, len(values)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if values[middle] <= node.threshold else (low, middle)
    if held >= 0 and data.ranks[node.feature, held] == low:
        low -= 1
    node.threshold = values[low]
    left = work.nodes[node.left]
    node.missing_left = 2 * (left.stop - left.start) >= node.stop - node.start
    if values[0] == MISSING and not node.missing_left:
        for row in work.rows[left.start : left.stop]:
            node.missing_left |= data.X[row, node.feature] == MISSING


@kernel
def _next_node(node: Any, value: float) -> int:
    is_left = node.missing_left if value == MISSING else goes_left(node, value)
    return node.left if is_left else node.right


@kernel
def _majority(data: Sorted, work: Work, node: Any, preferred: int) -> int:
    """The node's largest class. A tie goes to `preferred`, or else to the first."""
    count_classes(data.y, work.rows[node.start : node.stop], work.totals)
    best = preferred
    for label in range(data.classes):
        if work.totals[label] > work.totals[best]:
            best = label
    return best


@kernel
def build(data: Sorted, work: Work, memory: Memory, held: int) -> int:
    """Build the tree without row `held` in `work.nodes`, and return the class it gives that row.

    With `held` = −1, build it on all rows, list its nodes in `work.queue` and return their number.
    """
    size = 0
    for row in range(len(data.y)):
        work.rows[size] = row
        size += row != held
    node = work.nodes[0]
    node.start, node.stop, node.on_path = 0, size, held >= 0
    tasks, depth = work.tasks, np.int64(1)
    tasks[0].node, tasks[0].opened, tasks[0].raised = 0, False, False
    while depth:
        grow(data, work, memory, tasks[depth - 1].node, tasks[depth - 1].raised, held)
        depth = prune_locally(data, work, depth, held)
    prune_globally(work)
    if held < 0:
        count = list_nodes(work)
        for index in work.queue[:count]:
            if work.nodes[index].feature != LEAF:
                _settle(data, work, work.nodes[index], held)
        return count
    while node.feature != LEAF:
        _settle(data, work, node, held)
        node = work.nodes[_next_node(node, data.X[held, node.feature])]
    commonest = _majority(data, work, work.nodes[0], np.int64(0))
    return _majority(data, work, node, commonest)


@kernel
def find_leaves(nodes: np.ndarray, X: np.ndarray, leaves: np.ndarray) -> None:
    for row in range(len(X)):
        index = 0
        while nodes[index].feature != LEAF:
            index = _next_node(nodes[index], X[row, nodes[index].feature])
        leaves[row] = index
