"""A cleaned table, as every stage after `clean` sees it."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class LabelledTable:
    """Features, labels and what is known about them. Rows are numbered from 0."""

    # Float64 or category (of strings) columns with unique string names. NaN is missing.
    # Where cells had a unit, `attrs["units"]` holds it by column, and `save_model` keeps it.
    # So it does `attrs["recipe"]`: the steps of preprocessing that were asked for or chosen.
    features: pd.DataFrame
    # Strings, none missing. The series is named after the target column.
    labels: pd.Series
    # Strings, none missing, named after the group column.
    groups: pd.Series | None = None
    # The class that sensitivity and ROC curves refer to, in a two-class table.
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
