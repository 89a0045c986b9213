"""How often a range found on all rows is found again on a fold's training rows."""

from typing import Any

import pandas as pd

LEAST_OVERLAP = 0.5


def recurrence(ranges: pd.DataFrame, fold_ranges: pd.DataFrame, classes: int) -> list[int]:
    """For each range, the number of folds with one of its feature and class that overlaps it."""
    by_feature = dict(iter(fold_ranges.groupby("feature")))
    counts = []
    for whole in ranges.itertuples():
        rivals = by_feature.get(whole.feature, fold_ranges.iloc[:0]).itertuples()
        counts.append(
            len({r.split for r in rivals if _overlap(whole, r, classes) >= LEAST_OVERLAP})
        )
    return counts


def _overlap(whole: Any, rival: Any, classes: int) -> float:
    """Intersection over union. With two classes, a threshold's other side says the same thing."""
    same_class = whole.favours == rival.favours
    if whole.levels is not None:
        one, other = set(whole.levels), set(rival.levels)
        return same_class * len(one & other) / len(one | other)
    if same_class:
        low, high = rival.low, rival.high
    elif classes == 2 and whole.open_below and rival.open_above:
        low, high = whole.low, rival.low
    elif classes == 2 and whole.open_above and rival.open_below:
        low, high = rival.high, whole.high
    else:
        return 0.0
    union = max(whole.high, high) - min(whole.low, low)
    return (min(whole.high, high) - max(whole.low, low)) / union if union > 0 else 1.0
