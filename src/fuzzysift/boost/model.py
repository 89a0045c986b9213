"""A fitted model as plain arrays, and its scores."""

from typing import NamedTuple

import numpy as np

from fuzzysift.boost.inputs import Encoding, encode
from fuzzysift.boost.terms import BLOCK, Terms, from_blocks, sum_terms
from fuzzysift.core.compiled import thread_map

BATCH_ROWS = 64 * BLOCK


class RuleCells(NamedTuple):
    """Cells that may be put into words. A component is the cell's mean score less the table's."""

    cells: Terms
    coverage: np.ndarray  # Each cell's share of the training rows.
    supported: np.ndarray  # Whether the data show that each of a cell's conditions matters.

    @classmethod
    def none(cls, n_scores: int) -> "RuleCells":
        return cls(Terms.blank(0, 1, n_scores), np.zeros(0), np.zeros(0, bool))


class AdditiveModel(NamedTuple):
    encoding: Encoding
    terms: Terms
    intercept: np.ndarray
    quantiles: np.ndarray  # Each training column sorted on its own. These are not training rows.
    rules: RuleCells

    @classmethod
    def constant(cls, intercept: np.ndarray) -> "AdditiveModel":
        """The model of a table without columns."""
        nothing, terms = np.zeros((1, 0)), Terms.blank(0, 1, len(intercept))
        encoding = Encoding.learn(nothing, nothing.T, [])
        return cls(encoding, terms, intercept, nothing, RuleCells.none(len(intercept)))

    def scores(self, matrix: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        """Score columns × rows."""

        def score(start: int) -> np.ndarray:
            batch = matrix[start : start + BATCH_ROWS]
            return from_blocks(sum_terms(encode(batch, self.encoding), self.terms), len(batch))

        starts = range(0, len(matrix), BATCH_ROWS)
        batches = thread_map(score, starts, n_jobs if len(starts) > 1 else 1)
        return np.hstack(batches) + self.intercept[:, None]
