"""The conditions of a rule. Each holds for a row to a degree from 0 to 1."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fuzzysift.core.columns import Levels


def written(number: float) -> str:
    """A number with all of its digits, and none that rounding error has added."""
    return f"{number + 0.0:.15g}"


@dataclass(frozen=True)
class Ramp:
    """0 at `start`, 1 at `full` and straight between. It says "low" if `full` is the smaller."""

    column: int
    start: float
    full: float
    fill: float  # Stands in for a missing value.

    def degrees(self, matrix: np.ndarray) -> np.ndarray:
        values = matrix[:, self.column]
        values = np.where(np.isnan(values), self.fill, values)
        within = values.clip(min(self.start, self.full), max(self.start, self.full))
        return (within - self.start) / (self.full - self.start) + 0.0

    def opposite(self) -> Self:
        return replace(self, start=self.full, full=self.start)

    def words(self, name: str, levels: Levels) -> str:
        side = "high" if self.full > self.start else "low"
        return f"{name} is {side} (from {written(self.start)}, fully at {written(self.full)})"


@dataclass(frozen=True)
class OneOf:
    """The value is one of some categories, or is 0 or 1. A missing value is never one of them."""

    column: int
    codes: tuple[int, ...]
    negated: bool = False

    def degrees(self, matrix: np.ndarray) -> np.ndarray:
        inside = (matrix[:, self.column] == np.array(self.codes)[:, None]).any(axis=0)
        return (inside != self.negated).astype(float)

    def opposite(self) -> Self:
        return replace(self, negated=not self.negated)

    def categories(self, levels: Levels) -> list:
        known = levels[self.column]
        return [known[code] if known else code for code in self.codes]

    def words(self, name: str, levels: Levels) -> str:
        listed = [quoted(category) for category in self.categories(levels)]
        if len(listed) == 1:
            return f"{name} is {'not ' if self.negated else ''}{listed[0]}"
        return f"{name} is {'none' if self.negated else 'one'} of {{{', '.join(listed)}}}"


@dataclass(frozen=True)
class Gap:
    """The value is missing. So is a category that the training rows did not have."""

    column: int
    negated: bool = False

    def degrees(self, matrix: np.ndarray) -> np.ndarray:
        return (np.isnan(matrix[:, self.column]) != self.negated).astype(float)

    def opposite(self) -> Self:
        return replace(self, negated=not self.negated)

    def words(self, name: str, levels: Levels) -> str:
        return f"{name} is {'known' if self.negated else 'missing'}"


Condition = Ramp | OneOf | Gap
Rule = tuple[Condition, ...]  # Joined by "and", which multiplies their degrees.


def quoted(category: object) -> str:
    """Text goes in quotes, since a category may be called "missing" or "not known"."""
    return f'"{category}"' if isinstance(category, str) else str(category)


def rule_degrees(rules: list[Rule], matrix: np.ndarray) -> np.ndarray:
    """Rules × rows. A rule without conditions always holds."""
    degrees = np.ones((len(rules), len(matrix)))
    for place, rule in enumerate(rules):
        for condition in rule:
            degrees[place] *= condition.degrees(matrix)
    return degrees
