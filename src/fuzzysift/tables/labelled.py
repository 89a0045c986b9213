"""A cleaned table, as every stage after `clean` sees it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.core.outcome import Classes, Number, Survival


@dataclass(frozen=True)
class LabelledTable:
    """Features, labels and what is known about them. Rows are numbered from 0."""

    # Float64 or category (of strings) columns with unique string names. NaN is missing.
    # Where cells had a unit, `attrs["units"]` holds it by column, and `save_model` keeps it.
    # So it does `attrs["recipe"]`: the steps of preprocessing that were asked for or chosen.
    features: pd.DataFrame
    # Strings, or floats for a number. None is missing. The series is named after the target column.
    labels: pd.Series
    # Strings, none missing, named after the group column.
    groups: pd.Series | None = None
    # The class that sensitivity and ROC curves refer to, of two. With `times`, the event.
    positive: str | None = None
    # Each row's number in the user's file, as a spreadsheet shows it.
    source_rows: np.ndarray | None = None
    # Catalogue only. The features as the papers took them, where that differs: with leaking
    # columns, and with sentinels left as numbers.
    published_features: pd.DataFrame | None = None
    # Catalogue only. True for the test rows of a split that came with the data.
    given_test: np.ndarray | None = None
    # Plain sentences on what was dropped or changed, and why.
    notes: list[str] = field(default_factory=list)
    # A user's table only. Its column names in order, and why some are no features.
    header: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    # Each row's centre or batch. Strings, none missing, named after the column. No feature.
    sites: pd.Series | None = None
    # The features that findings are adjusted for.
    covariates: list[str] = field(default_factory=list)
    # Columns in whose levels performance is shown: float64 or category, possibly with gaps.
    subgroups: pd.DataFrame | None = None
    # How long each row was followed, named after the column, and the time by which risks are given.
    times: pd.Series | None = None
    horizon: float | None = None

    @property
    def outcome(self) -> Classes | Number | Survival:
        return outcome_of(self.labels, self.positive, self.times, self.horizon)


def outcome_of(
    labels: pd.Series, positive: str | None, times: pd.Series | None, horizon: float | None
) -> Classes | Number | Survival:
    """The outcome that these fields of a `LabelledTable` hold."""
    name = str(labels.name)
    if times is not None:
        event = (labels == positive).to_numpy()
        return Survival(event, times.to_numpy(copy=True), horizon or np.nan, name=name)
    if labels.dtype.kind == "f":
        return Number(labels.to_numpy(copy=True), name=name)
    codes, classes = pd.factorize(labels, sort=True)
    code = list(classes).index(positive) if len(classes) == 2 and positive in classes else None
    return Classes(codes, classes.to_numpy(), code, name=name)


def stored_outcome(rows: pd.DataFrame, facts: Mapping[str, Any]) -> Any:
    """The outcome, from the rows and facts that `clean` writes."""
    labels = rows["label"].rename(facts["target"])
    return outcome_of(labels, facts["positive"], rows.get("time"), facts.get("horizon"))
