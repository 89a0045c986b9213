"""Reading the columns that say which rows belong together: the group and the site."""

import re

import numpy as np
import pandas as pd

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.names import level_key
from fuzzysift.tables.options import TableOptions, option
from fuzzysift.tables.values import ValueReader


def read_groups(
    reader: ValueReader, options: TableOptions
) -> tuple[pd.Categorical | None, list[str]]:
    """Each row's group, if the table has groups, and notes on their reading."""
    pattern = options.group_pattern
    if not options.group:
        if pattern:
            raise Refusal(f"{option('group_pattern')} needs a column: add {option('group')}.")
        return None, []
    ids, notes = _complete(reader, options.group, "group", options)
    if not pattern:
        return ids, notes
    groups = cut_ids(ids, pattern, options.match_case)
    if groups is None:
        raise Refusal(
            f"{option('group_pattern', pattern)} matches no whole entry of {options.group!r}, "
            f"such as {ids[0]!r}."
        )
    row = int(np.argmax(np.asarray(ids) != np.asarray(groups)))
    note = f"Groups are part of {options.group!r}: {ids[row]!r} belongs to {groups[row]!r}."
    return groups, [*notes, note]


def cut_ids(ids: pd.Categorical, pattern: str, match_case: bool = False) -> pd.Categorical | None:
    """The part of each ID that is in the pattern's parentheses, or None if no ID matches.

    An ID that does not match stays whole.
    """
    try:
        compiled = re.compile(pattern, 0 if match_case else re.I)
    except re.error as error:
        raise Refusal(f"{option('group_pattern', pattern)} cannot be read: {error}.") from None
    if compiled.groups != 1:
        raise Refusal(
            f"{option('group_pattern')} needs one pair of parentheses, around the part that names "
            "the group. For P01_V2, that is (.+)_V[0-9]+"
        )
    matches = [compiled.fullmatch(name) for name in ids.categories]
    if not any(matches):
        return None
    parts = [(m and m[1]) or name for m, name in zip(matches, ids.categories, strict=True)]
    codes = pd.factorize(pd.Index([level_key(part, match_case) for part in parts]))[0]
    spellings = pd.Index(parts)[np.unique(codes, return_index=True)[1]]
    return pd.Categorical.from_codes(np.where(ids.codes < 0, -1, codes[ids.codes]), spellings)


def read_sites(
    reader: ValueReader, options: TableOptions
) -> tuple[pd.Categorical | None, list[str]]:
    """Each row's centre or batch, if one is named, and notes on their reading."""
    return _complete(reader, options.site, "site", options) if options.site else (None, [])


def _complete(
    reader: ValueReader, name: str, role: str, options: TableOptions
) -> tuple[pd.Categorical, list[str]]:
    values, notes = reader.categories(name, options.match_case)
    if values.isna().any():
        raise Refusal(
            f"The {role} column {name!r} has {values.isna().sum():,} missing entries, the "
            f"first in {reader.place(values.isna())}. Give every row a {role}. If an entry such as "
            f"NA is one, add {option('not_missing', f'{name}=NA')}."
        )
    return values, notes
