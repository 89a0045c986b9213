"""The conditions of `--where`, such as `type != QC and age >= 18`. Nothing in one is run."""

import operator
import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.cells import Cells, is_numeral
from fuzzysift.tables.names import as_number, find, match_levels, tidy
from fuzzysift.tables.options import FileOptions, TableOptions, option
from fuzzysift.tables.values import ValueReader

_TOKEN = re.compile(
    r"""(?P<quote>["'`])(?P<quoted>.*?)(?P=quote)"""
    r"|(?P<sign>[=!<>]=|<>|&&|\|\||[=<>≠≤≥&|()\[\],])"
    r"""|(?P<word>[^\s"'`=!<>≠≤≥&|()\[\],][^\s=!<>≠≤≥&|()\[\],]*)|\S"""
)
_SPELLINGS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "[": "(", "]": ")"}
_SPELLINGS |= {"&": "and", "&&": "and", "|": "or", "||": "or"}
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_DAY = r"\d{4}-\d\d-\d\d"
_MOST_NESTED = 50


class Token(NamedTuple):
    kind: str  # "word", "quoted", or a sign or keyword itself.
    text: str
    start: int


def keep_rows(cells: Cells, options: FileOptions) -> Cells:
    """The rows that meet every condition. A label that is left with one value is no feature."""
    for text in options.where:
        condition = Condition(text, ValueReader(cells, options), options)
        kept = condition.rows()
        if not kept.any():
            raise Refusal(f"No {cells.place} meets {option('where', text)}.")
        note = (
            f"{kept.sum():,} of {len(kept):,} {cells.place}s meet the condition {text!r}. The "
            f"others are left out: {cells.name(~kept, 6)}."
        )
        spent = [
            name
            for name, column in zip(cells.names, cells.columns, strict=True)
            if (name in condition.names or not is_numeral(str(column[int(kept.argmax())])))
            and len(column.filter(kept).unique()) == 1 < len(column.unique())
        ]
        reasons = dict.fromkeys(spent, "has one value in the rows that are kept")
        cells = replace(cells.where(kept, note), descriptive=cells.descriptive | reasons)
    return cells


def all_but(name: str, value: str) -> str:
    """The condition that leaves out the rows with this value."""

    def spelt(text: str) -> str:
        bare = all(_token(found).kind == "word" for found in _TOKEN.finditer(text))
        return text if bare else f"`{text}`" if '"' in text else f'"{text}"'

    return f"{spelt(name)} != {spelt(value)}"


class Condition:
    """Reads a condition from left to right. Each part is asked only of the rows still in doubt."""

    def __init__(self, text: str, reader: ValueReader, options: FileOptions) -> None:
        self._text, self._reader, self._options = text, reader, options
        self._tokens = [*map(_token, _TOKEN.finditer(text)), Token("end", "", len(text))][::-1]
        self.names: list[str] = []  # The columns that it asks about.

    def rows(self) -> np.ndarray:
        if sum(token.kind in ("(", "not") for token in self._tokens) > _MOST_NESTED:
            raise Refusal(f"{option('where')} has too many parts. Give it once for each.")
        met = self._any(np.ones(len(self._reader.rows), dtype=bool))
        self._expect("end", "'and' or 'or'")
        return met

    def _any(self, among: np.ndarray) -> np.ndarray:
        met = self._all(among)
        while self._take("or"):
            met = met | self._all(among & ~met)
        return met

    def _all(self, among: np.ndarray) -> np.ndarray:
        met = self._part(among)
        while self._take("and"):
            met = self._part(met)
        return met

    def _part(self, among: np.ndarray) -> np.ndarray:
        if self._take("not"):
            return among & ~self._part(among)
        if self._take("("):
            met = self._any(among)
            self._expect(")", "')'")
            return met
        name = find(self._phrase("a column"), list(self._reader.columns), "column", option("where"))
        self.names.append(name)
        if order := self._take(*_ORDERS):
            return among & self._compare(name, order, self._phrase("a number"), among)
        if sign := self._take("=", "!="):
            return among & (self._equal(name, [self._phrase("a value")]) == (sign == "="))
        negated = bool(self._take("not"))
        self._expect("in", "one of = != < <= > >= in")
        self._expect("(", "'('")
        values = [self._phrase("a value")]
        while self._take(","):
            values.append(self._phrase("a value"))
        self._expect(")", "')'")
        return among & (self._equal(name, values) != negated)

    def _equal(self, name: str, values: list[str]) -> np.ndarray:
        training = self._options if isinstance(self._options, TableOptions) else None
        match_case = bool(training and training.match_case)
        column = self._reader.categories(name, match_case)[0]
        met = np.zeros(len(column), dtype=bool)
        for value in values:
            equal = np.array(match_levels(column.categories, [value], match_case)) == 0
            if equal.any():
                met |= np.append(equal, False)[column.codes]
            elif self._reader.gaps.among_categories(name, [tidy(value)])[0]:
                met |= column.isna()
            elif training and as_number(value) is None:  # A slip would keep what was to go.
                level = find(value, list(column.categories), f"{name!r} of", option("where"))
                met |= column == level
        return met

    def _compare(self, name: str, order: str, value: str, among: np.ndarray) -> np.ndarray:
        if re.fullmatch(_DAY, value):
            entries = pd.Series(self._reader.categories(name)[0]).astype("string")
            if (odd := among & ~entries.str.match(_DAY).fillna(True).to_numpy(bool)).any():
                raise Refusal(
                    f"{option('where')} compares dates that are written as {value}, but {name!r} "
                    f"has {entries[odd.argmax()]!r} in {self._reader.place(odd)}."
                )
            return _ORDERS[order](entries.str[:10], value).fillna(False).to_numpy(bool)
        if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", value, re.I):
            raise Refusal(
                f"In {option('where', self._text)}, {order} needs a number such as 2.5 or a date "
                f"such as 2020-12-31, not {value!r}."
            )
        attempt = self._reader.try_numbers(name)
        numbers = self._reader.numbers(name, attempt._replace(strays=attempt.strays & among))
        return _ORDERS[order](numbers, float(value))

    def _phrase(self, what: str) -> str:
        """Text in quotes, or words up to the next sign."""
        first = last = self._tokens[-1]
        if self._take("quoted"):
            return first.text
        self._expect("word", what)
        while self._tokens[-1].kind == "word":
            last = self._tokens.pop()
        return self._text[first.start : last.start + len(last.text)]

    def _take(self, *kinds: str) -> str:
        return self._tokens.pop().kind if self._tokens[-1].kind in kinds else ""

    def _expect(self, kind: str, what: str) -> None:
        rest = self._text[self._tokens[-1].start :]
        if not self._take(kind):
            raise Refusal(
                f"{option('where', self._text)} cannot be read: {what} should come "
                f"{f'before {rest[:40]!r}' if rest else 'at its end'}. Write it as in "
                '"type != QC and age >= 18", and put quotes around a name or value that holds '
                "signs or the words and, or, not, in."
            )


def _token(found: re.Match[str]) -> Token:
    text = found[0]
    if found["quote"]:
        return Token("quoted", found["quoted"], found.start())
    plain = found["word"] and text.lower() not in ("and", "or", "not", "in")
    return Token("word" if plain else _SPELLINGS.get(text, text.lower()), text, found.start())
