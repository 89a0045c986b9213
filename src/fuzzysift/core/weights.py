"""The weight of each training row."""

from typing import Any

import numpy as np
from sklearn.utils import check_array

from fuzzysift.core.errors import Refusal
from fuzzysift.core.outcome import Classes, Outcome, Survival


def row_weights(outcome: Outcome, sample_weight: Any, class_weight: Any = None) -> np.ndarray:
    """The product of both kinds of weight, scaled to at most 1. Only their ratios matter."""
    weights = np.ones(len(outcome))
    if sample_weight is not None:
        weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64)
        if weights.shape != (len(outcome),):
            raise Refusal(f"sample_weight needs one entry for each of the {len(outcome)} rows.")
    if class_weight is not None and isinstance(outcome, Classes):
        weights = weights * _class_weights(outcome, weights, class_weight)[outcome.codes]
    if not np.isfinite(weights).all() or weights.min() < 0 or weights.max() == 0:
        raise Refusal("Weights must not be negative, and at least one weight must be non-zero.")
    if isinstance(outcome, Classes) and np.ptp(outcome.codes[weights > 0]) == 0:
        raise Refusal("The rows that have weight hold only 1 class. At least two are needed.")
    if isinstance(outcome, Survival) and not outcome.event[weights > 0].any():
        raise Refusal("No row has the event, so there is nothing to learn. Check how it is coded.")
    return np.ldexp(weights, -np.frexp(weights.max())[1])  # Exact, and sums cannot overflow.


def _class_weights(outcome: Classes, weights: np.ndarray, class_weight: Any) -> np.ndarray:
    """scikit-learn's own function takes the label '1' for the number 1, and then misses it."""
    if class_weight == "balanced":
        totals = np.bincount(outcome.codes, weights, len(outcome.classes))
        return weights.sum() / (len(totals) * np.where(totals > 0, totals, np.inf))
    if not isinstance(class_weight, dict):
        raise Refusal(f"class_weight must be None, 'balanced' or a dict, not {class_weight!r}.")
    classes = outcome.classes.tolist()
    if set(class_weight) - set(classes) and set(classes) - set(class_weight):
        raise Refusal(f"class_weight names {list(class_weight)}, and the classes are {classes}.")
    return np.array([class_weight.get(label, 1.0) for label in classes], dtype=float)
