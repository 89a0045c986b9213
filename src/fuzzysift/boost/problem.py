"""The training rows as every part of the fit sees them: weighted, shuffled and in folds."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from fuzzysift.boost.loss import log_probabilities
from fuzzysift.boost.terms import BLOCK, Terms, to_blocks
from fuzzysift.core.design import assign_folds, code_groups, duplicate_sets, independent_units
from fuzzysift.core.errors import Refusal

FOLDS = 5
LOOK_AHEAD, TRAILING = 6, 1.25


class Problem(NamedTuple):
    inputs: np.ndarray  # In blocks.
    labels: np.ndarray
    weights: np.ndarray  # float32. They add up to the table's number of rows.
    folds: np.ndarray
    n_folds: int
    prior: np.ndarray  # float32: the scores of the class shares.

    @property
    def targets(self) -> np.ndarray:
        """Score columns × rows: 1 where the row has the column's class."""
        classes = np.arange(len(self.prior)) if len(self.prior) > 1 else np.ones(1)
        return (self.labels == classes[:, None]).astype(np.float32)

    def sample(self, size: int, rng: np.random.Generator) -> tuple[np.ndarray, Self]:
        """Up to `size` rows, and the problem on them.

        Rare classes keep all their rows. Weights are raised so that each class keeps its total.
        """
        if len(self.labels) <= size:
            return np.arange(len(self.labels)), self
        place_in_class = pd.Series(self.labels).groupby(self.labels).cumcount().to_numpy()
        rows = rng.permutation(np.argsort(place_in_class, kind="stable")[:size])
        labels, weights = self.labels[rows], self.weights[rows]
        totals = np.bincount(self.labels, self.weights), np.bincount(labels, weights)
        weights = (weights * totals[0][labels] / (totals[1][labels] + 1e-30)).astype(np.float32)
        inputs = to_blocks(self.inputs[rows // BLOCK, :, rows % BLOCK].T)
        return rows, self._replace(
            inputs=inputs, labels=labels, weights=weights, folds=self.folds[rows]
        )

    def loss(self, scores: np.ndarray) -> float:
        """Mean log loss of score columns × rows."""
        own = log_probabilities(scores)[self.labels, np.arange(len(self.labels))]
        return -float(own @ self.weights / self.weights.sum())


class Part(NamedTuple):
    """One sum of terms, averaged over the folds, with each row's score from its own fold."""

    terms: Terms
    intercept: np.ndarray
    held_out: np.ndarray  # Score columns × rows.


def out_of_reach(loss: float, last_fall: float, rival: float) -> bool:
    """Whether a part would trail the best other part even after many more steps like its last."""
    return loss - LOOK_AHEAD * max(last_fall, 0.0) > TRAILING * rival


def class_prior(labels: np.ndarray, weights: np.ndarray, n_classes: int) -> np.ndarray:
    shares = np.log(np.bincount(labels, weights, n_classes) / weights.sum() + 1e-9)
    return (shares[1:] - shares[0] if n_classes == 2 else shares).astype(np.float32)


def repeats_by_chance(matrix: np.ndarray, distinct: int) -> bool:
    """Whether the columns take so few values that equal rows are separate observations."""
    rows = len(matrix)
    if distinct <= min(32, rows / 5):
        return True
    expected_copies = rows - 1.0
    for column in matrix.T:
        counts = np.unique(column, return_counts=True)[1]
        expected_copies *= float(counts @ (counts - 1.0)) / (rows * (rows - 1.0))
        if expected_copies < 0.5:
            return False
    return True


def arrange_rows(
    matrix: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    groups: Any,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Choose and shuffle the rows to train on. Return them, their weights and their folds.

    Copies of a row become one row with their summed weight, and stay in one fold. That would
    leave nothing to validate on where rows repeat by chance, so there they stay apart.
    """
    rows = np.flatnonzero(weights > 0)
    if groups is not None:
        groups = code_groups(groups, len(matrix))[rows]
    if len(rows) < len(matrix):
        matrix, labels, weights = matrix[rows], labels[rows], weights[rows]
    copies = duplicate_sets(matrix)
    cases = copies * (labels.max() + 1) + labels
    if copies.max() + 1 < len(rows) and repeats_by_chance(matrix, copies.max() + 1):
        kept = np.lexsort((weights, cases))
        units = np.arange(len(rows)) if groups is None else groups[kept]
        weights = weights[kept]
    else:
        _, kept, case = np.unique(cases, return_index=True, return_inverse=True)
        units = (copies if groups is None else independent_units(matrix, groups))[kept]
        weights = np.bincount(case, weights)
    units = np.unique(units, return_inverse=True)[1]
    if units.max() == 0:
        raise Refusal(
            "All rows belong to one group, or to groups that share duplicate rows, so none can be "
            "held out for validation. Give at least two separate groups."
        )
    folds = assign_folds(labels[kept], units, FOLDS, rng)
    order = rng.permutation(len(kept))
    return rows[kept][order], (weights[order] / weights.mean()).astype(np.float32), folds[order]
