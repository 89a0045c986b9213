"""Finding an ID, or part of one, that ties together rows which the folds would part."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from fuzzysift.tables.dates import holds_dates
from fuzzysift.tables.groups import cut_ids
from fuzzysift.tables.identifiers import MANY, is_whole, named_as_id, named_as_subject
from fuzzysift.tables.likeness import Likeness, Profiles
from fuzzysift.tables.values import Values

MOST_ROWS = 50_000  # A sample of this size still holds many pairs of one patient's rows.
MARGIN = 30  # Among very many columns of numbers, an unnamed ID is one of the first or last.
FEW_VISITS = 6
# Where an ID may hold its patient: in P01_V2, in P01b or P01_rep2.csv, in Smith_2, and in V2_P01.
PATTERNS = ("(.*[0-9])[-_. ].+", "(.*?[0-9])[-_. ]?[a-z].*", "(.+)[-_ ].+", ".+?[-_ ](.+)")


class Repeat(NamedTuple):
    """A column whose entries, or the part that `pattern` marks, recur in dependent rows."""

    name: str
    pattern: str | None
    codes: np.ndarray
    named: bool  # Its name, or its visit suffixes, say that it names a patient or sample.
    example: tuple[str, ...] = ()  # With a pattern: two entries that belong together.
    alike: bool = False


def find_repeat(
    columns: Mapping[str, Values], features: pd.DataFrame, labels: np.ndarray, units: np.ndarray
) -> Repeat | None:
    """The likeliest ID. There is only one, since all that is constant in a patient repeats too."""
    if len(labels) > MOST_ROWS:
        rows = np.random.default_rng(0).choice(len(labels), MOST_ROWS, replace=False)
        columns = {name: values[rows] for name, values in columns.items()}
        features, labels, units = features.iloc[rows], labels[rows], units[rows]
    candidates = [one for one in _candidates(columns) if _parted(one.codes, units).any()]
    if not candidates:
        return None
    profiles = Profiles(features, labels, units)
    found: list[tuple[Repeat, Likeness]] = []
    for one in candidates:
        measurement = not (isinstance(columns[one.name], pd.Categorical) or named_as_id(one.name))
        likeness = profiles.likeness(one.name, one.codes, ordered=measurement)
        alike = likeness.is_evident(len(candidates))
        if alike or one.named:
            found.append((one._replace(alike=alike), likeness))
    if not found:
        return None
    best = max(found, key=lambda pair: _plausibility(pair[0], pair[1], columns))[0]
    return best._replace(example=_example(best, columns[best.name]))


def _plausibility(
    repeat: Repeat, likeness: Likeness, columns: Mapping[str, Values]
) -> tuple[bool, bool, float]:
    """Shown by name and by data, then text or named, then how alike its rows are."""
    labelled = named_as_id(repeat.name) or isinstance(columns[repeat.name], pd.Categorical)
    return repeat.named and repeat.alike, labelled, likeness.overall


def _candidates(columns: Mapping[str, Values]) -> Iterator[Repeat]:
    numeric = [name for name, values in columns.items() if not isinstance(values, pd.Categorical)]
    inner = set(numeric[MARGIN:-MARGIN])
    for name, values in columns.items():
        if isinstance(values, pd.Categorical):
            if holds_dates(values):
                continue
            yield from _parts_of_ids(name, values)
        elif (name in inner and not named_as_id(name)) or not is_whole(values):
            continue
        codes, levels = pd.factorize(values, sort=True)
        subject = named_as_subject(name)
        if len(levels) >= (3 if subject else MANY):
            yield Repeat(name, None, codes, named=subject and len(levels) >= MANY)


def _parts_of_ids(name: str, ids: pd.Categorical) -> Iterator[Repeat]:
    """The ways to cut a column of mostly different entries so that some become equal."""
    ids = ids.remove_unused_categories()
    if len(ids.categories) < MANY or not (named_as_id(name) or len(ids.categories) > len(ids) / 2):
        return
    entries = pd.Categorical(ids.categories)
    seen = {len(entries)}
    for pattern in PATTERNS:
        parts = cut_ids(entries, pattern)
        if parts is None or (count := len(parts.categories)) < MANY or count in seen:
            continue
        seen.add(count)
        suffixes = {entry.removeprefix(part) for entry, part in zip(entries, parts, strict=True)}
        visits = named_as_subject(name) and len(suffixes) <= FEW_VISITS
        yield Repeat(name, pattern, np.where(ids.codes < 0, -1, parts.codes[ids.codes]), visits)


def _parted(codes: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Which rows share their code with an earlier row of another unit."""
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return (codes >= 0) & (units != units[first[inverse]])


def _example(repeat: Repeat, values: Values) -> tuple[str, ...]:
    if not repeat.pattern:
        return ()
    entries = pd.Series(np.asarray(values)).groupby(repeat.codes).unique()
    return next(tuple(sorted(names)[:2]) for names in entries if len(names) > 1)
