"""Reading the columns that say which rows belong together: the group and the site."""

import pandas as pd

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.values import ValueReader


def read_groups(
    reader: ValueReader, options: TableOptions
) -> tuple[pd.Categorical | None, list[str]]:
    """Each row's group, if the table has groups, and notes on their reading."""
    return _complete(reader, options.group, "group", options) if options.group else (None, [])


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
            f"first in {reader.place(values.isna())}. Give every row a {role}."
        )
    return values, notes
