"""P-values for ranges, adjusted for the search over all features, ranges and classes.

The whole search is repeated on rearranged labels. A range is compared with the best that each
repeat finds anywhere: the step-down max-statistic test of Westfall and Young.
"""

from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fuzzysift.compiled import kernel, thread_map
from fuzzysift.selection.bins import Bins
from fuzzysift.selection.contrast import SECOND_CUT_PENALTY, contrast, scan_intervals, scan_sets
from fuzzysift.selection.sample import Sample

FEWEST_DRAWS, USUAL_DRAWS, MOST_DRAWS_PER_ROW = 500, 2000, 400
# Draws beyond the fewest are made only while they fit in about this many contrasts.
WORK = 8e8
BATCH_CELLS = 2**23
# Floors under the mean and deviation of a feature's best √G by chance. Without them, a nearly
# constant feature would turn its rare accidents into the highest scores.
LEAST_CENTRE, LEAST_SPREAD = 1.5, 0.5


class Relabelling:
    """Draws labels that are unrelated to the features, and as clustered as the real ones.

    A row's class indicator is its unit's share of that class plus a remainder. Shares are
    permuted among units, and each unit's remainders keep or change their sign together. Where
    each unit has one label, that is a permutation of the units' labels.
    """

    def __init__(self, sample: Sample) -> None:
        self.units, self.labels = sample.units, sample.labels
        rows = (1 / self.units.sizes[self.units.of_row], (self.labels, self.units.of_row))
        self.shares = csr_array(rows)
        self.own_share = self.shares[self.labels, self.units.of_row]
        self.mixed = self.shares.nnz > len(self.units.sizes)
        # With two classes, the second mirrors the first.
        self.tested = range(len(sample.classes) if len(sample.classes) > 2 else 1)

    def share(self, label: int) -> np.ndarray:
        return self.shares[[label]].toarray()[0]

    def draw(self, rng: np.random.Generator, draws: int) -> tuple[np.ndarray, np.ndarray]:
        """Units × draws: the unit that each takes its shares from, and its remainders' sign."""
        count = len(self.units.sizes)
        donors = rng.permuted(np.tile(np.arange(count, dtype=np.int32), (draws, 1)), axis=1)
        signs = rng.integers(2, size=(count, draws), dtype=np.int8) * np.int8(2) - np.int8(1)
        return np.ascontiguousarray(donors.T), signs

    def indicators(self, label: int, donors: np.ndarray, signs: np.ndarray) -> np.ndarray:
        """Rows × draws: the weighted indicator of one class."""
        share, of_row = self.share(label).astype(np.float32), self.units.of_row
        drawn = share[donors][of_row]
        if self.mixed:
            drawn += signs[of_row] * ((self.labels == label) - share[of_row])[:, None]
        drawn *= self.units.weights.astype(np.float32)[:, None]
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


class Chance(NamedTuple):
    """What the search finds by chance, by feature."""

    centre: np.ndarray
    spread: np.ndarray
    rivals: np.ndarray  # Features × draws: the best score of this and all weaker features
    least_p: np.ndarray  # No feature is more significant than a stronger one.
    inflation: np.ndarray  # By tested class

    def p_value(self, column: int, inside: np.ndarray, overall: np.ndarray, cuts: int) -> float:
        """For a run or set of bins, from its class weights and those of the whole column."""
        tested = len(self.inflation)
        scores = _contrasts(inside, overall)[:tested] - SECOND_CUT_PENALTY * (cuts > 1)
        root = np.sqrt(max(0.0, np.max(scores / self.inflation)))
        score = (root - self.centre[column]) / self.spread[column]
        return max(self.least_p[column], float(_tail(self.rivals[column], score)))

    def p_value_of_rows(self, sample: Sample, column: int, inside: np.ndarray) -> float:
        """For any range, rounded to the bins of which it holds at least half."""
        codes, count = sample.bins.codes[column], sample.bins.counts[column]
        held = 2 * np.bincount(codes, inside, count + 1) >= np.bincount(codes, None, count + 1)
        held[count] = False
        cuts = np.count_nonzero(np.diff(held[:count])) if sample.bins.ordered[column] else 1
        weights = sample.weigh_classes(held[codes]), sample.weigh_classes(codes < count)
        return self.p_value(column, *weights, cuts) if cuts else 1.0


def measure_chance(
    sample: Sample, level: float, rng: np.random.Generator, n_jobs: int | None, settle: bool
) -> Chance:
    """With `settle`, keep drawing while some feature's p-value could lie either side of `level`."""
    bins, relabelling = sample.bins, Relabelling(sample)
    rows, weights = len(sample.labels), sample.units.weights
    batch = int(np.clip(BATCH_CELLS // rows // 16 * 16, 16, 256))

    def search_batch(generator: np.random.Generator) -> np.ndarray:
        arrangement = relabelling.draw(generator, batch)
        best = np.zeros((len(bins.counts), batch), dtype=np.float32)
        for label in relabelling.tested:
            search(bins, weights, relabelling.indicators(label, *arrangement), best)
        return best

    inflation = np.array([relabelling.inflation(label) for label in relabelling.tested])
    by_class = np.zeros((len(inflation), len(bins.counts), 1), dtype=np.float32)
    for label in relabelling.tested:
        real = (weights * (sample.labels == label)).astype(np.float32)
        search(bins, weights, real.reshape(rows, 1), by_class[label])
    observed = np.max(by_class[:, :, 0].T / inflation, axis=1)

    work = batch * len(inflation) * (np.sum(bins.counts**2 / 2 + rows / 16 + 50) + 20 * rows)
    affordable = int(min(WORK / work, MOST_DRAWS_PER_ROW * rows / batch))
    wanted = ceil(max(FEWEST_DRAWS, 10 / level, min(USUAL_DRAWS, affordable * batch)) / batch)
    batches: list[np.ndarray] = []
    while len(batches) < wanted:
        batches += thread_map(search_batch, rng.spawn(wanted - len(batches)), n_jobs)
        chance = _step_down(observed, np.hstack(batches), inflation)
        error = np.sqrt(level / (batch * len(batches)))
        if settle and np.any(np.abs(chance.least_p - level) < 4 * error):
            wanted = min(3 * wanted, affordable)
    return chance


def _step_down(observed: np.ndarray, drawn: np.ndarray, inflation: np.ndarray) -> Chance:
    """Put features on one scale, whatever their ties and levels, and rank them. Spoils `drawn`."""
    scores = np.sqrt(drawn, out=drawn)
    centre = np.maximum(scores.mean(axis=1), LEAST_CENTRE)
    spread = np.maximum(scores.std(axis=1), LEAST_SPREAD)
    scores -= centre[:, None]
    scores /= spread[:, None]
    observed = (np.sqrt(observed) - centre) / spread
    rising = np.argsort(observed, kind="stable")
    for weaker, stronger in pairwise(rising):
        np.maximum(scores[weaker], scores[stronger], out=scores[stronger])
    least_p = _tail(scores, observed[:, None])
    least_p[rising[::-1]] = np.maximum.accumulate(least_p[rising[::-1]])
    return Chance(centre, spread, scores, least_p, inflation)


def _tail(draws: np.ndarray, score: np.ndarray) -> np.ndarray:
    """(1 + draws that reach the score) / (1 + draws). Rounding must not break a tie."""
    return (1 + np.count_nonzero(draws >= score - 2e-3, axis=-1)) / (1 + draws.shape[-1])


@kernel
def _contrasts(inside: np.ndarray, overall: np.ndarray) -> np.ndarray:
    size = total = 0.0
    for label in range(len(inside)):
        size += inside[label]
        total += overall[label]
    scores = np.zeros(len(inside))
    for label in range(len(inside)):
        scores[label] = contrast(inside[label], size, overall[label], total)
    return scores


@kernel
def search(bins: Bins, weights: np.ndarray, indicators: np.ndarray, best: np.ndarray) -> None:
    """Raise `best` (features × draws) to the highest contrast of one class's indicators."""
    draws = indicators.shape[1]
    for column in range(len(bins.counts)):
        count = bins.counts[column]
        # Slot 0 starts the running sums, and the last slot takes the missing values.
        hits = np.zeros((count + 2, draws), dtype=np.float32)
        sizes = np.zeros(count + 2, dtype=np.float32)
        for row in range(len(weights)):
            slot = bins.codes[column, row] + 1
            sizes[slot] += np.float32(weights[row])
            for draw in range(draws):
                hits[slot, draw] += indicators[row, draw]
        for slot in range(count):
            sizes[slot + 1] += sizes[slot]
            for draw in range(draws):
                hits[slot + 1, draw] += hits[slot, draw]
        if bins.ordered[column]:
            scan_intervals(hits, sizes[: count + 1], best[column])
        else:
            scan_sets(hits, sizes[: count + 1], best[column])
