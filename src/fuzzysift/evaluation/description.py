"""Who is in a table: its features by class, what is missing, and its events per predictor."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.core.outcome import Classes, Outcome, Survival

ALL = ""  # In place of a class.
# A spectrum's thousands of columns, or a hundred classes, make no table that anyone reads.
MOST_FEATURES, MOST_LEVELS, MOST_CLASSES = 200, 20, 12
THIRDS = ("low", "middle", "high")
COHORT_COLUMNS = ["feature", "level", "class", "rows", "missing", "count", "share"]
COHORT_COLUMNS += ["median", "q1", "q3"]


def commonest_classes(outcome: Classes, most: int) -> np.ndarray:
    """Their codes, in order."""
    counts = np.bincount(outcome.codes)
    return np.sort(np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))])


def thirds(values: np.ndarray) -> dict[str, np.ndarray]:
    """The rows with low, middle and high values. Ties stay together, so a part may be absent."""
    codes = np.searchsorted(np.quantile(values, [1 / 3, 2 / 3]), values)
    return {name: codes == code for code, name in enumerate(THIRDS) if (codes == code).any()}


def parts_of(outcome: Outcome) -> Iterator[tuple[str, np.ndarray]]:
    """All rows, and then those of each class, each third of a number, or each end of follow-up."""
    yield ALL, np.ones(len(outcome), dtype=bool)
    if isinstance(outcome, Classes):
        for code in commonest_classes(outcome, MOST_CLASSES):
            yield str(outcome.classes[code]), outcome.codes == code
    elif isinstance(outcome, Survival):
        ends = {"event": outcome.event, "censored": ~outcome.event}
        yield from ((name, rows) for name, rows in ends.items() if rows.any())
    else:
        yield from thirds(outcome.y).items()


def cohort_table(features: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    """Quartiles of numbers, and counts of categories with their share of the known values."""
    parts, records = list(parts_of(outcome)), []
    for name, column in features.iloc[:, :MOST_FEATURES].items():
        known, coded = column.notna().to_numpy(), _as_levels(column)
        for label, rows in parts:
            count = int((rows & known).sum())
            record = {"feature": name, "class": label, "rows": int(rows.sum())}
            record["missing"] = int(rows.sum()) - count
            if coded is None:
                values = column.to_numpy(float)[rows & known]
                q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75]) if count else [np.nan] * 3
                records.append(record | {"level": "", "median": median, "q1": q1, "q3": q3})
                continue
            codes, levels = coded
            counts = np.bincount(codes[rows & known], minlength=len(levels))
            records += [
                record | {"level": level, "count": n, "share": n / count if count else np.nan}
                for level, n in zip(levels, counts, strict=True)
            ]
    return pd.DataFrame(records, columns=COHORT_COLUMNS)


def _as_levels(column: pd.Series) -> tuple[np.ndarray, list[str]] | None:
    """Codes and names, for categories and for a number with two values. Rare ones are joined."""
    numeric = column.dtype.kind in "fiu"
    if numeric and (column.head(1000).nunique() > 2 or column.nunique() != 2):
        return None
    codes, levels = pd.factorize(column, sort=True)
    names = [f"{level:g}" if numeric else str(level) for level in levels]
    if len(names) <= MOST_LEVELS:
        return (codes, names) if names else None
    kept = np.sort(np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[: MOST_LEVELS - 1])
    recoded = np.full(len(names), len(kept))
    recoded[kept] = np.arange(len(kept))
    return recoded[codes], [*(names[code] for code in kept), f"({len(names) - len(kept)} others)"]


def missing_table(features: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    """For the features with gaps, those with most first."""
    gaps = features.isna()
    counts = gaps.sum().sort_values(ascending=False, kind="stable").head(MOST_FEATURES)
    parts = list(parts_of(outcome))
    records = [
        (name, label, missing := int(gaps[name].to_numpy()[rows].sum()), missing / rows.sum())
        for name in counts.index[counts > 0]
        for label, rows in parts
    ]
    return pd.DataFrame(records, columns=["feature", "class", "missing", "share"])


def sample_size(features: pd.DataFrame, outcome: Outcome, units: np.ndarray) -> dict[str, Any]:
    """`events` are the units that have the rarest class or the event, or all for a number.

    A category counts once per extra level.
    """
    coded = features.select_dtypes(exclude=["number", "bool"])
    predictors = features.shape[1] + sum(max(coded[name].nunique() - 2, 0) for name in coded)
    parts = dict(parts_of(outcome))
    if isinstance(outcome, Classes):
        events = pd.Series(units).groupby(outcome.codes).nunique().min()
    else:
        events = len(np.unique(units[parts.get("event", parts[ALL])]))
    return {
        "rows": len(features),
        "units": len(np.unique(units)),
        "events": int(events),
        "predictors": int(predictors),
        "events_per_predictor": float(events / predictors),
    }
