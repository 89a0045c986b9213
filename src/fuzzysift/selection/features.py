"""Fuzzy feature selection (FFS)."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from fuzzysift.core.columns import NoColumns
from fuzzysift.selection.base import RangeSelector
from fuzzysift.selection.thresholds import select_features


class FuzzyFeatureSelector(SelectorMixin, RangeSelector):
    """Keeps the features with more than `eps` × rows values in relevant ranges.

    After `fit`, `ranges_` lists those ranges, `variables_` the linguistic variables and
    `verdicts_` the evidence on each. Pass `groups` if rows share a patient, batch or site.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        binary = self._find_ranges(self._learn_sample(X, y, groups))
        self.support_ = select_features(binary, self.eps)
        return self

    def transform(self, X: Any) -> Any:
        """The kept columns, which may be none. A DataFrame keeps its categories and index."""
        mask, X = self.get_support(), self._match_columns(X)
        if isinstance(X, pd.DataFrame):
            return X.iloc[:, mask]
        kept = validate_data(self, X, dtype=None, ensure_all_finite=False, reset=False)[:, mask]
        return kept if mask.any() else kept.view(NoColumns)

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_
