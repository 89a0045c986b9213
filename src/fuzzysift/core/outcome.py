"""What is to be predicted: classes, a number or a censored time, each with its loss.

Scores are on the loss's own scale: log odds, the number itself, or log relative hazards. They are
held as score columns × rows. Only more than two classes have more than one column.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from fuzzysift.core.errors import Refusal

NUMBER_STRATA = 10


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    """One outcome for each row of a table. Where a method takes `weights`, 1.0 means none."""

    kind: ClassVar[str]
    effect_name: ClassVar[str]  # What a difference in scores is reported as.
    name: str = field(default="", kw_only=True)

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: np.ndarray) -> Self:
        """The outcome of some rows, given by position or by a mask."""

    @property
    @abstractmethod
    def y(self) -> Any:
        """The outcome as an estimator's `fit` takes it."""

    @property
    @abstractmethod
    def strata(self) -> np.ndarray:
        """Codes 0, 1, ... of the kinds of row that folds should share evenly."""

    @property
    @abstractmethod
    def cases(self) -> np.ndarray:
        """Codes 0, 1, ... that are equal where the outcome is, whatever the order of rows."""

    @property
    def n_scores(self) -> int:
        return 1

    @abstractmethod
    def baseline(self, weights: Any = 1.0) -> np.ndarray:
        """The best constant for each score column."""

    @abstractmethod
    def losses(self, scores: np.ndarray, weights: Any = 1.0) -> np.ndarray:
        """Each row's negative log likelihood, not yet weighted."""

    @abstractmethod
    def derivatives(self, scores: np.ndarray, weights: Any = 1.0) -> tuple[np.ndarray, np.ndarray]:
        """Weighted residuals (the negative gradient) and curvatures, shaped like `scores`."""

    def loss(self, scores: np.ndarray, weights: Any = 1.0) -> float:
        """The weighted mean of `losses`."""
        return self._mean(self.losses(scores, weights), weights)

    def information(self, design: np.ndarray, scores: np.ndarray, weights: Any = 1.0) -> np.ndarray:
        """The summed loss's Hessian in the coefficients of `design`, which is rows × columns."""
        return (design.T * self.derivatives(scores, weights)[1][0]) @ design

    def dispersion(self, scores: np.ndarray, weights: Any = 1.0) -> float:
        """The variance of a residual over its curvature."""
        return 1.0

    def effect(self, difference: Any) -> Any:
        """A difference in scores as the `effect_name`."""
        return np.exp(difference)

    def _mean(self, values: np.ndarray, weights: Any) -> float:
        return float(values.mean() if np.isscalar(weights) else values @ weights / weights.sum())


def softplus(values: np.ndarray) -> np.ndarray:
    """ln(1 + eˣ). NumPy's `logaddexp` takes one value at a time, and is far slower."""
    return np.maximum(values, 0) + np.log1p(np.exp(-np.abs(values)))


def log_probabilities(scores: np.ndarray) -> np.ndarray:
    """Classes × rows, from score columns × rows."""
    if len(scores) == 1:
        scores = np.concatenate([np.zeros_like(scores), scores])
    shifted = scores - scores.max(axis=0)
    return shifted - np.log(np.exp(shifted).sum(axis=0))


def call(probabilities: np.ndarray, positive: int | None, threshold: float | None) -> np.ndarray:
    """The most probable class or, with a threshold, the positive one from that probability up."""
    if threshold is None or positive is None:
        return probabilities.argmax(axis=1)
    return np.where(probabilities[:, positive] >= threshold, positive, 1 - positive)


@dataclass(frozen=True, eq=False)
class Classes(Outcome):
    """Log loss. Two classes have one score, the log odds of the second."""

    kind = "classes"
    effect_name = "odds ratio"
    codes: np.ndarray  # int64: each row's position in `classes`.
    classes: np.ndarray
    positive: int | None = None  # Of two classes, the one that results refer to.

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, codes=self.codes[rows])

    def against_rest(self, code: int) -> "Classes":
        """Two classes, of which the second is the one with this code."""
        return Classes((self.codes == code).astype(np.int64), np.array([False, True]), 1)

    @property
    def y(self) -> np.ndarray:
        return self.classes[self.codes]

    @property
    def strata(self) -> np.ndarray:
        return self.codes

    @property
    def cases(self) -> np.ndarray:
        return self.codes

    @property
    def n_scores(self) -> int:
        return len(self.classes) if len(self.classes) > 2 else 1

    @cached_property
    def indicators(self) -> np.ndarray:
        """Score columns × rows: 1 where the row has the column's class."""
        columns = np.arange(self.n_scores) if self.n_scores > 1 else np.ones(1)
        return (self.codes == columns[:, None]).astype(np.float32)

    @cached_property
    def _against(self) -> np.ndarray:
        """Of two classes, the sign of a score that speaks against each row's own."""
        return 1 - 2 * self.indicators[0]

    def baseline(self, weights: Any = 1.0) -> np.ndarray:
        weights = np.broadcast_to(weights, len(self))
        totals = np.bincount(self.codes, weights, max(len(self.classes), 2))
        logs = np.log(totals / weights.sum() + 1e-9)
        return logs if self.n_scores > 1 else logs[1:] - logs[0]

    def losses(self, scores: np.ndarray, weights: Any = 1.0) -> np.ndarray:
        if len(scores) == 1:
            return softplus(scores[0] * self._against)
        shifted = scores - scores.max(axis=0)
        return np.log(np.exp(shifted).sum(axis=0)) - shifted[self.codes, np.arange(len(self))]

    def derivatives(self, scores: np.ndarray, weights: Any = 1.0) -> tuple[np.ndarray, np.ndarray]:
        if len(scores) == 1:
            fitted = 1 / (1 + np.exp(np.minimum(-scores, 80)))
        else:
            fitted = np.exp(scores - scores.max(axis=0))
            fitted /= fitted.sum(axis=0)
        return weights * (self.indicators - fitted), weights * (fitted * (1 - fitted))

    def information(self, design: np.ndarray, scores: np.ndarray, weights: Any = 1.0) -> np.ndarray:
        """With several score columns, all coefficients of the first come first."""
        if len(scores) == 1:
            return super().information(design, scores, weights)
        fitted, width = np.exp(log_probabilities(scores)), design.shape[1]
        spread = (fitted[:, None] * design.T).reshape(-1, len(design))
        hessian = -(spread * weights) @ spread.T
        for start in range(0, len(hessian), width):
            own = slice(start, start + width)
            hessian[own, own] += (spread[own] * weights) @ design
        return hessian


@dataclass(frozen=True, eq=False)
class Number(Outcome):
    """Half the squared error."""

    kind = "number"
    effect_name = "difference in means"
    values: np.ndarray

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, values=self.values[rows])

    @property
    def y(self) -> np.ndarray:
        return self.values

    @property
    def strata(self) -> np.ndarray:
        edges = np.quantile(self.values, np.arange(1, NUMBER_STRATA) / NUMBER_STRATA)
        return np.unique(np.searchsorted(edges, self.values), return_inverse=True)[1]

    @property
    def cases(self) -> np.ndarray:
        return np.unique(self.values, return_inverse=True)[1]

    def baseline(self, weights: Any = 1.0) -> np.ndarray:
        return np.array([self._mean(self.values, weights)])

    def losses(self, scores: np.ndarray, weights: Any = 1.0) -> np.ndarray:
        return (self.values - scores[0]) ** 2 / 2

    def derivatives(self, scores: np.ndarray, weights: Any = 1.0) -> tuple[np.ndarray, np.ndarray]:
        return weights * (self.values - scores), weights * np.ones_like(scores)

    def dispersion(self, scores: np.ndarray, weights: Any = 1.0) -> float:
        return 2 * self.loss(scores, weights)

    def effect(self, difference: Any) -> Any:
        return difference


@dataclass(frozen=True, eq=False)
class Survival(Outcome):
    """Cox's partial likelihood, with Breslow's rule for tied times."""

    kind = "survival"
    effect_name = "hazard ratio"
    event: np.ndarray  # bool: False where the time is censored.
    time: np.ndarray
    horizon: float = np.nan  # The time by which results give the risk.

    def __len__(self) -> int:
        return len(self.time)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, event=self.event[rows], time=self.time[rows])

    @property
    def y(self) -> pd.DataFrame:
        return pd.DataFrame({"event": self.event, "time": self.time})

    @property
    def strata(self) -> np.ndarray:
        return np.unique(self.event, return_inverse=True)[1]

    @property
    def cases(self) -> np.ndarray:
        return 2 * self.ranks + self.event

    @cached_property
    def times(self) -> np.ndarray:
        """The distinct times, in order."""
        return np.unique(self.time)

    @cached_property
    def ranks(self) -> np.ndarray:
        """Each row's position in `times`."""
        return np.searchsorted(self.times, self.time)

    def hazards(self, scores: np.ndarray, weights: Any = 1.0) -> np.ndarray:
        """Breslow's estimate of the hazard at each of `times`, for a row with a score of 0."""
        events = np.bincount(self.ranks, weights * self.event)
        return events / self._at_risk(weights * _relative_hazard(scores))

    def baseline(self, weights: Any = 1.0) -> np.ndarray:
        return np.zeros(1)

    def losses(self, scores: np.ndarray, weights: Any = 1.0) -> np.ndarray:
        at_risk = self._at_risk(weights * _relative_hazard(scores))
        return self.event * (np.log(at_risk)[self.ranks] - scores[0])

    def derivatives(self, scores: np.ndarray, weights: Any = 1.0) -> tuple[np.ndarray, np.ndarray]:
        """Martingale residuals, and each row's cumulative hazard."""
        expected = self.hazards(scores, weights).cumsum()[self.ranks] * _relative_hazard(scores)
        return (weights * (self.event - expected))[None], (weights * expected)[None]

    def information(self, design: np.ndarray, scores: np.ndarray, weights: Any = 1.0) -> np.ndarray:
        risks = weights * _relative_hazard(scores)
        means = np.array([self._at_risk(risks * column) for column in design.T])
        means /= self._at_risk(risks)
        events = np.bincount(self.ranks, weights * self.event)
        return super().information(design, scores, weights) - (means * events) @ means.T

    def _at_risk(self, values: np.ndarray) -> np.ndarray:
        """For each of `times`, the sum over the rows that last at least as long. Never 0."""
        return np.bincount(self.ranks, values)[::-1].cumsum()[::-1] + 1e-100


def _relative_hazard(scores: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(scores[0], -100, 100), dtype=float)


def read_outcome(y: Any, kind: str) -> Outcome:
    """An estimator's `y` as "classes", a "number" or "survival". An `Outcome` passes through."""
    readers = {
        Classes.kind: _read_classes,
        Number.kind: _read_number,
        Survival.kind: _read_survival,
    }
    if kind not in readers:
        raise Refusal(f"outcome must be 'classes', 'number' or 'survival', not {kind!r}.")
    return y if isinstance(y, Outcome) else readers[kind](y)


def _read_column(y: Any) -> np.ndarray:
    from sklearn.utils import check_array, column_or_1d

    # scikit-learn would turn pandas' nullable integers and booleans into floats.
    y = column_or_1d(y.to_numpy() if isinstance(y, pd.Series) else y, warn=True)
    if pd.isna(y).any():
        raise Refusal("y contains NaN or missing labels. Drop those rows.")
    return (
        check_array(y, ensure_2d=False, dtype=None, input_name="y") if y.dtype.kind in "fc" else y
    )


def _read_classes(y: Any) -> Classes:
    from sklearn.utils.multiclass import check_classification_targets

    labels = _read_column(y)
    if labels.dtype == object and pd.api.types.infer_dtype(labels) != "string":
        labels = pd.Series(labels).infer_objects().to_numpy()  # As dropping gaps leaves them.
    if labels.dtype.kind not in "biuU" and pd.api.types.infer_dtype(labels) != "string":
        check_classification_targets(labels)
    codes, classes = pd.factorize(labels, sort=True)
    return Classes(codes.astype(np.int64), classes, 1 if len(classes) == 2 else None)


def _read_number(y: Any) -> Number:
    values = _read_column(y)
    try:
        values = values.astype(float)
    except (ValueError, TypeError) as error:
        raise Refusal(f"y should hold numbers: {error}.") from None
    if not np.isfinite(values).all():
        raise Refusal("y contains NaN or infinity. Drop those rows.")
    return Number(values)


def _read_survival(y: Any) -> Survival:
    """The event is the column of 0 and 1 or of booleans, in either place."""
    frame = pd.DataFrame(y.to_pandas() if hasattr(y, "to_pandas") else y)
    if frame.shape[1] != 2:
        raise Refusal("A survival y needs two columns: the event (true or false) and the time.")
    event, time = (_read_number(column).values for _, column in frame.items())
    if not np.isin(event, (0, 1)).all():
        event, time = time, event
    if not np.isin(event, (0, 1)).all():
        raise Refusal("The event must be true or 1 where it happened, and else false or 0.")
    if time.min() < 0:
        raise Refusal(f"Times cannot be negative, and y has {time.min():g}.")
    return Survival(event == 1, time)
