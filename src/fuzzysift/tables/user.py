"""A user's file as a `LabelledTable`, or a refusal that says which option settles the doubt."""

import pandas as pd
import pyarrow.compute as pc

from fuzzysift.core.design import find_units
from fuzzysift.core.errors import Refusal
from fuzzysift.tables import guards
from fuzzysift.tables import target as targets
from fuzzysift.tables.cells import Cells, as_text
from fuzzysift.tables.event_times import read_event_times, timed_rows
from fuzzysift.tables.faulty_spectra import notes_on_faults
from fuzzysift.tables.features import sort_columns
from fuzzysift.tables.groups import read_groups, read_sites
from fuzzysift.tables.inputs import read_input
from fuzzysift.tables.labelled import LabelledTable, outcome_of
from fuzzysift.tables.layout import refuse_repeats
from fuzzysift.tables.missing import scope
from fuzzysift.tables.names import find, listing, match
from fuzzysift.tables.options import TableOptions, option
from fuzzysift.tables.preprocessing import Preprocessing, choose_recipe, outside_crop
from fuzzysift.tables.values import ValueReader

_OF_FEATURES = ("group", "site", "ignore", "adjust", "subgroup")
# Pairs of roles that no column can have at once.
_EXCLUSIVE = [
    *(("target", role) for role in ("time", *_OF_FEATURES)),
    *(("time", role) for role in _OF_FEATURES),
    *((role, "adjust") for role in ("group", "site", "ignore")),
    ("ignore", "keep"),
]


def read_table(options: TableOptions, folds: int = 5) -> LabelledTable:
    """Read, clean and check a table that is to be evaluated in `folds` folds."""
    cells = read_input(
        options, list(filter(None, [options.target, options.time, options.group, options.site]))
    )
    options = _with_real_names(options, cells)
    roles = set(filter(None, [options.target, options.time, options.group, options.site]))
    refuse_repeats(sorted(roles.intersection(cells.repeats.values())), options)
    _check_scopes(options, cells)
    aside = [*roles, *options.ignore, *options.categorical]
    cells, target = _read_target(cells, options, aside)
    reader = ValueReader(cells, options, aside)
    groups, group_notes = read_groups(reader, options)
    sites, site_notes = read_sites(reader, options)
    columns = sort_columns(reader, options, roles)
    measured = pd.DataFrame(columns.used, index=cells.rows)
    cropped = outside_crop(measured, options)
    measured = measured.drop(columns=cropped)
    recipe = choose_recipe(measured, options)
    preprocessing = Preprocessing.of(options.model_copy(update={"recipe": recipe}))
    # A spectrum with a point that could not be read would only raise further, false objections.
    features = measured if columns.objections else preprocessing.apply(measured)
    evidence = guards.Evidence(
        options=options,
        folds=folds,
        outcome=outcome_of(target.labels, target.positive, target.times, target.horizon),
        groups=groups,
        sites=sites,
        units=find_units(features, groups),
        features=measured,
        unused=columns.unused,
        ignored=columns.ignored,
        objections=_doubts_on_groups(groups, options) + columns.objections,
    )
    guard_notes = guards.check(evidence)
    notes = cells.notes + target.notes + group_notes + site_notes + columns.notes
    notes += notes_on_faults(measured, features, evidence.units, cells.name)
    if cropped:
        notes.append(f"The spectrum is cropped to {listing(options.crop, quoted=False)}.")
    known = columns.used | columns.unused | columns.ignored
    known |= {options.group or "": groups, options.site or "": sites}
    subgroups = {name: known[name] for name in options.subgroup}
    features = features.reset_index(drop=True)
    if columns.units:
        features.attrs["units"] = columns.units
    if recipe:
        features.attrs["recipe"] = recipe
    return LabelledTable(
        features,
        target.labels,
        None if groups is None else pd.Series(groups, name=options.group).astype(str),
        target.positive,
        cells.rows,
        notes=notes + preprocessing.notes(features) + guard_notes,
        header=list(cells.names),
        left_out=columns.left_out | dict.fromkeys(cropped, "was cropped"),
        sites=None if sites is None else pd.Series(sites, name=options.site).astype(str),
        times=target.times,
        horizon=target.horizon,
        covariates=list(dict.fromkeys(options.adjust)),
        subgroups=pd.DataFrame(subgroups) if subgroups else None,
    )


def _read_target(
    cells: Cells, options: TableOptions, aside: list[str]
) -> tuple[Cells, targets.Target]:
    """The rows that have an outcome, and that outcome."""
    if targets.is_number(reader := ValueReader(cells, options, aside), options):
        values = targets.read_measurements(reader, options.target)
        cells = targets.labelled_rows(cells, options, values)
        return cells, targets.read_number(values[~pd.isna(values)], options)
    cells = targets.labelled_rows(cells, options, None)
    if not options.time:
        return cells, targets.read_classes(ValueReader(cells, options, aside), options)
    cells = timed_rows(cells, options, ValueReader(cells, options, aside))
    return cells, read_event_times(ValueReader(cells, options, aside), options)


def _with_real_names(options: TableOptions, cells: Cells) -> TableOptions:
    """Spell each column that an option names as the header does."""
    names = cells.names
    if len(names) == 1:
        raise Refusal(
            f"The table has only one column, {listing(names)}. If its cells were not told apart, "
            f"set {option('delimiter')}."
        )

    def real(name: str, role: str) -> str:
        return find(name, names, "column", option(role))

    options = options.model_copy(
        update={
            "target": real(options.target, "target"),
            "time": options.time and real(options.time, "time"),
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


def _check_scopes(options: TableOptions, cells: Cells) -> None:
    """In `glucose=-999` the column must exist, unless that whole text is an entry."""
    for role in ("missing", "not_missing"):
        for entry in getattr(options, role):
            scoped = scope(entry)
            if not scoped or match(scoped[:1], cells.names) != [None]:
                continue
            if not any(pc.equal(as_text(column), entry).true_count for column in cells.columns):
                find(scoped[0], cells.names, "column", option(role))


def _doubts_on_groups(groups: pd.Categorical | None, options: TableOptions) -> list[str]:
    """IDs are text, so 7 and 07 are two. But 7 and 7.0 are often one, from two exports."""
    if groups is None or options.group in options.categorical or options.match_case:
        return []
    retyped = [level for level in groups.categories if level.endswith((".0", ",0"))]
    twins = [level for level in retyped if level[:-2] in groups.categories]
    return [
        f"The groups {twin[:-2]!r} and {twin!r} could be one or two. Spell them alike, or keep "
        f"them apart with {option('categorical', options.group)}."
        for twin in twins[:1]
    ]
