"""Reading the target: which rows have one, its classes, and which is the positive one."""

import re

import numpy as np
import pandas as pd

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.cells import Cells, as_text
from fuzzysift.tables.names import as_number, find, listing, match_levels, same_numbers
from fuzzysift.tables.options import TableOptions, option
from fuzzysift.tables.values import ValueReader

MAX_CLASSES = 200
_POSITIVE = {
    *("yes", "y", "true", "positive", "pos", "present", "case", "event", "abnormal"),
    *("malignant", "disease", "diseased", "cancer", "tumour", "tumor", "dead", "died", "death"),
}
_NEGATIVE = {"n", "control", "controls", "ctrl", "healthy", "benign", "normal", "alive", "censored"}
_NEGATION = {"no", "not", "non", "without", "false", "negative", "neg", "absent", "free", "none"}


def labelled_rows(cells: Cells, options: TableOptions) -> Cells:
    """The rows that have a target, with a note on the others."""
    name = options.target
    unlabelled = ValueReader(cells, options).categories(name)[0].isna()
    entries = as_text(cells.columns[cells.names.index(name)]).filter(unlabelled).value_counts()
    counts = {entry["values"]: entry["counts"] for entry in entries.to_pylist() if entry["values"]}
    hint = ""
    if counts:
        commonest = max(counts, key=counts.__getitem__)
        hint = (
            f" These entries count as missing: {listing(counts)}. If one is a class, add "
            f"{option('not_missing', f'{name}={commonest}')}."
        )
    if unlabelled.all():
        raise Refusal(f"The target {name!r} is empty. Change {option('target')}.{hint}")
    note = f"Rows with no {name!r} are left out: {listing(cells.rows[unlabelled])}.{hint}"
    cells = cells.where(~unlabelled, note)
    if hint and len(ValueReader(cells, options).categories(name, True)[0].categories) == 1:
        raise Refusal(f"The target {name!r} has only one class. {note}")
    return cells


def read_labels(reader: ValueReader, options: TableOptions) -> tuple[pd.Categorical, list[str]]:
    name = options.target
    labels, notes = reader.categories(name, options.match_case)
    numbers = None
    if name not in options.categorical:
        attempt = reader.try_numbers(name)
        numbers = attempt.values if attempt.strays.mean() < 0.5 else None
    _check_target(name, labels, numbers)
    as_spelt = name in options.categorical or options.match_case
    if not as_spelt and (twins := same_numbers(labels.categories)):
        raise Refusal(
            f"In the target {name!r}, {listing(twins[0])} could be one class or several. Spell "
            f"each class in one way, or keep them all apart with {option('categorical', name)}."
        )
    return labels, notes


def _check_target(name: str, labels: pd.Categorical, numbers: np.ndarray | None) -> None:
    """The target must hold classes. `numbers` are its values, if it may be a measurement."""
    classes = len(labels.categories)
    if classes == 1:
        raise Refusal(
            f"The target {name!r} has only one class, {labels.categories[0]!r}. At least two are "
            f"needed: add rows of another, or change {option('target')}."
        )
    if numbers is not None:
        measured = (numbers % 1 > 0).any() or classes > len(labels) / 5
        if classes > (10 if measured else 20):
            raise Refusal(
                f"The target {name!r} looks continuous: it has {classes:,} different numbers. "
                "fuzzysift predicts classes, so cut it into some in a new column. If the numbers "
                f"are classes, add {option('categorical', name)}."
            )
    if classes > min(MAX_CLASSES, max(10, len(labels) / 2)):
        raise Refusal(
            f"The target {name!r} has {classes:,} classes in {len(labels):,} rows. The limit is "
            f"{MAX_CLASSES}, with two rows each on average. Merge classes, or change "
            f"{option('target')}."
        )


def positive_class(labels: pd.Categorical, options: TableOptions) -> tuple[str | None, list[str]]:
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
        [at] = match_levels([options.positive], classes, options.match_case)
        if at < 0:
            return find(options.positive, classes, "class", option("positive")), []
        return classes[at], []
    sizes = labels.value_counts()
    leanings = {name: _leaning(name, other) for name, other in (classes, classes[::-1])}
    negative, positive = sorted(classes, key=lambda name: (leanings[name], -sizes[name], name))
    why = "by its name" if leanings[positive] > leanings[negative] else "the rarer one"
    if leanings[positive] == leanings[negative] and sizes[positive] == sizes[negative]:
        why = "the later one in the alphabet"
    return positive, [
        f"The positive class is {positive!r}, {why}. Sensitivity and risks refer to it. For the "
        f"other, add {option('positive', negative)}."
    ]


def _leaning(name: str, other: str) -> int:
    """Above 0 for a name that says something is there, and below for one that says it is not."""
    if (number := as_number(name)) is not None:
        return -1 if number <= 0 else int(number == 1)
    own, others = (re.findall(r"[^\W\d_]+", _spaced(text).casefold()) for text in (name, other))
    leaning = -1 if _NEGATIVE.intersection(own) else int(bool(_POSITIVE.intersection(own)))
    prefixed = "".join(own) in (prefix + "".join(others) for prefix in ("non", "no", "not", "un"))
    if prefixed and others:
        return 2 if _leaning(other, "") < 0 else -2
    if _NEGATION.intersection(own):
        return 2 if leaning < 0 and own[0] in ("not", "non") else -2  # As in "not healthy".
    signs = re.sub(r"[()\s]", "", name)
    return 2 * (signs.endswith("+") - signs.endswith(("-", "−", "–"))) or leaning


def _spaced(name: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", name)
