"""Reading a column of new rows as numbers, by the sizes and the unit that training showed."""

import numpy as np
import pyarrow.compute as pc

from fuzzysift.tables.cells import as_text
from fuzzysift.tables.missing import are_codes, offer
from fuzzysift.tables.numerals import DOUBTFUL, OTHER, unit_key
from fuzzysift.tables.options import option
from fuzzysift.tables.values import LARGEST, Spelt, ValueReader, stray_remedy, two_readings

_SLACK = 2  # A value may lie this many times beyond the training sizes and still be usual.
_ANSWERS = {"true": 1, "false": 0, "yes": 1, "no": 0, "y": 1, "n": 0}
_LEAST_PERCENT = 5  # Where training stayed above this, a bare 0.55 is far likelier to mean 55%.


def read_numbers(
    reader: ValueReader, name: str, seen: np.ndarray, unit: str, problems: np.ndarray
) -> np.ndarray:
    """The column's numbers. A cell that is none becomes a gap, and its row gets a problem."""
    column, plain = reader.columns[name], reader.plain(name)
    faults: dict[int, str] = {}
    if plain and _leaves_no_doubt(reader, name, plain.mark, seen):
        values = reader.without_codes(name, plain.values)
    else:
        spelt = reader.spelt(name)
        numbers, by_entry = _read_entries(reader, name, spelt, seen, unit)
        values = numbers[spelt.codes]
        faulty = np.flatnonzero(np.isin(spelt.codes, list(by_entry)))
        faults = {int(row): by_entry[spelt.codes[row]] for row in faulty}
    for row in np.flatnonzero(np.abs(values) > LARGEST):
        entry = as_text(column[row : row + 1])[0].as_py()
        faults[int(row)] = f"Column {name!r} has the huge value {entry}. {stray_remedy([entry])}"
    for row in np.flatnonzero(are_codes(values, seen.min(), seen.max())) if len(seen) else []:
        if values[row] not in reader.gaps.codes(name, kept=True):
            entry = f"{values[row]:.12g}"
            faults[int(row)] = (
                f"In {name!r}, {entry} looks like a code for missing. Add {offer(name, entry)}, "
                f"or {option('not_missing', f'{name}={entry}')} if it is real."
            )
    if unit == "%" and len(seen) and seen.min() >= _LEAST_PERCENT:
        for row in np.flatnonzero((values > 0) & (values <= 1)):
            if "%" not in (entry := as_text(column[row : row + 1])[0].as_py()):
                faults[int(row)] = (
                    f"Column {name!r} has {entry}, and the model learned from percentages. Write "
                    f"{100 * values[row]:.12g} or {values[row]:.12g}%, whichever is meant."
                )
    if faults:
        values = values.copy()
    for at, fault in faults.items():
        values[at], problems[at] = np.nan, problems[at] or fault
    return values


def _leaves_no_doubt(reader: ValueReader, name: str, mark: str, seen: np.ndarray) -> bool:
    """Whether a plain column's `mark` is surely a decimal mark, which spares the slow way."""
    if not mark or reader.told_mark(mark) == mark:
        return True
    thousands = (np.abs(seen) * _SLACK >= 1000).any()
    if mark == reader.usual_mark and not thousands and not reader.told_mark(mark):
        return True
    return not pc.match_substring_regex(reader.columns[name], DOUBTFUL).true_count


def _read_entries(
    reader: ValueReader, name: str, spelt: Spelt, seen: np.ndarray, unit: str
) -> tuple[np.ndarray, dict[int, str]]:
    """Each distinct entry's number, and what is wrong with those that have none."""
    readings, values, faults = spelt.readings, spelt.readings.either, {}
    for mark in OTHER:
        if (doubtful := readings.doubtful(mark)).any():
            values[doubtful] = _by_size(reader, mark, spelt, seen)[doubtful]
    for at in np.flatnonzero(~spelt.gaps & (np.isnan(values) | (readings.units != ""))):
        entry = spelt.entries[at].as_py()
        if np.isnan(readings.either[at]):
            if entry.casefold() in _ANSWERS and len(seen) and np.isin(seen, [0, 1]).all():
                values[at] = _ANSWERS[entry.casefold()]
            else:
                faults[at] = (
                    f"Column {name!r} should hold numbers, but has {entry[:60]!r}. "
                    f"{stray_remedy([entry])}"
                )
        elif np.isnan(values[at]):
            faults[at] = two_readings(name, entry)
        elif unit_key(readings.units[at]) != unit_key(unit):
            learned = f"numbers in {unit}" if unit else "plain numbers"
            faults[at] = (
                f"Column {name!r} has {entry!r}, and the model learned from {learned}. Convert "
                "the value if need be, and drop its unit."
            )
    return reader.without_codes(name, values), {int(at): fault for at, fault in faults.items()}


def _by_size(reader: ValueReader, mark: str, spelt: Spelt, seen: np.ndarray) -> np.ndarray:
    """Entries like `1{mark}234` in the reading that has the size seen in training, or NaN."""
    readings = spelt.readings
    if told := reader.told_mark(mark):
        return readings.under(told)
    usual, unusual = reader.usual_mark, OTHER[reader.usual_mark]
    expected, other = readings.under(usual), readings.under(unusual)
    expected_misses, other_misses = _distance(expected, seen), _distance(other, seen)
    values = np.where(other_misses < expected_misses, other, expected)
    if mark == usual:  # A decimal mark where one is expected gives way only to a usual size.
        values = np.where(other_misses > 0, expected, values)
    proven = {one for one in OTHER if readings.proves(one).any()}
    if reader.commas_delimit and mark in proven & {usual}:
        values[values != expected] = np.nan  # More likely, the column's unit has changed.
    both_fit = (expected_misses == 0) & (other_misses == 0)
    if mark == usual or reader.commas_delimit:
        values[both_fit & (unusual in proven)] = np.nan
    elif len(seen) and (seen == np.rint(seen)).all():
        values[both_fit] = readings.under(OTHER[mark])[both_fit]
    elif both_fit.any():
        shown = proven or reader.shown_marks
        values[both_fit] = readings.under(min(shown))[both_fit] if len(shown) == 1 else np.nan
    return values


def _distance(values: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """How far the values' sizes lie outside the usual ones, on a log scale."""
    if not seen.any():
        return np.zeros(len(values))
    sizes, tiny = np.abs(seen), np.finfo(float).tiny
    least = 0 if seen.min() < 0 < seen.max() else sizes.min()
    logs = np.log(np.abs(values).clip(tiny))
    usual = np.log([max(least / _SLACK, tiny), sizes.max() * _SLACK])
    return np.abs(logs - logs.clip(*usual))
