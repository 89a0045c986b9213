"""From columns of cells to numbers and categories."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.cells import Cells, as_text
from fuzzysift.tables.names import key, level_key, listing, tidy
from fuzzysift.tables.options import FileOptions, option

Values: TypeAlias = np.ndarray | pd.Categorical
MISSING = {
    *("", "na", "n/a", "n.a.", "n.a", "nan", "nat", "null", "<na>", "missing", "\\n"),
    *("?", ".", "-", "--", "---", "–", "—"),
    *("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
}
# Among categories these are answers. Among numbers they are gaps.
MISSING_NUMBERS = {"none", "unknown"}
LARGEST = 1e38  # Single precision, which the baselines use, ends just above this.


def _number_pattern(mark: str, other: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}([{other} '’]\d{{3}})+"
    return rf"(?i)^[+-]?((({whole})([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?|inf|infinity)$"


_OTHER = {".": ",", ",": "."}
_NUMBER = {mark: _number_pattern(mark, other) for mark, other in _OTHER.items()}
_DOUBTFUL = r"^-?[1-9]\d?\d?[{}]\d\d\d$"
_LIMIT = r"^(<=?|>=?|≤|≥) *"


class Numbers(NamedTuple):
    """An attempt to read a column as numbers."""

    values: np.ndarray  # NaN for gaps and for strays.
    strays: np.ndarray  # True where a cell is neither a number nor a gap.


class ValueReader:
    """Reads the columns of one table, which share a decimal mark and spellings of missing."""

    def __init__(self, cells: Cells, options: FileOptions) -> None:
        self.columns = dict(zip(cells.names, cells.columns, strict=True))
        self.rows, self.typed, self.options = cells.rows, cells.typed, options
        self.missing = MISSING | {key(entry) for entry in options.missing}
        self.mark = options.decimal or (None if cells.typed else _usual_mark(cells))
        self._gaps = pa.array(sorted(self.missing | MISSING_NUMBERS))
        self._sentinels = [
            float(entry)
            for entry in self.missing
            if re.match(_NUMBER["."], entry.replace(",", "x"))
        ]

    def place(self, chosen: np.ndarray) -> str:
        """Where the first chosen row is in the file."""
        return f"{'column' if self.options.transposed else 'row'} {self.rows[chosen.argmax()]}"

    def try_numbers(self, name: str) -> Numbers:
        """Read what can be read as numbers."""
        column = self.columns[name]
        values = self._plain_numbers(column)
        if values is None:
            # Each distinct entry is parsed once, which makes a column of categories cheap.
            coded = as_text(column).dictionary_encode()
            distinct, codes = self._spelt_numbers(name, coded.dictionary), coded.indices.to_numpy()
            values, strays = distinct.values[codes], distinct.strays[codes]
        else:
            strays = np.zeros(len(values), dtype=bool)
        if self._sentinels:
            values = np.where(np.isin(values, self._sentinels), np.nan, values)
        return Numbers(values, strays)

    def numbers(self, name: str, attempt: Numbers | None = None, remedy: str = "") -> np.ndarray:
        """The column as finite numbers and gaps, or a refusal."""
        values, strays = attempt or self.try_numbers(name)
        if strays.any():
            entries = as_text(self.columns[name]).filter(strays).unique().to_pylist()
            limits = any(re.match(_LIMIT + r"[\d.,-]", entry) for entry in entries)
            raise Refusal(
                f"Column {name!r} should hold numbers, but has {listing(entries)} (first in "
                f"{self.place(strays)}). Correct that, or count it as missing with "
                f"{option('missing', entries[0][:60])}."
                + (f" To read a limit as that number, use {option('at_limit')}." * limits)
                + remedy
            )
        if (infinite := np.abs(values) > LARGEST).any():
            entry = str(values[infinite][0])
            raise Refusal(
                f"Column {name!r} has an infinite or huge value in {self.place(infinite)}. "
                f"Correct it, or count it as missing with {option('missing', entry)}."
            )
        return values

    def categories(
        self, name: str, match_case: bool = False, known: Iterable[object] = ()
    ) -> tuple[pd.Categorical, list[str]]:
        """The column with each level in its commonest spelling, and a note on any merging.

        A `known` level is never taken for a spelling of missing.
        """
        coded = as_text(self.columns[name]).dictionary_encode()
        codes = coded.indices.to_numpy()
        entries = [re.sub(r"^(-?\d+)[.,]0+$", r"\1", tidy(e)) for e in coded.dictionary.to_pylist()]
        counts = np.bincount(codes, minlength=len(entries))
        # Beside a plus, a minus is a test result.
        missing = self.missing - ({"-"} if "+" in entries else set())
        missing -= {key(str(level)) for level in known}
        spellings = defaultdict(list)
        for position, entry in enumerate(entries):
            if key(entry) not in missing:
                spellings[level_key(entry, match_case)].append(position)
        levels = {
            min((-counts[at], entries[at]) for at in alike)[1]: alike
            for alike in spellings.values()
        }
        recoded, merged = np.full(len(entries), -1), []
        for code, level in enumerate(sorted(levels)):
            recoded[levels[level]] = code
            others = {entries[at] for at in levels[level]} - {level}
            merged += [f"{other!r} as {level!r}" for other in sorted(others)]
        note = f"In {name!r}, spellings are merged: {listing(merged, quoted=False)}."
        values = pd.Categorical.from_codes(recoded[codes], pd.Index(sorted(levels), dtype=str))
        return values, [note] if merged else []

    def _plain_numbers(self, column: pa.Array) -> np.ndarray | None:
        """The quick way, for a column of nothing but ordinary numbers and empty cells."""
        if pa.types.is_dictionary(column.type):
            return None
        if column.type == pa.string():
            if self.mark == "," and not self.typed:
                if pc.any(pc.match_substring(column, ".")).as_py():
                    return None
                column = pc.replace_substring(column, ",", ".")
            if not pc.min(pc.binary_length(column)).as_py():
                column = pc.if_else(pc.equal(column, ""), None, column)
        with suppress(pa.ArrowInvalid):
            column[:50].cast(pa.float64(), safe=False)  # Failing on a long column is slow.
            return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        return None

    def _spelt_numbers(self, name: str, entries: pa.Array) -> Numbers:
        text = pc.replace_substring(pc.utf8_normalize(entries, "NFKC"), "−", "-")
        gaps = pc.is_in(pc.replace_substring(pc.utf8_lower(text), " ", ""), self._gaps)
        text = pc.if_else(gaps, None, text)
        if self.options.at_limit:
            text = pc.replace_substring_regex(text, _LIMIT, "")
        if (values := self._plain_numbers(text)) is not None:
            return Numbers(values, np.zeros(len(values), dtype=bool))
        mark = self.mark or "."
        usual = _parse(text, mark)
        if self.mark and not usual.strays.any():
            return usual
        other = _parse(text, _OTHER[mark])
        differ = np.abs(usual.values - other.values) > 0
        if not differ.any():
            return other if other.strays.sum() < usual.strays.sum() else usual
        if not self.mark and not (usual.strays & other.strays).any():
            raise _two_readings(name, entries[differ.argmax()].as_py())
        return usual


def _parse(text: pa.Array, mark: str) -> Numbers:
    is_number = pc.match_substring_regex(text, _NUMBER[mark])
    digits = pc.replace_substring_regex(
        pc.if_else(is_number, text, None), f"[{_OTHER[mark]} '’]", ""
    )
    values = pc.replace_substring(digits, ",", ".").cast(pa.float64())
    strays = pc.invert(is_number.fill_null(True))
    return Numbers(values.to_numpy(zero_copy_only=False), strays.to_numpy(zero_copy_only=False))


def _usual_mark(cells: Cells) -> str | None:
    """The decimal mark of the numbers that can be read in one way only, if there are enough."""
    samples = [column[:200] for column in cells.columns[:200]]
    sample = pa.concat_arrays(samples)
    points, commas = (_count(sample, _NUMBER[mark]) for mark in ".,")
    # One mistyped cell must not turn every other decimal mark into a thousands separator.
    if points - commas > _count(sample, _DOUBTFUL.format(",")) / 4:
        return "."
    if commas - points > _count(sample, _DOUBTFUL.format(".")) / 4:
        return ","
    for name, column in zip(cells.names, samples, strict=False):
        doubtful = pc.match_substring_regex(column, _DOUBTFUL.format("."))
        # With three decimals throughout, there would be no whole numbers beside them.
        if doubtful.true_count and points <= commas and _count(column, r"^-?[1-9]\d{0,2}$"):
            raise _two_readings(name, column.filter(doubtful)[0].as_py())
    return None


def _count(text: pa.Array, pattern: str) -> int:
    return pc.match_substring_regex(text, pattern).true_count


def _two_readings(name: str, entry: str) -> Refusal:
    return Refusal(
        f"In column {name!r}, {entry!r} could have a decimal mark or a thousands separator. "
        f"Name the decimal mark: --decimal . or {option('decimal', ',')}."
    )
