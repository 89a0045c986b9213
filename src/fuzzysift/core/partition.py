"""Fuzzy partitions of an axis. Both the transforms and the fuzzifier are built on them.

A partition is a sorted array of nodes. Basic function k is 1 at node k and falls to 0 at its
neighbours. Beyond the outer nodes, the outer functions stay at 1.
"""

import numpy as np

from fuzzysift.core.compiled import kernel


@kernel
def locate(nodes: np.ndarray, value: float) -> tuple[int, float]:
    """Return (k, t): `value` has triangular membership 1 - t in set k and t in set k + 1.

    t = (value - nodes[k]) / (nodes[k + 1] - nodes[k]), clipped to [0, 1]. Needs two nodes.
    """
    low, high = 0, len(nodes) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if nodes[middle] <= value:
            low = middle
        else:
            high = middle
    if value <= nodes[low]:
        return low, 0.0
    if value >= nodes[high]:
        return low, 1.0
    return low, (value - nodes[low]) / (nodes[high] - nodes[low])


@kernel
def raised_cosine(rise: float) -> float:
    """Turn a triangular membership t into the raised cosine's, (1 - cos πt) / 2."""
    return 0.5 - 0.5 * np.cos(np.pi * rise)


def memberships(nodes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Triangular memberships, values × nodes. A missing value belongs to no set."""
    degrees = np.zeros((len(values), len(nodes)))
    _fill_memberships(nodes, values, degrees)
    return degrees


@kernel
def _fill_memberships(nodes: np.ndarray, values: np.ndarray, degrees: np.ndarray) -> None:
    for row in range(len(values)):
        if np.isnan(values[row]):
            continue
        if len(nodes) == 1:
            degrees[row, 0] = 1.0
        else:
            left, rise = locate(nodes, values[row])
            degrees[row, left] = 1.0 - rise
            degrees[row, left + 1] = rise
