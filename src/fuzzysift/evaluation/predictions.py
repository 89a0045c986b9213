"""One method's predictions for rows that it was not trained on."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from fuzzysift.core.outcome import Number, Outcome, Survival
from fuzzysift.evaluation.censoring import risk_by_horizon
from fuzzysift.evaluation.intervals import Estimate, Proportion

COVERAGE = 0.9  # Of the prediction intervals of a number.


def values_for(model: Any, X: Any, horizon: float | None = None) -> np.ndarray:
    """What a model says of each row beyond `predict`, as `Predictions.values` holds it."""
    if horizon is not None:
        return model.predict_risk(X, horizon)[:, None]
    if hasattr(model, "predict_interval"):
        return model.predict_interval(X, COVERAGE)
    return model.predict_proba(X) if hasattr(model, "predict_proba") else np.empty((len(X), 0))


def probabilities_of(predictions: pd.DataFrame) -> np.ndarray:
    """The `Predictions.values` in a frame of `run_trial`."""
    return predictions[[name for name in predictions if re.fullmatch(r"p\d+", name)]].to_numpy()


@dataclass(frozen=True, eq=False)
class Predictions:
    """Each array has an entry for each prediction. Repeated folds give a row several."""

    outcome: Any  # An `Outcome`.
    # A column of probabilities for each class, the two limits of a number's interval, or the risk
    # by the horizon. A method that gives none of these has no columns.
    values: np.ndarray
    calls: np.ndarray  # What `predict` gave: for classes, their codes.
    rows: np.ndarray  # Positions in the table.
    units: np.ndarray  # Coded 0, 1, ...
    splits: np.ndarray  # Which fitted model made the prediction.
    repeats: np.ndarray  # 0 for a row's first prediction, 1 for its second, ...
    weights: Any = 1.0  # Or one for each, with a mean of 1, to make up for censored rows.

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
            self.weights[chosen] if np.ndim(self.weights) else 1.0,
        )

    def against_rest(self, code: int) -> "Predictions":
        """Two classes, of which the second and positive one is the class with this code."""
        values = self.values
        if values.size:
            values = np.column_stack([1 - values[:, code], values[:, code]])
        calls = (self.calls == code).astype(np.int64)
        return replace(self, outcome=self.outcome.against_rest(code), values=values, calls=calls)

    def guessing(self) -> "Predictions":
        """What knowing only the outcome's distribution in these rows would predict."""
        outcome, rows = self.outcome, len(self.rows)
        if isinstance(outcome, Number):
            mean = np.full(rows, outcome.values.mean())
            return replace(self, values=np.empty((rows, 0)), calls=mean)
        if isinstance(outcome, Survival):
            risks = np.full((rows, 1), risk_by_horizon(outcome))
            return replace(self, values=risks, calls=np.zeros(rows))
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
        said = self.values if self.values.size else self.calls
        return bool((said == said[example[self.splits]]).all())

    @cached_property
    def _cells(self) -> np.ndarray:
        return self.repeats * self.shape[1] + self.units

    def by_unit(self, influence: np.ndarray) -> np.ndarray:
        """Repeats × units, from each prediction's influence on a score of all repeats together."""
        repeats, units = self.shape
        return repeats * np.bincount(self._cells, influence, repeats * units).reshape(self.shape)

    def size(self, weights: np.ndarray | None = None) -> float:
        """Kish's effective number of units, where the predictions have these weights."""
        if np.ndim(self.weights):
            weights = self.weights if weights is None else self.weights * weights
        totals = np.bincount(self.units, weights).astype(float)
        return float(totals.sum() ** 2 / (totals @ totals))

    def mean(
        self, values: np.ndarray, worst: tuple[float, float], limits: tuple[float, float]
    ) -> Estimate:
        """The mean of a value for each prediction.

        `worst` are a low and a high mean that a unit could well have, though none here does.
        """
        mean, size = float((self.weights * values).mean()), self.size()
        influence = self.by_unit(self.weights * (values - mean) / len(values))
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
