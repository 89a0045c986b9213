"""Numbers in words."""

import numpy as np
import pandas as pd

from fuzzysift.evaluation.statistics import Interval
from fuzzysift.selection.extent import extent as extent

COLLAPSED = "Of messages that differ only in their numbers, the first is shown. The file has all."


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: list[str], most: int = 6) -> str:
    shown = [*items[:most], f"{len(items) - most} more"] if len(items) > most else items
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def one_line(text: object) -> str:
    """Without control characters, which a terminal would obey and an SVG file cannot hold."""
    return "".join(sign if sign.isprintable() else " " for sign in str(text))


def collapse(frame: pd.DataFrame, message: str, joined: list[str]) -> pd.DataFrame:
    """One row for those that differ only in the `joined` columns and in a message's numbers."""
    kind = frame[message].str.replace(r"\d[\d,.e+]*", "", regex=True).rename(None)
    alike = frame.groupby([*frame.columns.drop([message, *joined]), kind], sort=False)
    lists = {name: alike[name].transform(lambda x: listing(list(x.unique()))) for name in joined}
    return frame.assign(**lists)[alike.cumcount() == 0]


def with_spread(mean: float, spread: float, digits: int = 3) -> str:
    if pd.isna(mean):
        return "–"
    return f"{mean:.{digits}f}" + (f" ± {spread:.{digits}f}" if spread > 1e-9 else "")


def points(interval: Interval) -> str:
    """A difference in accuracy, in percentage points, with its interval."""
    mean, low, high = (round(100 * value, 1) + 0.0 for value in interval)
    if np.isnan(mean):
        return "–"
    return f"{mean:+.1f}" + ("" if np.isnan(low) else f" ({low:+.1f} to {high:+.1f})")


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"
