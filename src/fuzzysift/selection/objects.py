"""Fuzzy object selection (FOS)."""

from typing import Any, Self

import numpy as np
import pandas as pd

from fuzzysift.selection.base import RangeSelector
from fuzzysift.selection.thresholds import select_objects


class FuzzyObjectSelector(RangeSelector):
    """Keeps the training rows with more than `eps` × features values in relevant ranges.

    By default each class keeps at least its better-covered half, and so every row stays if
    nothing is relevant. `.paper()` has no such guard.

    Parameters
    ----------
    eps : float, default=0.0
        The share of a row's values that must be exceeded by those in relevant ranges.
    method, outcome, error, max_cuts, n_trees, max_rounds, alpha, random_state, n_jobs
        As in `FuzzyFeatureSelector`.

    Attributes
    ----------
    sample_indices_ : ndarray of int
        The positions of the kept rows.
    ranges_, variables_, verdicts_ : DataFrame
        As in `FuzzyFeatureSelector`.

    Examples
    --------
    >>> import numpy as np
    >>> from fuzzysift import FuzzyObjectSelector
    >>> X = np.random.default_rng(0).random((300, 4))
    >>> y = (X[:, 2] > 0.7) | (np.arange(300) < 10)
    >>> kept_X, kept_y = FuzzyObjectSelector().fit_resample(X, y)
    >>> len(kept_y) < len(y)
    True
    """

    def fit(
        self, X: Any, y: Any, groups: Any = None, covariates: Any = None, sites: Any = None
    ) -> Self:
        sample = self._learn_sample(X, y, groups, covariates, sites)
        guarded = None if self.published else sample.outcome.strata
        kept = select_objects(self._find_ranges(sample), self.eps, guarded)
        self.sample_indices_ = np.flatnonzero(kept)
        return self

    def fit_resample(
        self, X: Any, y: Any, groups: Any = None, covariates: Any = None, sites: Any = None
    ) -> tuple[Any, Any]:
        """Fit, and return the kept rows of X and y."""
        kept = self.fit(X, y, groups, covariates, sites).sample_indices_
        return _take(X, kept), _take(y, kept)


def _take(table: Any, rows: np.ndarray) -> Any:
    if isinstance(table, pd.DataFrame | pd.Series):
        return table.iloc[rows]
    return np.asarray(table)[rows]
