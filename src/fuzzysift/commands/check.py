"""`fuzzysift check`: say what was understood of a table."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from fuzzysift.core.columns import as_matrix
from fuzzysift.core.copies import duplicate_sets
from fuzzysift.core.design import find_units
from fuzzysift.core.outcome import Number
from fuzzysift.tables.labelled import LabelledTable
from fuzzysift.tables.names import listing
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.spectra import axis_columns
from fuzzysift.tables.user import read_table

SHOWN = 12
MOST_LINES = 300  # In a table with more columns, each long run of numeric features is one line.
LONG_RUN = 20
NAME_WIDTH = 32


class ColumnLine(NamedTuple):
    name: str
    role: str
    content: str


def check(options: TableOptions, folds: int) -> str:
    """The description of a table that passes every guard."""
    table = read_table(options, folds)
    rows, columns = table.features.shape
    lines = [f"{label:<12}{text}" for label, text in _facts(table).items() if text]
    lines += [f"{'Note':<12}{note}" for note in table.notes]
    title = f"{Path(options.path).name}: {rows:,} rows, {columns:,} feature{'s' * (columns != 1)}"
    listed = [ColumnLine("Column", "Role", "Type"), *_column_lines(table)]
    width = min(NAME_WIDTH, max(len(line.name) for line in listed))
    role_width = max(len(line.role) for line in listed)
    aligned = [f"{name:<{width}}  {role:<{role_width}}  {text}" for name, role, text in listed]
    return "\n  ".join([title, *aligned]) + "\n" + "\n  ".join(["", *lines])


def _facts(table: LabelledTable) -> dict[str, str]:
    features = table.features
    gaps = features.isna().sum().sort_values(ascending=False, kind="stable")
    copies = len(features) - find_units(features).max() - 1
    return {
        **_outcome_facts(table),
        "Groups": "none: every row counts as independent"
        if table.groups is None
        else _sizes(table.groups, "groups"),
        "Sites": "" if table.sites is None else _sizes(table.sites, "sites"),
        "Missing": f"{gaps.sum():,} in all: {_counted(dict(gaps[gaps > 0]))}"
        if gaps.any()
        else "none",
        "Duplicates": f"{copies:,} {'row that repeats' if copies == 1 else 'rows that repeat'} an "
        "earlier one; rows with equal features share a fold"
        if copies
        else "none; rows are equal by chance, as the columns take few values"
        if duplicate_sets(as_matrix(table.features)).max() + 1 < len(table.labels)
        else "none",
    }


def _outcome_facts(table: LabelledTable) -> dict[str, str]:
    name, outcome = repr(table.labels.name), table.outcome
    if isinstance(outcome, Number):
        return {"Target": f"{name}, a number: {_spread(table.labels)}"}
    counts = _counted(dict(classes := table.labels.value_counts().sort_index()))
    if table.times is None:
        return {
            "Target": f"{name}, {len(classes)} classes: {counts}",
            "Positive": "" if table.positive is None else repr(table.positive),
        }
    events = classes[table.positive]
    return {
        "Target": f"{name}, the time to an event: {counts}",
        "Event": f"{table.positive!r} in {events:,} rows; {len(outcome) - events:,} are censored",
        "Time": f"{table.times.name!r}, {_spread(table.times)}",
        "Horizon": f"{table.horizon:.10g}",
    }


def _spread(values: pd.Series) -> str:
    return f"{_span(values.to_frame())}, with a median of {values.median():.7g}"


def _sizes(members: pd.Series, kind: str) -> str:
    sizes = members.value_counts()
    span = " to ".join(f"{size:,}" for size in sorted({sizes.min(), sizes.max()}))
    return f"{members.name!r}, {len(sizes):,} {kind} of {span} rows"


def _counted(counts: dict[str, int]) -> str:
    return listing([f"{name!r} ({count:,})" for name, count in counts.items()], SHOWN, quoted=False)


def _column_lines(table: LabelledTable) -> list[ColumnLine]:
    """A line for each column in the file's order, and one for all the points of a spectrum."""
    roles = _roles(table)
    band = axis_columns(table.features.select_dtypes("number"))
    runs = {band[0]: band} if band else {}
    on_axis = set(band)
    names = [name for name in roles if name not in on_axis]
    if len(names) > MOST_LINES:
        numeric = set(table.features.select_dtypes("number"))
        plain = pd.Series([name in numeric and roles[name] == "feature" for name in names])
        for _, run in pd.Series(names)[plain].groupby((~plain).cumsum()):
            if len(run) >= LONG_RUN:
                runs[run.iloc[0]] = list(run)
    folded = {name for run in runs.values() for name in run[1:]}
    lines = []
    for name, role in roles.items():
        if name in runs:
            run = runs[name]
            kind = "points of a spectrum" if name in on_axis else "columns of numbers"
            content = f"{len(run):,} {kind}, {_span(table.features[run])}"
            lines.append(ColumnLine(f"{name} to {run[-1]}", "features", content))
        elif name not in folded:
            lines.append(ColumnLine(name, role, _content(table, name)))
    return lines


def _roles(table: LabelledTable) -> dict[str, str]:
    roles = dict.fromkeys(table.header, "left out")
    roles |= dict.fromkeys(table.features, "feature") | dict.fromkeys(table.covariates, "covariate")
    named = {
        "site": table.sites,
        "group": table.groups,
        "target": table.labels,
        "time": table.times,
    }
    for role, column in named.items():
        if column is not None:
            name = str(column.name)
            roles[name] = role if roles.get(name, "left out") == "left out" else f"{role}, site"
    for name in [] if table.subgroups is None else table.subgroups:
        roles[name] += ", subgroup"
    return roles


def _content(table: LabelledTable, name: str) -> str:
    if name in table.left_out:
        return table.left_out[name]
    for column in table.labels, table.times, table.groups, table.sites:
        if column is not None and column.name == name:
            if column.dtype.kind == "f":
                return f"numbers, {_span(column.to_frame())}"
            classes = column is table.labels and table.times is None
            return _levels(column, "classes" if classes else "values")
    if name not in table.features:
        return ""
    column = table.features[name]
    if column.dtype != "category":
        return f"numbers, {_span(column.to_frame())}"
    return _levels(column, "categories") + _gaps(int(column.isna().sum()))


def _levels(column: pd.Series, kind: str) -> str:
    levels = column.value_counts().index
    return f"{len(levels):,} {kind}: {listing(levels, 4)}"


def _span(numbers: pd.DataFrame) -> str:
    values = numbers.to_numpy()
    known = values[~pd.isna(values)]
    return f"{known.min():.7g} to {known.max():.7g}{_gaps(values.size - known.size)}"


def _gaps(count: int) -> str:
    return f"; {count:,} missing" if count else ""
