"""The terms that weigh most in each row's prediction, in words."""

from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.core.columns import column_names
from fuzzysift.report.estimates import amount

REASONS = 3
CELLS_AT_ONCE = 5_000_000
NEGLIGIBLE = 0.005  # It would be shown as 0.00.


def leading_reasons(estimator: Any, prepared: pd.DataFrame, calls: np.ndarray) -> pd.DataFrame:
    """Columns reason_1, ... such as "nodes = 12 (+0.84 for yes)", in log odds.

    Of two classes, a reason names the one that it favours. Of more, it speaks of the class called.
    For a number it is in that number's unit, and for survival in log hazard.
    """
    step = max(CELLS_AT_ONCE // (1 + estimator.explain(prepared.head(1)).contributions.size), 1)
    batches = [
        _reasons(estimator, prepared.iloc[start : start + step], calls[start : start + step])
        for start in range(0, len(prepared), step)
    ]
    names = [f"reason_{number}" for number in range(1, REASONS + 1)]
    return pd.DataFrame(np.vstack(batches), columns=names, index=prepared.index)


def _reasons(estimator: Any, rows: pd.DataFrame, calls: np.ndarray) -> np.ndarray:
    _, contributions, terms = estimator.explain(rows)
    rows = rows.set_axis(column_names(estimator), axis=1)
    labels = getattr(estimator, "classes_", None)
    if contributions.shape[2] == 1:
        sizes, classes = contributions[..., 0], (contributions[..., 0] > 0).astype(int)
        sizes = sizes if labels is None else np.abs(sizes)
    else:
        # Adding the same to every class changes nothing, so the others' mean is taken off.
        own = contributions[np.arange(len(rows)), :, calls]
        sizes = own - (contributions.sum(axis=2) - own) / (contributions.shape[2] - 1)
        classes = np.broadcast_to(calls[:, None], sizes.shape)
    least = 0.0 if hasattr(estimator, "predict_interval") else NEGLIGIBLE
    reasons = np.full((len(rows), REASONS), "", dtype=object)
    for rank, leading in enumerate(np.argsort(-np.abs(sizes), axis=1, kind="stable").T[:REASONS]):
        for term in np.unique(leading):
            at = np.flatnonzero((leading == term) & (np.abs(sizes[:, term]) > least))
            name = terms[term]
            facts = map(_fact, rows[name].iloc[at]) if name in rows else [""] * len(at)
            reasons[at, rank] = [
                f"{name}{fact} ({_size(size, labels, code)})"
                for fact, size, code in zip(facts, sizes[at, term], classes[at, term], strict=True)
            ]
    return reasons


def _size(size: float, labels: np.ndarray | None, code: int) -> str:
    return amount(size, "+") if labels is None else f"{size:+.2f} for {labels[code]}"


def _fact(value: Any) -> str:
    if pd.isna(value):
        return " is missing"
    return f" = {value:.6g}" if isinstance(value, float) else f" = {value}"
