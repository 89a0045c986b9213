"""Everything that the workflow found out about one dataset."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from fuzzysift.settings import Study


@dataclass(frozen=True)
class Results:
    study: Study
    options: dict[str, Any] | None  # A user's table has them; a catalogue dataset does not.
    facts: dict[str, Any]  # Name, target, group, positive class and notes, from cleaning.
    features: pd.DataFrame
    rows: pd.DataFrame  # label, source_row, and perhaps group.
    duplicates: int
    scores: pd.DataFrame  # Per classifier and split.
    metrics: pd.DataFrame  # Per classifier and protocol.
    predictions: pd.DataFrame  # The boosted model's.
    scree: pd.DataFrame
    curves: pd.DataFrame
    importances: pd.DataFrame
    explanation: dict[str, Any]  # Terms, surfaces and rules.
    variables: pd.DataFrame
    verdicts: pd.DataFrame
    binary: pd.DataFrame
    ranges: pd.DataFrame  # With `extent` in words, `folds_found` and `folds`.
    selection: pd.DataFrame  # Per subset, and fold or seed.

    @property
    def labels(self) -> pd.Series:
        return self.rows["label"]

    @property
    def classes(self) -> list[str]:
        return sorted(self.labels.unique())


def pick(frame: pd.DataFrame, **values: Any) -> pd.DataFrame:
    """The rows that have these values. A list stands for any of its items."""
    for column, value in values.items():
        frame = frame[frame[column].isin(value if isinstance(value, list) else [value])]
    return frame
