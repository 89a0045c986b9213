"""From a card's total points to what is predicted: as words, a table and spreadsheet formulas."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from fuzzysift.core.survival import BaselineHazard
from fuzzysift.rules.card import RuleCard
from fuzzysift.rules.conditions import quoted, written

TABLE_STEP = 5  # Points. Reading between two entries errs by under 1 percentage point.
LEAST_RISK = 0.001  # The table stops this near to certainty.


@dataclass(frozen=True, eq=False)
class Scale(ABC):
    card: RuleCard

    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    def headings(self) -> list[str]:
        """One for each score column's points."""
        return ["Points"]

    @abstractmethod
    def sentences(self) -> list[str]:
        """How to get from the total to the prediction, exactly."""

    @abstractmethod
    def table(self) -> pd.DataFrame:
        """Text, with the points in the first column."""

    @abstractmethod
    def formulas(self, totals: list[str]) -> dict[str, str]:
        """Each prediction's formula, from the cells that hold the totals."""

    @property
    def number_format(self) -> str:
        return "0.0%"

    @property
    def _per_unit(self) -> str:
        return written(1 / self.card.unit)

    def _totals(self, step: int = TABLE_STEP) -> np.ndarray:
        """Round totals from the least to the most that the rules can give."""
        points = self.card.points[0]
        return (
            np.arange(points[points < 0].sum() // step, -(-points[points > 0].sum() // step) + 1)
            * step
        )

    def _risk_table(self, risks: dict[str, np.ndarray]) -> pd.DataFrame:
        """Of the totals at which the risks are all but certain, only the first is kept."""
        frame = pd.DataFrame(risks)
        low = (frame < LEAST_RISK).all(axis=1).shift(-1, fill_value=False)
        high = (frame > 1 - LEAST_RISK).all(axis=1).shift(1, fill_value=False)
        frame = frame.map(_percent)
        frame.insert(0, "Total points", self._totals().astype(str))
        return frame[~low & ~high].reset_index(drop=True)


@dataclass(frozen=True, eq=False)
class RiskScale(Scale):
    """Two classes."""

    label: object

    @property
    def title(self) -> str:
        return f"Risk of {quoted(self.label)}"

    def sentences(self) -> list[str]:
        return [f"Exactly, risk = {self._risk('total', 'exp')}."]

    def table(self) -> pd.DataFrame:
        scores = (self.card.start[0] + self._totals()) * self.card.unit
        return self._risk_table({"Risk": expit(scores)})

    def formulas(self, totals: list[str]) -> dict[str, str]:
        return {self.title: self._risk(totals[0], "EXP")}

    def _risk(self, total: str, exp: str) -> str:
        return f"1 / (1 + {exp}(-({total} {_signed(self.card.start[0])}) / {self._per_unit}))"


@dataclass(frozen=True, eq=False)
class ClassScale(Scale):
    """Three or more classes, each with a total of its own."""

    labels: list

    @property
    def title(self) -> str:
        return "Probability of each class"

    @property
    def headings(self) -> list[str]:
        return [f"Points for {quoted(label)}" for label in self.labels]

    def sentences(self) -> list[str]:
        starts = zip(self.labels, self.card.start, strict=True)
        listed = ", ".join(f"{quoted(label)} at {written(start)}" for label, start in starts)
        return [
            f"Each class has its own total. They start: {listed}.",
            "Look up each class's weight by how far its total is behind the highest. Its "
            "probability is its weight divided by the sum of the weights.",
            f"Exactly, weight = 100 × exp(-points behind / {self._per_unit}).",
        ]

    def table(self) -> pd.DataFrame:
        behind = np.append(np.arange(0, 20, 2), np.arange(20, 71, TABLE_STEP))
        weights = [f"{weight:.1f}" for weight in 100 * np.exp(-behind * self.card.unit)]
        return pd.DataFrame({"Points behind": behind.astype(str), "Weight": weights})

    def formulas(self, totals: list[str]) -> dict[str, str]:
        weights = [
            f"EXP(({total} {_signed(start)}) / {self._per_unit})"
            for total, start in zip(totals, self.card.start, strict=True)
        ]
        return {
            f"Probability of {quoted(label)}": f"{weight} / ({' + '.join(weights)})"
            for label, weight in zip(self.labels, weights, strict=True)
        }


@dataclass(frozen=True, eq=False)
class NumberScale(Scale):
    @property
    def title(self) -> str:
        return "Predicted value"

    @property
    def number_format(self) -> str:
        return "General"

    def sentences(self) -> list[str]:
        return [f"Exactly, value = {self._value('total', '×')}."]

    def table(self) -> pd.DataFrame:
        reach = max(np.abs(self.card.points).sum(), 10)
        totals = self._totals(10 ** int(np.log10(reach / 2)))
        values = [written(value) for value in (self.card.start[0] + totals) * self.card.unit]
        return pd.DataFrame({"Total points": totals.astype(str), "Value": values})

    def formulas(self, totals: list[str]) -> dict[str, str]:
        return {self.title: self._value(totals[0], "*")}

    def _value(self, total: str, times: str) -> str:
        return f"({total} {_signed(self.card.start[0])}) {times} {written(self.card.unit)}"


@dataclass(frozen=True, eq=False)
class SurvivalScale(Scale):
    hazard: BaselineHazard
    times: list[float]

    @property
    def title(self) -> str:
        return "Risk of the event"

    def sentences(self) -> list[str]:
        risks = self._risks("total", "exp", "×").items()
        return [f"Exactly, {heading.lower()} = {risk}." for heading, risk in risks]

    def table(self) -> pd.DataFrame:
        risks = self.hazard.risks(self._totals() * self.card.unit, self.times)
        return self._risk_table(dict(zip(self._headings, risks.T, strict=True)))

    def formulas(self, totals: list[str]) -> dict[str, str]:
        return self._risks(totals[0], "EXP", "*")

    @property
    def _headings(self) -> list[str]:
        return [f"Risk by time {written(time)}" for time in self.times]

    def _risks(self, total: str, exp: str, times: str) -> dict[str, str]:
        steps = np.searchsorted(self.hazard.times, self.times, "right")
        relative = f"{exp}({total} / {self._per_unit})"
        return {
            heading: f"1 - {exp}(-{written(hazard)} {times} {relative})"
            for heading, hazard in zip(
                self._headings, np.append(0, self.hazard.cumulative)[steps], strict=True
            )
        }


def _signed(number: float) -> str:
    return f"{'-' if number < 0 else '+'} {written(abs(number))}"


def _percent(risk: float) -> str:
    if min(risk, 1 - risk) < LEAST_RISK:
        return f"<{LEAST_RISK:.1%}" if risk < 0.5 else f">{1 - LEAST_RISK:.1%}"
    return f"{risk:.1%}"
