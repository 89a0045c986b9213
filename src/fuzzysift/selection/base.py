"""What the feature selector and the object selector do alike."""

from typing import Any

import pandas as pd

from fuzzysift.selection import chain
from fuzzysift.selection.ranges import mark
from fuzzysift.selection.sample import Sample
from fuzzysift.selection.settings import Settings


class RangeSelector(Settings):
    """Finds the relevant ranges. Subclasses count the values inside them by column or by row."""

    def _find_ranges(self, sample: Sample) -> pd.DataFrame:
        """Run the chain and return the binary table. The sample carries labels and groups."""
        self.variables_ = chain.discretize(self, sample, None)
        memberships = chain.fuzzify(self.variables_, sample)
        self.verdicts_ = chain.boruta(self, self.variables_, memberships, sample, None)
        binary, self.ranges_ = chain.binarize(self, self.variables_, self.verdicts_, sample, None)
        return binary

    def binarize(self, X: Any) -> pd.DataFrame:
        """Rows × features: 1 where the value lies in a relevant range, and otherwise 0."""
        columns = self._new_rows(X)
        binary = mark(self.ranges_, columns, with_low=not self.published)
        return binary.set_axis(X.index) if isinstance(X, pd.DataFrame) else binary
