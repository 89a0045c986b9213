"""Principal components of a standardised table, and rules for how many to keep."""

from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from fuzzysift.core.columns import TableEstimator
from fuzzysift.core.errors import Refusal
from fuzzysift.core.filling import Filling

# The smaller side of the table. Decomposing takes its cube in time and its square in memory.
MOST_SIDE = 15_000


def elbow(eigenvalues: np.ndarray) -> int:
    """The count up to the point that lies farthest below the scree plot's end-to-end chord."""
    chord = np.linspace(eigenvalues[0], eigenvalues[-1], len(eigenvalues))
    return int(np.argmax(chord - eigenvalues)) + 1


def count_components(eigenvalues: np.ndarray, rule: Any) -> int:
    """Apply a value of `n_components`. Components without variance are kept only if all are."""
    if rule == "elbow":
        count = elbow(eigenvalues)
    elif rule == "kaiser":
        count = int(np.sum(eigenvalues >= 1 - 1e-9))
    elif isinstance(rule, Integral) and int(rule) >= 1:
        count = int(rule)
    elif isinstance(rule, Real) and 0 < float(rule) <= 1:
        wanted = float(rule) * eigenvalues.sum() * (1 - 1e-12)
        count = int(np.searchsorted(np.cumsum(eigenvalues), wanted)) + 1
    else:
        raise Refusal(
            "n_components must be 'elbow', 'kaiser', a share of the variance between 0 and 1, "
            f"or a count of 1 or more, not {rule!r}."
        )
    return max(1, min(count, int(np.sum(eigenvalues > 1e-10 * eigenvalues[0]))))


class Projection(NamedTuple):
    """Maps a complete matrix to its leading principal components."""

    mean: np.ndarray
    scale: np.ndarray
    axes: np.ndarray  # Columns × components.
    eigenvalues: np.ndarray  # All of them, largest first.

    @classmethod
    def learn(cls, matrix: np.ndarray, rule: Any) -> Self:
        """Decompose the correlation matrix, or the rows' Gram matrix if that is smaller."""
        rows, columns = matrix.shape
        if min(rows, columns) > MOST_SIDE:
            raise Refusal(
                f"PCA needs at most {MOST_SIDE:,} rows or at most {MOST_SIDE:,} columns, and this "
                f"table is {rows:,} × {columns:,}. Select features first."
            )
        mean = matrix.mean(axis=0)
        span = np.ptp(matrix, axis=0)
        span[span == 0] = np.inf  # A constant column becomes exactly 0.
        standard = (matrix - mean) / span  # Squares of raw values could overflow.
        spread = np.sqrt(np.einsum("ij,ij->j", standard, standard) / rows)
        spread[spread == 0] = 1.0
        standard /= spread
        wide = columns > rows
        values, vectors = np.linalg.eigh(standard @ standard.T if wide else standard.T @ standard)
        eigenvalues = np.maximum(values[::-1], 0.0) / rows
        axes = vectors[:, ::-1][:, : count_components(eigenvalues, rule)]
        if wide:
            axes = standard.T @ axes
            axes /= np.maximum(np.linalg.norm(axes, axis=0), 1e-300)
        largest = axes[np.abs(axes).round(10).argmax(axis=0), np.arange(axes.shape[1])]
        return cls(mean, span * spread, axes * np.sign(largest), eigenvalues)

    def apply(self, matrix: np.ndarray) -> np.ndarray:
        return (matrix - self.mean) @ (self.axes / self.scale[:, None])


class ElbowPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, TableEstimator):
    """PCA of the standardised table, with the number of components read from the scree plot.

    Gaps get the column's median.

    Parameters
    ----------
    n_components : "elbow", "kaiser", float or int, default="elbow"
        "kaiser" keeps eigenvalues of 1 or more, and a float that share of the variance. A count
        is cut down to the table's rank.
    one_hot : bool, default=True
        Categories become indicators. If false, they become integer codes.

    Attributes
    ----------
    n_components_ : int
        The number of components kept.
    components_ : ndarray
        Components × standardised columns.
    eigenvalues_ : ndarray
        All of them, largest first.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from fuzzysift import ElbowPCA
    >>> ElbowPCA("kaiser").fit_transform(load_wine().data).shape
    (178, 3)
    """

    def __init__(self, n_components: str | float = "elbow", one_hot: bool = True) -> None:
        self.n_components = n_components
        self.one_hot = one_hot

    @classmethod
    def paper(cls, **overrides: Any) -> Self:
        """As published: categories are integer codes."""
        return cls(**{"one_hot": False, **overrides})

    def fit(self, X: Any, y: Any = None) -> Self:
        matrix = self._learn_columns(X)
        self.filling_ = Filling.learn(matrix, self.levels_, self.one_hot)
        self.projection_ = Projection.learn(self.filling_.apply(matrix), self.n_components)
        self.eigenvalues_ = self.projection_.eigenvalues
        self.components_ = self.projection_.axes.T
        self.n_components_ = self._n_features_out = len(self.components_)
        return self

    def transform(self, X: Any) -> np.ndarray:
        matrix = self._read_columns(X)
        return self.projection_.apply(self.filling_.apply(matrix))
