"""Checks that stop a table whose results would be meaningless or flattering."""

import shlex
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fuzzysift.core.errors import Refusal
from fuzzysift.core.outcome import Classes, Number, Survival
from fuzzysift.tables.conditions import all_but
from fuzzysift.tables.follow_up import find_event_flags, find_follow_up
from fuzzysift.tables.leaks import Leaks, count_units, find_leaks
from fuzzysift.tables.names import listing
from fuzzysift.tables.options import TableOptions, option
from fuzzysift.tables.outcome_leaks import find_number_leaks, find_survival_leaks
from fuzzysift.tables.repeats import Repeat, find_repeat
from fuzzysift.tables.spectra import axis_columns
from fuzzysift.tables.values import Values

FEWEST_UNITS = 3  # Of a class: one to test, one to validate and one to learn from.
MOST_ALIKE = 10  # Objections of one kind that are shown.


@dataclass(frozen=True)
class Evidence:
    """All that was read of a table. Rows without a target are gone already."""

    options: TableOptions  # With columns spelt as in the header. `keep` includes `adjust`.
    folds: int
    outcome: Classes | Number | Survival
    groups: pd.Categorical | None
    sites: pd.Categorical | None
    units: np.ndarray  # Rows tied by a group or by being copies, coded 0, 1, ...
    features: pd.DataFrame  # Before preprocessing, indexed by the rows' numbers in the file.
    unused: dict[str, Values]  # Columns that were left out as IDs, dates or free text.
    ignored: dict[str, Values]  # Columns that the user left out.
    objections: list[str]  # Those found in reading. Their columns are not among the above.


def check(table: Evidence) -> list[str]:
    """Return notes on the table, or refuse it with every objection at once."""
    options, codes = table.options, table.outcome.strata.astype(np.int64)
    objections, notes = _check_units(table, codes)
    # Each column is objected to once, for its likeliest fault.
    settled = set(options.keep)
    if times := [name for name in _follow_up_times(table) if name not in settled]:
        objections.append(_follow_up_objection(times, options))
        settled.update(times)
    if isinstance(table.outcome, Number):
        flags = [n for n in find_event_flags(table.features, options.target) if n not in settled]
        objections += [_censoring_objection(name, options.target) for name in flags[:1]]
        settled.update(flags[:1])
    if repeat := _find_repeat(table, codes):
        objections.append(_repeat_objection(repeat, options))
        settled.add(repeat.name)
    leaks = _find_leaks(table)
    if whole := [name for name in leaks.whole if name not in settled]:
        objections.append(_leak_objection(whole))
    objections += [
        _class_objection(name, options.target, table.outcome.y[codes == code][0])
        for name, code in leaks.of_one_class.items()
        if name not in settled
    ][:MOST_ALIKE]
    _refuse(table.objections + objections)
    if strong := leaks.whole + leaks.easy:
        notes.append(
            f"Alone, each of these columns predicts almost every row: {listing(strong)}. "
            "The results hold only if they are known before the outcome is."
        )
    return notes


def _follow_up_times(table: Evidence) -> list[str]:
    outcome = table.outcome
    if isinstance(outcome, Number):
        return []
    if isinstance(outcome, Survival):
        labels = pd.Categorical(np.where(outcome.event, "event", "censored"))
        return find_follow_up(table.features, "event", labels, "event")
    labels = pd.Categorical.from_codes(outcome.codes, outcome.classes)
    positive = None if outcome.positive is None else outcome.classes[outcome.positive]
    return find_follow_up(table.features, outcome.name, labels, positive)


def _find_leaks(table: Evidence) -> Leaks:
    if isinstance(table.outcome, Number):
        return find_number_leaks(table.features, table.outcome, table.units)
    if isinstance(table.outcome, Survival):
        return find_survival_leaks(table.features, table.outcome, table.units)
    return find_leaks(table.features, table.outcome.codes, table.units)


def _refuse(objections: list[str]) -> None:
    if len(objections) == 1:
        raise Refusal(objections[0])
    if objections:
        lines = [f"{number}. {text}" for number, text in enumerate(objections, 1)]
        raise Refusal("\n".join([f"There are {len(lines)} things to settle first.", *lines]))


def _check_units(table: Evidence, codes: np.ndarray) -> tuple[list[str], list[str]]:
    """Objections and notes on whether there are enough independent rows or groups."""
    group = table.options.group
    kind = f"independent groups in {group!r}" if group else "distinct rows"
    if (count := table.units.max() + 1) < table.folds:
        return [
            f"The table has {count} {kind}, fewer than the {table.folds} folds. Duplicate "
            f"rows count as one{', and join their groups' if group else ''}. Add data, or "
            f"lower {option('folds')}."
        ], []
    timed = isinstance(table.outcome, Survival)
    if timed and (count := count_units(codes, table.units)[-1]) < table.folds:
        return [
            f"The event is in {count} {kind}, fewer than the {table.folds} folds. Add data, or "
            f"lower {option('folds')}."
        ], []
    if not isinstance(table.outcome, Classes):
        return [], []
    counts = count_units(codes, table.units)
    rare = table.outcome.classes[counts < FEWEST_UNITS]
    if len(counts) - len(rare) < 2:
        return [
            f"Class {rare[0]!r} has too few {kind} to learn from and to test: "
            f"{counts[counts < FEWEST_UNITS][0]}. At least two classes need {FEWEST_UNITS} each. "
            "Add data, or merge classes."
        ], []
    note = f"Classes with fewer than {FEWEST_UNITS} {kind} can hardly be learned: {listing(rare)}."
    return [], [note] if len(rare) else []


def _find_repeat(table: Evidence, codes: np.ndarray) -> Repeat | None:
    """Leaving an ID out does not make its rows independent, so unused columns are searched too."""
    options = table.options
    if options.independent_rows:
        return None
    vouched = {*options.keep, *axis_columns(table.features)}
    used = {name: column.values for name, column in table.features.items() if name not in vouched}
    columns = table.unused | table.ignored | used
    if options.group and table.groups is not None and not options.group_pattern:
        columns[options.group] = table.groups
    return find_repeat(columns, table.features, codes, table.units)


def _repeat_objection(repeat: Repeat, options: TableOptions) -> str:
    name, remedy = repeat.name, option("group", repeat.name)
    if repeat.pattern:
        seen = f"names visits or replicates of one patient, such as {listing(repeat.example)}"
        remedy += f" with {option('group_pattern', repeat.pattern)}"
    else:
        seen = "looks like a patient or sample ID with repeated rows"
    if options.group and options.group != name:
        seen += f" in different groups of {options.group!r}"
    if repeat.alike:
        seen += ", and those rows are much more alike than others"
    advice = [f"Use {remedy}."]
    if not repeat.named and not repeat.pattern:
        advice.append(f"If it names centres or batches, use {option('site', name)}.")
    if not repeat.pattern and name not in options.ignore:
        advice.append(f"If it is a measurement, add {option('keep', name)}.")
    return (
        f"Column {name!r} {seen}. Testing on a patient who was also trained on flatters every "
        f"score. {' '.join(advice)} If the rows are independent, add {option('independent_rows')}."
    )


def _follow_up_objection(names: list[str], options: TableOptions) -> str:
    offer = f"To predict the time to the event, add {option('time', names[0])}. Or else leave"
    return (
        f"{_subject(names)} looks like follow-up time. Follow-up ends at the event, so its length "
        f"tells of {options.target!r} and is not known when a prediction is needed. "
        f"{'Leave' if options.time else offer} it out with {_for_each('ignore', names)}. If it is "
        f"known at the start, add {option('keep', names[0])}."
    )


def _censoring_objection(name: str, target: str) -> str:
    return (
        f"The target {target!r} looks like follow-up time, and {name!r} like the event that ends "
        "it. As a plain number, the time of a row that was only last seen would count as that of "
        f"an event. Use {option('target', name)} with {option('time', target)}. If {name!r} is "
        f"known at the start, add {option('keep', name)}."
    )


def _leak_objection(names: list[str]) -> str:
    return (
        f"{_subject(names)} gives the target away: alone it predicts almost every row. If it is "
        "derived from the target or known only afterwards, leave it out with "
        f"{_for_each('ignore', names)}. If it is a patient ID, name it with {option('group')}. "
        f"If it is an honest measurement, add {option('keep', names[0])}."
    )


def _class_objection(name: str, target: str, label: str) -> str:
    return (
        f"Column {name!r} gives the class {label!r} away: one of its values marks those rows and "
        "hardly any other. If they are no real samples, such as quality controls, leave the rows "
        f"out with {option('where', all_but(target, label))}. "
        f"If the column is derived from the class, leave it out with {option('ignore', name)}. "
        f"If it is an honest measurement, add {option('keep', name)}."
    )


def _subject(names: list[str]) -> str:
    return f"{'Column' if len(names) == 1 else 'Each of the columns'} {listing(names, 20)}"


def _for_each(role: str, names: list[str]) -> str:
    """The option once for each column, ready to be copied."""
    earlier = [f"--{role} {shlex.quote(name)}" for name in names[:20][:-1]]
    return " ".join([*earlier, option(role, names[:20][-1])])
