"""Recognising columns that name or date a sample and do not measure it."""

import re

import numpy as np
import pandas as pd

from fuzzysift.tables.dates import holds_dates
from fuzzysift.tables.layout import UNNAMED

_PEOPLE = {
    "patient",
    "patients",
    "pat",
    "pt",
    "pid",
    "subject",
    "subj",
    "participant",
    "donor",
    "person",
    "individual",
    "volunteer",
    "mrn",
    "animal",
    "mouse",
    "rat",
    "paciente",
    "patienten",
    "proband",
    "sujet",
}
_THINGS = {
    "sample",
    "specimen",
    "case",
    "record",
    "row",
    "spectrum",
    "scan",
    "file",
    "filename",
    "index",
    "barcode",
}
_IDS = {"id", "ids", "identifier", "uuid", "guid"}
_FILLERS = {"no", "nr", "num", "number", "code", "name", "key", "study", "unique"}
_JOINED = re.compile(f"({'|'.join(sorted(_PEOPLE | _THINGS))})(id|no|nr|number|nummer)")
MANY = 10  # With fewer distinct values, only its name can make a column an ID.


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][A-Za-z])", " ", name).casefold()
    return re.findall(r"[^\W_]+", _JOINED.sub(r"\1 \2", spaced))


def named_as_id(name: str) -> bool:
    """True of `patient`, `Sample No.` and `visitID`, but not of `patient age`."""
    words = _words(name)
    if words and (words[-1] in _IDS or words[0] in _IDS):
        return True
    return bool(set(words) & (_PEOPLE | _THINGS)) and set(words) <= _PEOPLE | _THINGS | _FILLERS


def named_as_person(name: str) -> bool:
    return named_as_id(name) and bool(_PEOPLE.intersection(_words(name)))


def _whole(values: np.ndarray) -> bool:
    return all(
        np.array_equal(part, np.round(part), equal_nan=True) for part in (values[:20], values)
    )


def _mostly(levels: pd.Index, pattern: re.Pattern[str] | str) -> bool:
    return bool(np.mean([bool(re.fullmatch(pattern, level)) for level in levels[:500]]) >= 0.8)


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
            return "looks like an ID or free text"
        return None
    if {"date", "dob", "timestamp", "datum"}.intersection(_words(name)) and np.nanmin(values) > 1e4:
        return "holds dates or times"
    if not _whole(values):
        return None
    filled_values = values[~np.isnan(values)]
    distinct = len(pd.unique(filled_values))
    if named_as_id(name) and distinct >= min(MANY, len(filled_values)):
        return "looks like an ID"
    # A measurement that fills its range this densely has repeats.
    if distinct == len(filled_values) >= 2 * MANY and np.ptp(filled_values) < 1.5 * distinct:
        return "looks like a row number"
    return None


def repeats_like_an_id(
    name: str, values: np.ndarray | pd.Categorical, labels: np.ndarray, distinct_rows: np.ndarray
) -> bool:
    """Whether rows seem to share a patient. Copies of a row, which stay together, do not count."""
    is_text = isinstance(values, pd.Categorical)
    if not isinstance(values, pd.Categorical) and not _whole(values):
        return False
    chosen = distinct_rows & ~pd.isna(values)
    codes, levels = pd.factorize(values[chosen])
    sizes = np.bincount(codes)
    if len(sizes) < 3 or sizes.max() < 2:
        return False
    if named_as_person(name) or (named_as_id(name) and len(sizes) >= MANY):
        return True
    if len(sizes) < MANY or (isinstance(values, pd.Categorical) and holds_dates(values)):
        return False
    even = sizes.max() <= 4 * np.median(sizes)
    if is_text:
        coded = _mostly(pd.Index(levels), r"[^\W\d]{1,12}[-_ #.]?\d+")
        many = len(sizes) >= max(2 * MANY, len(codes) / 10) and np.median(sizes) >= 2
        terse = _mostly(pd.Index(levels), r"(\S+ ){0,2}\S+")
        small = len(sizes) >= len(codes) / 30
        return even and (
            (coded and small) or (many and terse) or _one_class_each(codes, labels[chosen])
        )
    in_blocks = np.count_nonzero(np.diff(codes)) == len(sizes) - 1
    if in_blocks and sizes.min() == sizes.max() and np.ptp(levels) == len(sizes) - 1:
        return True
    # A measurement whose values each have one class changes class at a few thresholds only.
    classes = labels[chosen][np.argsort(values[chosen], kind="stable")]
    scattered = np.count_nonzero(np.diff(classes)) > 2 * labels.max() + 2
    return scattered and _one_class_each(codes, labels[chosen])


def replicate_stem(values: pd.Categorical, labels: np.ndarray) -> str | None:
    """One shared stem, if names such as `P01_a` and `P01_b` seem to be replicates."""
    if holds_dates(values) or not _mostly(values.categories, r"\S+[-_. ]\w+(\.\w+)?"):
        return None
    chosen = values.codes >= 0
    stems = values.categories.str.replace(r"[-_. ][^-_. ]+(\.[A-Za-z]\w*)?$", "", regex=True)
    codes, levels = pd.factorize(stems[values.codes[chosen]])
    if len(levels) >= 3 * (labels.max() + 1) and _one_class_each(codes, labels[chosen]):
        return str(levels[np.bincount(codes).argmax()])
    return None


def _one_class_each(codes: np.ndarray, labels: np.ndarray) -> bool:
    """Whether rows that share a value share a class, and chance cannot account for that."""
    distinct = codes.max() + 1
    if len(pd.unique(codes * (labels.max() + 1) + labels)) > distinct:
        return False
    agreement = np.sum((np.bincount(labels) / len(labels)) ** 2)
    return bool((len(codes) - distinct) * np.log(agreement) < np.log(1e-6))
