"""Prediction intervals for a number, from the errors on held-out rows."""

from typing import NamedTuple, Self

import numpy as np

from fuzzysift.core.errors import Refusal
from fuzzysift.core.partition import memberships

SHARES = np.linspace(0, 1, 401)
SCALE_NODES = (0.0, 0.25, 0.5, 0.75, 0.9, 1.0)  # Quantiles of the predictions.
PRIOR_ROWS = 10  # The size of errors near a node leans on the overall one by this many rows.


class ErrorSpread(NamedTuple):
    """Errors are `quantiles` times a scale, which is a fuzzy transform of the prediction."""

    nodes: np.ndarray
    scales: np.ndarray
    quantiles: np.ndarray  # At SHARES.

    @classmethod
    def learn(cls, predicted: np.ndarray, errors: np.ndarray, weights: np.ndarray) -> Self:
        predicted = np.array(predicted, dtype=float)
        nodes = np.unique(np.quantile(predicted, SCALE_NODES))
        near = memberships(nodes, predicted).T * (weights / weights.mean())
        overall = np.average(np.abs(errors), weights=weights) + 1e-300
        scales = (near @ np.abs(errors) + PRIOR_ROWS * overall) / (near.sum(axis=1) + PRIOR_ROWS)
        relative = errors / np.interp(predicted, nodes, scales)
        order = np.argsort(relative)
        # A new error falls below the k-th of n with probability k / (n + 1).
        below = (weights[order].cumsum() - weights[order] / 2) / weights.mean() + 0.5
        return cls(nodes, scales, np.interp(SHARES, below / (len(order) + 1), relative[order]))

    def interval(self, predicted: np.ndarray, coverage: float) -> np.ndarray:
        """Rows × 2: the lower and upper limits."""
        if not 0 < coverage < 1:
            raise Refusal(f"coverage must be between 0 and 1, such as 0.9, not {coverage!r}.")
        ends = np.interp([(1 - coverage) / 2, (1 + coverage) / 2], SHARES, self.quantiles)
        return predicted[:, None] + np.interp(predicted, self.nodes, self.scales)[:, None] * ends
