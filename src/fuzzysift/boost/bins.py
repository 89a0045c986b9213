"""Inputs cut into bins once, so that the search for a term is a pass over histograms."""

from typing import NamedTuple, Self

import numpy as np

from fuzzysift.boost.inputs import LEVEL, Encoding
from fuzzysift.boost.terms import BLOCK
from fuzzysift.core.compiled import kernel
from fuzzysift.core.partition import locate


class BinnedInputs(NamedTuple):
    """A level is its own bin. The edges of numeric bins are the nodes that a term may use."""

    codes: np.ndarray  # uint8, inputs × padded rows.
    counts: np.ndarray  # int64: each input's number of bins.
    categorical: np.ndarray
    least: np.ndarray  # Inputs × bins: the smallest value in each numeric bin,
    most: np.ndarray  # and the largest.

    @classmethod
    def learn(cls, inputs: np.ndarray, ordered: np.ndarray, encoding: Encoding, size: int) -> Self:
        """At most `size` bins for a numeric input, from its sorted sample in `ordered`."""
        categorical = encoding.kinds == LEVEL
        codes = np.empty((len(ordered), len(inputs) * BLOCK), np.uint8)
        counts = np.where(categorical, encoding.fill + 1, 0).astype(np.int64)
        bins = cls(codes, counts, categorical, *np.zeros((2, len(ordered), size)))
        _fill_bins(inputs, ordered, bins)
        return bins


@kernel
def find_edges(ordered: np.ndarray, least: np.ndarray, most: np.ndarray) -> int:
    """Cut sorted values into bins and return their number.

    A cut's place is the mean of its rank among rows and among distinct values, so that a column
    with one very common value keeps the detail of its other values.
    """
    distinct = 1
    for row in range(1, len(ordered)):
        distinct += ordered[row] > ordered[row - 1]
    least[0] = ordered[0]
    last = passed = reached = 0
    for row in range(1, len(ordered)):
        if ordered[row] > ordered[row - 1]:
            passed += 1
            place = int(len(least) * 0.5 * (passed / distinct + row / len(ordered)))
            if distinct <= len(least) or place > reached:
                most[last], least[last + 1] = ordered[row - 1], ordered[row]
                last, reached = last + 1, place
    most[last] = ordered[-1]
    return last + 1


@kernel
def _fill_bins(inputs: np.ndarray, ordered: np.ndarray, bins: BinnedInputs) -> None:
    codes, counts, categorical, least, most = bins
    for index in range(len(codes)):
        if not categorical[index]:
            counts[index] = find_edges(ordered[index], least[index], most[index])
        nodes = least[index][: counts[index]]
        for row in range(codes.shape[1]):
            value = np.float64(inputs[row // BLOCK, index, row % BLOCK])
            if categorical[index]:
                codes[index, row] = int(value)
            elif len(nodes) == 1:
                codes[index, row] = 0
            else:
                left, rise = locate(nodes, value)
                codes[index, row] = left + (rise == 1.0)
