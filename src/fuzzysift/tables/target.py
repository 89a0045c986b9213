"""Reading the target: which rows have one, its classes, and which is the positive one."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.cells import Cells
from fuzzysift.tables.names import find, key, listing
from fuzzysift.tables.options import TableOptions, option
from fuzzysift.tables.values import ValueReader

MAX_CLASSES = 200
_POSITIVE = {"1", "yes", "y", "true", "positive", "pos", "+", "case", "malignant", "disease"}
_NEGATIVE = {"0", "no", "false", "negative", "neg", "control", "healthy", "benign", "normal"}


def labelled_rows(cells: Cells, options: TableOptions) -> Cells:
    unlabelled = ValueReader(cells, options).categories(options.target)[0].isna()
    if unlabelled.all():
        raise Refusal(f"The target {options.target!r} is empty. Change {option('target')}.")
    if not unlabelled.any():
        return cells
    note = f"Rows with no {options.target!r} are left out: {listing(cells.rows[unlabelled])}."
    return replace(cells, notes=[*cells.notes, note]).where(~unlabelled)


def read_labels(reader: ValueReader, options: TableOptions) -> tuple[pd.Categorical, list[str]]:
    labels, notes = reader.categories(options.target, options.match_case)
    numbers = None
    if options.target not in options.categorical:
        attempt = reader.try_numbers(options.target)
        numbers = attempt.values if attempt.strays.mean() < 0.5 else None
    _check_target(options.target, labels, numbers)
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


def positive_class(labels: pd.Categorical, options: TableOptions) -> str | None:
    """The class that was named, or that convention marks, or else the rarer of two."""
    classes = list(labels.categories)
    if len(classes) > 2:
        for name in ("positive", "threshold"):
            if getattr(options, name) is not None:
                raise Refusal(
                    f"{option(name)} needs two classes, and there are {len(classes)}. Drop it."
                )
        return None
    if options.positive is not None:
        return find(options.positive, classes, "class", option("positive"))
    sizes = labels.value_counts()
    return max(
        classes,
        key=lambda name: (key(name) not in _NEGATIVE, key(name) in _POSITIVE, -sizes[name], name),
    )
