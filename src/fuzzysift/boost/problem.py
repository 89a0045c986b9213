"""The training rows as every part of the fit sees them: weighted, shuffled and in folds."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from fuzzysift.boost.constants import FOLDS, LOOK_AHEAD, TRAILING
from fuzzysift.boost.loss import Loss
from fuzzysift.boost.terms import BLOCK, Terms, to_blocks
from fuzzysift.core.copies import copied_rows, duplicate_sets
from fuzzysift.core.design import assign_folds, code_groups, independent_units
from fuzzysift.core.errors import Refusal
from fuzzysift.core.outcome import Outcome


class Problem(NamedTuple):
    inputs: np.ndarray  # In blocks.
    loss: Loss
    weights: np.ndarray  # float32. They add up to the table's number of rows.
    units: np.ndarray  # Rows that are held out together.
    folds: np.ndarray
    n_folds: int
    baseline: np.ndarray  # float32: the best constant scores.

    @property
    def n_rows(self) -> int:
        return len(self.weights)

    def sample(self, size: int, rng: np.random.Generator) -> tuple[np.ndarray, Self]:
        """Up to `size` rows, and the problem on them.

        Rare strata keep all their rows. Weights are raised so that each stratum keeps its total.
        """
        if self.n_rows <= size:
            return np.arange(self.n_rows), self
        strata = self.loss.outcome.strata
        place_in_stratum = pd.Series(strata).groupby(strata).cumcount().to_numpy()
        rows = rng.permutation(np.argsort(place_in_stratum, kind="stable")[:size])
        kept, weights = strata[rows], self.weights[rows]
        totals = np.bincount(strata, self.weights), np.bincount(kept, weights)
        weights = (weights * totals[0][kept] / (totals[1][kept] + 1e-30)).astype(np.float32)
        return rows, self.take(rows)._replace(weights=weights)

    def take(self, rows: np.ndarray) -> Self:
        """The problem on some rows. All rows are taken in their order."""
        if len(rows) == self.n_rows:
            return self
        inputs = to_blocks(self.inputs[rows // BLOCK, :, rows % BLOCK].T)
        by_row = {name: getattr(self, name)[rows] for name in ("weights", "units", "folds")}
        return self._replace(inputs=inputs, loss=self.loss.take(rows), **by_row)

    def misfit(self, scores: np.ndarray) -> float:
        """The loss's value at score columns × rows."""
        return self.loss.value(scores, self.weights)


class Part(NamedTuple):
    """One sum of terms, averaged over the folds, with each row's score from its own fold."""

    terms: Terms
    intercept: np.ndarray
    held_out: np.ndarray  # Score columns × rows.
    left: float  # The share of the baseline's loss that those scores leave.

    def on(self, rows: np.ndarray) -> "Part":
        return self._replace(held_out=self.held_out[:, rows])


def out_of_reach(loss: float, last_fall: float, rival: float) -> bool:
    """Whether a part would trail the best other part even after many more steps like its last."""
    return loss - LOOK_AHEAD * max(last_fall, 0.0) > TRAILING * rival


def arrange_rows(
    matrix: np.ndarray, outcome: Outcome, weights: np.ndarray, groups: Any, rng: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """Choose and shuffle the rows to train on. Return them, their weights, units and folds.

    Copies of a row become one row with their summed weight, and stay in one fold. That would
    leave nothing to validate on where rows repeat by chance, so there they stay apart.
    """
    rows = np.flatnonzero(weights > 0)
    if groups is not None:
        groups = code_groups(groups, len(matrix))[rows]
    if len(rows) < len(matrix):
        matrix, outcome, weights = matrix[rows], outcome.take(rows), weights[rows]
    copies, cases = duplicate_sets(matrix), outcome.cases
    cases = copies * (cases.max() + 1) + cases
    if copies.max() + 1 < len(rows) and not copied_rows(matrix, copies).any():
        kept = np.lexsort((weights, cases))
        units = np.arange(len(rows)) if groups is None else groups[kept]
        weights = weights[kept]
    else:
        _, kept, case = np.unique(cases, return_index=True, return_inverse=True)
        units = (copies if groups is None else independent_units(matrix, groups, copies))[kept]
        weights = np.bincount(case, weights)
    units = np.unique(units, return_inverse=True)[1]
    if units.max() == 0:
        raise Refusal(
            "All rows belong to one group, or to groups that share duplicate rows, so none can be "
            "held out for validation. Give at least two separate groups."
        )
    folds = assign_folds(outcome.take(kept).strata, units, FOLDS, rng)
    order = rng.permutation(len(kept))
    weights = (weights[order] / weights.mean()).astype(np.float32)
    return rows[kept][order], weights, units[order], folds[order]
