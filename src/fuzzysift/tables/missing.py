"""Which entries mean missing, and numbers that look like a code for it."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from fuzzysift.tables.names import key, level_key, match
from fuzzysift.tables.numerals import USUAL_GAPS, read_both_ways
from fuzzysift.tables.options import FileOptions, option

_WORDS = {
    *("", "na", "n/a", "n.a.", "n.a", "nan", "nat", "null", "<na>", "missing", "\\n"),
    *("?", ".", "-", "--", "---", "–", "—"),
    *("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
}
_AMONG_NUMBERS = {"none", "unknown"}  # Among categories these are answers.
_NAMES = {"Na", "Nan", "nat", "Nat", "NAT"}  # Such as sodium, or normal adjacent tissue.

_REPEATED = [
    float(digit * length + last)
    for digit, lasts in {"7": "7", "8": "8", "9": "6789"}.items()
    for length in range(1, 9)
    for last in lasts
]
_POSITIVE_CODES = [*_REPEATED, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
CODES = np.sort([*_POSITIVE_CODES, *(-code for code in _POSITIVE_CODES), -1, -7, -8, -9, -999.25])


def scope(entry: str) -> tuple[str, str] | None:
    """The column and the entry in `glucose=-999`."""
    scoped = re.fullmatch(r"(.*\w.*?)(?<![<>])=(.*)", entry)
    return (scoped[1], scoped[2]) if scoped else None


class Gaps:
    """The entries that mean missing in each column: the usual ones, as the options change them."""

    def __init__(self, options: FileOptions, names: Sequence[str]) -> None:
        self._added = _by_column(options.missing, names)
        self._kept = _by_column(options.not_missing, names)
        self._codes, self._real = _numbers(self._added), _numbers(self._kept)
        self.usual = pa.array(USUAL_GAPS[:1] if options.not_missing else USUAL_GAPS)

    def among_numbers(self, name: str, entry: str) -> bool:
        return self._decide(name, entry, key(entry) in _WORDS or key(entry) in _AMONG_NUMBERS)

    def among_categories(self, name: str, entries: list[str]) -> np.ndarray:
        # Beside a plus, a minus is a test result.
        graded = any("+" in e and re.fullmatch(r"[\d(+/ )-]*\+[/)-]*", e) for e in entries)
        words = {word for word in _WORDS if not (graded and word and not word.strip("-–—"))}
        changed = self._added or self._kept
        found = np.zeros(len(entries), dtype=bool)
        for at, entry in enumerate(entries):
            if changed or not entry[-1:].isdigit() or entry[:1] == "#":
                found[at] = self._decide(name, entry, key(entry) in words and entry not in _NAMES)
        return found

    def codes(self, name: str, kept: bool = False) -> list[float]:
        """The numbers that were declared missing, or else declared to be real."""
        real = [number for where in (None, name) for number in self._real.get(where, [])]
        codes = [number for where in (None, name) for number in self._codes.get(where, [])]
        return real if kept else [number for number in codes if number not in real]

    def _decide(self, name: str, entry: str, usual: bool) -> bool:
        if not entry or not (self._added or self._kept):
            return usual
        if level_key(entry) in self._of(self._kept, name):
            return False
        return usual or level_key(entry) in self._of(self._added, name)

    @staticmethod
    def _of(given: dict[str | None, set[str]], name: str) -> set[str]:
        return given.get(None, set()) | given.get(name, set())


def _by_column(entries: Collection[str], names: Sequence[str]) -> dict[str | None, set[str]]:
    """The entries' keys under their column, or under None if they hold for all."""
    found: dict[str | None, set[str]] = defaultdict(set)
    for entry in entries:
        column, text = scope(entry) or ("", entry)
        [at] = match([column], names) if column else [None]
        found[None if at is None else names[at]].add(level_key(entry if at is None else text))
    return dict(found)


def _numbers(given: dict[str | None, set[str]]) -> dict[str | None, list[float]]:
    """The entries that are numbers, with either decimal mark."""
    numbers = {}
    for where, entries in given.items():
        point, comma, units = read_both_ways(pa.array(sorted(entries), pa.string()))
        both = np.concatenate([point[units == ""], comma[units == ""]])
        numbers[where] = both[~np.isnan(both)].tolist()
    return numbers


def find_codes(values: np.ndarray, real: Collection[float] = ()) -> list[float]:
    """Numbers such as -999 that lie far from all the others, or pile up among them."""
    if 9 not in real and _ends_short_scale(values):
        return [9.0]
    large = values[(values <= -1) | (values >= 77)]
    candidates = large[CODES[np.searchsorted(CODES, large).clip(max=len(CODES) - 1)] == large]
    if not len(candidates) or (len(candidates) == 1 and abs(candidates[0]) < 999):
        return []
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    coded = np.isin(distinct, candidates)
    rest = distinct[~coded]
    if len(rest) < 2:
        return []
    usual_count = counts[~coded & (distinct != 0)].max()
    found = []
    for code, count in zip(distinct[coded], counts[coded], strict=True):
        if code in real or (abs(code) < 9 and len(rest) < 10):
            continue
        if count == 1:
            odd = abs(code) >= 999 and _out_of_place(code, rest[0], rest[-1], spans=10)
        else:
            spike = abs(code) >= 99 and len(rest) >= 10 and count > 5 * usual_count
            # A real -1 would lie about one step below the lowest of the others.
            step = np.diff(rest[:10]).mean()
            stranded = count > 2 and code < 0 <= rest[0] and rest[0] - code > 3 * step
            odd = spike or stranded or _out_of_place(code, rest[0], rest[-1], spans=1)
        found += [float(code)] * bool(odd)
    return found


def _ends_short_scale(values: np.ndarray) -> bool:
    """Whether 9 recurs beside answers such as 0 and 1, or 1 to 5, as a form's "not known" does."""
    if np.count_nonzero(values == 9) < 3:
        return False
    rest = np.unique(values[(values != 9) & ~np.isnan(values)])
    return len(rest) > 1 and rest[0] in (0, 1) and rest[-1] <= 5 and (np.diff(rest) == 1).all()


def are_codes(values: np.ndarray, lowest: float, highest: float) -> np.ndarray:
    """Which new values are such codes, each judged alone against the training range."""
    never_negative = lowest > (highest - lowest) / 5  # Such as an age, for which -1 is a code.
    low = (values <= (-1 if never_negative else -9)) & (values < lowest)
    yes_or_no = lowest in (0, 1) and highest == lowest + 1
    found = low | ((values >= (9 if yes_or_no else 999)) & (values > highest))
    if found.any():
        odd = (low & never_negative) | _out_of_place(values, lowest, highest, spans=1)
        found &= np.isin(values, [9, *CODES]) & odd
    return found


def _out_of_place(code: Any, lowest: float, highest: float, spans: float) -> Any:
    far = np.maximum(lowest - code, code - highest) > spans * (highest - lowest)
    return far | ((code <= -9) & (lowest >= 0))


def code_objection(name: str, code: float, rows: np.ndarray, place: str) -> str:
    """For one of `find_codes`, which is in the `rows` of a mask."""
    entry = f"{code:.12g}"
    return (
        f"Column {name!r} has {entry} in {rows.sum():,} of {len(rows):,} rows (first in {place}), "
        f"which looks like a code for missing. If it is, add {offer(name, entry)}. If it is a real "
        f"value, add {option('not_missing', f'{name}={entry}')}."
    )


def offer(name: str, entry: str) -> str:
    """The option that makes an entry missing in one column."""
    return option("missing", f"{name}={entry}")
