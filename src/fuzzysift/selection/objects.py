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
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        sample = self._learn_sample(X, y, groups)
        guarded = None if self.published else sample.labels
        kept = select_objects(self._find_ranges(sample), self.eps, guarded)
        self.sample_indices_ = np.flatnonzero(kept)
        return self

    def fit_resample(self, X: Any, y: Any, groups: Any = None) -> tuple[Any, Any]:
        """Fit, and return the kept rows of X and y."""
        kept = self.fit(X, y, groups).sample_indices_
        return _take(X, kept), _take(y, kept)


def _take(table: Any, rows: np.ndarray) -> Any:
    if isinstance(table, pd.DataFrame | pd.Series):
        return table.iloc[rows]
    return np.asarray(table)[rows]
