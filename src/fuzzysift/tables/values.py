"""From a column of cells to numbers or categories, by its own cells and the file's dialect."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.cells import Cells, as_text
from fuzzysift.tables.missing import Gaps
from fuzzysift.tables.names import key, level_key, listing, tidy
from fuzzysift.tables.numerals import (
    ENOUGH,
    LIMIT,
    OTHER,
    Plain,
    Readings,
    lists_choices,
    read_both_ways,
    read_plain,
    unit_key,
)
from fuzzysift.tables.options import FileOptions, option

Values: TypeAlias = np.ndarray | pd.Categorical
LARGEST = 1e38  # Single precision, which the baselines use, ends just above this.


class Numbers(NamedTuple):
    """An attempt to read a column as numbers."""

    values: np.ndarray  # NaN for gaps and for strays.
    strays: np.ndarray  # True where a cell is neither a number nor a gap.
    unit: str = ""
    doubt: str = ""  # An entry whose mark could not be decided.
    grouped: str = ""  # An entry whose one mark was taken to separate thousands.


class Spelt(NamedTuple):
    """A column's distinct entries, each read once."""

    entries: pa.Array
    codes: np.ndarray  # Each row's entry.
    readings: Readings
    gaps: np.ndarray


class ValueReader:
    """Reads the columns of one table. Those in `aside` say nothing of how it writes numbers."""

    def __init__(self, cells: Cells, options: FileOptions, aside: Collection[str] = ()) -> None:
        self.columns = dict(zip(cells.names, cells.columns, strict=True))
        self.rows, self.options = cells.rows, options
        self.gaps = Gaps(options, cells.names)
        self.usual_mark = "," if cells.delimiter == ";" else "."
        self.commas_delimit = cells.delimiter == ","
        self._exact_point, self._aside = cells.exact_point, set(aside)
        self.descriptive, self._name = cells.descriptive, cells.name
        self._aside.update(cells.descriptive)
        self._joined: dict[str, ValueReader] = {}
        if cells.joined:
            names, delimiter, exact_point = cells.joined
            own = Cells(
                names,
                [self.columns[name] for name in names],
                cells.rows,
                [],
                delimiter,
                exact_point,
            )
            reader = ValueReader(own, options, aside)
            reader._name = cells.name
            self._joined = dict.fromkeys(names, reader)

    def of(self, name: str) -> "ValueReader":
        """The reader that knows how the column's own file writes numbers."""
        return self._joined.get(name, self)

    def place(self, chosen: np.ndarray) -> str:
        """Where the first chosen row is in the file, or its ID if it comes from several."""
        return self._name(np.arange(len(chosen)) == chosen.argmax())

    def plain(self, name: str) -> Plain | None:
        return read_plain(self.columns[name], self.gaps.usual)

    def spelt(self, name: str) -> Spelt:
        coded = as_text(self.columns[name]).dictionary_encode()
        entries = coded.dictionary
        readings = read_both_ways(entries, self.options.at_limit)
        # Declared entries apart, no way to write a gap has a digit at its end.
        gaps = np.zeros(len(entries), dtype=bool)
        declared = bool(self.options.missing)
        for at, entry in enumerate(entries.to_pylist()):
            if declared or not entry[-1:].isdigit():
                gaps[at] = self.gaps.among_numbers(name, entry)
        readings.point[gaps] = readings.comma[gaps] = np.nan
        return Spelt(entries, coded.indices.to_numpy(), readings, gaps)

    def without_codes(self, name: str, values: np.ndarray) -> np.ndarray:
        codes = self.gaps.codes(name) if self.options.missing else []
        return np.where(np.isin(values, codes), np.nan, values) if codes else values

    def told_mark(self, mark: str) -> str | None:
        """The decimal mark in entries like `1{mark}234`, if the user or the file type says."""
        return "." if mark == "." and self._exact_point else self.options.decimal

    def try_numbers(self, name: str) -> Numbers:
        """Read what can be read as numbers."""
        if name in self._joined:
            return self.of(name).try_numbers(name)
        plain = self.plain(name)
        if plain and (plain.proven or not plain.mark or self._is_decimal(plain)):
            values = self.without_codes(name, plain.values)
            return Numbers(values, np.zeros(len(values), dtype=bool))
        spelt = self.spelt(name)
        values, doubt, grouped = self._choose_reading(spelt)
        values = self.without_codes(name, values)
        unit, mixed = _one_unit(spelt.readings.units, values)
        coded = np.isin(spelt.readings.either, self.gaps.codes(name))
        strays = mixed | (np.isnan(values) & ~spelt.gaps & ~coded)
        values = np.where(strays, np.nan, values)
        return Numbers(values[spelt.codes], strays[spelt.codes], unit, doubt, grouped)

    def numbers(self, name: str, attempt: Numbers | None = None, remedy: str = "") -> np.ndarray:
        """The column as finite numbers and gaps, or a refusal."""
        attempt = attempt or self.try_numbers(name)
        if attempt.strays.any():
            entries = as_text(self.columns[name]).filter(attempt.strays).unique().to_pylist()
            raise Refusal(
                f"Column {name!r} should hold numbers, but has {listing(entries)} (first in "
                f"{self.place(attempt.strays)}). {stray_remedy(entries)}{remedy}"
            )
        if attempt.doubt:
            raise Refusal(two_readings(name, attempt.doubt))
        if (infinite := np.abs(attempt.values) > LARGEST).any():
            entry = as_text(self.columns[name])[infinite.argmax()].as_py()
            raise Refusal(
                f"Column {name!r} has an infinite or huge value in {self.place(infinite)}. "
                f"Correct it, or count it as missing with {option('missing', entry)}."
            )
        return attempt.values

    def categories(
        self, name: str, match_case: bool = False, known: Iterable[object] = ()
    ) -> tuple[pd.Categorical, list[str]]:
        """The column as text, each level in its commonest spelling, and a note on any merging.

        A `known` level is never taken for a spelling of missing.
        """
        coded = as_text(self.columns[name]).dictionary_encode()
        codes, entries = coded.indices.to_numpy(), list(map(tidy, coded.dictionary.to_pylist()))
        gaps = self.gaps.among_categories(name, entries)
        if declared := self.gaps.codes(name):
            gaps |= np.isin(read_both_ways(coded.dictionary).either, declared)
        real = {key(str(level)) for level in known}
        kept = [at for at, gap in enumerate(gaps) if not gap or key(entries[at]) in real]
        # A program that holds whole numbers as decimals gives every one of them a ".0".
        if not real and all(re.fullmatch(r"-?\d+[.,]0", entries[at]) for at in kept):
            entries = [entry[:-2] for entry in entries]
        counts = np.bincount(codes, minlength=len(entries)).tolist()
        commonest: dict[str, str] = {}
        level_of = {
            at: commonest.setdefault(level_key(entries[at], match_case), entries[at])
            for at in sorted(sorted(kept, key=entries.__getitem__), key=lambda at: -counts[at])
        }
        levels = {level: code for code, level in enumerate(sorted(commonest.values()))}
        recoded = np.full(len(entries), -1)
        recoded[list(level_of)] = [levels[level] for level in level_of.values()]
        values = pd.Categorical.from_codes(recoded[codes], pd.Index(list(levels), dtype=str))
        pairs = sorted({(to, entries[at]) for at, to in level_of.items() if entries[at] != to})
        merged = listing([f"{other!r} as {level!r}" for level, other in pairs], quoted=False)
        return values, [f"In {name!r}, spellings are merged: {merged}."] if pairs else []

    @cached_property
    def shown_marks(self) -> set[str]:
        """The decimal marks that the columns in use show beyond doubt."""
        proofs = dict.fromkeys(OTHER, 0)
        for name in [name for name in self.columns if name not in self._aside][:200]:
            entries = as_text(self.columns[name][:200]).unique()
            if not lists_choices(entries.to_pylist()):
                readings = read_both_ways(entries)
                if np.isnan(readings.either).mean() < 0.5:
                    proofs = {mark: proofs[mark] + readings.proves(mark).sum() for mark in OTHER}
        return {mark for mark in OTHER if proofs[mark] >= ENOUGH}

    def _is_decimal(self, plain: Plain) -> bool:
        fractions = plain.values != np.rint(plain.values)
        return self._by_dialect(plain.mark, plain.values, fractions) == plain.mark

    def _choose_reading(self, spelt: Spelt) -> tuple[np.ndarray, str, str]:
        """Each entry's number, an entry that is left in doubt, and one read as thousands."""
        readings = spelt.readings
        doubtful = {mark: readings.doubtful(mark) for mark in OTHER}
        marks = [mark for mark in OTHER if doubtful[mark].any()]
        if not marks:
            return readings.either, "", ""
        proofs, proven = max((readings.proves(mark).sum(), mark) for mark in OTHER)
        chosen: str | None = self.options.decimal
        # One mistyped cell must not change all the others a thousandfold, up or down.
        slip = proofs < ENOUGH and _among_thousands(readings.under(proven), doubtful[proven])
        if 4 * proofs > doubtful[OTHER[proven]].sum() and not slip:
            chosen = proven
        elif len(marks) == 1:
            chosen = self._by_dialect(marks[0], readings.under(marks[0]), doubtful[marks[0]])
        if chosen is None:
            return readings.either, spelt.entries[doubtful[marks[0]].argmax()].as_py(), ""
        grouped = spelt.entries.filter(doubtful[OTHER[chosen]])[:1].to_pylist()
        return readings.under(chosen), "", "".join(grouped)

    def _by_dialect(self, mark: str, as_decimals: np.ndarray, marked: np.ndarray) -> str | None:
        """The decimal mark of a column whose `marked` entries all look like `1{mark}234`.

        None is a question for the user. Other columns can raise or settle that question, but
        adding one never turns one answer into the other.
        """
        if told := self.told_mark(mark):
            return told
        other = OTHER[mark]
        if _among_thousands(as_decimals, marked):
            unusual = mark != self.usual_mark and marked.sum() >= ENOUGH
            return other if unusual or self.shown_marks == {other} else None
        if self.commas_delimit:
            return None if mark == "," and mark in self.shown_marks else "."
        if mark == self.usual_mark:
            return None if other in self.shown_marks else mark
        return next(iter(self.shown_marks)) if len(self.shown_marks) == 1 else None


def _among_thousands(as_decimals: np.ndarray, marked: np.ndarray) -> bool:
    """Beside 1.204 and 2.311, the entries 778, 931 and 617 only make sense among thousands."""
    sizes = np.abs(as_decimals)
    largest = np.fmax.reduce(sizes[marked], initial=-1)
    return largest > 0 and len(np.unique(sizes[(sizes > largest) & (sizes < 1000)])) >= ENOUGH


def _one_unit(units: np.ndarray, values: np.ndarray) -> tuple[str, np.ndarray]:
    """The unit that all numbers share, or else none and the entries that have one.

    A zero needs no unit, and a sign such as % may be left off, but `0.55` beside `65%` is a share.
    """
    numbers = ~np.isnan(values)
    given = set(units[numbers]) - {""}
    bare = np.abs(values[numbers & (units == "") & (values != 0)])
    if len({unit_key(unit) for unit in given}) == 1:
        unit = min(given)
        shares = unit == "%" and np.median(bare if len(bare) else 1) < 1 < np.median(
            np.abs(values[numbers & (units != "")])
        )
        if not shares and not (len(bare) and unit[0].isalpha()):
            return unit, np.zeros(len(values), dtype=bool)
    return "", numbers & (units != "")


def stray_remedy(entries: list[str]) -> str:
    if all(re.fullmatch(r"[\d.,+ -]+%", entry) for entry in entries):
        return "Write all of them as percentages, or none."
    limits = any(re.match(LIMIT + r"[\d.,-]", entry) for entry in entries)
    return (
        f"Correct that, or count it as missing with {option('missing', entries[0][:60])}."
        + f" To read a limit as that number, use {option('at_limit')}." * limits
    )


def two_readings(name: str, entry: str) -> str:
    return (
        f"In column {name!r}, {entry!r} could have a decimal mark or a thousands separator. "
        f"Name the decimal mark: --decimal . or {option('decimal', ',')}."
    )
