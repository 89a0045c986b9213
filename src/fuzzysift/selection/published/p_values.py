"""P-values for the paper's ranges, corrected for a search over all features, ranges and classes.

The search, by the G statistic, is repeated on rearranged labels, and a range is compared with the
best that each repeat finds anywhere.
"""

from math import ceil
from typing import NamedTuple

import numpy as np

from fuzzysift.core.compiled import kernel, thread_map
from fuzzysift.selection.bins import ColumnBins
from fuzzysift.selection.multiplicity import step_down, tail_share
from fuzzysift.selection.published.contrast import (
    SECOND_CUT_PENALTY,
    contrast,
    scan_intervals,
    scan_sets,
)
from fuzzysift.selection.published.relabelling import Relabelling
from fuzzysift.selection.sample import Sample

FEWEST_DRAWS, USUAL_DRAWS, MOST_DRAWS_PER_ROW = 500, 2000, 400
# Draws beyond the fewest are made only while they fit in about this many contrasts.
WORK = 8e8
BATCH_CELLS = 2**23
# Floors under the mean and deviation of a feature's best √G under the null. Without them, a nearly
# constant feature would turn its rare accidents into the highest scores.
LEAST_CENTRE, LEAST_SPREAD = 1.5, 0.5


class NullContrasts(NamedTuple):
    """What the search finds under the null hypothesis, by feature."""

    centre: np.ndarray
    spread: np.ndarray
    rivals: np.ndarray  # Features × draws: the best score of this and all weaker features
    least_p: np.ndarray  # No feature is more significant than a stronger one.
    inflation: np.ndarray  # By tested class
    weights: np.ndarray  # By row

    def p_value(self, sample: Sample, column: int, inside: np.ndarray) -> float:
        """For any range, rounded to the bins of which it holds at least half."""
        codes, count = sample.bins.codes[column], sample.bins.counts[column]
        held = 2 * np.bincount(codes, inside, count + 1) >= np.bincount(codes, None, count + 1)
        held[count] = False
        cuts = np.count_nonzero(np.diff(held[:count])) if sample.bins.ordered[column] else 1
        if not cuts:
            return 1.0
        weights = (self.weigh_classes(sample, rows) for rows in (held[codes], codes < count))
        scores = _contrasts(*weights)[: len(self.inflation)] - SECOND_CUT_PENALTY * (cuts > 1)
        root = np.sqrt(max(0.0, np.max(scores / self.inflation)))
        score = (root - self.centre[column]) / self.spread[column]
        return max(self.least_p[column], float(tail_share(self.rivals[column], score)))

    def weigh_classes(self, sample: Sample, rows: np.ndarray) -> np.ndarray:
        return np.bincount(sample.labels[rows], self.weights[rows], sample.labels.max() + 1)


def null_contrasts(
    sample: Sample, level: float, rng: np.random.Generator, n_jobs: int | None
) -> NullContrasts:
    bins, relabelling = sample.bins, Relabelling(sample)
    rows, weights = len(sample.labels), relabelling.units.weights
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

    work = batch * len(inflation) * (np.sum(bins.counts**2 / 2 + rows / 16 + 50) + 15 * rows)
    affordable = int(min(WORK / work, MOST_DRAWS_PER_ROW * rows / batch))
    wanted = ceil(max(FEWEST_DRAWS, 10 / level, min(USUAL_DRAWS, affordable * batch)) / batch)
    scores = np.sqrt(np.hstack(thread_map(search_batch, rng.spawn(wanted), n_jobs)))
    # Put the features on one scale, whatever their ties and levels.
    centre = np.maximum(scores.mean(axis=1), LEAST_CENTRE)
    spread = np.maximum(scores.std(axis=1), LEAST_SPREAD)
    scores -= centre[:, None]
    scores /= spread[:, None]
    least_p = step_down((np.sqrt(observed) - centre) / spread, scores)
    return NullContrasts(centre, spread, scores, least_p, inflation, weights)


@kernel(allocates=True)
def _contrasts(inside: np.ndarray, overall: np.ndarray) -> np.ndarray:
    size = total = 0.0
    for label in range(len(inside)):
        size += inside[label]
        total += overall[label]
    scores = np.zeros(len(inside))
    for label in range(len(inside)):
        scores[label] = contrast(inside[label], size, overall[label], total)
    return scores


@kernel(allocates=True)
def search(bins: ColumnBins, weights: np.ndarray, indicators: np.ndarray, best: np.ndarray) -> None:
    """Raise `best` (features × draws) to the highest contrast of one class's indicators."""
    draws = indicators.shape[1]
    for column in range(len(bins.counts)):
        count = bins.counts[column]
        # The last bin takes the missing values.
        bin_hits, bin_sizes = np.zeros((count + 1, draws)), np.zeros(count + 1)
        for row in range(len(weights)):
            code = bins.codes[column, row]
            bin_sizes[code] += weights[row]
            for draw in range(draws):
                bin_hits[code, draw] += indicators[row, draw]
        hits, sizes = np.zeros((count + 1, draws), np.float32), np.zeros(count + 1, np.float32)
        for code in range(count):
            sizes[code + 1] = sizes[code] + bin_sizes[code]
            for draw in range(draws):
                hits[code + 1, draw] = hits[code, draw] + bin_hits[code, draw]
        if bins.ordered[column]:
            scan_intervals(hits, sizes, best[column])
        else:
            scan_sets(hits, sizes, best[column])
