"""Reading the target: which rows have one, whether it is a number, and else its classes."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.cells import Cells, as_text
from fuzzysift.tables.missing import code_objection, find_codes
from fuzzysift.tables.names import as_number, find, listing, match_levels, same_numbers
from fuzzysift.tables.options import TableOptions, option
from fuzzysift.tables.values import ValueReader

MAX_CLASSES = 200
FEW_NUMBERS = 10  # Up to this many different numbers are classes.
MANY_CODES = 50  # More whole numbers than this are an amount, unless they count up from 0 or 1.
LONG_SCALE = 5  # From this many classes that are numbers, a note offers to take them as one.
_POSITIVE = {
    *("yes", "y", "true", "positive", "pos", "present", "case", "event", "abnormal"),
    *("malignant", "disease", "diseased", "cancer", "tumour", "tumor", "dead", "died", "death"),
    *("high", "mutant", "mutated", "ja", "oui", "sí", "sim"),
}
_NEGATIVE = {
    *("n", "control", "controls", "ctrl", "healthy", "benign", "normal", "alive", "censored"),
    *("asymptomatic", "wild", "wildtype", "wt"),
}
_SHORT_FORMS = {
    "y": "yes",
    "n": "no",
    "t": "true",
    "f": "false",
    "pos": "positive",
    "neg": "negative",
}
_NEGATION = {"no", "not", "non", "without", "false", "negative", "neg", "absent", "free", "none"}


class Target(NamedTuple):
    """The outcome's columns, as `LabelledTable` holds them."""

    labels: pd.Series
    positive: str | None
    notes: list[str]
    times: pd.Series | None = None
    horizon: float | None = None


def is_number(reader: ValueReader, options: TableOptions) -> bool:
    """Whether the target is an amount. Whole numbers that could as well be classes are refused."""
    name = options.target
    if options.number and (options.time or name in options.categorical):
        other = option("time") if options.time else option("categorical", name)
        raise Refusal(f"The target cannot be read both by {option('number')} and by {other}.")
    if options.horizon and not options.time:
        raise Refusal(f"{option('horizon')} needs a column of times: add {option('time')}.")
    if options.number or options.time or name in options.categorical:
        return options.number
    attempt = reader.try_numbers(name)
    values = attempt.values[np.isfinite(attempt.values)]
    distinct = np.unique(values)
    if attempt.strays.sum() >= len(values) or len(distinct) <= FEW_NUMBERS:
        return False
    if (distinct % 1 > 0).any() or len(distinct) > min(MAX_CLASSES, len(values) / 2):
        return True
    recurring = len(distinct) <= len(values) / 5
    counted = distinct[0] in (0, 1) and (np.diff(distinct) == 1).all()
    if counted or (recurring and len(distinct) <= MANY_CODES):
        raise Refusal(
            f"The target {name!r} has {len(distinct):,} different whole numbers. If they are "
            f"amounts, add {option('number')}. If they stand for classes, add "
            f"{option('categorical', name)}."
        )
    return True


def labelled_rows(cells: Cells, options: TableOptions, numbers: np.ndarray | None) -> Cells:
    """The rows that have a target, with a note on the others. It may have been read as numbers."""
    name = options.target
    unlabelled = pd.isna(
        ValueReader(cells, options).categories(name)[0] if numbers is None else numbers
    )
    entries = as_text(cells.columns[cells.names.index(name)]).filter(unlabelled).value_counts()
    counts = {entry["values"]: entry["counts"] for entry in entries.to_pylist() if entry["values"]}
    hint = ""
    if counts and numbers is None:
        commonest = max(counts, key=counts.__getitem__)
        hint = (
            f" These entries count as missing: {listing(counts)}. If one is a class, add "
            f"{option('not_missing', f'{name}={commonest}')}."
        )
    if unlabelled.all():
        raise Refusal(f"The target {name!r} is empty. Change {option('target')}.{hint}")
    note = f"Rows with no {name!r} are left out: {listing(cells.rows[unlabelled])}.{hint}"
    cells = cells.where(~unlabelled, note)
    if (hint or (options.time and unlabelled.any())) and len(
        ValueReader(cells, options).categories(name, True)[0].categories
    ) == 1:
        if options.time:
            raise Refusal(
                f"The target {name!r} has one entry, and is missing in {unlabelled.sum():,} rows. "
                "If those had no event, write 0 there: without them, every row would have the "
                f"same fate. If their fate is unknown, remove them.{hint}"
            )
        raise Refusal(f"The target {name!r} has only one class. {note}")
    return cells


def read_measurements(reader: ValueReader, name: str) -> np.ndarray:
    """A column of the outcome as numbers and gaps."""
    values = reader.numbers(name)
    _refuse_codes(reader, name, values)
    return values


def _refuse_codes(reader: ValueReader, name: str, values: np.ndarray) -> None:
    for code in find_codes(values, reader.gaps.codes(name, kept=True)):
        raise Refusal(code_objection(name, code, values == code, reader.place(values == code)))


def read_number(values: np.ndarray, options: TableOptions) -> Target:
    name = options.target
    if np.ptp(values) == 0:
        raise Refusal(f"The target {name!r} is {values[0]:g} in every row. It must vary.")
    for flag in ("positive", "threshold"):
        if getattr(options, flag) is not None:
            raise Refusal(f"{option(flag)} needs two classes, and {name!r} is a number. Drop it.")
    notes = []
    if not options.number and not (values % 1).any():
        notes.append(
            f"The target {name!r} is taken as a number. If it stands for classes, add "
            f"{option('categorical', name)}."
        )
    return Target(pd.Series(values, name=name), None, notes)


def read_classes(reader: ValueReader, options: TableOptions) -> Target:
    name = options.target
    labels, notes = reader.categories(name, options.match_case)
    _check_classes(name, labels)
    as_spelt = name in options.categorical or options.match_case
    if not as_spelt and (twins := _twins(list(labels.categories))):
        raise Refusal(
            f"In the target {name!r}, {listing(twins[0])} could be one class or several. Spell "
            f"each class in one way, or keep them all apart with {option('categorical', name)}."
        )
    numbered = all(as_number(label) is not None for label in labels.categories)
    if numbered and name not in options.categorical:
        _refuse_codes(reader, name, reader.try_numbers(name).values)
    if numbered and len(labels.categories) >= LONG_SCALE and name not in options.categorical:
        notes.append(
            f"The target {name!r} is taken as {len(labels.categories)} classes. If its numbers are "
            f"amounts, add {option('number')}."
        )
    positive, more = _positive_class(labels, options)
    return Target(pd.Series(labels, name=name).astype(str), positive, notes + more)


def _twins(classes: list[str]) -> list[list[str]]:
    """Classes that may be spellings of one: `1` and `01`, or `Y` and `Yes`."""
    spelt = {name.casefold(): name for name in classes}
    pairs = [pair for pair in _SHORT_FORMS.items() if spelt.keys() >= set(pair)]
    return same_numbers(classes) + [[spelt[short], spelt[full]] for short, full in pairs]


def _check_classes(name: str, labels: pd.Categorical) -> None:
    classes = len(labels.categories)
    if classes == 1:
        raise Refusal(
            f"The target {name!r} has only one class, {labels.categories[0]!r}. At least two are "
            f"needed: add rows of another, or change {option('target')}."
        )
    if classes > min(MAX_CLASSES, max(10, len(labels) / 2)):
        raise Refusal(
            f"The target {name!r} has {classes:,} classes in {len(labels):,} rows. The limit is "
            f"{MAX_CLASSES}, with two rows each on average. Merge classes, or change "
            f"{option('target')}."
        )


def _positive_class(labels: pd.Categorical, options: TableOptions) -> tuple[str | None, list[str]]:
    """The class that was named, or that convention marks, or else the rarer of two, and a note."""
    classes = list(labels.categories)
    if len(classes) > 2:
        for name in ("positive", "threshold"):
            if getattr(options, name) is not None:
                raise Refusal(
                    f"{option(name)} needs two classes, and there are {len(classes)}. Drop it."
                )
        return None, []
    if options.positive is not None:
        return named_class(classes, options), []
    sizes = labels.value_counts()
    leanings = {name: leaning(name, other) for name, other in (classes, classes[::-1])}
    negative, positive = sorted(classes, key=lambda name: (leanings[name], -sizes[name], name))
    why = "by its name" if leanings[positive] > leanings[negative] else "the rarer one"
    if leanings[positive] == leanings[negative] and sizes[positive] == sizes[negative]:
        why = "the later one in the alphabet"
    return positive, [
        f"The positive class is {positive!r}, {why}. Sensitivity and risks refer to it. For the "
        f"other, add {option('positive', negative)}."
    ]


def named_class(classes: list[str], options: TableOptions) -> str:
    """The one that the option `positive` names."""
    name = str(options.positive)
    [at] = match_levels([name], classes, options.match_case)
    return classes[at] if at >= 0 else find(name, classes, "class", option("positive"))


def leaning(name: str, other: str) -> int:
    """Above 0 for a name that says something is there, and below for one that says it is not."""
    if (number := as_number(name)) is not None:
        # Beside 2, a 1 means yes on a form, but alive or benign in many a registry.
        return -1 if number <= 0 else int(number == 1 and (as_number(other) or 0) <= 1)
    if (name.casefold(), other.casefold()) == ("t", "f"):
        return 1
    own, others = (re.findall(r"[^\W\d_]+", _spaced(text).casefold()) for text in (name, other))
    side = -1 if _NEGATIVE.intersection(own) else int(bool(_POSITIVE.intersection(own)))
    prefixed = "".join(own) in (prefix + "".join(others) for prefix in ("non", "no", "not", "un"))
    if prefixed and others:
        return 2 if leaning(other, "") < 0 else -2
    if _NEGATION.intersection(own):
        return 2 if side < 0 and own[0] in ("not", "non") else -2  # As in "not healthy".
    signs = re.sub(r"[()\s]", "", name)
    return 2 * (signs.endswith("+") - signs.endswith(("-", "−", "–"))) or side


def _spaced(name: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", name)
