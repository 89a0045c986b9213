"""Reading new rows as a model says. Each cell is read on its own, as its column was in training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.cells import Cells, as_text
from fuzzysift.tables.event_times import read_times
from fuzzysift.tables.groups import cut_ids
from fuzzysift.tables.identifiers import named_as_id
from fuzzysift.tables.inputs import read_input
from fuzzysift.tables.interpolation import AxisChange, axis_change
from fuzzysift.tables.layout import refuse_repeats
from fuzzysift.tables.names import find, listing, locate, match, match_levels
from fuzzysift.tables.new_numbers import read_numbers
from fuzzysift.tables.options import FileOptions, TableOptions, option
from fuzzysift.tables.preprocessing import Preprocessing
from fuzzysift.tables.target import read_measurements
from fuzzysift.tables.values import ValueReader


class Training(NamedTuple):
    """What a model knows of the table that it was trained on."""

    levels: dict[str, list[Any] | None]  # Each feature's categories, or None if it is numeric.
    quantiles: np.ndarray  # Quantiles × features.
    units: Mapping[str, str]
    classes: Sequence[Any]  # For survival, the entries of the column of events.
    options: TableOptions | None
    kind: str = "classes"


@dataclass(frozen=True)
class NewRows:
    """A file as a model reads it. Its tables and arrays have an entry for every row."""

    features: pd.DataFrame  # Under the model's names and levels, before preprocessing.
    problems: np.ndarray  # Why a row cannot be predicted, or "".
    rows: np.ndarray  # Each row's number in the file.
    place: str  # What those numbers count: "row", or "column" in a transposed file.
    truth: pd.Categorical | None  # Spelt as the model's classes where they match. May have gaps.
    amounts: np.ndarray | None  # The true number, or the follow-up time. May have gaps.
    outcome_problem: str  # Why those could not be read, or "". It stops no prediction.
    groups: pd.Categorical | None  # May have gaps, and so may the sites.
    sites: pd.Categorical | None
    subgroups: pd.DataFrame | None
    others: pd.DataFrame  # Every column that is no feature, as text.
    identifying: list[str]  # Those of the others that tell the rows apart.
    notes: list[str]

    @property
    def usable(self) -> np.ndarray:
        return self.problems == ""


def read_new_rows(given: Mapping[str, Any], training: Training, target: str | None) -> NewRows:
    """Read the file that `given`, which are `FileOptions`, describe."""
    saved = training.options or TableOptions(path="", target="")
    # What entries mean carries over from the training table. How its file was saved does not.
    inherited = {"at_limit": saved.at_limit} | dict(given)
    for name in ("missing", "not_missing"):
        inherited[name] = [*getattr(saved, name), *given.get(name, [])]
    options = FileOptions.model_validate(inherited)
    roles = filter(None, [target or saved.target, saved.time, saved.group, saved.site])
    cells = read_input(options, training.levels, list(roles))
    unread: np.ndarray | str = ""
    if change := axis_change(list(training.levels), cells.names):
        cells, unread = _on_the_models_axis(cells, change, options)
    sources = _sources(cells, training, options)
    refuse_repeats(_unclear_repeats(cells, sources, saved), options)
    used = set(sources)
    others = [name for name in cells.names if name not in used]
    reader = ValueReader(cells, options, aside=others)
    features, problems, notes = _read_features(reader, training, sources, saved)
    problems = np.where(unread != "", unread, problems)
    if saved.where and not options.where:
        notes.append(
            f"The model learned only from rows that met {listing(saved.where)}. Here every row is "
            f"predicted. To choose some, add {option('where')}."
        )

    def present(name: str | None) -> str | None:
        [at] = match([name], cells.names) if name else [None]
        return None if at is None else cells.names[at]

    def text(name: str | None) -> pd.Categorical | None:
        return None if name is None else reader.categories(name, saved.match_case)[0]

    target = find(target, cells.names, "column", "--target") if target else present(saved.target)
    refuse_repeats({target or ""} & set(cells.repeats.values()), options)
    group, site = present(saved.group), present(saved.site)
    groups = text(group)
    if groups is not None and saved.group_pattern:
        cut = cut_ids(groups, saved.group_pattern, saved.match_case)
        groups = groups if cut is None else cut
    subgroups = {
        name: features[name] if name in features else _as_it_looks(reader, source, saved)
        for name in saved.subgroup
        if (source := present(name))
    }
    measured = {"number": target, "survival": present(saved.time)}.get(training.kind)
    amounts, outcome_problem = None, ""
    try:
        if measured:
            amounts = (read_measurements if measured == target else read_times)(reader, measured)
    except Refusal as refusal:
        outcome_problem = str(refusal)
    labelled = target is not None and training.kind != "number"
    marks = {cells.names[0], group, site, target}
    return NewRows(
        features=features,
        problems=problems,
        rows=cells.rows,
        place=cells.place,
        truth=_read_truth(reader, str(target), training, saved) if labelled else None,
        amounts=amounts,
        outcome_problem=outcome_problem,
        groups=groups,
        sites=text(site),
        subgroups=pd.DataFrame(subgroups) if subgroups else None,
        others=pd.DataFrame(
            {name: as_text(reader.columns[name]).to_pandas() for name in others}, features.index
        ),
        identifying=[name for name in others if name in marks or named_as_id(name)],
        notes=cells.notes + notes,
    )


def _sources(cells: Cells, training: Training, options: FileOptions) -> list[str]:
    """The column that holds each feature."""
    try:
        return [cells.names[at] for at in locate(list(training.levels), cells.names)]
    except Refusal as refusal:
        if options.samples or not (training.options and training.options.samples):
            raise
        raise Refusal(f"{refusal} If a sample sheet has them, add {option('samples')}.") from None


def _on_the_models_axis(
    cells: Cells, change: AxisChange, options: FileOptions
) -> tuple[Cells, np.ndarray]:
    """The cells with their spectra interpolated, and why each row's could not be read, or ""."""
    reader, problems = ValueReader(cells, options), np.full(len(cells.rows), "", dtype=object)
    values = [read_numbers(reader, name, np.empty(0), "", problems) for name in change.measured]
    moved = change.apply(np.column_stack(values))
    return cells.with_numbers(*change, moved, [change.note]), problems


def _unclear_repeats(cells: Cells, sources: list[str], saved: TableOptions) -> list[str]:
    """Features whose name heads different columns here, where training did not have it so."""
    known, columns = {*sources, *saved.ignore}, dict(zip(cells.names, cells.columns, strict=True))
    return [
        name
        for copy, name in cells.repeats.items()
        if name in known - {*saved.ignore}
        and copy not in known
        and not columns[copy].equals(columns[name])
        and pc.not_equal(as_text(columns[copy]), "").true_count
    ]


def _as_it_looks(reader: ValueReader, name: str, saved: TableOptions) -> Any:
    attempt = reader.try_numbers(name)
    if attempt.strays.any() or name in (saved.site, saved.group, *saved.categorical):
        return reader.categories(name, saved.match_case)[0]
    return attempt.values


def _read_truth(
    reader: ValueReader, target: str, training: Training, saved: TableOptions
) -> pd.Categorical:
    classes = [str(name) for name in training.classes]
    truth = reader.categories(target, saved.match_case, classes)[0]
    codes = match_levels(truth.categories, classes, saved.match_case)
    spelt = [own if c < 0 else classes[c] for own, c in zip(truth.categories, codes, strict=True)]
    return pd.Categorical(np.array([*spelt, None], dtype=object)[truth.codes])


def _read_features(
    reader: ValueReader, training: Training, sources: list[str], saved: TableOptions
) -> tuple[pd.DataFrame, np.ndarray, list[str]]:
    preprocessing = Preprocessing.of(saved)
    numeric = [name for name, known in training.levels.items() if known is None]
    # The model saw these only after preprocessing, so it does not know their size.
    changed = set(preprocessing.columns(numeric) if preprocessing.active else [])
    problems = np.full(len(reader.rows), "", dtype=object)
    columns: dict[str, Any] = {}
    notes = []
    for (name, known), source, seen in zip(
        training.levels.items(), sources, training.quantiles.T, strict=True
    ):
        if known is None:
            seen = np.empty(0) if name in changed else seen[~np.isnan(seen)]
            unit = training.units.get(name, "")
            columns[name] = read_numbers(reader.of(source), source, seen, unit, problems)
            continue
        values = reader.categories(source, match_case=True, known=known)[0]
        codes = np.array([*match_levels(values.categories, known, saved.match_case), -1])
        columns[name] = pd.Categorical.from_codes(codes[values.codes], known)
        if len(unseen := values.categories[codes[:-1] < 0]):
            notes.append(f"In {source!r}, unseen categories count as missing: {listing(unseen)}.")
    features = pd.DataFrame(columns, index=pd.RangeIndex(len(reader.rows)))
    for row, fault in preprocessing.faults(features.set_axis(reader.rows)).items():
        problems[row] = problems[row] or fault
    gaps, usable = features.isna().to_numpy(), problems == ""
    if gaps.all() and usable.all() and not notes:
        raise Refusal(f"The model's columns are all empty. Check {option('header_row')}.")
    for kind, empty in (
        ("Columns", features.columns[gaps.all(axis=0) & usable.all()]),
        ("Rows", reader.rows[gaps.all(axis=1) & usable]),
    ):
        if len(empty):
            notes.append(f"{kind} with no value to predict from: {listing(empty)}.")
    return features, problems, notes
