"""From scores and their null draws to p-values and q-values that allow for the whole search."""

from itertools import pairwise
from typing import Any

import numpy as np

ROUNDING = 2e-3  # Scores this close are tied.


def tail_share(draws: np.ndarray, score: Any) -> np.ndarray:
    """(1 + draws that reach the score) / (1 + draws), along the last axis."""
    return (1 + np.count_nonzero(draws >= score - ROUNDING, axis=-1)) / (1 + draws.shape[-1])


def step_down(observed: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """Westfall and Young's p-values, from a score for each feature and features × draws.

    Each row of `drawn` becomes the best of its own feature and all weaker ones.
    """
    rising = np.argsort(observed, kind="stable")
    for weaker, stronger in pairwise(rising):
        np.maximum(drawn[weaker], drawn[stronger], out=drawn[stronger])
    p_values = tail_share(drawn, observed[:, None])
    p_values[rising[::-1]] = np.maximum.accumulate(p_values[rising[::-1]])
    return p_values


class Correction:
    """Judges the features' best scores, and any lesser score, by the null draws of all features.

    The p-value controls the family-wise error, and the q-value the false discovery rate: it is
    Benjamini and Hochberg's, on the pooled draws. Both are divided by `share`, the part of the
    error that this test may spend.
    """

    def __init__(self, observed: np.ndarray, drawn: np.ndarray, share: float) -> None:
        self.observed, self._share, self._draws = observed, share, drawn.shape[1]
        self._pool, self._rivals = np.sort(drawn[drawn > 0]), drawn.copy()
        self.p_values = np.minimum(1.0, step_down(observed, self._rivals) / share)
        self._rising = np.sort(observed)
        order = np.argsort(observed, kind="stable")
        self.q_values = np.empty(len(observed))
        self.q_values[order] = np.minimum.accumulate(self._false_share(self._rising))

    def judge(self, feature: int, score: float) -> tuple[float, float]:
        """The p-value and q-value of one finding in a feature."""
        p_value = min(1.0, float(tail_share(self._rivals[feature], score)) / self._share)
        weaker = self.q_values[self.observed <= score + ROUNDING].min(initial=1.0)
        q_value = min(float(self._false_share(np.array([score]))[0]), weaker)
        return max(p_value, self.p_values[feature]), q_value

    def found(self, error: str, alpha: float) -> np.ndarray:
        return (self.p_values if error == "fwer" else self.q_values) <= alpha

    def critical(self, error: str, alpha: float) -> float:
        """The score that parts findings from the rest."""
        found = self.found(error, alpha)
        if not found.any():
            return np.inf
        weakest, level = self.observed[found].min(), alpha * self._share
        if error == "fwer":
            draws = np.sort(self._rivals[np.flatnonzero(found)[self.observed[found].argmin()]])
        else:
            draws, level = self._pool, level * found.sum()
        allowed = max(int(level * (1 + self._draws)), 1)
        return float(min(weakest, 2 * ROUNDING + (draws[-allowed] if allowed <= len(draws) else 0)))

    def _false_share(self, scores: np.ndarray) -> np.ndarray:
        """How many features would reach each score under the null, over how many do."""
        lowered = (scores - ROUNDING).astype(self._pool.dtype)
        expected = (1 + len(self._pool) - np.searchsorted(self._pool, lowered)) / (1 + self._draws)
        reached = np.maximum(len(self._rising) - np.searchsorted(self._rising, lowered), 1)
        return np.where(lowered > 0, np.minimum(1.0, expected / reached / self._share), 1.0)
