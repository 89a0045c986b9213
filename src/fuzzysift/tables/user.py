"""A user's file as a `LabelledTable`, or a refusal that says which option settles the doubt."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from fuzzysift.core.design import find_units
from fuzzysift.core.errors import Refusal
from fuzzysift.tables import guards, identifiers
from fuzzysift.tables.cells import Cells, as_text
from fuzzysift.tables.dates import holds_dates
from fuzzysift.tables.groups import read_groups, read_sites
from fuzzysift.tables.labelled import LabelledTable
from fuzzysift.tables.layout import read_cells
from fuzzysift.tables.names import find, listing
from fuzzysift.tables.options import TableOptions, option
from fuzzysift.tables.spectra import Preprocessing, axis_columns
from fuzzysift.tables.target import labelled_rows, positive_class, read_labels
from fuzzysift.tables.values import Numbers, ValueReader, Values

# Pairs of roles that no column can have at once.
_EXCLUSIVE = [
    *(("target", role) for role in ("group", "site", "ignore", "adjust", "subgroup")),
    *((role, "adjust") for role in ("group", "site", "ignore")),
    ("ignore", "keep"),
]


def read_table(options: TableOptions, folds: int = 5) -> LabelledTable:
    """Read, clean and check a table that is to be evaluated in `folds` folds."""
    cells = read_cells(options, list(filter(None, [options.target, options.group, options.site])))
    options = _with_real_names(options, cells)
    cells = labelled_rows(cells, options)
    reader = ValueReader(cells, options)
    labels, label_notes = read_labels(reader, options)
    positive = positive_class(labels, options)
    groups, group_notes = read_groups(reader, options)
    sites, site_notes = read_sites(reader, options)
    columns = _read_columns(reader, options)
    measured = pd.DataFrame(columns.used, index=cells.rows)
    preprocessing = Preprocessing.of(options)
    # A spectrum with a point that could not be read would only raise further, false objections.
    features = measured if columns.objections else preprocessing.apply(measured)
    evidence = guards.Evidence(
        options=options,
        folds=folds,
        labels=labels,
        positive=positive,
        groups=groups,
        sites=sites,
        units=find_units(features, groups),
        features=measured,
        unused=columns.unused,
        ignored=columns.ignored,
        objections=columns.objections,
    )
    guard_notes = guards.check(evidence)
    notes = cells.notes + label_notes + group_notes + site_notes + columns.notes
    known = columns.used | columns.unused | columns.ignored
    known |= {options.group or "": groups, options.site or "": sites}
    subgroups = {name: known[name] for name in options.subgroup}
    return LabelledTable(
        features.reset_index(drop=True),
        pd.Series(labels, name=options.target).astype(str),
        None if groups is None else pd.Series(groups, name=options.group).astype(str),
        positive,
        cells.rows,
        notes=notes + preprocessing.notes() + guard_notes,
        header=list(cells.names),
        left_out=columns.left_out,
        sites=None if sites is None else pd.Series(sites, name=options.site).astype(str),
        covariates=list(dict.fromkeys(options.adjust)),
        subgroups=pd.DataFrame(subgroups) if subgroups else None,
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
            "site": options.site and real(options.site, "site"),
            **{
                role: [real(name, role) for name in getattr(options, role)]
                for role in ("ignore", "keep", "categorical", "adjust", "subgroup")
            },
        }
    )
    for one, other in _EXCLUSIVE:
        if both := sorted(_named(options, one) & _named(options, other)):
            if one == "target":
                raise Refusal(
                    f"The target {options.target!r} cannot also be the group or have another "
                    f"role, but {option(other)} names it."
                )
            raise Refusal(f"{option(one)} and {option(other)} both name {listing(both)}.")
    return options.model_copy(update={"keep": [*options.keep, *options.adjust]})


def _named(options: TableOptions, role: str) -> set[str]:
    names = getattr(options, role) or []
    return {names} if isinstance(names, str) else set(names)


@dataclass
class SortedColumns:
    """The columns other than the target, group and site."""

    used: dict[str, Values] = field(default_factory=dict)
    unused: dict[str, Values] = field(default_factory=dict)
    ignored: dict[str, Values] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    objections: list[str] = field(default_factory=list)


def _read_columns(reader: ValueReader, options: TableOptions) -> SortedColumns:
    found, left_out = SortedColumns(), defaultdict(list)
    vouched = {*options.keep, *options.categorical, *axis_columns(reader.columns)}
    for name in reader.columns:
        if name in (options.target, options.group, options.site):
            continue
        try:
            values, notes = _read_column(reader, name, options)
        except Refusal as objection:
            if name not in options.ignore:
                found.objections.append(str(objection))
                continue
            values, notes = reader.categories(name, options.match_case)
        if pd.isna(values).all():
            left_out["is empty"].append(name)
            if name in (*options.adjust, *options.subgroup):
                found.objections.append(f"Column {name!r} is empty. Name another.")
        elif name in options.ignore:
            found.ignored[name] = values
            left_out["was to be ignored"].append(name)
        elif name not in vouched and (reason := identifiers.why_no_feature(name, values)):
            found.unused[name] = values
            left_out[reason].append(name)
        else:
            found.used[name] = values
            found.notes += notes
    found.notes += [f"Left out, as it {why}: {listing(of, 20)}." for why, of in left_out.items()]
    found.left_out = {name: why for why, of in left_out.items() for name in of}
    if not found.used:
        nothing = ["No column is left to learn from.", *found.notes, f"See {option('keep')}."]
        raise Refusal(" ".join(found.objections or nothing))
    return found


def _read_column(reader: ValueReader, name: str, options: TableOptions) -> tuple[Values, list[str]]:
    if name in options.categorical or pa.types.is_dictionary(reader.columns[name].type):
        return reader.categories(name, options.match_case)
    attempt = reader.try_numbers(name)
    if not attempt.strays.any():
        return reader.numbers(name, attempt), []
    values, notes = reader.categories(name, options.match_case)
    if identifiers.named_as_id(name) or holds_dates(values):
        return values, notes
    remedy = (
        f" If the entries are categories, add {option('categorical', name)}. To leave the column "
        f"out, use {option('ignore', name)}."
    )
    if _meant_as_numbers(attempt, values):
        return reader.numbers(name, attempt, remedy), []
    if _holds_quantities(values):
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


def _holds_quantities(values: pd.Categorical) -> bool:
    """True of many entries such as `12 mg`, `5%` or `$3`, but not of bands like `10-14`."""
    quantity = r"[$€£(~]? ?[-+−]?\d[\d.,]* ?([^\d\s.,]{1,8}[23]?)?"
    levels = values.categories
    return len(levels) >= 10 and levels[:500].str.fullmatch(quantity).mean() >= 0.8
