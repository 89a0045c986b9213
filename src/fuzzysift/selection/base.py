"""What the feature selector and the object selector do alike."""

from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.selection import chain
from fuzzysift.selection.ranges import mark
from fuzzysift.selection.sample import Sample
from fuzzysift.selection.settings import SelectorSettings
from fuzzysift.selection.variables import degrees, positions


class RangeSelector(SelectorSettings):
    """Finds the relevant ranges. Subclasses count the values inside them by column or by row."""

    def _find_ranges(self, sample: Sample) -> pd.DataFrame:
        """Run the chain and return the binary table."""
        self.variables_ = chain.discretize(self, sample)
        memberships = chain.fuzzify(self.variables_, sample)
        self.verdicts_ = chain.boruta(self, self.variables_, memberships, sample)
        binary, self.ranges_ = chain.binarize(self, self.variables_, self.verdicts_, sample)
        return binary

    def binarize(self, X: Any) -> pd.DataFrame:
        """Rows × features: 1 where the value lies in a relevant range, and otherwise 0."""
        columns = self._new_rows(X)
        return _indexed_like(X, mark(self.ranges_, columns))

    def membership(self, X: Any) -> pd.DataFrame:
        """Rows × features: the degree, from 0 to 1, to which the value lies in a relevant range.

        `binarize` marks the degrees of one half or more, and with `.paper()` all above 0.
        """
        columns = self._new_rows(X)
        if not self.published:
            return _indexed_like(X, mark(self.ranges_, columns, fuzzy=True))
        kept, total = self.variables_[self.verdicts_["kept"]], np.zeros(columns.matrix.shape)
        np.add.at(total.T, kept["column"], degrees(kept, positions(self.variables_, columns)).T)
        return _indexed_like(X, pd.DataFrame(total, columns=columns.names))


def _indexed_like(X: Any, table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table
