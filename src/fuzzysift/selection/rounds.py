"""The record of Boruta's rounds, and the table of verdicts that is drawn from it."""

import numpy as np
import pandas as pd


class Rounds:
    """Each round's importances, NaN for the variables that had left, and its best shadow."""

    def __init__(self, variables: int) -> None:
        self.hits = np.zeros(variables, dtype=np.int64)
        self._importances: list[np.ndarray] = []
        self._best_shadows: list[float] = []

    def __len__(self) -> int:
        return len(self._best_shadows)

    def record(self, present: np.ndarray, importance: np.ndarray) -> None:
        """`importance` has the `present` variables first, and then the shadows."""
        real, best_shadow = importance[: len(present)], importance[len(present) :].max()
        self.hits[present] += real > best_shadow
        self._importances.append(np.full(len(self.hits), np.nan, dtype=np.float32))
        self._importances[-1][present] = real
        self._best_shadows.append(best_shadow)

    def summary(self, variables: pd.DataFrame) -> pd.DataFrame:
        """A variable that played no round has no importance."""
        history = np.sort(np.reshape(self._importances, (len(self), len(self.hits))), axis=0)
        played = np.count_nonzero(~np.isnan(history), axis=0)
        quartiles = np.full((3, len(played)), np.nan)
        for count in np.unique(played[played > 0]):
            alike = played == count
            quartiles[:, alike] = np.quantile(history[:count, alike], [0.25, 0.5, 0.75], axis=0)
        return variables[["variable", "feature"]].assign(
            importance=quartiles[1],
            importance_low=quartiles[0],
            importance_high=quartiles[2],
            hit_rate=self.hits / np.where(played, played, np.nan),
            shadow=np.median(self._best_shadows or np.nan),
            rounds=played,
        )


def tree_seeds(rng: np.random.Generator, trees: int) -> np.ndarray:
    return rng.integers(2**63, size=trees)
