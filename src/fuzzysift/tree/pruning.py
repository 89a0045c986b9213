"""Local pruning by pessimistic error estimates, and global pruning by cost and complexity."""

import math
from typing import Any

from fuzzysift.core.compiled import kernel
from fuzzysift.tree.growing import hand_down, partition
from fuzzysift.tree.layout import LEAF, Sorted, Work
from fuzzysift.tree.splits import count_classes

CONFIDENCE = 0.25
Z = 0.6925  # The normal deviate that C5.0 takes for that confidence.
SLACK = 0.1  # The simpler tree wins unless its estimate is worse by more than this.


@kernel
def _leaf_estimate(size: int, errors: int) -> float:
    """n (1 − 0.25^(1/n)) without errors, else n times the Wilson bound for errors + ½."""
    if errors == 0:
        return size * (1 - math.exp(math.log(CONFIDENCE) / size))
    wrong = errors + 0.5
    spread = Z * math.sqrt(wrong * (1 - wrong / size) + Z * Z / 4)
    return size * (wrong + Z * Z / 2 + spread) / (size + Z * Z)


@kernel
def _child_to_raise(work: Work, node: Any) -> int:
    """The largest child that holds a tenth of the rows and tests another feature, or LEAF."""
    best, most = LEAF, 0
    for index in (node.left, node.right):
        child = work.nodes[index]
        size = child.stop - child.start
        tests_another = child.feature != LEAF and child.feature != node.feature
        if tests_another and 10 * size >= node.stop - node.start and size > most:
            best, most = index, size
    return best


@kernel
def _raised_estimate(data: Sorted, work: Work, child: int, sibling: int) -> float:
    """The estimate for `child` if it took its sibling's rows too. Only those rows are moved."""
    nodes, guests, visits = work.nodes, work.guests, work.visits
    arrivals = work.rows[nodes[sibling].start : nodes[sibling].stop]
    for position in range(len(arrivals)):
        guests[position] = arrivals[position]
    estimate = nodes[child].estimate
    visits[0].node, visits[0].start, visits[0].stop = child, 0, len(arrivals)
    depth = 1
    while depth:
        depth -= 1
        node, start, stop = nodes[visits[depth].node], visits[depth].start, visits[depth].stop
        if node.feature == LEAF:
            count_classes(data.y, work.rows[node.start : node.stop], work.totals)
            largest = node.stop - node.start - node.leaf_errors
            for row in guests[start:stop]:
                work.totals[data.y[row]] += 1
                largest = max(largest, work.totals[data.y[row]])
            size = node.stop - node.start + stop - start
            estimate += _leaf_estimate(size, size - largest) - node.estimate
            continue
        middle = start + partition(data.X, node, guests[start:stop], work.spare)
        if start < middle:
            visits[depth].node, visits[depth].start, visits[depth].stop = node.left, start, middle
            depth += 1
        if middle < stop:
            visits[depth].node, visits[depth].start, visits[depth].stop = node.right, middle, stop
            depth += 1
    return estimate


@kernel
def _simplify(data: Sorted, work: Work, node: Any) -> int:
    """Make the node a leaf, keep it, or give it a child's test. Return that child, or LEAF."""
    as_leaf = _leaf_estimate(node.stop - node.start, node.leaf_errors)
    if node.feature == LEAF:
        node.estimate = as_leaf
        return LEAF
    node.estimate = work.nodes[node.left].estimate + work.nodes[node.right].estimate
    child, raised = _child_to_raise(work, node), math.inf
    if child != LEAF:
        raised = _raised_estimate(data, work, child, node.left + node.right - child)
    if as_leaf <= min(node.estimate, raised) + SLACK:
        node.feature, node.estimate = LEAF, as_leaf
    elif raised <= node.estimate + SLACK:
        heir = work.nodes[child]
        node.feature, node.threshold, node.by_level = heir.feature, heir.threshold, heir.by_level
        node.left, node.right = heir.left, heir.right
        return child
    return LEAF


@kernel
def prune_locally(data: Sorted, work: Work, depth: int, held: int) -> int:
    """Work off the `depth` tasks on the stack, simplifying each node after its children.

    A raised subtree is pruned again. If it must first be regrown below its test, which happens
    only once, pause with its task on top. Return the number of tasks left.
    """
    nodes, tasks = work.nodes, work.tasks
    while depth:
        task = tasks[depth - 1]
        node = nodes[task.node]
        if not task.opened:
            task.opened = True
            rows = work.rows[node.start : node.stop]
            if task.raised:  # The node has other rows than it was grown on.
                node.leaf_errors = count_classes(data.y, rows, work.totals)
            if node.feature != LEAF:
                if task.raised:
                    hand_down(data.X, work, node, partition(data.X, node, rows, work.spare), held)
                for index in (node.right, node.left):
                    below = tasks[depth]
                    below.node, below.opened, below.raised = index, False, task.raised
                    depth += 1
                continue
        child = _simplify(data, work, node)
        if child == LEAF:
            depth -= 1
            continue
        share = (nodes[child].stop - nodes[child].start) / (node.stop - node.start)
        regrow = share < 0.95 and not task.raised
        task.opened, task.raised = False, True
        if regrow:
            break
    return depth


@kernel
def list_nodes(work: Work) -> int:
    """Queue the nodes breadth first, update their errors and leaves, and return their number."""
    nodes, queue = work.nodes, work.queue
    queue[0], done, count = 0, 0, 1
    while done < count:
        node = nodes[queue[done]]
        done += 1
        if node.feature != LEAF:
            queue[count], queue[count + 1] = node.left, node.right
            count += 2
    for position in range(count - 1, -1, -1):
        node = nodes[queue[position]]
        node.errors, node.leaves = node.leaf_errors, 1
        if node.feature != LEAF:
            node.errors = nodes[node.left].errors + nodes[node.right].errors
            node.leaves = nodes[node.left].leaves + nodes[node.right].leaves
    return count


@kernel
def prune_globally(work: Work) -> None:
    """Spend √(E (1 − E / N)) more training errors on the subtrees that add fewest per leaf."""
    nodes, queue, root = work.nodes, work.queue, work.nodes[0]
    count = list_nodes(work)
    budget = math.sqrt(root.errors * (1 - root.errors / root.stop))
    while True:
        lowest = math.inf
        for index in queue[:count]:
            node = nodes[index]
            if node.feature != LEAF and node.leaf_errors - node.errors <= budget:
                lowest = min(lowest, (node.leaf_errors - node.errors) / (node.leaves - 1))
        if lowest == math.inf:
            return
        # Gather the topmost subtrees at that price.
        queue[0], done, count, tied, spent = 0, 0, 1, 0, 0
        while done < count:
            index = queue[done]
            done += 1
            node = nodes[index]
            if node.feature == LEAF:
                continue
            added = node.leaf_errors - node.errors
            if added <= budget and added / (node.leaves - 1) == lowest:
                work.spare[tied] = index
                tied += 1
                spent += added
            else:
                queue[count], queue[count + 1] = node.left, node.right
                count += 2
        if spent > budget:
            return
        for position in range(tied):
            nodes[work.spare[position]].feature = LEAF
        budget -= spent
        count = list_nodes(work)
