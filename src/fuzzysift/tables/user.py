"""A user's file as a `LabelledTable`, or a refusal that says which option settles the doubt."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from fuzzysift.core.design import find_units
from fuzzysift.core.errors import Refusal
from fuzzysift.tables import guards, identifiers
from fuzzysift.tables.cells import Cells, as_text
from fuzzysift.tables.labelled import LabelledTable
from fuzzysift.tables.layout import read_cells
from fuzzysift.tables.names import find, key, listing
from fuzzysift.tables.options import TableOptions, option
from fuzzysift.tables.spectra import Preprocessing, axis_columns
from fuzzysift.tables.values import Numbers, ValueReader

Values: TypeAlias = np.ndarray | pd.Categorical
_POSITIVE = {"1", "yes", "y", "true", "positive", "pos", "+", "case", "malignant", "disease"}
_NEGATIVE = {"0", "no", "false", "negative", "neg", "control", "healthy", "benign", "normal"}


def read_table(options: TableOptions, folds: int = 5) -> LabelledTable:
    """Read, clean and check a table that is to be evaluated in `folds` folds."""
    cells = read_cells(options, [options.target, *([options.group] if options.group else [])])
    options = _with_real_names(options, cells)
    cells = _labelled_rows(cells, options)
    reader = ValueReader(cells, options)
    labels, label_notes = _read_labels(reader, options)
    groups, group_notes = _read_groups(reader, options)
    used, unused, column_notes = _read_columns(reader, options)
    preprocessing = Preprocessing.of(options)
    measured = pd.DataFrame(used, index=cells.rows)
    features = preprocessing.apply(measured).reset_index(drop=True)

    codes = labels.codes.astype(np.int64)
    units = find_units(features, groups)
    unit_notes = guards.check_units(labels, units, folds, options.group)
    if not options.independent_rows:
        vouched = {*options.keep, *axis_columns(used)}
        suspects = {name: values for name, values in (used | unused).items() if name not in vouched}
        guards.check_repeats(suspects, codes, units, options.group)
    leak_notes = guards.check_leaks(measured, codes, units, options.keep)
    notes = cells.notes + label_notes + group_notes + column_notes + preprocessing.notes()
    return LabelledTable(
        features,
        pd.Series(labels, name=options.target).astype(str),
        None if groups is None else pd.Series(groups, name=options.group).astype(str),
        _positive(labels, options),
        cells.rows,
        notes=notes + unit_notes + leak_notes,
    )


def _with_real_names(options: TableOptions, cells: Cells) -> TableOptions:
    """Spell each column that an option names as the header does."""
    names = cells.names
    if len(names) == 1:
        raise Refusal(
            f"The table has only one column, {listing(names)}. If its cells were not told apart, "
            f"set {option('delimiter')}."
        )

    if options.target not in names and options.target in as_text(cells.columns[0][:1000]).tolist():
        raise Refusal(
            f"{options.target!r} names a row, not a column. If each sample is a column, add "
            f"{option('transposed')}."
        )

    def real(name: str, role: str) -> str:
        return find(name, names, "column", option(role))

    options = options.model_copy(
        update={
            "target": real(options.target, "target"),
            "group": options.group and real(options.group, "group"),
            **{
                role: [real(name, role) for name in getattr(options, role)]
                for role in ("ignore", "keep", "categorical")
            },
        }
    )
    if options.target == options.group or options.target in options.ignore:
        raise Refusal(f"The target {options.target!r} cannot also be the group, or be ignored.")
    if both := sorted(set(options.ignore) & set(options.keep)):
        raise Refusal(f"{option('ignore')} and {option('keep')} both name {listing(both)}.")
    return options


def _labelled_rows(cells: Cells, options: TableOptions) -> Cells:
    unlabelled = ValueReader(cells, options).categories(options.target)[0].isna()
    if unlabelled.all():
        raise Refusal(f"The target {options.target!r} is empty. Change {option('target')}.")
    if not unlabelled.any():
        return cells
    note = f"Rows with no {options.target!r} are left out: {listing(cells.rows[unlabelled])}."
    return replace(cells, notes=[*cells.notes, note]).where(~unlabelled)


def _read_labels(reader: ValueReader, options: TableOptions) -> tuple[pd.Categorical, list[str]]:
    labels, notes = reader.categories(options.target, options.match_case)
    numbers = None
    if options.target not in options.categorical:
        attempt = reader.try_numbers(options.target)
        numbers = attempt.values if attempt.strays.mean() < 0.5 else None
    guards.check_target(options.target, labels, numbers)
    return labels, notes


def _read_groups(
    reader: ValueReader, options: TableOptions
) -> tuple[pd.Categorical | None, list[str]]:
    if not options.group:
        return None, []
    groups, notes = reader.categories(options.group, options.match_case)
    if groups.isna().any():
        raise Refusal(
            f"The group column {options.group!r} has {groups.isna().sum():,} missing entries, the "
            f"first in {reader.place(groups.isna())}. Give every row a group."
        )
    return groups, notes


def _read_columns(
    reader: ValueReader, options: TableOptions
) -> tuple[dict[str, Values], dict[str, Values], list[str]]:
    """The features, the columns that are left out, and notes on both."""
    used: dict[str, Values] = {}
    unused: dict[str, Values] = {}
    notes, left_out = [], defaultdict(list)
    vouched = {*options.keep, *options.categorical, *axis_columns(reader.columns)}
    for name in reader.columns:
        if name in (options.target, options.group):
            continue
        if name in options.ignore:
            # Ignoring a patient ID does not make the patient's rows independent.
            if identifiers.named_as_id(name):
                unused[name] = reader.categories(name)[0]
            left_out["was to be ignored"].append(name)
            continue
        values, merging = _read_column(reader, name, options)
        if pd.isna(values).all():
            left_out["is empty"].append(name)
        elif name not in vouched and (reason := identifiers.why_no_feature(name, values)):
            unused[name] = values
            left_out[reason].append(name)
        else:
            used[name] = values
            notes += merging
    notes += [f"Left out, as it {why}: {listing(names, 20)}." for why, names in left_out.items()]
    if not used:
        raise Refusal(
            " ".join(["No column is left to learn from.", *notes, f"See {option('keep')}."])
        )
    return used, unused, notes


def _read_column(reader: ValueReader, name: str, options: TableOptions) -> tuple[Values, list[str]]:
    if name in options.categorical or pa.types.is_dictionary(reader.columns[name].type):
        return reader.categories(name, options.match_case)
    attempt = reader.try_numbers(name)
    if not attempt.strays.any():
        return reader.numbers(name, attempt), []
    values, notes = reader.categories(name, options.match_case)
    if identifiers.named_as_id(name) or identifiers.holds_dates(values):
        return values, notes
    remedy = (
        f" If the entries are categories, add {option('categorical', name)}. To leave the column "
        f"out, use {option('ignore', name)}."
    )
    if _meant_as_numbers(attempt, values):
        return reader.numbers(name, attempt, remedy), []
    if identifiers.holds_quantities(values):
        raise Refusal(
            f"Column {name!r} holds numbers with units or signs, such as "
            f"{listing(values.categories[:2])}. Make them plain numbers.{remedy}"
        )
    return values, notes


def _meant_as_numbers(attempt: Numbers, values: pd.Categorical) -> bool:
    """Whether numbers outweigh text, in cells or in variety, or the text is a detection limit."""
    numbers = attempt.values[~np.isnan(attempt.values)]
    texts = values[attempt.strays].dropna().unique()
    return len(numbers) > 0 and (
        len(numbers) >= attempt.strays.sum()
        or len(np.unique(numbers)) > len(texts)
        or all(re.match("[<>≤≥]", text) for text in texts)
    )


def _positive(labels: pd.Categorical, options: TableOptions) -> str | None:
    """The class that was named, or that convention marks, or else the rarer of two."""
    classes = list(labels.categories)
    if len(classes) > 2:
        if options.positive is not None:
            raise Refusal(
                f"{option('positive')} needs two classes, and there are {len(classes)}. Drop it."
            )
        return None
    if options.positive is not None:
        return find(options.positive, classes, "class", option("positive"))
    sizes = labels.value_counts()
    return max(
        classes,
        key=lambda name: (key(name) not in _NEGATIVE, key(name) in _POSITIVE, -sizes[name], name),
    )
