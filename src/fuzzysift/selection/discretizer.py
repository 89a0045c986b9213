"""The paper's discretization as a transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fuzzysift.selection.sample import SampleReader
from fuzzysift.selection.settings import check_count
from fuzzysift.selection.variables import divide_by_discernibility, positions, tabulate


class DiscernibilityCutter(TransformerMixin, SampleReader):
    """Learns `cuts_`, one sorted array per feature, and the table `variables_` that they define.

    With `order_free`, cuts lie between distinct values. Without, as published, a cut may lie on
    a tied value, and then depends on the order of the rows.
    """

    def __init__(self, max_cuts: int = 20, *, order_free: bool = True) -> None:
        self.max_cuts = max_cuts
        self.order_free = order_free

    @classmethod
    def paper(cls, **overrides: Any) -> Self:
        return cls(**{"order_free": False, **overrides})

    def fit(self, X: Any, y: Any) -> Self:
        check_count("max_cuts", self.max_cuts)
        sample = self._learn_sample(X, y)
        divisions = divide_by_discernibility(sample, self.max_cuts, self.order_free)
        self.cuts_ = [np.empty(0) if sets else edges[1:-1] for edges, sets in divisions]
        self.variables_ = tabulate(sample.names, divisions, self.max_cuts)
        return self


class DiscernibilityDiscretizer(DiscernibilityCutter):
    """Replaces each value by the number of its interval or level, from 0. Missing stays NaN.

    Parameters
    ----------
    max_cuts : int, default=20
        The most cuts in one feature. Each parts as many pairs of different classes as it can.
    order_free : bool, default=True
        Cut only between distinct values. `paper()` may also cut on a tied value, as published.

    Attributes
    ----------
    cuts_ : list of ndarray
        Each feature's cuts, in order.
    variables_ : DataFrame
        One row for each interval or level.

    Examples
    --------
    >>> from fuzzysift import DiscernibilityDiscretizer
    >>> X, y = [[1], [2], [3], [4]], ["a", "a", "b", "b"]
    >>> DiscernibilityDiscretizer().fit(X, y).transform([[2.4], [2.6]]).tolist()
    [[0.0], [1.0]]
    """

    def transform(self, X: Any) -> np.ndarray:
        columns = self._new_rows(X)
        numbers = positions(self.variables_, columns)
        for column, cuts in enumerate(self.cuts_):
            if len(cuts):
                values = columns.matrix[:, column]
                present = ~np.isnan(values)
                numbers[column, present] = np.searchsorted(cuts, values[present], side="right")
        return numbers.T

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(self._input_names(input_features), dtype=object)
