"""Gaps, the huge numbers that some files put in their place, and tables without either."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin

from fuzzysift.core.columns import Levels, TableEstimator

# A fill value holds this share of a column, and lies this many widths from its other values.
FILL_SHARE, FILL_DISTANCE = 0.02, 1000


def find_fill_values(ordered: np.ndarray) -> dict[int, np.ndarray]:
    """By column, any repeated value so remote that the others would look equal beside it.

    `ordered` is columns × rows, each sorted with gaps last.
    """
    run = max(int(FILL_SHARE * ordered.shape[1]), 1)
    tied = np.flatnonzero((ordered[:, run:] == ordered[:, :-run]).any(axis=1))
    steps = np.diff(ordered[tied] / 4)  # Quartered, so that no difference overflows.
    finest = np.min(steps, axis=1, where=steps > 0, initial=np.inf)
    widest = np.max(steps, axis=1, where=steps > 0, initial=0)
    found = {}
    for column in tied[widest / FILL_DISTANCE > finest]:
        values, counts = np.unique(ordered[column][~np.isnan(ordered[column])], return_counts=True)
        scaled, half = values / 4, len(values) // 2
        widths = scaled[half:] - scaled[:-half]  # The narrowest is the column's body.
        remote = np.abs(scaled - scaled[widths.argmin()]) / FILL_DISTANCE > widths.min()
        if (remote & (counts > run)).any() and counts[remote & (counts <= run)].sum() <= run:
            found[int(column)] = values[remote & (counts > run)]
    return found


def blank_out(matrix: np.ndarray, fill_values: dict[int, np.ndarray]) -> np.ndarray:
    """Rows × columns with NaN in place of the fill values."""
    matrix = matrix.copy() if fill_values else matrix
    for column, values in fill_values.items():
        matrix[np.isin(matrix[:, column], values), column] = np.nan
    return matrix


class Filling(NamedTuple):
    """Makes a coded matrix complete and numeric, for methods that know no gaps or categories."""

    fill: np.ndarray  # Each column's median, or its commonest level.
    indicated: dict[int, np.ndarray]  # The levels that get a 0/1 column, by column.
    fill_values: dict[int, np.ndarray]  # Numbers that stand for a gap, by column.

    @classmethod
    def learn(cls, matrix: np.ndarray, levels: Levels, one_hot: bool, most: int = 50) -> Self:
        """With `one_hot`, the `most` commonest levels get an indicator; without, codes stay."""
        fill_values = find_fill_values(np.sort(matrix.T))
        fill = pd.DataFrame(blank_out(matrix, fill_values)).median().fillna(0.0).to_numpy(copy=True)
        indicated = {}
        for position, known in enumerate(levels):
            if known:
                codes = matrix[:, position]
                counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=len(known))
                fill[position] = counts.argmax()
                if one_hot:
                    indicated[position] = np.sort(np.argsort(-counts, kind="stable")[:most])
        return cls(fill, indicated, fill_values)

    def apply(self, matrix: np.ndarray) -> np.ndarray:
        """Filled columns in their order, then the indicators, all 0 for a missing level."""
        filled = np.where(np.isnan(blank_out(matrix, self.fill_values)), self.fill, matrix)
        if not self.indicated:
            return filled
        indicators = [matrix[:, [column]] == kept for column, kept in self.indicated.items()]
        plain = np.delete(filled, list(self.indicated), axis=1)
        return np.ascontiguousarray(np.hstack([plain, *indicators]))


class NumericEncoder(TransformerMixin, TableEstimator):
    """`Filling` as a pipeline step."""

    def __init__(self, one_hot: bool = True) -> None:
        self.one_hot = one_hot

    def fit(self, X: Any, y: Any = None) -> Self:
        matrix = self._learn_columns(X)
        self.filling_ = Filling.learn(matrix, self.levels_, self.one_hot)
        return self

    def transform(self, X: Any) -> np.ndarray:
        matrix = self._read_columns(X)
        return self.filling_.apply(matrix)
