"""The paper's fuzzification as a transformer."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fuzzysift.selection.discretizer import DiscernibilityCutter
from fuzzysift.selection.variables import degrees, positions, variable_names


class TriangularFuzzifier(DiscernibilityCutter):
    """Cuts each feature, and replaces it by memberships in one triangle per interval.

    Outputs are named like `V9.LV3`. A level is a crisp set, and a missing value belongs to none.

    Parameters
    ----------
    max_cuts, order_free
        As in `DiscernibilityDiscretizer`.

    Attributes
    ----------
    cuts_ : list of ndarray
        Each feature's cuts, in order.
    variables_ : DataFrame
        One row for each output, with its triangle's `low`, `peak` and `high`.

    Examples
    --------
    >>> from fuzzysift import TriangularFuzzifier
    >>> X, y = [[1], [2], [3], [4]], ["a", "a", "b", "b"]
    >>> TriangularFuzzifier().fit(X, y).transform([[1], [2.5]]).tolist()
    [[1.0, 0.0], [0.5, 0.5]]
    """

    def transform(self, X: Any) -> np.ndarray:
        columns = self._new_rows(X)
        return degrees(self.variables_, positions(self.variables_, columns))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        names = self._input_names(input_features)
        features = [names[column] for column in self.variables_["column"]]
        return np.array(variable_names(features, self.variables_["number"]), dtype=object)
