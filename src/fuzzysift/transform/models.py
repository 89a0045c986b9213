"""Classes as functions on a grid: by their indicators, or by their position as published."""

from typing import Any, NamedTuple, Self

import numpy as np

from fuzzysift.core.partition import memberships
from fuzzysift.transform.grid import FuzzyTransform


class GridPoints(NamedTuple):
    """Training rows on the grid's axes."""

    points: np.ndarray
    labels: np.ndarray
    folds: np.ndarray

    def take(self, rows: Any, n_axes: int | None = None) -> "GridPoints":
        return GridPoints(self.points[rows, :n_axes], self.labels[rows], self.folds[rows])


class IndicatorModel:
    """Transforms one indicator a class. Thinly covered points lean on a two-node partition."""

    def __init__(
        self, points: np.ndarray, n_nodes: int, n_classes: int, slopes: str | None, shape: str
    ) -> None:
        low, high = np.quantile(points, [0.005, 0.995], axis=0)
        self.grid = FuzzyTransform(low, high, n_nodes, slopes, shape)
        self.coarse = [FuzzyTransform(low, high, 2, slopes, shape)] if n_nodes > 2 else []
        self.counts = np.zeros(n_classes)
        self.n_functions = n_classes

    def add(self, points: np.ndarray, labels: np.ndarray) -> Self:
        indicators = labels[:, None] == np.arange(len(self.counts))
        for grid in [self.grid, *self.coarse]:
            grid.partial_fit(points, indicators)
        self.counts = self.counts + indicators.sum(axis=0)
        return self

    def scores(self, points: np.ndarray) -> np.ndarray:
        return self.shares([grid.blend(points) for grid in [*self.coarse, self.grid]])

    def shares(self, blends: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        """The classes' shares, from the grids' inverse transforms, the coarsest first."""
        prior = (self.counts + 0.5) / (self.counts + 0.5).sum()
        estimate = prior
        for sums, cover in blends:
            estimate = sums + (1 - cover) * estimate
        # A plane can leave [0, 1], and no class is ever ruled out.
        estimate = np.maximum(estimate, 0.0) + 0.01 * prior
        return estimate / estimate.sum(axis=1, keepdims=True)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return scores


class HeldOut:
    """Scores held-out rows at any partition size. All sizes share the two-node model."""

    def __init__(self, model: Any, train: GridPoints, held: GridPoints) -> None:
        self.model, self.train, self.held = model.add(train.points, train.labels), train, held
        self.coarse = model.grid.blend(held.points)

    def errors(self, n_nodes: int) -> np.ndarray:
        """For each row, whether it is classed right, and its Brier score."""
        blends, labels = [self.coarse], self.held.labels
        if n_nodes > 2:
            grid = self.model.grid.with_nodes(n_nodes)
            indicators = self.train.labels[:, None] == np.arange(self.model.n_functions)
            blends.append(grid.partial_fit(self.train.points, indicators).blend(self.held.points))
        scores = self.model.shares(blends)
        right = scores.argmax(axis=1) == labels
        scores[np.arange(len(scores)), labels] -= 1
        return np.column_stack([right, (scores**2).sum(axis=1)])


class IndexModel:
    """Transforms the class's position 1, 2, ..., as published."""

    def __init__(
        self, points: np.ndarray, n_nodes: int, n_classes: int, slopes: str | None, shape: str
    ) -> None:
        self.grid = FuzzyTransform(points.min(axis=0), points.max(axis=0), n_nodes, slopes, shape)
        self.counts = np.zeros(n_classes)
        self.n_functions = 1

    def add(self, points: np.ndarray, labels: np.ndarray) -> Self:
        self.grid.partial_fit(points, labels[:, None] + 1.0)
        self.counts = self.counts + np.bincount(labels, minlength=len(self.counts))
        return self

    def scores(self, points: np.ndarray) -> np.ndarray:
        return np.nan_to_num(self.grid.inverse(points), nan=self.counts.argmax() + 1.0)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Shared between the two nearest positions, so the nearest class is the likeliest."""
        return memberships(np.arange(1.0, len(self.counts) + 1), scores.ravel())
