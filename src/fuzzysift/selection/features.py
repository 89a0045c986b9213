"""Fuzzy feature selection (FFS)."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from fuzzysift.core.columns import with_text_names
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
        mask = self.get_support()
        if isinstance(X, pd.DataFrame):
            validate_data(self, with_text_names(X), skip_check_array=True, reset=False)
            return X.iloc[:, mask]
        return validate_data(self, X, dtype=None, ensure_all_finite=False, reset=False)[:, mask]

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_
