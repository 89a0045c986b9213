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

    A range is a fuzzy set of one feature's values in which the outcome differs from elsewhere.
    docs/selection.md describes the method, and every column of the tables.

    Parameters
    ----------
    eps : float, default=0.0
        The share of a feature's values that must be exceeded by those in relevant ranges.
    method : {"matched", "published"}, default="matched"
        The test that controls errors, or the paper's method. `paper()` sets all its parameters.
    outcome : {"classes", "number", "survival"}, default="classes"
        What `y` holds. For survival, it has two columns: the event and the time.
    error : {"fwer", "fdr"}, default="fwer"
        Whether `alpha` bounds the chance of any false finding, or their expected share.
    max_cuts : int, default=8
        The most cuts in one feature.
    n_trees : int, default=100
        The trees in each of Boruta's forests.
    max_rounds : int, default=40
        The most rounds of Boruta.
    alpha : float, default=0.05
        The rate of error.
    random_state : int, RandomState or None, default=0
        A seed gives the same result on any number of threads.
    n_jobs : int or None, default=None
        The number of threads.

    Attributes
    ----------
    ranges_ : DataFrame
        One row for each range, with its kind, edges, effect, p-value and q-value.
    variables_ : DataFrame
        One row for each linguistic variable, which is a piece of a feature as a fuzzy set.
    verdicts_ : DataFrame
        The evidence on each variable.
    support_ : ndarray of bool
        Which features are kept.

    Examples
    --------
    >>> import numpy as np
    >>> from fuzzysift import FuzzyFeatureSelector
    >>> X = np.random.default_rng(0).random((300, 4))
    >>> selector = FuzzyFeatureSelector().fit(X, X[:, 2] > 0.7)
    >>> selector.ranges_[["feature", "kind", "low"]].round(1).to_numpy().tolist()
    [['V3', 'threshold', 0.7]]
    >>> selector.transform(X).shape
    (300, 1)
    """

    def fit(
        self, X: Any, y: Any, groups: Any = None, covariates: Any = None, sites: Any = None
    ) -> Self:
        """Find the ranges.

        `groups` names each row's patient or sample, if rows share one. `covariates` is a table of
        columns to adjust for. `sites` names each row's centre or batch, to compare within them.
        """
        binary = self._find_ranges(self._learn_sample(X, y, groups, covariates, sites))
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
