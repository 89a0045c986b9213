"""The risk of an event inside a range and outside it."""

from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.evaluation.censoring import risk_by_horizon
from fuzzysift.selection.ranges import each_range
from fuzzysift.selection.sample import read_columns


def sides(ranges: pd.DataFrame, features: pd.DataFrame) -> list[dict[str, np.ndarray]]:
    """For each range, the rows inside it and the other rows whose values are known."""
    columns = read_columns(features)
    masks = ((found.covers(columns), found.known(columns)) for found in each_range(ranges))
    return [{"inside": inside, "outside": known & ~inside} for inside, known in masks]


def with_risks(ranges: pd.DataFrame, features: pd.DataFrame, outcome: Any) -> pd.DataFrame:
    """For survival, the rates become Kaplan-Meier risks: a share of events ignores censoring."""
    if outcome.kind != "survival":
        return ranges
    risks = [
        [risk_by_horizon(outcome.take(rows)) if rows.any() else np.nan for rows in each.values()]
        for each in sides(ranges, features)
    ]
    inside, outside = np.reshape(risks, (-1, 2)).T
    return ranges.assign(rate_inside=inside, rate_outside=outside)
