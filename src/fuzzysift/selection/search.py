"""The whole search, on the real outcome and repeated on null draws."""

from collections.abc import Sequence
from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np

from fuzzysift.core.compiled import thread_map
from fuzzysift.core.null_draws import NullDistribution
from fuzzysift.selection.sample import Sample
from fuzzysift.selection.statistics import STATISTICS, Statistic, StatisticMaker

FEWEST_DRAWS, MOST_DRAWS, DRAWS_IN_THE_TAIL = 512, 3072, 10
WORK = 4e8  # Draws beyond the fewest are made only while they fit in about this many operations.
BATCH_CELLS = 2**22


class SearchScores(NamedTuple):
    """A contrast is the outcome, or one of three or more classes. No score is below 0."""

    observed: np.ndarray  # Statistics × contrasts × features
    drawn: np.ndarray  # Features × draws: the best of all statistics and contrasts


def search(
    sample: Sample,
    alpha: float,
    rng: np.random.Generator,
    n_jobs: int | None = None,
    statistics: Sequence[StatisticMaker] = STATISTICS,
) -> SearchScores:
    """Score every feature. Each draw is shared by all features, so it keeps their correlations."""
    bins, contrasts, rows = sample.bins, sample.outcome.n_scores, len(sample.outcome)
    batch = int(np.clip(BATCH_CELLS // rows // 16 * 16, 16, 256))
    work = contrasts * (np.sum(bins.counts**2 + 1.25 * rows) + 100 * rows)
    draws = max(np.clip(WORK / work, FEWEST_DRAWS, MOST_DRAWS), DRAWS_IN_THE_TAIL / alpha)
    seeds = rng.integers(2**63, size=ceil(draws / batch))
    observed = np.zeros((len(statistics), contrasts, len(bins.counts)))
    drawn = np.zeros((len(seeds), len(bins.counts), batch), dtype=np.float32)
    for contrast in range(contrasts):
        null = sample.null(contrast)
        tests = [make(bins, null) for make in statistics]
        real, inflation = null.residuals.astype(np.float32)[:, None], null.inflation(bins.missing)
        for number, test in enumerate(tests):
            observed[number, contrast] = np.maximum(test.scores(real.copy(), inflation)[:, 0], 0)
        thread_map(partial(_search_batch, null, tests), zip(seeds, drawn, strict=True), n_jobs)
    return SearchScores(observed, np.hstack(list(drawn)))


def _search_batch(
    null: NullDistribution, tests: list[Statistic], batch: tuple[int, np.ndarray]
) -> None:
    seed, best = batch
    residuals = null.draw(np.random.default_rng(seed), best.shape[1])
    for test in tests:
        np.maximum(best, test.scores(residuals, np.ones(len(best))), out=best)
