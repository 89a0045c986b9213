"""One method's predictions for rows that it was not trained on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from fuzzysift.core.outcome import Classes, Outcome
from fuzzysift.evaluation.intervals import Estimate, Proportion


def probabilities_of(predictions: pd.DataFrame) -> np.ndarray:
    """Rows × classes, with no columns for a method that gives labels only."""
    return predictions.filter(regex=r"^p\d+$").to_numpy()


@dataclass(frozen=True, eq=False)
class Predictions:
    """Each array has an entry for each prediction. Repeated folds give a row several."""

    outcome: Any  # An `Outcome`.
    values: np.ndarray  # For classes, a column of probabilities for each, or no columns.
    calls: np.ndarray  # What `predict` gave: for classes, their codes.
    rows: np.ndarray  # Positions in the table.
    units: np.ndarray  # Coded 0, 1, ...
    splits: np.ndarray  # Which fitted model made the prediction.
    repeats: np.ndarray  # 0 for a row's first prediction, 1 for its second, ...

    @classmethod
    def of_cohort(
        cls, outcome: Outcome, values: np.ndarray, calls: np.ndarray, units: np.ndarray
    ) -> Self:
        """One model's predictions for each row of a table."""
        rows = np.arange(len(outcome))
        zeros = np.zeros_like(rows)
        return cls(outcome, values, calls, rows, _renumber(units), zeros, zeros)

    @classmethod
    def of_splits(cls, tested: pd.DataFrame, outcome: Outcome, units: np.ndarray) -> Self:
        """From the test rows of `run_trial`'s frames, and the whole table's outcome and units."""
        tested = tested.sort_values(["split", "row"])
        rows = tested["row"].to_numpy()
        return cls(
            outcome.take(rows),
            probabilities_of(tested).astype(float),
            tested["predicted"].to_numpy(),
            rows,
            _renumber(units[rows]),
            _renumber(tested["split"].to_numpy()),
            tested.groupby("row").cumcount().to_numpy(),
        )

    def take(self, chosen: np.ndarray) -> "Predictions":
        """Some of the predictions, given by position or by a mask."""
        return Predictions(
            self.outcome.take(chosen),
            self.values[chosen],
            self.calls[chosen],
            self.rows[chosen],
            _renumber(self.units[chosen]),
            _renumber(self.splits[chosen]),
            self.repeats[chosen],
        )

    def against_rest(self, code: int) -> "Predictions":
        """Two classes, of which the second and positive one is the class with this code."""
        values = self.values
        if values.size:
            values = np.column_stack([1 - values[:, code], values[:, code]])
        calls = (self.calls == code).astype(np.int64)
        return replace(self, outcome=self.outcome.against_rest(code), values=values, calls=calls)

    def guessing(self) -> "Predictions":
        """What knowing only how common each class is would predict."""
        outcome: Classes = self.outcome
        shares = np.bincount(outcome.codes, minlength=len(outcome.classes)) / len(outcome)
        values = np.broadcast_to(shares, (len(outcome), len(shares)))
        return replace(self, values=values, calls=np.full(len(outcome), shares.argmax()))

    @cached_property
    def events(self) -> np.ndarray:
        """Of two classes, whether the row has the positive one."""
        return self.outcome.codes == self.outcome.positive

    @cached_property
    def event_shares(self) -> tuple[float, float]:
        """The least and the greatest share of events in a unit. Without any, 0 and 1."""
        shares = np.bincount(self.units, self.events) / np.bincount(self.units)
        return (shares.min(), shares.max()) if np.ptp(shares) else (0.0, 1.0)

    @cached_property
    def risks(self) -> np.ndarray:
        """Of two classes, the probability of the positive one."""
        return np.ascontiguousarray(self.values[:, self.outcome.positive])

    @cached_property
    def shape(self) -> tuple[int, int]:
        """The numbers of repeats and of units."""
        return int(self.repeats.max()) + 1, int(self.units.max()) + 1

    @cached_property
    def folds(self) -> int:
        return max(round((int(self.splits.max()) + 1) / self.shape[0]), 1)

    @cached_property
    def is_constant(self) -> bool:
        """Whether each fitted model says the same of every row. Models may still differ."""
        example = np.zeros(self.splits.max() + 1, dtype=np.int64)
        example[self.splits] = np.arange(len(self.splits))
        return bool((self.values == self.values[example[self.splits]]).all())

    @cached_property
    def _cells(self) -> np.ndarray:
        return self.repeats * self.shape[1] + self.units

    def by_unit(self, influence: np.ndarray) -> np.ndarray:
        """Repeats × units, from each prediction's influence on a score of all repeats together."""
        repeats, units = self.shape
        return repeats * np.bincount(self._cells, influence, repeats * units).reshape(self.shape)

    def size(self, weights: np.ndarray | None = None) -> float:
        """Kish's effective number of units, where the predictions have these weights."""
        totals = np.bincount(self.units, weights).astype(float)
        return float(totals.sum() ** 2 / (totals @ totals))

    def mean(
        self, values: np.ndarray, worst: tuple[float, float], limits: tuple[float, float]
    ) -> Estimate:
        """The mean of a value for each prediction.

        `worst` are a low and a high mean that a unit could well have, though none here does.
        """
        mean, size = float(values.mean()), self.size()
        influence = self.by_unit((values - mean) / len(values))
        reach = max(mean - worst[0], 0) / size, max(worst[1] - mean, 0) / size
        return Estimate(mean, influence, size, self.folds, reach, limits)

    def share(self, hits: np.ndarray, among: np.ndarray | None = None) -> Estimate:
        """The share of the predictions in the mask `among` that are in the mask `hits`."""
        among = np.ones(len(hits), dtype=bool) if among is None else among
        if not (total := int(among.sum())):
            return Estimate.undefined()
        share, size = int((hits & among).sum()) / total, self.size(among)
        influence = self.by_unit(among * (hits - share) / total)
        worst, rows = (share / size, (1 - share) / size), total / self.shape[0]
        return Proportion(share, influence, size, self.folds, worst, (0, 1), rows=rows)


def _renumber(codes: np.ndarray) -> np.ndarray:
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
