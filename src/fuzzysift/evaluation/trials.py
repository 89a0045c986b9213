"""Fitting one method on one split."""

import time
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from fuzzysift.core.errors import Refusal
from fuzzysift.core.outcome import Classes, Survival
from fuzzysift.evaluation.baselines import fit_with_groups
from fuzzysift.evaluation.predictions import values_for
from fuzzysift.evaluation.splits import Split

TRAINING_ROWS_SCORED = 5_000
WARM_UP_ROWS = 200


def thinned(rows: np.ndarray, most: int) -> np.ndarray:
    """A fixed random choice of at most `most` of the rows, in their order."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def target(outcome: Any, rows: np.ndarray) -> Any:
    """What a model is fitted to. Classes are given by their codes."""
    return outcome.codes[rows] if isinstance(outcome, Classes) else outcome.take(rows)


def warm_up(model: Any, X: pd.DataFrame, outcome: Any, split: Split) -> None:
    """Fit on a few rows, so that compiling or loading kernels does not count as CPU time."""
    rows = thinned(split.train, WARM_UP_ROWS)
    with suppress(Refusal), warnings.catch_warnings(action="ignore"):
        clone(model).fit(X.iloc[rows], target(outcome, rows)).predict(X.iloc[rows])


def run_trial(
    model: Any, X: pd.DataFrame, outcome: Any, units: np.ndarray, split: Split
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Return a record of the fit, and predictions for the test rows and for training rows.

    A model that refuses the data gives its reason in the record, and no predictions.
    """
    labels = {"protocol": split.protocol, "split": split.number}
    record = labels | {"failure": "", "note": ""}
    start = time.process_time()
    try:
        _check_training_rows(outcome.take(split.train))
        # The paper's network stops at 100 epochs whether or not it has converged.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fit_with_groups(
                model, X.iloc[split.train], target(outcome, split.train), units[split.train]
            )
        test = predictions_for(model, X, split.test, outcome, phase="test", **labels)
    except Refusal as error:
        cause = " ".join(str(error).split()).partition(". ")[0]  # The rest advises programmers.
        return record | {"failure": f"{cause.rstrip('.')}."}, pd.DataFrame()
    record["cpu_seconds"] = time.process_time() - start
    record["note"] = getattr(model, "note_", "")
    record["n_nodes"] = getattr(model, "n_nodes_", np.nan)
    record["n_components"] = getattr(model, "n_components_", np.nan)
    seen = thinned(split.train, TRAINING_ROWS_SCORED)
    train = predictions_for(model, X, seen, outcome, phase="train", **labels)
    return record, pd.concat([train, test])


def _check_training_rows(outcome: Any) -> None:
    left = "The rows that are left to learn from"
    if isinstance(outcome, Survival):
        if not outcome.event.any() or outcome.time.max() < outcome.horizon:
            raise Refusal(f"{left} hold no event, or do not reach the horizon.")
    elif len(np.unique(outcome.cases)) < 2:
        kinds = "classes" if isinstance(outcome, Classes) else "values"
        raise Refusal(f"{left} hold fewer than two {kinds}.")


def predictions_for(
    model: Any, X: pd.DataFrame, rows: np.ndarray, outcome: Any, **labels: Any
) -> pd.DataFrame:
    """`labels` become columns with one value throughout."""
    table = X.iloc[rows]
    values = values_for(model, table, getattr(outcome, "horizon", None))
    probable = isinstance(outcome, Classes) and values.shape[1]
    if probable and not getattr(model, "calls_by_vote", False):
        predicted = model.classes_[values.argmax(axis=1)]
    else:
        predicted = model.predict(table)
    if probable:
        # A class with one row is missing from one training set.
        known, values = values, np.zeros((len(rows), len(outcome.classes)), dtype=np.float32)
        values[:, model.classes_] = known
    columns = {f"p{number}": column for number, column in enumerate(values.T)}
    return pd.DataFrame({"row": rows, "predicted": predicted} | columns | labels)
