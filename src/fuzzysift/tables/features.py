"""Deciding whether each column holds numbers or categories, and whether it is a feature."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from fuzzysift.core.errors import Refusal
from fuzzysift.tables import identifiers
from fuzzysift.tables.cells import as_text
from fuzzysift.tables.dates import holds_dates
from fuzzysift.tables.missing import code_objection, find_codes
from fuzzysift.tables.names import listing
from fuzzysift.tables.numerals import LIMIT, lists_choices, read_both_ways
from fuzzysift.tables.options import TableOptions, option
from fuzzysift.tables.spectra import axis_columns
from fuzzysift.tables.values import Numbers, ValueReader, Values

FEW_LEVELS = 12  # As many as a stage or a grade has.
MOST_OBJECTIONS = 10
# What pandas and R call a column without a name, and the row names that they save.
_NAMELESS = re.compile(r"Unnamed: ?\d+(\.\d+)?|Unnamed\.\.\d+|\.\.\.\d+")
_ROW_NAMES = re.compile(r"X(\.\d)?|level_0|row\.?names", re.I)


@dataclass
class SortedColumns:
    """The columns other than the target, group and site."""

    used: dict[str, Values] = field(default_factory=dict)
    unused: dict[str, Values] = field(default_factory=dict)
    ignored: dict[str, Values] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # With the reason.
    units: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    objections: list[str] = field(default_factory=list)


def sort_columns(reader: ValueReader, options: TableOptions, roles: set[str]) -> SortedColumns:
    """Type each column that has none of the `roles`, and gather every objection to one."""
    found, grouped = SortedColumns(), []
    vouched = {*options.keep, *options.categorical, *axis_columns(reader.columns)}
    for position, name in enumerate(reader.columns):
        if name in roles:
            continue
        described = None if name in options.keep else reader.descriptive.get(name)
        try:
            values, attempt, notes = _read_column(reader.of(name), name, options)
        except Refusal as objection:
            if not described and name not in options.ignore and not _NAMELESS.fullmatch(name):
                found.objections.append(str(objection))
                continue
            (values, notes), attempt = reader.categories(name, options.match_case), None
        if pd.isna(values).all():
            found.left_out[name] = "is empty"
            if name in (*options.adjust, *options.subgroup):
                found.objections.append(f"Column {name!r} is empty. Name another.")
        elif name in options.ignore:
            found.ignored[name], found.left_out[name] = values, "was to be ignored"
        elif described:
            found.unused[name], found.left_out[name] = values, described
        elif name not in vouched and (reason := _why_no_feature(name, position, values)):
            found.unused[name], found.left_out[name] = values, reason
        else:
            found.used[name] = values
            found.notes += notes
            if attempt and attempt.unit:
                found.units[name] = attempt.unit
            if attempt and attempt.grouped:
                grouped.append(f"{attempt.grouped!r} in {name!r}")
    if (more := len(found.objections) - MOST_OBJECTIONS) > 1:
        found.objections[MOST_OBJECTIONS:] = [f"{more:,} more columns have such faults."]
    found.objections += _objections_to_codes(reader, found.used)
    if found.units:
        units = listing([f"{name!r} in {unit}" for name, unit in found.units.items()], quoted=False)
        found.notes.append(f"Read as numbers with one unit throughout: {units}.")
    if grouped:
        found.notes.append(f"The mark separates thousands: {listing(grouped, quoted=False)}.")
    reasons = defaultdict(list)
    for name, reason in found.left_out.items():
        reasons[reason].append(name)
    found.notes += [f"Left out, as it {why}: {listing(of, 20)}." for why, of in reasons.items()]
    if not found.used:
        nothing = ["No column is left to learn from.", *found.notes, f"See {option('keep')}."]
        raise Refusal(" ".join(found.objections or nothing))
    return found


def _why_no_feature(name: str, position: int, values: Values) -> str | None:
    if _NAMELESS.fullmatch(name):
        return "has no name"
    first = position < 2 and _ROW_NAMES.fullmatch(name)
    if (
        first
        and isinstance(values, np.ndarray)
        and len(np.unique(values[values % 1 == 0])) == len(values)
    ):
        return "looks like a row number"
    return identifiers.why_no_feature(name, values)


def _read_column(
    reader: ValueReader, name: str, options: TableOptions
) -> tuple[Values, Numbers | None, list[str]]:
    """The values, how they were read if they are numbers, and notes."""
    column = reader.columns[name]
    declared = name in options.categorical or pa.types.is_dictionary(column.type)
    attempt = None if declared or _holds_choices(reader, name) else reader.try_numbers(name)
    if attempt and not attempt.strays.any():
        return reader.numbers(name, attempt), attempt, []
    values, notes = reader.categories(name, options.match_case)
    digits = any(character.isdigit() for character in "".join(values.categories.tolist()))
    if not attempt or not digits or identifiers.named_as_id(name) or holds_dates(values):
        return values, None, notes
    remedy = (
        f" If the entries are categories, add {option('categorical', name)}. To leave the column "
        f"out, use {option('ignore', name)}."
    )
    numbers = attempt.values[~np.isnan(attempt.values)]
    texts = pd.Series(values[attempt.strays]).value_counts().loc[lambda counts: counts > 0]
    if len(numbers) and _are_grades(numbers, texts):
        note = f"{name!r} is read as categories, since it has {listing(texts.index)} among numbers."
        return values, None, [*notes, note]
    if len(values.categories) >= 10 and len(units := _units_of(texts.index)) > 1:
        raise Refusal(
            f"Column {name!r} holds numbers in several units, such as {listing(units)}. Give them "
            f"all the same one.{remedy}"
        )
    if _meant_as_numbers(numbers, texts):
        reader.numbers(name, attempt, remedy)
    return values, None, notes


def _holds_choices(reader: ValueReader, name: str) -> bool:
    """Where commas separate cells, `1,3` is no number unless its column shows that it is."""
    column = reader.columns[name]
    if not reader.commas_delimit or reader.options.decimal or column.type != pa.string():
        return False
    if "," not in "".join(column[:20].to_pylist()):
        return False
    return lists_choices(as_text(column).unique()[:1000].to_pylist())


def _are_grades(numbers: np.ndarray, texts: pd.Series) -> bool:
    """Whether a few whole numbers stand beside steps such as `3a`, or beside common answers."""
    few = len(np.unique(numbers)) <= FEW_LEVELS and (numbers == np.rint(numbers)).all()
    return bool(few) and all(
        not re.match(LIMIT, text)
        and (count >= 3 or re.fullmatch(r"\d+ ?[a-z+]{1,3}\d?", text, re.I))
        for text, count in texts.items()
    )


def _units_of(texts: pd.Index) -> list[str]:
    """The units of entries that are nearly all quantities, unless they are too many to be units."""
    readings = read_both_ways(pa.array(texts[:500].tolist(), pa.string()))
    units = list(dict.fromkeys(readings.units[~np.isnan(readings.either)]))
    return units if len(units) <= 5 and np.isnan(readings.either).sum() <= len(texts) / 5 else []


def _meant_as_numbers(numbers: np.ndarray, texts: pd.Series) -> bool:
    """Whether numbers outweigh text, in cells or in variety, or the text is numbers with marks."""
    quantities = len(texts) >= 10 and bool(_units_of(texts.index))
    return quantities or (
        len(numbers) > 0
        and (
            len(numbers) >= texts.sum()
            or len(np.unique(numbers)) > len(texts)
            or all(re.match(LIMIT, text) for text in texts.index)
            or (
                len(np.unique(numbers)) > FEW_LEVELS
                and all(re.fullmatch(r"\W*[\d.,]+\W*", text) for text in texts.index)
            )
        )
    )


def _objections_to_codes(reader: ValueReader, used: dict[str, Values]) -> list[str]:
    columns = defaultdict(list)
    for name, values in used.items():
        if isinstance(values, np.ndarray):
            for code in find_codes(values, reader.gaps.codes(name, kept=True)):
                columns[code].append(name)
    objections = []
    for code, names in columns.items():
        name, entry, rows = names[0], f"{code:.12g}", used[names[0]] == code
        everywhere = (
            f" So do {listing(names[1:])}: {option('missing', entry)} holds for every column."
        )
        objection = code_objection(name, code, rows, reader.place(rows))
        objections.append(objection + everywhere * (len(names) > 1))
    return objections
