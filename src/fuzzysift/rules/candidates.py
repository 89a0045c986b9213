"""Every condition that the search may choose, as a shape on a fuzzy partition of its column.

A condition's degree is Σ_k shape_k A_k, over the partition's basic functions A_k. So the sums of
any values over all conditions follow from their sums over the few basic functions.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln, ndtri

from fuzzysift.core.columns import Levels
from fuzzysift.core.partition import memberships
from fuzzysift.rules.conditions import Condition, Gap, OneOf, Ramp, written
from fuzzysift.rules.nodes import PLACES, Nodes

LEAST_ROWS = 5  # On each side of a condition.
MOST_CATEGORIES, MOST_LISTED = 64, 6  # The commonest that are considered; those in one condition.
# Costs are log prior odds against a condition. A ramp over a column's whole range costs nothing,
# and nor does the one that is most like a steady trend, which in a skewed column is another.
END_COST, NARROWNESS_COST, BEND_COST, SET_COST = 0.7, 1.4, 9.0, 0.6
STARTS, FULLS = np.triu_indices(len(PLACES), 1)


@dataclass(frozen=True, eq=False)
class SearchTable:
    """The rows that are searched, and what is learnt of their columns without the outcome."""

    matrix: np.ndarray
    levels: Levels

    @cached_property
    def nodes(self) -> Nodes:
        return Nodes.learn(self.matrix)

    @cached_property
    def categories(self) -> dict[int, np.ndarray]:
        """The codes that a condition may list, by column. A column of 0 and 1 has categories."""
        binary = ((self.matrix == 0) | (self.matrix == 1) | np.isnan(self.matrix)).all(axis=0)
        found = {}
        for column in np.flatnonzero(binary | [known is not None for known in self.levels]):
            codes = self.matrix[:, column]
            counts = np.bincount(codes[~np.isnan(codes)].astype(int))
            commonest = np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]
            found[int(column)] = np.sort(commonest[counts[commonest] >= LEAST_ROWS])
        return found

    @cached_property
    def numeric(self) -> np.ndarray:
        """Which columns can have ramps."""
        return (self.nodes.counts > 1) & ~np.isin(range(len(self.levels)), list(self.categories))

    @cached_property
    def gapped(self) -> np.ndarray:
        gaps = np.isnan(self.matrix).sum(axis=0)
        return np.minimum(gaps, len(self.matrix) - gaps) >= LEAST_ROWS

    def filled(self, columns: np.ndarray) -> np.ndarray:
        values = self.matrix[:, columns]
        return np.where(np.isnan(values), self.nodes.fill[columns], values)

    def families(self, columns: np.ndarray) -> list["Family"]:
        sizes = np.array([len(self.categories.get(column, ())) for column in columns])
        kinds = [
            (Ramps, self.numeric[columns]),
            (GapFamily, self.gapped[columns]),
            # Columns are padded to the largest in their family, so unlike sizes are kept apart.
            (CategorySets, (sizes > 0) & (sizes <= MOST_LISTED)),
            (CategorySets, sizes > MOST_LISTED),
        ]
        return [kind(self, columns[chosen]) for kind, chosen in kinds if chosen.any()]


class Family(ABC):
    """The conditions of one kind on some columns."""

    basis: np.ndarray  # Columns × basic functions × rows.
    shapes: np.ndarray  # Columns × conditions × basic functions.
    costs: np.ndarray  # Columns × conditions. Padding costs infinitely much.

    def __init__(self, table: SearchTable, columns: np.ndarray) -> None:
        self.table, self.columns = table, columns

    @abstractmethod
    def condition(self, place: int, shape: int) -> Condition: ...

    def aim(self, residuals: np.ndarray, curvatures: np.ndarray) -> None:  # noqa: B027
        """Choose among more conditions than can be tried, by score columns × rows of these."""

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Σ degree × value, as conditions × series, from series × rows."""
        return (self.shapes @ _transform(self.basis, values)).reshape(-1, len(values))

    def blur(self, values: np.ndarray) -> np.ndarray:
        """Σ degree × (1 - degree) × value, which is 0 for crisp conditions."""
        return np.zeros((self.costs.size, len(values)))


def _transform(basis: np.ndarray, values: np.ndarray) -> np.ndarray:
    return (basis.reshape(-1, basis.shape[2]) @ values.T).reshape(*basis.shape[:2], -1)


class Ramps(Family):
    """Rising ramps between any two nodes."""

    def __init__(self, table: SearchTable, columns: np.ndarray) -> None:
        super().__init__(table, columns)
        nodes, counts = table.nodes.values[columns], table.nodes.counts[columns]
        self.basis = np.zeros((*nodes.shape, len(table.matrix)))
        for place, values in enumerate(np.ascontiguousarray(table.filled(columns).T)):
            self.basis[place, : counts[place]] = memberships(
                nodes[place, : counts[place]], values
            ).T
        self.overlaps = self.basis[:, :-1] * self.basis[:, 1:]
        low, high = nodes[:, STARTS, None], nodes[:, FULLS, None]
        self.shapes = (nodes[:, None].clip(low, high) - low) / np.where(high > low, high - low, 1)
        self.spreads, self.rises = self.shapes * (1 - self.shapes), np.diff(self.shapes) ** 2
        last = counts[:, None] - 1
        costs = END_COST * ((STARTS > 0) * 1 + (last > FULLS))
        costs += NARROWNESS_COST * np.log(last / (FULLS - STARTS))
        likeness = np.where(last >= FULLS, self._likeness_to_trend(), 0.0)
        bends = BEND_COST * np.sqrt(likeness.max(axis=1, keepdims=True) - likeness)
        self.costs = np.where(last >= FULLS, np.minimum(costs, bends), np.inf)

    def _likeness_to_trend(self) -> np.ndarray:
        """Each ramp's squared correlation with its column's normal scores."""
        mass = self.basis.mean(axis=2)[:, None]
        trend = ndtri((mass.cumsum(axis=2) - mass / 2).clip(0.01, 0.99))
        ramps, trend = (one - (mass * one).sum(2, keepdims=True) for one in (self.shapes, trend))
        variances = (mass * ramps**2).sum(axis=2) * (mass * trend**2).sum(axis=2)
        return (mass * ramps * trend).sum(axis=2) ** 2 / (variances + 1e-12)

    def condition(self, place: int, shape: int) -> Ramp:
        column, nodes = int(self.columns[place]), self.table.nodes
        numbers = (*nodes.values[column, [STARTS[shape], FULLS[shape]]], nodes.fill[column])
        return Ramp(column, *(float(written(number)) for number in numbers))

    def blur(self, values: np.ndarray) -> np.ndarray:
        at_nodes = self.spreads @ _transform(self.basis, values)
        between = self.rises @ _transform(self.overlaps, values)
        return (at_nodes + between).reshape(-1, len(values))


class GapFamily(Family):
    def __init__(self, table: SearchTable, columns: np.ndarray) -> None:
        super().__init__(table, columns)
        self.basis = np.ascontiguousarray(np.isnan(table.matrix[:, columns]).T[:, None], float)
        self.shapes, self.costs = np.ones((len(columns), 1, 1)), np.zeros((len(columns), 1))

    def condition(self, place: int, shape: int) -> Gap:
        return Gap(int(self.columns[place]))


class CategorySets(Family):
    """The few categories with the highest mean residuals, and those with the lowest."""

    def __init__(self, table: SearchTable, columns: np.ndarray) -> None:
        super().__init__(table, columns)
        sizes = np.array([len(table.categories[column]) for column in columns])[:, None]
        self.real = np.arange(sizes.max()) < sizes
        self.codes = np.full(self.real.shape, -1)
        self.codes[self.real] = np.concatenate([table.categories[column] for column in columns])
        inside = table.matrix[:, columns].T[:, None] == self.codes[:, :, None]
        self.basis = np.ascontiguousarray(inside & self.real[:, :, None], float)
        self.shares = self.basis.mean(axis=2, keepdims=True)
        self.lengths = np.arange(1, min(MOST_LISTED, sizes.max()) + 1)
        # A set and the rest make one split, and listing every category is no simpler than one.
        listed = np.clip(self.lengths, 1, np.maximum(sizes - 1, 1))
        choices = gammaln(sizes + 1) - gammaln(listed + 1) - gammaln(sizes - listed + 1)
        costs = SET_COST * np.maximum(choices - np.log(2), 0)
        self.plain_costs = np.tile(np.where(self.lengths <= sizes, costs, np.inf), 2)

    def aim(self, residuals: np.ndarray, curvatures: np.ndarray) -> None:
        totals = _transform(self.basis, residuals)
        means = totals / (_transform(self.basis, curvatures) + 1)  # Rare ones are drawn to 0.
        clearest = (totals * means).sum(axis=1).argmax(axis=1)
        means = means[np.arange(len(means)), :, clearest]
        from_each_end = np.where(self.real[:, None], means[:, None] * [[1], [-1]], np.inf)
        ranks = from_each_end.argsort().argsort()
        inside = (ranks[:, :, None] < self.lengths[:, None]) & self.real[:, None, None]
        self.shapes = inside.reshape(len(means), -1, means.shape[1]).astype(float)
        # Of two equal splits the smaller side is listed, so that a gap goes with the larger.
        self.costs = self.plain_costs + 0.01 * (self.shapes @ self.shares)[:, :, 0]

    def condition(self, place: int, shape: int) -> OneOf:
        codes = self.codes[place, self.shapes[place, shape] > 0]
        return OneOf(int(self.columns[place]), tuple(codes.tolist()))
