"""The terms that weigh most in each row's prediction, in words."""

from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.core.columns import column_names

REASONS = 3
CELLS_AT_ONCE = 5_000_000
NEGLIGIBLE = 0.005  # It would be shown as 0.00.


def leading_reasons(estimator: Any, prepared: pd.DataFrame, calls: np.ndarray) -> pd.DataFrame:
    """Columns reason_1, ... such as "nodes = 12 (+0.84 for yes)", in log odds.

    Of two classes, a reason names the one that it favours. Of more, it speaks of the class called.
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
    if contributions.shape[2] == 1:
        sizes, classes = np.abs(contributions[..., 0]), (contributions[..., 0] > 0).astype(int)
    else:
        # Adding the same to every class changes nothing, so the others' mean is taken off.
        own = contributions[np.arange(len(rows)), :, calls]
        sizes = own - (contributions.sum(axis=2) - own) / (contributions.shape[2] - 1)
        classes = np.broadcast_to(calls[:, None], sizes.shape)
    reasons = np.full((len(rows), REASONS), "", dtype=object)
    for rank, leading in enumerate(np.argsort(-np.abs(sizes), axis=1, kind="stable").T[:REASONS]):
        for term in np.unique(leading):
            at = np.flatnonzero((leading == term) & (np.abs(sizes[:, term]) >= NEGLIGIBLE))
            name = terms[term]
            facts = map(_fact, rows[name].iloc[at]) if name in rows else [""] * len(at)
            labels = estimator.classes_[classes[at, term]]
            reasons[at, rank] = [
                f"{name}{fact} ({size:+.2f} for {label})"
                for fact, size, label in zip(facts, sizes[at, term], labels, strict=True)
            ]
    return reasons


def _fact(value: Any) -> str:
    if pd.isna(value):
        return " is missing"
    return f" = {value:.6g}" if isinstance(value, float) else f" = {value}"
