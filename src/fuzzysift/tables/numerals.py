"""Numbers as people spell them, with either decimal mark, thousands separators and units."""

import math
import re
import unicodedata
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

USUAL_GAPS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "?", ".", "-", "#N/A")
OTHER = {".": ",", ",": "."}
ENOUGH = 3  # Entries that it takes to show how numbers are written.
LIMIT = r"^(<=?|>=?|≤|≥) *"
# With one mark before three digits, such as 1.234, a number has two readings.
DOUBTFUL = r"^[+-]?[1-9]\d?\d?[.,]\d\d\d$"
_CURRENCY = "[$€£¥₹]"
_WORD = r"(?:° ?)?[^\W\d_]{1,8}(?:\^?-?[123])?\.?"
_POWER = r"[x×*]? ?10[\^*]-?\d\d?"
_UNIT = rf"{_CURRENCY}|[%‰°]|(?:{_WORD}|{_POWER}|(?=/))(?:[/·*][\d.]* ?{_WORD})*"
_QUANTITY = re.compile(
    rf"([+-]?) ?({_CURRENCY}?) ?([+-]?[\d.,'’ ]*?\d(?:[eE][+-]?\d+)?) ?({_UNIT})?"
)
_IN_PARENTHESES = re.compile(rf"^\((.*{_CURRENCY}.*)\)$")  # How accountants write a minus.
_KEPT_AS_TEXT = re.compile(r"""^(?:="(.*)"|'(.*))$""")  # So that a spreadsheet leaves it alone.
_LAKHS = {".": r"|[1-9]\d?(,\d\d)+,\d\d\d", ",": ""}  # As in 2,50,000.
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(((\d+|[1-9]\d?\d?([{other} '’]\d\d\d)+{_LAKHS[mark]})([{mark}]\d*)?|[{mark}]\d+)"
        r"(e[+-]?\d+)?|inf|infinity)",
        re.I | re.ASCII,
    )
    for mark, other in OTHER.items()
}
_AS_PYTHON = {mark: str.maketrans(mark, ".", f"{other} '’") for mark, other in OTHER.items()}
_MANY = 300  # From this many entries, Arrow's speed repays compiling its patterns.


class Readings(NamedTuple):
    """Entries as numbers under each decimal mark. NaN where that mark gives no number."""

    point: np.ndarray
    comma: np.ndarray
    units: np.ndarray  # Empty for a plain number.

    def under(self, mark: str) -> np.ndarray:
        return self.point if mark == "." else self.comma

    def proves(self, mark: str) -> np.ndarray:
        """The entries that are numbers only with this decimal mark."""
        return ~np.isnan(self.under(mark)) & np.isnan(self.under(OTHER[mark]))

    def doubtful(self, mark: str) -> np.ndarray:
        """The entries whose `mark` could be a decimal mark or a thousands separator."""
        return np.abs(self.under(mark)) < np.abs(self.under(OTHER[mark]))

    @property
    def either(self) -> np.ndarray:
        return np.where(np.isnan(self.point), self.comma, self.point)


def read_both_ways(entries: pa.Array, at_limit: bool = False) -> Readings:
    point, comma = np.full((2, len(entries)), np.nan)
    readings = Readings(point, comma, np.full(len(entries), "", object))
    rest = np.arange(len(entries))
    if len(entries) >= _MANY:
        readings.point[:], readings.comma[:] = _parse_all(entries, "."), _parse_all(entries, ",")
        rest = np.flatnonzero(np.isnan(readings.either))
    for at, entry in zip(rest, entries.take(rest).to_pylist(), strict=True):
        if not entry[:1].isalpha() or entry[:3].lower() == "inf":
            readings.point[at], readings.comma[at], readings.units[at] = _read(entry, at_limit)
    return readings


def _read(text: str, at_limit: bool) -> tuple[float, float, str]:
    if not text.isascii():
        # Normalising alone would make 103 of 10³.
        text = unicodedata.normalize("NFKC", re.sub(r"(?<=\d)(?=[⁻⁰¹²³⁴-⁹])", "^", text))
        text = text.replace("−", "-").replace("–", "-")
    if text[:1] in "='":
        text = _KEPT_AS_TEXT.sub(r"\1\2", text)
    if at_limit:
        text = re.sub(LIMIT, "", text)
    point, comma, unit = _parse(text, "."), _parse(text, ","), ""
    if math.isnan(point) and math.isnan(comma) and len(text) < 50:
        text = _IN_PARENTHESES.sub(r"-\1", text)
        if parts := _QUANTITY.fullmatch(text):
            sign, before, number, after = parts.groups("")
            point, comma = _parse(sign + number, "."), _parse(sign + number, ",")
            unit = before + after
    return point, comma, unit


def _parse(text: str, mark: str) -> float:
    return float(text.translate(_AS_PYTHON[mark])) if _NUMBER[mark].fullmatch(text) else math.nan


def _parse_all(text: pa.Array, mark: str) -> np.ndarray:
    is_number = pc.match_substring_regex(text, f"(?i)^({_NUMBER[mark].pattern})$")
    digits = pc.replace_substring_regex(
        pc.if_else(is_number, text, None), f"[{OTHER[mark]} '’]", ""
    )
    return pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy(zero_copy_only=False)


def unit_key(unit: str) -> str:
    """What `mg/dl` and `mg/dL`, or `year` and `years`, share."""
    return re.sub(r"(?<=[a-z]{3})s$", "", unit.replace(" ", "").casefold().rstrip("."))


class Plain(NamedTuple):
    """A column of nothing but ordinary numbers and gaps, read with its one mark as decimal."""

    values: np.ndarray
    mark: str  # Empty if no cell has one.
    proven: bool  # The first cells show that the mark is a decimal mark.


def read_plain(column: pa.Array, gaps: pa.Array) -> Plain | None:
    """The quick way to read a column, where it applies. `gaps` are the entries that are empty."""
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        values = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        return Plain(values, "", True)
    if column.type != pa.string():
        return None
    first = column[:8].to_pylist()
    mark = "," if any("," in cell for cell in first) else "."
    decimals = [cell for cell in first if mark in cell and cell[-1:].isdigit()]
    proven = sum(not re.match(DOUBTFUL, cell) for cell in decimals) >= ENOUGH
    if any(cell[:1].isalpha() and cell not in USUAL_GAPS for cell in first):
        return None
    text = column
    if mark == ",":
        if pc.match_substring(column, ".").true_count:
            return None
        text = pc.replace_substring(column, ",", ".")
    # Failing on a long column is slow, so its gaps go first.
    values = _cast(text) if len(text) < 500 and all(first) else None
    if values is None:
        values = _cast(pc.if_else(pc.is_in(column, gaps), None, text))
    if values is None:
        return None
    marked = decimals or mark == "," or pc.match_substring(column, ".").true_count
    return Plain(values, mark if marked else "", proven)


def _cast(text: pa.Array) -> np.ndarray | None:
    with suppress(pa.ArrowInvalid):
        if len(text) > 500:
            text[:50].cast(pa.float64())
        return text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return None


def lists_choices(entries: list[str]) -> bool:
    """Whether entries such as `1,3` and `2,3` list the boxes ticked on a form, in rising order."""
    lists = [entry.split(",") for entry in entries if "," in entry]
    return len(lists) > 1 and all(
        all(re.fullmatch(r"[1-9]\d?", part) for part in parts)
        and (np.diff([int(part) for part in parts]) > 0).all()
        for parts in lists
    )
