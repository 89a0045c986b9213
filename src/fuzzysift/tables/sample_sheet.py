"""Joining a sample sheet to a table of measurements, by the IDs that both hold."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.cells import Cells, Joined, as_text, is_numeral
from fuzzysift.tables.identifiers import named_as_id
from fuzzysift.tables.names import key, level_key, listing, match, tidy

SHOWN = 20  # Mismatched IDs that a note names.
_NO_FEATURE = "is in the sample sheet, and --keep does not name it"
_FIRST_COLUMNS = 5  # Further right, only its name makes a column of the table a candidate.
_EXTENSION = re.compile(
    r"(\.(csv|tsv|txt|dat|asc|dpt|prn|xy|sp[ac]?|jdx|cel|raw|mzx?ml|cdf|bam|fastq|gz))+$", re.I
)


class Link(NamedTuple):
    """A column of the table and one of the sheet that hold the same IDs."""

    column: int
    sheet_column: int
    places: np.ndarray  # Each row's place in the sheet, or -1.
    rank: tuple[bool, int, bool, int]


def names_columns(cells: Cells, sheet: Cells) -> bool:
    """Whether the sheet's IDs stand in the header, so that each column is a sample."""

    def overlap(ids: list[str]) -> float:
        shared = max((_count(_places(ids, known)) for known in candidates), default=0)
        return shared / (len(set(ids)) + len(sheet.rows) - shared)

    candidates = _id_columns(sheet).values()
    in_header = overlap([tidy(name) for name in cells.names[1:]])
    turned = in_header > 0 and all(
        in_header > overlap(_entries(cells, at)) for at in _candidates(cells, sheet)
    )
    if turned and overlap(cells.names[:1]):
        raise Refusal(
            f"Each column is a sample, so the first must name the rows. But that one is the sample "
            f"{cells.names[0]!r}. Put the names of the features first."
        )
    return turned


def join(cells: Cells, sheet: Cells, needed: Collection[str]) -> Cells:
    """The table with the sheet's columns beside it, which are empty where an ID is not found.

    The two files must agree on a `needed` column that both have.
    """
    link = _best_link(cells, sheet)
    ids, known = _entries(cells, link.column), _entries(sheet, link.sheet_column)
    own, theirs = cells.names[link.column], sheet.names[link.sheet_column]
    _refuse_contradictions(sheet, known, link.places)
    found = link.places >= 0
    places = pa.array(link.places, mask=~found)
    added, needed = {}, set(map(key, needed))
    for name, column, at in zip(
        sheet.names, sheet.columns, match(sheet.names, cells.names), strict=True
    ):
        taken = column.take(places)
        taken = as_text(taken) if taken.type == pa.string() else taken
        if at is None:
            added[name] = taken
        elif name != theirs and (row := _first_difference(cells.columns[at], taken)) is not None:
            if key(name) in needed:
                raise Refusal(
                    f"Both files have a column {name!r}, and they differ for {ids[row]!r}. "
                    "Correct it, or remove it from one of them."
                )
            added[f"{name} (sample sheet)"] = taken
    notes = [f"The sample sheet's {theirs!r} is matched with {own!r}: {found.sum():,} samples."]
    if absent := list(dict.fromkeys(np.array(ids, dtype=object)[~found])):
        notes.append(f"Not in the sample sheet: {listing(absent, SHOWN)}.")
    used = {"", *(known[at] for at in link.places[found])}
    if spare := [name for name in dict.fromkeys(known) if name not in used]:
        notes.append(f"In the sample sheet, but not in the table: {listing(spare, SHOWN)}.")
    reasons = dict.fromkeys(added, _NO_FEATURE) | dict.fromkeys([own, theirs], "names the samples")
    return replace(
        cells,
        names=[*cells.names, *added],
        columns=[*cells.columns, *added.values()],
        notes=[*cells.notes, *(f"In the sample sheet: {note}" for note in sheet.notes), *notes],
        repeats=cells.repeats | {k: v for k, v in sheet.repeats.items() if k in added},
        descriptive=cells.descriptive | reasons,
        named_by=own if len(set(ids)) == len(ids) else cells.named_by,
        joined=Joined(list(added), sheet.delimiter, sheet.exact_point),
    )


def _best_link(cells: Cells, sheet: Cells) -> Link:
    links = sorted(_links(cells, sheet), key=lambda link: link.rank, reverse=True)
    if not links:
        ids = _id_columns(sheet)
        likeliest = max(ids, key=lambda at: named_as_id(sheet.names[at]), default=0)
        raise Refusal(
            "The sample sheet and the table share too few IDs to be joined. The sheet's "
            f"{sheet.names[likeliest]!r} has {listing(_entries(sheet, likeliest), 3)}. The table's "
            f"first column has {listing(_entries(cells, 0), 3)}, and its header has "
            f"{listing(cells.names[1:], 3)}. Give each sample the same ID in both."
        )
    best = links[0]
    for other in links[1:]:
        both = (best.places >= 0) & (other.places >= 0)
        if other.rank[:-1] == best.rank[:-1] and (other.places != best.places)[both].any():
            ways = [
                f"{cells.names[link.column]!r} with {sheet.names[link.sheet_column]!r}"
                for link in (best, other)
            ]
            raise Refusal(
                f"The table can be joined to the sample sheet in two ways that disagree: {ways[0]}"
                f", and {ways[1]}. Remove the column that is no ID, or correct it."
            )
    return best


def _links(cells: Cells, sheet: Cells) -> Iterator[Link]:
    """Numbers also agree by chance, as a run order does with IDs, so names must speak for them."""
    candidates = _id_columns(sheet)
    for at in _candidates(cells, sheet):
        ids, name = _entries(cells, at), cells.names[at]
        for other, known in candidates.items():
            places = _places(ids, known)
            if 2 * (shared := _count(places)) <= min(len(set(ids)), len(set(known))):
                continue
            named = named_as_id(name) + named_as_id(sheet.names[other])
            alike = key(name) == key(sheet.names[other])
            text = not all(is_numeral(known[place]) for place in places[places >= 0])
            counters = _counts_rows(ids) and _counts_rows(known) and not named
            numbered = not counters and (at == 0 or alike or named_as_id(name))
            if shared > (len(ids) > 1 and not named) and (text or numbered):
                finest = shared if len(set(known)) == len(known) else shared - 1
                yield Link(at, other, places, (text, 0 if text else named, text or alike, finest))


def _candidates(cells: Cells, sheet: Cells) -> list[int]:
    shared = set(map(key, sheet.names))
    return [
        at
        for at, name in enumerate(cells.names)
        if at < _FIRST_COLUMNS or key(name) in shared or named_as_id(name)
    ]


def _id_columns(sheet: Cells) -> dict[int, list[str]]:
    """The sheet's columns whose entries mostly differ."""
    columns = {at: _entries(sheet, at) for at in range(len(sheet.names))}
    return {at: ids for at, ids in columns.items() if 2 * len(set(ids) - {""}) >= len(ids)}


def _entries(cells: Cells, at: int) -> list[str]:
    return [tidy(entry) for entry in as_text(cells.columns[at]).to_pylist()]


def _count(places: np.ndarray) -> int:
    return len(np.unique(places[places >= 0]))


def _counts_rows(ids: list[str]) -> bool:
    return any(ids == [str(n + start) for n in range(len(ids))] for start in (0, 1))


def _places(ids: Sequence[str], known: Sequence[str]) -> np.ndarray:
    """Where each ID is among the `known`: as spelt, or else as the only one that is alike."""
    first = {name: at for at, name in reversed(list(enumerate(known))) if name}
    found = {name: first.pop(name) for name in set(ids) & set(first)}
    for spell in _plain, _plain_without_folder:
        if not first:
            break
        ours = {name: spell(name) for name in set(ids) - {"", *found}}
        theirs = {spell(name): name for name in first}
        uses, known_uses = Counter(ours.values()), Counter(map(spell, first))
        for name, plain in ours.items():
            if uses[plain] == known_uses[plain] == 1:
                found[name] = first.pop(theirs[plain])
    return np.array([found.get(name, -1) for name in ids], dtype=int)


def _plain(name: str) -> str:
    """An ID without what programs change: R makes X01.a of 01-A, and a spreadsheet 7 of 007."""
    name = re.sub(r"^x(?=\d)", "", _EXTENSION.sub("", name).casefold())
    if number := re.fullmatch(r"0*(\d+)(\.0)?", name):
        return number[1]
    return re.sub(r"[-_. /\\]", ".", name)


def _plain_without_folder(name: str) -> str:
    return _plain(re.split(r"[/\\]", name)[-1] if _EXTENSION.search(name) else name)


def _refuse_contradictions(sheet: Cells, known: list[str], places: np.ndarray) -> None:
    """An ID may stand twice in the sheet only if its rows are the same."""
    used = {known[at] for at in places[places >= 0]}
    rows = set(zip(known, *(_entries(sheet, at) for at in range(len(sheet.names))), strict=True))
    versions = Counter(row[0] for row in rows if row[0] in used)
    if twice := sorted(name for name, count in versions.items() if count > 1):
        raise Refusal(
            f"The sample sheet has several rows that differ for {listing(twice, SHOWN)}. "
            "Give each ID one row."
        )


def _first_difference(one: pa.Array, other: pa.Array) -> int | None:
    pairs = enumerate(zip(as_text(one).to_pylist(), as_text(other).to_pylist(), strict=True))
    return next((at for at, (a, b) in pairs if b and level_key(a) != level_key(b)), None)
