"""`fuzzysift check`: say what was understood of a table."""

from pathlib import Path

from fuzzysift.core.columns import as_matrix
from fuzzysift.core.design import duplicate_sets, find_units
from fuzzysift.tables.labelled import LabelledTable
from fuzzysift.tables.names import listing
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.spectra import axis_columns
from fuzzysift.tables.user import read_table

SHOWN = 12


def check(options: TableOptions, folds: int) -> str:
    """The description of a table that passes every guard."""
    table = read_table(options, folds)
    rows, columns = table.features.shape
    lines = [f"{label:<12}{text}" for label, text in _facts(table).items() if text]
    lines += [f"{'Note':<12}{note}" for note in table.notes]
    title = f"{Path(options.path).name}: {rows:,} rows, {columns:,} feature{'s' * (columns != 1)}"
    return "\n  ".join([title, *lines])


def _facts(table: LabelledTable) -> dict[str, str]:
    features = table.features
    numeric = list(features.select_dtypes("number"))
    band = axis_columns(numeric)
    scalars = list(features[numeric].columns.drop(band))
    levels = {name: len(c.cat.categories) for name, c in features.select_dtypes("category").items()}
    gaps = features.isna().sum().sort_values(ascending=False, kind="stable")
    classes = table.labels.value_counts().sort_index()
    copies = len(features) - find_units(features).max() - 1
    facts = {
        "Target": f"{table.labels.name!r}, {len(classes)} classes: {_counted(dict(classes))}",
        "Positive": "" if table.positive is None else repr(table.positive),
        "Groups": "none: every row counts as independent",
        "Spectrum": f"{len(band):,} points, from {band[0]} to {band[-1]}" if band else "",
        "Numeric": listing(scalars, SHOWN),
        "Categorical": _counted(levels, " levels"),
        "Missing": f"{gaps.sum():,} in all: {_counted(dict(gaps[gaps > 0]))}"
        if gaps.any()
        else "none",
        "Duplicates": f"{copies:,} of the rows; rows with equal features share a fold"
        if copies
        else "none; rows are equal by chance, as the columns take few values"
        if duplicate_sets(as_matrix(table.features)).max() + 1 < len(table.labels)
        else "none",
    }
    if table.groups is not None:
        sizes = table.groups.value_counts()
        span = " to ".join(f"{size:,}" for size in sorted({sizes.min(), sizes.max()}))
        facts["Groups"] = f"{table.groups.name!r}, {len(sizes):,} groups of {span} rows"
    return facts


def _counted(counts: dict[str, int], unit: str = "") -> str:
    entries = [f"{name!r} ({count:,}{unit})" for name, count in counts.items()]
    return listing(entries, SHOWN, quoted=False)
