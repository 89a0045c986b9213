"""Checks that stop a table whose results would be meaningless or flattering."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fuzzysift.core.errors import Refusal
from fuzzysift.tables import identifiers
from fuzzysift.tables.leaks import count_units, find_leaks
from fuzzysift.tables.names import listing
from fuzzysift.tables.options import TableOptions, option
from fuzzysift.tables.spectra import axis_columns
from fuzzysift.tables.values import Values

FEWEST_UNITS = 3  # Of a class: one to test, one to validate and one to learn from.


@dataclass(frozen=True)
class Evidence:
    """All that was read of a table. Rows without a target are gone already."""

    options: TableOptions  # With columns spelt as in the header. `keep` includes `adjust`.
    folds: int
    labels: pd.Categorical
    positive: str | None
    groups: pd.Categorical | None
    sites: pd.Categorical | None
    units: np.ndarray  # Rows tied by a group or by being copies, coded 0, 1, ...
    features: pd.DataFrame  # Before preprocessing, indexed by the rows' numbers in the file.
    unused: dict[str, Values]  # Columns that were left out as IDs, dates or free text.
    ignored: dict[str, Values]  # Columns that the user left out.
    objections: list[str]  # Those found in reading. Their columns are not among the above.


def check(table: Evidence) -> list[str]:
    """Return notes on the table, or refuse it with every objection at once."""
    options, codes = table.options, table.labels.codes.astype(np.int64)
    objections, notes = list(table.objections), []
    try:
        notes += check_units(table.labels, table.units, table.folds, options.group)
        if not options.independent_rows:
            vouched = {*options.keep, *axis_columns(table.features)}
            used = {name: column.values for name, column in table.features.items()}
            named = {n: v for n, v in table.ignored.items() if identifiers.named_as_id(n)}
            suspects = {n: v for n, v in (used | table.unused | named).items() if n not in vouched}
            check_repeats(suspects, codes, table.units, options.group)
        notes += check_leaks(table.features, codes, table.units, options.keep)
    except Refusal as objection:
        objections.append(str(objection))
    if objections:
        raise Refusal(" ".join(objections))
    return notes


def check_units(
    labels: pd.Categorical, units: np.ndarray, folds: int, group: str | None
) -> list[str]:
    """There must be enough independent rows or groups to fill the folds."""
    kind = f"independent groups in {group!r}" if group else "distinct rows"
    if (count := units.max() + 1) < folds:
        raise Refusal(
            f"The table has {count} {kind}, fewer than the {folds} folds. Duplicate "
            f"rows count as one{', and join their groups' if group else ''}. Add data, or "
            f"lower {option('folds')}."
        )
    counts = count_units(labels.codes.astype(np.int64), units)
    rare = labels.categories[counts < FEWEST_UNITS]
    if len(counts) - len(rare) < 2:
        raise Refusal(
            f"Class {rare[0]!r} has too few {kind} to learn from and to test: "
            f"{counts[counts < FEWEST_UNITS][0]}. At least two classes need {FEWEST_UNITS} each. "
            "Add data, or merge classes."
        )
    note = f"Classes with fewer than {FEWEST_UNITS} {kind} can hardly be learned: {listing(rare)}."
    return [note] if len(rare) else []


def check_repeats(
    columns: dict[str, np.ndarray | pd.Categorical],
    labels: np.ndarray,
    units: np.ndarray,
    group: str | None,
) -> None:
    """No ID may tie together rows that the folds would part."""
    first = np.zeros(len(units), dtype=bool)
    first[np.unique(units, return_index=True)[1]] = True
    independent = f"If the rows are independent, add {option('independent_rows')}."
    # A named ID is the better suggestion, so it goes first.
    for name in sorted(columns, key=lambda name: not identifiers.named_as_person(name)):
        if group and not identifiers.named_as_person(name):
            return
        if identifiers.repeats_like_an_id(name, columns[name], labels, first):
            raise Refusal(
                f"Column {name!r} looks like a patient or sample ID with repeated rows"
                f"{f' in different groups of {group!r}' if group else ''}. Testing on a patient "
                f"who was also trained on flatters every score. Use {option('group', name)}. "
                f"If the column is a measurement, add {option('keep', name)}. {independent}"
            )
    for name, values in columns.items():
        if not isinstance(values, pd.Categorical) or len(values.categories) <= first.sum() / 2:
            continue
        if stem := identifiers.replicate_stem(values[first], labels[first]):
            raise Refusal(
                f"Column {name!r} seems to name replicates: several entries start with {stem!r} "
                f"and share a class. Add a column that says which rows belong together, and name "
                f"it with {option('group')}. {independent}"
            )


def check_leaks(
    features: pd.DataFrame, labels: np.ndarray, units: np.ndarray, kept: Collection[str]
) -> list[str]:
    """No column may give the target away, unless the user vouches for it."""
    leaks, parting = find_leaks(features, labels, units)
    if suspect := [name for name in leaks if name not in kept]:
        raise Refusal(
            f"{'Column' if len(suspect) == 1 else 'Each of the columns'} {listing(suspect)} gives "
            "the target away: alone it predicts almost every row. If it is derived from the "
            f"target or known only afterwards, leave it out with {option('ignore', suspect[0])}. "
            f"If it is a patient ID, name it with {option('group')}. If it is an honest "
            f"measurement, add {option('keep', suspect[0])}."
        )
    if not (strong := leaks + parting):
        return []
    return [
        f"Alone, each of these columns predicts almost every row: {listing(strong)}. "
        "The results hold only if they are known before the class is."
    ]
