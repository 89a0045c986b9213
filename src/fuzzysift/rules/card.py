"""A fitted card as plain data, its scores, and its saved form."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from fuzzysift.core.columns import Levels
from fuzzysift.core.errors import Refusal
from fuzzysift.core.state import require
from fuzzysift.rules.conditions import Condition, Gap, OneOf, Ramp, Rule, rule_degrees

KINDS = {"ramp": Ramp, "one of": OneOf, "gap": Gap}


@dataclass(frozen=True, eq=False)
class RuleCard:
    """A score is (start + Σ points × degree) × unit. Every number is as the card prints it."""

    rules: list[Rule]
    points: np.ndarray  # int64, score columns × rules.
    start: np.ndarray  # In points, for each score column.
    unit: float
    coverage: np.ndarray  # Each rule's mean degree in the training rows.
    extremes: np.ndarray  # Each column's least and largest training value; NaN if it is unused.

    @property
    def columns(self) -> list[int]:
        """Those that the rules read, in the order in which they first do."""
        return list(dict.fromkeys(condition.column for condition in self.conditions))

    @property
    def conditions(self) -> list[Condition]:
        return [condition for rule in self.rules for condition in rule]

    def scores(self, matrix: np.ndarray) -> np.ndarray:
        """Score columns × rows."""
        return (self.start[:, None] + self.points @ rule_degrees(self.rules, matrix)) * self.unit

    def words(self, names: list[str], levels: Levels) -> list[str]:
        return [
            " and ".join(condition.words(names[condition.column], levels) for condition in rule)
            for rule in self.rules
        ]

    def reversed(self) -> Self:
        """Of two classes, the same card for the other one."""
        return replace(self, points=-self.points, start=-self.start)

    def narrowed(self) -> Self:
        """For a table of just its `columns`, in their order."""
        columns = self.columns
        rules = [
            tuple(replace(one, column=columns.index(one.column)) for one in rule)
            for rule in self.rules
        ]
        return replace(self, rules=rules, extremes=self.extremes[:, columns])

    def to_state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        names = {kind: name for name, kind in KINDS.items()}
        rules = [[{"kind": names[type(one)], **asdict(one)} for one in rule] for rule in self.rules]
        arrays = {name: getattr(self, name).copy() for name in _ARRAYS}
        return {"rules": rules, "unit": self.unit}, arrays

    @classmethod
    def from_state(
        cls, meta: Mapping[str, Any], arrays: Mapping[str, np.ndarray], levels: Levels
    ) -> Self:
        n_scores = len(meta["classes"]) if len(meta["classes"]) > 2 else 1
        try:
            rules = [tuple(_read_condition(one, levels) for one in rule) for rule in meta["rules"]]
            unit = float(meta["unit"])
        except Refusal:
            raise
        except (LookupError, TypeError, ValueError):
            require(False, "its rules")
        require(all(rules) and 0 < unit < np.inf, "its rules")
        shapes = (n_scores, len(rules)), (n_scores,), (len(rules),), (2, len(levels))
        read = {name: np.array(arrays.get(name)) for name in _ARRAYS}
        for (name, array), shape in zip(read.items(), shapes, strict=True):
            require(array.shape == shape and array.dtype == _ARRAYS[name], f"the {name}")
        require(np.isfinite(read["start"]).all(), "the start")
        return cls(rules, unit=unit, **read)


_ARRAYS = {"points": np.int64, "start": float, "coverage": float, "extremes": float}


def _read_condition(saved: Mapping[str, Any], levels: Levels) -> Condition:
    fields = dict(saved)
    condition = KINDS[fields.pop("kind")](**fields)
    require(type(condition.column) is int and condition.column in range(len(levels)), "a column")
    known = levels[condition.column]
    if isinstance(condition, Ramp):
        numbers = np.isfinite([condition.start, condition.full, condition.fill]).all()
        require(numbers and condition.start != condition.full and known is None, "a ramp")
        return condition
    require(isinstance(condition.negated, bool), "a condition")
    if isinstance(condition, OneOf):
        possible = range(2 if known is None else len(known))
        listed = all(type(code) is int and code in possible for code in condition.codes)
        require(condition.codes and listed, "a list of categories")
        return replace(condition, codes=tuple(condition.codes))
    return condition
