"""Labels as they could have fallen if no feature mattered."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fuzzysift.core.compiled import kernel
from fuzzysift.core.design import Design
from fuzzysift.selection.primitives import draw
from fuzzysift.selection.sample import Sample


class Units(NamedTuple):
    """Rows tied by a group, or by being copies of each other, form one unit."""

    of_row: np.ndarray
    sizes: np.ndarray
    # Every unit weighs the same. The total is Kish's effective number of rows.
    weights: np.ndarray

    @classmethod
    def of(cls, design: Design) -> "Units":
        rows = len(design.units)
        apart = design.groups is None and design.n_units == rows
        of_row = np.arange(rows) if apart else design.units
        sizes = np.bincount(of_row)
        weights = 1.0 / sizes[of_row]
        return cls(of_row, sizes, weights * (weights.sum() / (weights**2).sum()))


class Relabelling:
    """Draws labels that are unrelated to the features, and as clustered as the real ones.

    A row's class indicator is its unit's share of that class plus a remainder. Shares are
    permuted among units, and each unit's remainders keep or change their sign together. Where
    each unit has one label, that is a permutation of the units' labels.
    """

    def __init__(self, sample: Sample) -> None:
        self.units, self.labels = Units.of(sample.design), sample.labels
        rows = (1 / self.units.sizes[self.units.of_row], (self.labels, self.units.of_row))
        self.shares = csr_array(rows)
        self.own_share = self.shares[self.labels, self.units.of_row]
        self.mixed = self.shares.nnz > len(self.units.sizes)
        # With two classes, the second mirrors the first.
        self.tested = range(sample.outcome.n_scores)

    def share(self, label: int) -> np.ndarray:
        return self.shares[[label]].toarray()[0]

    def draw(self, rng: np.random.Generator, draws: int) -> tuple[np.ndarray, np.ndarray]:
        """Draws × units: the unit that each takes its shares from, and its remainders' sign."""
        donors = np.empty((draws, len(self.units.sizes)), dtype=np.uint32)
        _shuffle(donors, rng.integers(2**63, size=1, dtype=np.uint64))
        signs = np.zeros(donors.shape, dtype=np.int8)
        if self.mixed:
            signs = 2 * rng.integers(2, size=donors.shape, dtype=np.int8) - 1
        return donors, signs

    def indicators(self, label: int, donors: np.ndarray, signs: np.ndarray) -> np.ndarray:
        """Rows × draws: the weighted indicator of one class."""
        drawn = np.empty((len(self.labels), len(donors)), dtype=np.float32)
        share = self.share(label).astype(np.float32)
        _combine(self.units, self.labels == label, share, donors, signs, drawn)
        return drawn

    def inflation(self, label: int) -> float:
        """The most by which permuting can understate the variance of a class's contrast.

        Noise that belongs to single rows, or to a unit's rows of one label, averages out less in
        some units than in others. That matters if those units also have the most extreme shares.
        """
        share, of_row, member = self.share(label), self.units.of_row, self.labels == label
        real = (member - share.mean()) ** 2
        drawn = share.var() + (member - share[of_row]) ** 2
        row_part = 1 / self.units.sizes[of_row]
        noises = np.array([row_part, self.own_share]) * row_part
        return max(1.0, *(noises @ real / np.maximum(noises @ drawn, 1e-12)))


@kernel
def _shuffle(donors: np.ndarray, random: np.ndarray) -> None:
    """Fill each row with a random permutation, by the inside-out Fisher-Yates shuffle."""
    for line in range(len(donors)):
        order = donors[line]
        for unit in range(len(order)):
            other = np.uint64(draw(random, unit + 1))
            order[unit] = order[other]
            order[other] = unit


@kernel
def _combine(
    units: Units,
    member: np.ndarray,
    share: np.ndarray,
    donors: np.ndarray,
    signs: np.ndarray,
    drawn: np.ndarray,
) -> None:
    """drawn = weight × (the donor's share + sign × (member - own share))."""
    for row in range(len(member)):
        unit, weight = units.of_row[row], np.float32(units.weights[row])
        remainder = np.float32(member[row]) - share[unit]
        for line in range(len(donors)):
            value = share[donors[line, unit]] + np.float32(signs[line, unit]) * remainder
            drawn[row, line] = weight * value
