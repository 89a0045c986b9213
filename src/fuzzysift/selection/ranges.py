"""A fuzzy range, the table of ranges, and the tables that mark the values inside them."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fuzzysift.core.design import Design
from fuzzysift.core.outcome import Classes, Outcome
from fuzzysift.selection.sample import Columns

# What a range favours where there are no classes, by the outcome's kind.
DIRECTIONS = {"number": ("lower", "higher"), "survival": ("lower risk", "higher risk")}
COLUMNS = [
    *("feature", "kind", "low", "high", "levels", "favours", "rows", "groups"),
    *("rate_inside", "rate_outside", "effect", "effect_low", "effect_high"),
    *("effect_observed", "effect_unadjusted", "z", "p_value", "q_value", "evidence", "cluster"),
    *("open_below", "open_above", "low_from", "low_to", "high_from", "high_to"),
    *("rise_from", "rise_to", "fall_from", "fall_to"),
    *("partner", "partner_low", "partner_high", "partner_levels"),
]
# Every other column holds floats.
DTYPES: dict[str, Any] = {
    **dict.fromkeys(["feature", "kind", "evidence", "cluster", "partner"], "str"),
    **dict.fromkeys(["levels", "partner_levels"], object),
    **dict.fromkeys(["rows", "groups", "favours"], np.int64),
    **dict.fromkeys(["open_below", "open_above"], bool),
}


class Range(NamedTuple):
    """An interval, a set of levels, or being missing. docs/selection.md explains each field."""

    feature: str
    low: float = np.nan
    high: float = np.nan
    levels: Any = None
    open_below: bool = False
    open_above: bool = False
    kind: str = ""  # The paper's ranges have none.
    low_from: float = np.nan
    low_to: float = np.nan
    high_from: float = np.nan
    high_to: float = np.nan
    rise_from: float = np.nan
    rise_to: float = np.nan
    fall_from: float = np.nan
    fall_to: float = np.nan
    partner: Any = None
    partner_low: float = np.nan
    partner_high: float = np.nan
    partner_levels: Any = None

    @property
    def other(self) -> "Range":
        """In a pair, the partner's side of the region."""
        low, high = np.fmax(self.partner_low, -np.inf), np.fmin(self.partner_high, np.inf)
        return Range(self.partner, low, high, self.partner_levels, kind="threshold")

    def known(self, columns: Columns) -> np.ndarray:
        """The rows that are either inside or outside."""
        known = ~np.isnan(columns.values(self.feature)) | (self.kind == "missing")
        return known & self.other.known(columns) if self.kind == "together" else known

    def covers(self, columns: Columns) -> np.ndarray:
        """The rows in the crisp core."""
        values, column = columns.values(self.feature), columns.position[self.feature]
        if self.kind == "missing":
            return np.isnan(values)
        if self.kind and self.low == self.high:
            inside = values == self.low
        elif self.levels is not None:
            inside = columns.among(column, self.levels)
        else:
            low = -np.inf if self.open_below else self.low
            high = np.inf if self.open_above else self.high
            # The paper's ranges end where a membership reaches 0, so that value is outside.
            inside = ((values >= low) if self.kind else (values > low)) & (values < high)
        return inside & self.other.covers(columns) if self.kind == "together" else inside

    def degrees(self, values: np.ndarray) -> np.ndarray:
        """For a range of numbers: 0 where a ramp starts, one half at the edge and 1 within."""
        rise = np.interp(values, [self.rise_from, self.low, self.rise_to], [0, 0.5, 1])
        fall = np.interp(values, [self.fall_from, self.high, self.fall_to], [1, 0.5, 0])
        degrees = np.minimum(1.0 if self.open_below else rise, 1.0 if self.open_above else fall)
        return np.where(np.isnan(values), 0.0, degrees)

    def membership(self, columns: Columns) -> np.ndarray:
        if self.kind in ("trend", "threshold", "window"):
            return self.degrees(columns.values(self.feature))
        return self.covers(columns).astype(float)


def each_range(ranges: pd.DataFrame) -> Iterator[Range]:
    for row in ranges.filter(Range._fields).to_dict("records"):
        yield Range(**{str(name): value for name, value in row.items()})


def count_rows(
    inside: np.ndarray, known: np.ndarray, measure: np.ndarray, design: Design
) -> dict[str, float]:
    """How many rows and groups are inside, and the mean of `measure` inside and outside."""
    groups = inside if design.groups is None else np.bincount(design.groups[inside])
    rates = [measure[rows].mean() if rows.any() else np.nan for rows in (inside, known & ~inside)]
    counts = {"rows": inside.sum(), "groups": np.count_nonzero(groups)}
    return counts | {"rate_inside": rates[0], "rate_outside": rates[1]}


def favourable(outcome: Outcome) -> np.ndarray:
    """What a range can favour."""
    return outcome.classes if isinstance(outcome, Classes) else np.array(DIRECTIONS[outcome.kind])


def tabulate_ranges(
    rows: list[dict[str, Any]], outcome: Outcome, columns: list[str]
) -> pd.DataFrame:
    """Each row's `favours` comes as a position in `favourable`."""
    table = _typed(rows, columns, DTYPES)
    return table.assign(favours=pd.Series(favourable(outcome)).array.take(table["favours"].array))


def _typed(
    rows: list[dict[str, Any]], columns: Iterable[str], dtypes: dict[str, Any]
) -> pd.DataFrame:
    return pd.DataFrame(
        {
            name: pd.Series([row.get(name) for row in rows], dtype=dtypes.get(name, float))
            for name in columns
        }
    )


def to_records(ranges: pd.DataFrame) -> list[dict[str, Any]]:
    """The table as plain values that JSON can hold, with None for NaN and infinity."""

    def plain(value: Any) -> Any:
        value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        return None if isinstance(value, float) and not np.isfinite(value) else value

    return [{str(k): plain(v) for k, v in row.items()} for row in ranges.to_dict("records")]


def from_records(records: list[dict[str, Any]]) -> pd.DataFrame:
    columns = list(records[0]) if records else COLUMNS
    inferred = dict.fromkeys(["favours", *(set(columns) - set(COLUMNS))])
    return _typed(records, columns, DTYPES | inferred)


def mark(ranges: pd.DataFrame, columns: Columns, fuzzy: bool = False) -> pd.DataFrame:
    """Rows × features: 1 where the value lies in one of the feature's ranges, or its degree."""
    marks = np.zeros(columns.matrix.shape, dtype=float if fuzzy else np.uint8, order="F")
    for found in each_range(ranges):
        own = marks[:, columns.position[found.feature]]
        np.maximum(own, found.membership(columns) if fuzzy else found.covers(columns), out=own)
    return pd.DataFrame(marks, columns=columns.names, copy=False)
