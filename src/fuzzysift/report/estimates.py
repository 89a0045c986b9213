"""Estimates with their intervals, in words and in tables."""

from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.evaluation.measures import METRICS
from fuzzysift.report.results import pick

SHARES = {"accuracy", "balanced_accuracy", "sensitivity", "specificity", "ppv", "npv", "flagged"}
SHARES |= {"coverage"}
AMOUNTS = {"rmse", "mae", "mean_error"}  # In the outcome's own unit.
RATIOS = {"calibration_slope", "calibration_intercept", "observed_expected"}
# Rounding onto one of these would hide which side of it a limit is on, or pass for perfection.
LANDMARKS = (0, 0.5, 1)
MOST_EXTRA_DIGITS = 3
VERDICTS = {"better": "better", "worse": "worse", "unclear": "no clear difference"}


def one(frame: pd.DataFrame, **keys: Any) -> pd.Series:
    """The row that has these values, or a row of NaN."""
    rows = pick(frame, **keys)
    return rows.iloc[0] if len(rows) else pd.Series(np.nan, index=frame.columns)


def number(value: float, metric: str = "", sign: str = "", marks: Any = LANDMARKS) -> str:
    """As the metric is usually printed. `sign` is "+" for a difference, which has no % sign."""
    if pd.isna(value):
        return "–"
    if metric in AMOUNTS:
        return amount(value, sign)
    scale, least = (100, 1) if metric in SHARES else (1, 2 if metric in RATIOS else 3)
    hidden = [mark * scale for mark in marks if abs(value - mark) > 1e-9]
    choices = range(least, least + MOST_EXTRA_DIGITS + 1)
    digits = next((n for n in choices if round(value * scale, n) not in hidden), choices[-1])
    return f"{value * scale:{sign}z.{digits}f}" + "%" * (metric in SHARES and not sign)


def amount(value: float, sign: str = "") -> str:
    """With three significant digits, and all that stand before the decimal point."""
    if pd.isna(value):
        return "–"
    digits = max(0, 2 - int(np.floor(np.log10(abs(value))))) if value else 0
    return f"{value:{sign}.{digits}f}" if digits < 9 else f"{value:{sign}.2e}"


def percent(share: float) -> str:
    return number(share, "flagged")


def threshold_percent(threshold: float) -> str:
    return f"{100 * threshold:.3g}%"


def interval(row: Any, label: str = "", sign: str = "") -> str:
    """Such as 0.836 (0.820 to 0.852). `label` goes before the limits."""
    outside = [mark for mark in LANDMARKS if not row["low"] < mark < row["high"]]
    value = number(row["estimate"], row["metric"], sign, outside)
    unit = " points" * bool(sign and row["metric"] in SHARES)
    low, high = (number(row[key], row["metric"], sign) for key in ("low", "high"))
    return value if "–" in (value, low, high) else f"{value}{unit} ({label}{low} to {high})"


def difference(row: pd.Series) -> str:
    """A row of `Assessment.differences`, with its verdict."""
    if pd.isna(row["estimate"]):
        return "–"
    verdict = VERDICTS[row["verdict"]] if pd.notna(row["low"]) else "no interval"
    return f"{interval(row, sign='+')}: {verdict}"


def compared(row: pd.Series) -> str:
    """The verdict of a row of `Assessment.differences`, to stand before the rival's name."""
    words = {"better": "better than", "worse": "worse than"}
    return words.get(row["verdict"], "not clearly different from")


def by_metric(frame: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """A row for each value of the keys, and a column of intervals for each metric."""
    rows: dict[tuple[Any, ...], dict[str, Any]] = {}
    for record in frame.to_dict("records"):
        named = {key.capitalize(): record[key] for key in keys}
        row = rows.setdefault(tuple(map(str, named.values())), named)
        row[METRICS[record["metric"]].title] = interval(record)
    return pd.DataFrame(rows.values())
