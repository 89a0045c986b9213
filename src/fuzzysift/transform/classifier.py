"""The classifier of Cardone and Di Martino (2023): PCA, then one F¹-transform."""

import warnings
from typing import Any, ClassVar, Self

import pandas as pd

from fuzzysift.core.errors import Refusal
from fuzzysift.transform.base import GridClassifier


class F1TransformClassifier(GridClassifier):
    """Classifies by the F¹-transform of the labels over the leading principal components.

    The default transforms one indicator a class, with shrunk slopes, and chooses `n_components`
    and `n_nodes` on validation rows where they are None. `.paper()` and `.literal()` transform
    the class's position, and add nodes until training accuracy reaches `theta`.

    Parameters
    ----------
    n_components : int, float, "elbow", "kaiser" or None, default=None
        The number of principal components, or a rule as in `ElbowPCA`.
    n_nodes : int or None, default=None
        The number of fuzzy sets on each component.
    variant : {"default", "paper", "literal"}, default="default"
        Set by `.paper()` and `.literal()`.
    theta : float, default=0.9
        The training accuracy at which the published variants stop adding nodes.
    require_dense : bool, default=False
        Refuse data that leave a cell of the grid empty, as the printed algorithm does.
    shape : {"triangular", "cosine"}, default="triangular"
        The shape of the basic functions.
    reduce : bool, default=True
        If false, X already holds component scores in order.
    random_state : int, RandomState or None, default=None
        The seed of the validation folds.
    n_jobs : int or None, default=None
        The number of threads.

    Attributes
    ----------
    n_components_, n_nodes_ : int
        The size of the grid.
    history_ : DataFrame
        A row for each grid that was tried.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from fuzzysift import F1TransformClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> F1TransformClassifier(random_state=0).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    _slopes: ClassVar = {"default": "shrunk", "paper": "repaired", "literal": "printed"}
    _search_effort = 40_000

    def __init__(
        self,
        n_components: str | float | None = None,
        n_nodes: int | None = None,
        *,
        variant: str = "default",
        theta: float = 0.9,
        require_dense: bool = False,
        shape: str = "triangular",
        reduce: bool = True,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.n_nodes = n_nodes
        self.variant = variant
        self.theta = theta
        self.require_dense = require_dense
        self.shape = shape
        self.reduce = reduce
        self.random_state = random_state
        self.n_jobs = n_jobs

    @classmethod
    def paper(cls, **overrides: Any) -> Self:
        """Algorithm 1 with the smallest repair: slopes of f - c0, and empty cells left out."""
        return cls(**{"variant": "paper", **overrides})

    @classmethod
    def literal(cls, **overrides: Any) -> Self:
        """Every equation as printed. It refuses data that leave a cell empty."""
        return cls(**{"variant": "literal", "require_dense": True, **overrides})

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Add a batch. The first one fixes the levels, the components and the grid.

        Name all `classes` in the first call if its batch may lack some.
        """
        first = not hasattr(self, "model_")
        matrix = self._learn_columns(X) if first else self._read_columns(X)
        known = classes if first else self.classes_
        labels = self._learn_labels(matrix, y)
        if known is not None:
            found, self.classes_ = self.classes_, pd.Index(known).unique().sort_values().to_numpy()
            positions = pd.Index(self.classes_).get_indexer(found)
            if (positions < 0).any():
                raise Refusal(
                    f"The labels {found[positions < 0].tolist()} are new. "
                    "Pass every label as `classes` in the first call to partial_fit."
                )
            labels = positions[labels]
            if first and len(found) < len(self.classes_):
                warnings.warn(
                    "The first batch lacks some classes, yet it fixes the components and the "
                    "grid. Start with a larger batch, drawn at random.",
                    stacklevel=2,
                )
        if first:
            return self._fit_coded(matrix, labels, None)
        self.model_.add(self._points(matrix)[:, : self.n_components_], labels)
        return self

    def _check_density(self, model: Any) -> None:
        grid = model.grid
        if self.require_dense and grid.empty_share > 0:
            del self.model_
            raise Refusal(
                f"Data cannot be classified: with {grid.n_axes} components and {grid.n_nodes} "
                f"nodes each, {100 * grid.empty_share:.3g}% of the cells are empty. "
                "Pass require_dense=False to leave those cells out."
            )
