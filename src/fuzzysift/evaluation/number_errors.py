"""How far predictions of a number are from it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fuzzysift.evaluation.calibration import Recalibration
from fuzzysift.evaluation.intervals import Estimate
from fuzzysift.evaluation.predictions import Predictions
from fuzzysift.evaluation.statistics import Interval

# A sample may well lack a unit whose errors are this many times the root mean square.
LARGE_ERROR = 3.5
# Or, where errors have a long tail, this many times those of its own worst unit.
BEYOND_THE_LARGEST = 1.5


@dataclass(frozen=True, eq=False, kw_only=True)
class RootEstimate(Estimate):
    """The root of a score. Its limits are the roots of that score's."""

    square: Estimate

    @classmethod
    def of(cls, square: Estimate) -> Self:
        root = float(np.sqrt(square.value))
        influence = square.influence / (2 * root or 1)
        reach = float(np.sqrt(square.value + max(square.worst or (0,)))) - root
        return cls(
            root, influence, square.size, square.folds, (0, reach), square.limits, square=square
        )

    def interval(self) -> Interval:
        return Interval(*np.sqrt(self.square.interval()).tolist())


def _errors(predictions: Predictions) -> np.ndarray:
    return predictions.outcome.values - predictions.calls


def _mean_size(predictions: Predictions, power: int) -> Estimate:
    errors = np.abs(_errors(predictions))
    by_unit = np.bincount(predictions.units, errors**2) / np.bincount(predictions.units)
    usual, largest = np.sqrt([np.mean(errors**2), by_unit.max()])
    worst = max(LARGE_ERROR * usual, BEYOND_THE_LARGEST * largest) ** power
    return predictions.mean(errors**power, (0, worst), (0, np.inf))


def mae(predictions: Predictions) -> Estimate:
    return _mean_size(predictions, 1)


def rmse(predictions: Predictions) -> Estimate:
    return RootEstimate.of(_mean_size(predictions, 2))


def r2(predictions: Predictions) -> Estimate:
    """One less the squared errors over the squared distances from these rows' own mean."""
    values, errors = predictions.outcome.values, _errors(predictions) ** 2
    distances, size = (values - values.mean()) ** 2, predictions.size()
    if np.ptp(values) == 0:
        return Estimate.undefined()
    left = float(errors.sum() / distances.sum())
    influence = predictions.by_unit((left * distances - errors) / distances.sum())
    reach = left * LARGE_ERROR**2 / size
    worst = reach * abs(1 - left), reach * abs(1 - left) / 2
    return Estimate(1 - left, influence, size, predictions.folds, worst, (-np.inf, 1))


def mean_error(predictions: Predictions) -> Estimate:
    """Observed less predicted."""
    errors = _errors(predictions)
    reach = 2 * errors.std()
    return predictions.mean(
        errors, (errors.mean() - reach, errors.mean() + reach), (-np.inf, np.inf)
    )


def slope(predictions: Predictions) -> Estimate:
    """Of the line through the observed values against the predicted."""
    values, calls = predictions.outcome.values, predictions.calls
    if predictions.is_constant or np.ptp(values) == 0:
        return Estimate.undefined()
    observed, predicted = ((each - each.mean()) / values.std() for each in (values, calls))
    return Recalibration(predictions, observed, predicted[:, None]).combination(0, 1)


def coverage(predictions: Predictions) -> Estimate:
    """The share of the values that lie within their prediction intervals."""
    values, (low, high) = predictions.outcome.values, predictions.values.T
    return predictions.share((low <= values) & (values <= high))
