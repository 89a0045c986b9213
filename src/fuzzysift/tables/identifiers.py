"""Recognising columns that name or date a sample and do not measure it."""

import re

import numpy as np
import pandas as pd

from fuzzysift.tables.dates import holds_dates
from fuzzysift.tables.layout import UNNAMED

_PEOPLE = {
    *("patient", "patients", "subject", "subj", "participant", "person", "individual", "donor"),
    *("volunteer", "proband", "paciente", "patienten", "sujet", "animal", "mouse", "rat"),
    *("pat", "pt", "pid", "mrn"),
}
_THINGS = {
    *("sample", "specimen", "case", "record", "row", "spectrum", "scan"),
    *("file", "filename", "index", "barcode"),
}
_IDS = {"id", "ids", "identifier", "uuid", "guid"}
_FILLERS = {"no", "nr", "num", "number", "code", "name", "key", "study", "unique"}
_AMBIGUOUS = [["pt"], ["pat"]]  # Alone, these also name laboratory tests and tumour stages.
_JOINED = re.compile(f"({'|'.join(sorted(_PEOPLE | _THINGS))})(id|no|nr|number|nummer)")
_TWO_NUMBERS = r"[1-9]\d?\d?([.,]\d+)? ?[/+x×±] ?\d\d?\d?([.,]\d+)?"  # 120/80, or 38+2 weeks.
MANY = 10  # With fewer distinct values, only its name can make a column an ID.
EXPECTED_TIES = 15  # Where chance gives this many, a measurement has none once in 3 million.


def words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][A-Za-z])", " ", name).casefold()
    return re.findall(r"[^\W_]+", _JOINED.sub(r"\1 \2", spaced))


def named_as_id(name: str) -> bool:
    """True of `patient`, `Sample No.` and `visitID`, but not of `patient age`."""
    parts = words(name)
    if parts and (parts[-1] in _IDS or parts[0] in _IDS):
        return True
    return parts not in _AMBIGUOUS and _only_names_a_subject(parts)


def named_as_subject(name: str) -> bool:
    """True of `id`, `patient` and `Sample No.`, but not of `hospital_id`."""
    parts = words(name)
    return named_as_id(name) and (_only_names_a_subject(parts) or bool(_PEOPLE & set(parts)))


def _only_names_a_subject(parts: list[str]) -> bool:
    return bool(set(parts) - _FILLERS) and set(parts) <= _PEOPLE | _THINGS | _IDS | _FILLERS


def is_whole(values: np.ndarray) -> bool:
    return not any((np.floor(part) < part).any() for part in (values[:20], values))


def _mostly(levels: pd.Index, pattern: re.Pattern[str] | str) -> bool:
    return bool(np.mean([bool(re.fullmatch(pattern, level)) for level in levels[:500]]) >= 0.8)


def _are_compact_dates(values: np.ndarray) -> bool:
    """Whether each whole number spells a day, as 20210403 does."""
    if not len(values) or values.min() < 19000101 or values.max() > 20991231:
        return False
    months, days = values // 100 % 100, values % 100
    return bool(((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)).all())


def why_no_feature(name: str, values: np.ndarray | pd.Categorical) -> str | None:
    """The reason to leave a column out, if there is one."""
    if name.startswith(UNNAMED):
        return "has no name"
    if isinstance(values, pd.Categorical):
        if holds_dates(values):
            return "holds dates or times"
        distinct, filled = len(values.categories), int((values.codes >= 0).sum())
        if named_as_id(name) and distinct >= MANY:
            return "looks like an ID"
        wordy = distinct >= MANY and _mostly(values.categories, r"(\S+ ){4,}\S+")
        if (distinct > filled / 2 and distinct >= min(MANY, len(values))) or (
            wordy and distinct > filled / 10
        ):
            if _mostly(values.categories, _TWO_NUMBERS):
                return "has two numbers in each cell, and each needs a column of its own"
            return "looks like an ID or free text"
        return None
    if not (values <= 1e4).any() and {"date", "dob", "timestamp", "datum"} & set(words(name)):
        return "holds dates or times"
    if not is_whole(values):
        return None
    filled_values = values[~np.isnan(values)]
    if _are_compact_dates(filled_values):
        return "holds dates or times"
    distinct = int(np.count_nonzero(np.diff(np.sort(filled_values)))) + 1
    if distinct >= min(MANY, len(filled_values)) and named_as_id(name):
        return "looks like an ID"
    if distinct == len(filled_values) >= 2 * MANY:
        # A measurement would have ties, in a range that is so full or that has so many pairs.
        span = np.ptp(filled_values)
        if span < 1.5 * distinct or distinct * (distinct - 1) / 2 / span > EXPECTED_TIES:
            return "looks like a row number"
    return None
