"""Inputs cut into bins once, so that the search for a term is a pass over histograms."""

from typing import NamedTuple, Self

import numpy as np

from fuzzysift.boost.inputs import LEVEL, Encoding
from fuzzysift.boost.terms import BLOCK, LEVEL_CODES
from fuzzysift.core.compiled import kernel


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
    """A number's bin is the last whose smallest value it reaches, by a search without branches."""
    codes, counts, categorical, least, most = bins
    for index in range(len(codes)):
        if not categorical[index]:
            counts[index] = find_edges(ordered[index], least[index], most[index])
    for block in range(len(inputs)):
        for index in range(len(codes)):
            own, values = codes[index, block * BLOCK : (block + 1) * BLOCK], inputs[block, index]
            last, step = counts[index] - 1, 0 if categorical[index] else LEVEL_CODES // 2
            for row in range(BLOCK):
                own[row] = np.uint8(values[row]) if categorical[index] else np.uint8(0)
            while step:
                for row in range(BLOCK if step <= last else 0):
                    higher = np.uint64(min(np.int64(own[row]) + step, last))
                    own[row] += np.uint8(higher - own[row]) * (least[index, higher] <= values[row])
                step >>= 1
