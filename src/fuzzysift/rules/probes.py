"""A few coarse conditions on every column. They tell signal from noise, and screen wide tables."""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from fuzzysift.core.design import correlation_within
from fuzzysift.core.outcome import Outcome, softplus
from fuzzysift.rules.candidates import SearchTable

# The start and end of each probing ramp, as shares of a column's nodes, and its prior weight.
RAMPS = ((0, 1, 0.5), (0, 0.2, 0.12), (0.2, 0.5, 0.08), (0.5, 0.8, 0.08), (0.8, 1, 0.12))
WINDOW_UP, WINDOW_DOWN, WINDOW_PRIOR = (0.1, 0.4), (0.6, 0.9), 0.1
FEWEST_DRAWS, MOST_DRAWS, DRAWN_VALUES = 39, 199, 2**21
# The variance of a true probe's z beyond 1: as the test takes it, and as it may turn out to be.
TESTED_SIGNAL, SIGNALS = 6.0, (2.0, 6.0, 20.0, 60.0)
FEW_COLUMNS, MANY_FAINT = 2, (1.0, 1.0)  # The second is a chance and a signal.
LARGEST_SQUARE = 60.0  # So that one dominant column does not make the others look idle.


class Screening(NamedTuple):
    p_value: float  # Against an outcome that depends on no column.
    idle_odds: float  # The log odds that a column is irrelevant.
    clarity: float  # The probability that relevant columns stand well clear of idle ones.


class Probes:
    """`units` are codes of the rows that depend on each other."""

    def __init__(self, table: SearchTable, weights: np.ndarray, units: np.ndarray) -> None:
        self.weights, self.units, self.n_columns = weights, units, table.matrix.shape[1]
        degrees, columns, priors = zip(*_probes(table), strict=True)
        self.columns, self.priors = np.concatenate(columns), np.concatenate(priors)
        self.degrees = np.hstack(degrees)  # Rows × probes, centred.
        self.degrees -= (weights / weights.sum()).astype(np.float32) @ self.degrees
        self.members = csr_array((np.ones(len(units), np.float32), (units, range(len(units)))))
        self.sizes = np.bincount(units)
        self.clustering = np.ones(self.n_columns)
        if self.sizes.max() > 1:
            weighted = self.members.multiply(weights).astype(np.float32) @ self.degrees
            ratios = np.einsum("up,up->p", weighted, weighted) / self._squares(weights**2)
            np.maximum.at(self.clustering, self.columns, ratios)

    def inflation(self, residuals: np.ndarray) -> np.ndarray:
        """By column, how much dependent rows raise a score's variance: Moulton's factor."""
        return 1 + correlation_within(residuals, self.units) * (self.clustering - 1)

    def promise(
        self, residuals: np.ndarray, curvatures: np.ndarray, held: np.ndarray
    ) -> np.ndarray:
        """By column, its best probe's score statistic, given the orthonormal series in `held`."""
        curvature = curvatures.mean(axis=0)
        sums = np.vstack([residuals, held * curvature]).astype(np.float32) @ self.degrees
        squares = self._squares(curvature)
        left = np.maximum(squares - (sums[len(residuals) :] ** 2).sum(axis=0), 0) + 1e-3 * squares
        best = np.zeros(self.n_columns)
        np.maximum.at(best, self.columns, (sums[: len(residuals)] ** 2).sum(axis=0) / (left + 0.1))
        return best

    def screen(self, outcome: Outcome, rng: np.random.Generator) -> Screening:
        """Test whether the outcome depends on any column at all, and estimate on how many.

        The test is by permutation. It takes the better ranked of two likelihood ratios: that of
        a few clear columns, and that of many faint ones.
        """
        # Weights that follow the outcome, as those of classes do, would not follow a shuffle.
        strata = outcome.strata
        weights = self.weights / (np.bincount(strata, self.weights) / np.bincount(strata))[strata]
        baseline = np.repeat(outcome.baseline(weights)[:, None], len(outcome), axis=1)
        residuals = _standardised(outcome.derivatives(baseline, weights)[0] / weights)
        variances = self._squares(weights**2) * self.inflation(residuals)[self.columns]
        worlds = [(min(0.3, FEW_COLUMNS / self.n_columns), TESTED_SIGNAL), MANY_FAINT]

        def squares(draws: np.ndarray) -> np.ndarray:
            """Each probe's squared z, as score columns × draws × probes."""
            draws = (draws - (draws @ weights)[..., None] / weights.sum()) * weights
            return (draws.astype(np.float32) @ self.degrees) ** 2 / variances.astype(np.float32)

        count = np.clip(DRAWN_VALUES // residuals.size, FEWEST_DRAWS, MOST_DRAWS) // 20 * 20 + 19
        squared = squares(np.hstack([residuals[:, None], self._shuffled(residuals, count, rng)]))
        ranks = []
        for chance, signal in worlds:
            odds = np.log(chance * self.priors / len(residuals), dtype=np.float32)
            statistics = softplus(odds + _log_factor(squared, signal)).sum(axis=(0, 2))
            ranks.append((statistics >= statistics[:, None] * (1 - 1e-5)).sum(axis=1))
        best = np.min(ranks, axis=0)
        return Screening(np.mean(best <= best[0]), *self._sparsity(squared[:, 0]))

    def _sparsity(self, squared: np.ndarray) -> tuple[float, float]:
        """`idle_odds` and `clarity`, from a posterior over relevant shares and their signals."""
        shares, likelihoods = np.geomspace(0.5 / self.n_columns, 0.95, 40), []
        for signal in SIGNALS:
            factors = np.exp(_log_factor(squared.clip(max=LARGEST_SQUARE), signal)).mean(axis=0)
            by_column = np.bincount(self.columns, self.priors * factors)[np.unique(self.columns)]
            likelihoods.append(np.log1p(np.outer(shares, by_column - 1)).sum(axis=1))
        posterior = softmax(likelihoods)
        share = np.exp(posterior.sum(axis=0) @ np.log(shares))
        return np.log(1 / share - 1), posterior[np.greater(SIGNALS, TESTED_SIGNAL)].sum()

    def _shuffled(self, residuals: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Score columns × draws × rows. What the rows of a unit share is shuffled among units."""

        def shuffle(values: np.ndarray) -> np.ndarray:
            return values[:, [rng.permutation(values.shape[1]) for _ in range(count)]]

        if not (shared := correlation_within(residuals, self.units)):
            return shuffle(residuals)
        means = _standardised(residuals @ self.members.T / self.sizes)
        mixed = np.sqrt(shared) * shuffle(means)[:, :, self.units]
        return _standardised(mixed + np.sqrt(1 - shared) * shuffle(residuals))

    def _squares(self, weights: np.ndarray) -> np.ndarray:
        return np.einsum("r,rp,rp->p", weights.astype(np.float32), *[self.degrees] * 2) + 1e-6


def _log_factor(squared: np.ndarray, signal: float) -> np.ndarray:
    """The log Bayes factor of a squared z, for a variance of 1 + `signal` against 1."""
    return (squared * (signal / (1 + signal)) - math.log1p(signal)) / 2


def _standardised(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=-1, keepdims=True)
    return centred / (centred.std(axis=-1, keepdims=True) + 1e-100)


def _probes(table: SearchTable) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Blocks of probes: their degrees as rows × probes, their columns and their prior weights."""
    numeric, gapped = np.flatnonzero(table.numeric), np.flatnonzero(table.gapped)
    values, last = table.filled(numeric), table.nodes.counts[numeric] - 1
    blocks = [(np.isnan(table.matrix[:, gapped]), gapped, np.full(len(gapped), 0.5))]

    def ramp(start: float, full: float) -> np.ndarray:
        low = table.nodes.values[numeric, np.floor(start * last).astype(int)]
        high = table.nodes.values[numeric, np.ceil(full * last).astype(int)]
        return ((values.clip(low, high) - low) / (high - low)).astype(np.float32)

    for start, full, prior in RAMPS:
        blocks.append((ramp(start, full), numeric, np.full(len(numeric), prior)))
    window = ramp(*WINDOW_UP) - ramp(*WINDOW_DOWN)
    blocks.append((window, numeric, np.full(len(numeric), WINDOW_PRIOR)))
    for column, codes in table.categories.items():
        inside, each = table.matrix[:, [column]] == codes, np.ones(len(codes))
        blocks.append((inside, np.full(len(codes), column), each / each.sum()))
    return blocks
