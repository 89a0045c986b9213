"""A reconstruction of MFC, the F⁰-transform classifier that the F¹ paper compares with."""

from typing import Any, ClassVar, Self

import numpy as np

from fuzzysift.core.compiled import thread_map
from fuzzysift.transform.base import GridClassifier
from fuzzysift.transform.models import GridPoints, IndexModel, IndicatorModel

# The published MFC has no PCA, but its cost doubles with each feature.
MOST_FEATURES = 9


class Committee:
    """The weighted mean of the inverse transforms of several models."""

    def __init__(self, members: list[IndicatorModel | IndexModel], weights: np.ndarray) -> None:
        self.members, self.weights = members, weights / weights.sum()
        self.grid, self.probabilities = members[0].grid, members[0].probabilities

    def scores(self, points: np.ndarray) -> np.ndarray:
        return np.tensordot(self.weights, [member.scores(points) for member in self.members], 1)


class MFCClassifier(GridClassifier):
    """Averages five F⁰-transforms, each fitted without one fold and weighted by its accuracy there.

    The paper does not give MFC's weights, so this is a reconstruction.

    Parameters
    ----------
    n_components, n_nodes, variant, theta, shape, reduce, random_state, n_jobs
        As for `F1TransformClassifier`. There is no literal variant.

    Attributes
    ----------
    n_components_, n_nodes_, history_
        As for `F1TransformClassifier`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from fuzzysift import MFCClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> MFCClassifier(random_state=0).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    _slopes: ClassVar = {"default": None, "paper": None}
    _search_effort = 12_000

    def __init__(
        self,
        n_components: str | float | None = None,
        n_nodes: int | None = None,
        *,
        variant: str = "default",
        theta: float = 0.9,
        shape: str = "triangular",
        reduce: bool = True,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components, self.n_nodes = n_components, n_nodes
        self.variant, self.theta, self.shape, self.reduce = variant, theta, shape, reduce
        self.random_state, self.n_jobs = random_state, n_jobs

    @classmethod
    def paper(cls, **overrides: Any) -> Self:
        """The class's position over the features, or over nine components if there are more."""
        return cls(**{"variant": "paper", **overrides})

    def _published_rule(self, n_columns: int) -> Any:
        return MOST_FEATURES if n_columns > MOST_FEATURES else None

    def _work(self, points: np.ndarray, n_nodes: int) -> float:
        # Each published step fits and scores five members, on cells too narrow to vectorise.
        return super()._work(points, n_nodes) * (1 if self.variant == "default" else 15)

    def _final_model(self, sample: GridPoints, n_nodes: int) -> Committee:
        def member(fold: int) -> tuple[IndicatorModel | IndexModel, float]:
            held = sample.take(sample.folds == fold)
            train = sample.take(sample.folds != fold) if np.ptp(sample.folds) else held
            model = self._new_model(sample.points, n_nodes).add(train.points, train.labels)
            predicted = model.probabilities(model.scores(held.points)).argmax(axis=1)
            return model, float(np.mean(predicted == held.labels))

        members, accuracies = zip(
            *thread_map(member, np.unique(sample.folds), self.n_jobs), strict=True
        )
        return Committee(list(members), np.array(accuracies) + 1e-9)
