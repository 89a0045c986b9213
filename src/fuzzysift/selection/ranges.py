"""The table of relevant ranges, and the binary table that marks the values inside them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fuzzysift.selection.sample import Columns, Sample
from fuzzysift.selection.variables import blocks


class Range(NamedTuple):
    """An interval, or a set of levels. An open end also takes in new values beyond it."""

    column: int
    low: float
    high: float
    levels: Any
    open_below: bool
    open_above: bool

    def covers(self, columns: Columns, with_low: bool) -> np.ndarray:
        if self.levels is not None:
            return columns.among(self.column, self.levels)
        values = columns.matrix[:, self.column]
        low = -np.inf if self.open_below else self.low
        high = np.inf if self.open_above else self.high
        return ((values >= low) if with_low else (values > low)) & (values < high)


def span(members: pd.DataFrame, pieces: int, low: str, high: str) -> Range:
    """The range of neighbouring variables, from the first one's `low` to the last one's `high`."""
    column, numbers = int(members["column"].iat[0]), members["number"].to_numpy()
    if members["levels"].iat[0] is not None:
        levels = sorted(level for level_set in members["levels"] for level in level_set)
        return Range(column, np.nan, np.nan, levels, False, False)
    ends = members[low].iat[0], members[high].iat[-1]
    return Range(column, *ends, None, numbers[0] == 0, numbers[-1] == pieces - 1)


def merge_supports(variables: pd.DataFrame, kept: np.ndarray) -> list[Range]:
    """Where some kept variable has a non-zero membership. Kept levels are each a range."""
    ranges = []
    for block in blocks(variables):
        chosen = np.flatnonzero(kept[block])
        if len(chosen):
            reach = 1 if variables["levels"].iat[block.start] is None else 0
            for run in np.split(chosen, np.flatnonzero(np.diff(chosen) > reach) + 1):
                members = variables.iloc[block.start + run]
                ranges.append(span(members, block.stop - block.start, "low", "high"))
    return ranges


def favoured(inside: np.ndarray, overall: np.ndarray) -> np.ndarray:
    """The class whose weight inside exceeds its overall share by most standard errors."""
    share = overall / overall.sum()
    excess = inside - inside.sum(axis=-1, keepdims=True) * share
    scores = excess / np.sqrt(np.maximum(share * (1 - share), 1e-12))
    return np.where(overall > 0, scores, -np.inf).argmax(axis=-1)


def describe(
    ranges: list[Range], sample: Sample, with_low: bool, p_values: list[float], evidence: list[str]
) -> pd.DataFrame:
    """One row per range. Rows that miss the feature count as neither inside nor outside."""
    groups = np.arange(len(sample.labels)) if sample.groups is None else sample.groups
    favours, rows, group_counts = np.zeros((3, len(ranges)), dtype=np.int64)
    rates = np.full((2, len(ranges)), np.nan)
    for number, found in enumerate(ranges):
        inside = found.covers(sample, with_low)
        present = ~np.isnan(sample.matrix[:, found.column])
        favours[number] = favoured(sample.weigh_classes(inside), sample.weigh_classes(present))
        rows[number] = inside.sum()
        group_counts[number] = np.count_nonzero(np.bincount(groups[inside]))
        for side, chosen in enumerate((inside, present & ~inside)):
            if chosen.any():
                rates[side, number] = np.mean(sample.labels[chosen] == favours[number])
    table = pd.DataFrame(ranges, columns=Range._fields)
    return pd.DataFrame(
        {
            "feature": pd.Series([sample.names[found.column] for found in ranges], dtype="str"),
            "low": table["low"].astype(float),
            "high": table["high"].astype(float),
            "levels": pd.Series([found.levels for found in ranges], dtype=object),
            "favours": pd.Series(sample.classes).array.take(favours),
            "rows": rows,
            "groups": group_counts,
            "rate_inside": rates[0],
            "rate_outside": rates[1],
            "p_value": np.array(p_values, dtype=float),
            "evidence": pd.Series(evidence, dtype="str"),
            "open_below": table["open_below"].astype(bool),
            "open_above": table["open_above"].astype(bool),
        }
    )


def mark(ranges: pd.DataFrame, columns: Columns, with_low: bool) -> pd.DataFrame:
    """Rows × features: 1 where the value lies in one of the feature's ranges."""
    binary = np.zeros(columns.matrix.shape, dtype=np.uint8, order="F")
    position = {name: column for column, name in enumerate(columns.names)}
    for feature, *bounds in ranges[["feature", *Range._fields[1:]]].itertuples(index=False):
        found = Range(position[feature], *bounds)
        binary[:, found.column] |= found.covers(columns, with_low)
    return pd.DataFrame(binary, columns=columns.names)
