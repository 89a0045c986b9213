"""A saved model applied to a table: what `predict` and `validate` share."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.core.design import find_units
from fuzzysift.core.errors import Refusal
from fuzzysift.core.outcome import Classes, Number, Survival
from fuzzysift.evaluation.predictions import Predictions, values_for
from fuzzysift.model import Model
from fuzzysift.model_archive import load_model
from fuzzysift.tables.names import listing
from fuzzysift.tables.options import CohortOptions, FileOptions, TableOptions
from fuzzysift.tables.training_summary import Unusual

# Why a row is not scored. Each follows a number of rows.
UNREADABLE = "could not be read"
UNLABELLED = "had no outcome"
TRAINED_ON = "equalled a training row"
SAME_GROUP = "shared a group with a training row"
UNKNOWN_CLASS = "had a class that the model does not know"
OTHER_UNIT = 6  # Follow-up this many times longer or shorter may be in days for weeks.
ONLY_THE_CARDS_COLUMNS = (
    "Only the columns that the card uses were read, so rows that it was trained on cannot be "
    "recognised. They would flatter any score."
)


class Cohort:
    """Arrays have an entry for each row that could be read, unless they say otherwise."""

    def __init__(self, model_path: Path, given: Mapping[str, Any], target: str | None) -> None:
        asked, saved = CohortOptions.model_validate(given), load_model(model_path)
        given = {name: value for name, value in given.items() if name in FileOptions.model_fields}
        self.model = model = _with_times(saved, asked)
        self.horizon_moved = model.horizon != saved.horizon
        try:
            new = model.read(given, target)
        except Refusal:  # A rule card may not need the column at fault.
            if (narrow := model.narrowed()) is model:
                raise
            self.model = model = narrow
            new = model.read(given, target)
            new.notes.append(ONLY_THE_CARDS_COLUMNS)
        self.new = new
        if not new.usable.any():
            raise Refusal(f"No {new.place} can be predicted. {self.first_problem()}")
        self.prepared = model.prepare(new.features[new.usable])
        self.features = self.prepared.set_axis(list(model.levels), axis=1)
        self.values = values_for(model.classifier, self.prepared, model.horizon)
        if model.kind == "classes":
            self.calls, known = model.call(self.values), list(model.classes_)
        else:
            self.calls, known = model.classifier.predict(self.prepared), model.statuses
        self.classes = np.array([str(label) for label in known], dtype=object)
        self.groups = None if new.groups is None else _own_group_for_gaps(new.groups[new.usable])

    def first_problem(self) -> str:
        new, at = self.new, np.flatnonzero(~self.new.usable)[0]
        return f"{new.place.title()} {new.rows[at]}: {new.problems[at]}"

    @cached_property
    def unusual(self) -> Unusual:
        summary = self.model.summary
        if summary is None:
            return Unusual(np.full(len(self.features), "", dtype=object), {}, {})
        units = None if self.groups is None else int(self.groups.max()) + 1
        # A column that a card does not read cannot make its predictions less sure.
        read = replace(self.model.narrowed().summary or summary, shapes=summary.shapes)
        return read.unusual(self.features, units, self.new.features[self.new.usable])

    def warnings(self) -> list[str]:
        """Sentences on what is unlike the training data."""
        reasons, columns, suspect = self.unusual
        lines = []
        if flagged := np.count_nonzero(reasons != ""):
            # A faulty spectrum is the cause of its unusual points, so it is named before them.
            leading = sorted(columns, key=lambda name: (name in self.features, -columns[name]))
            lines.append(
                f"Unlike the training data: {flagged:,} of {len(reasons):,} {self.new.place}s, "
                f"because of {listing(leading)}. Their predictions are less sure."
            )
        mostly = [name for name, outside in suspect.items() if outside > 0.5]
        partly = [name for name in suspect if name not in mostly]
        for names, words in (
            (mostly, "Most values of {} lie outside the training range."),
            (partly, "Many values of {} lie outside the training range or at its very end."),
        ):
            if names:
                lines.append(f"{words.format(listing(names))} Check their units.")
        return lines + self._doubt_on_times()

    def _doubt_on_times(self) -> list[str]:
        if self.model.kind != "survival" or self.new.amounts is None:
            return []
        now, then = np.fmax.reduce(self.new.amounts), self.model.follow_up
        if not (now > OTHER_UNIT * then or OTHER_UNIT * now < then):
            return []
        return [f"Follow-up ends at {now:.6g} here, and at {then:.6g} in training. Check its unit."]

    @cached_property
    def truth(self) -> pd.Categorical:
        if self.new.truth is None:
            raise self._lacking("target")
        return self.new.truth[self.new.usable]

    @cached_property
    def amounts(self) -> np.ndarray:
        """The true numbers, or the follow-up times."""
        if self.new.outcome_problem:
            raise Refusal(self.new.outcome_problem)
        if self.new.amounts is None:
            raise self._lacking("target" if self.model.kind == "number" else "time")
        return self.new.amounts[self.new.usable]

    def _lacking(self, role: str) -> Refusal:
        name = getattr(self.model.options, role, "")
        column = f"no column {name!r}" if name else f"no {role} that is known"
        return Refusal(f"The table has {column}. Name the column that holds it with --{role}.")

    def _without_outcome(self) -> dict[str, np.ndarray]:
        if self.model.kind == "number":
            return {UNLABELLED: np.isnan(self.amounts)}
        unknown = ~self.truth.isin(self.classes) & ~self.truth.isna()
        if self.model.kind == "classes":
            return {UNLABELLED: self.truth.isna(), UNKNOWN_CLASS: unknown}
        if unknown.any():  # The entries that both codings have may mean the opposite.
            raise Refusal(
                f"The event is coded in another way: {self.other_classes()}. Code it as in "
                f"training, with {self.classes[0]!r} for the event."
            )
        return {UNLABELLED: self.truth.isna() | np.isnan(self.amounts)}

    @cached_property
    def left_out(self) -> np.ndarray:
        """Why each row cannot be scored, or ""."""
        trained_on = self.model.was_trained_on(self.prepared)
        groups = np.arange(len(trained_on)) if self.groups is None else self.groups
        lacking = self._without_outcome()
        reasons = {
            UNLABELLED: lacking[UNLABELLED],
            TRAINED_ON: trained_on,
            SAME_GROUP: np.isin(groups, groups[trained_on]),
        } | lacking
        first = np.select(list(reasons.values()), range(len(reasons)), len(reasons))
        return np.array([*reasons, ""], dtype=object)[first]

    def predictions(self, rows: np.ndarray) -> Predictions:
        """Of the labelled rows in a mask. A class that the model lacks has probability 0."""
        units = find_units(self.features[rows], None if self.groups is None else self.groups[rows])
        if self.model.kind != "classes":
            measured: Any = Number(self.amounts[rows])
            if horizon := self.model.horizon:
                measured = Survival(self.truth[rows] == self.classes[0], measured.values, horizon)
            return Predictions.of_cohort(measured, self.values[rows], self.calls[rows], units)
        truth = self.truth[rows].remove_unused_categories()
        classes = pd.Index(self.classes).append(truth.categories.difference(self.classes))
        codes = classes.get_indexer(truth.categories)[truth.codes].astype(np.int64)
        positive = self.model.positive_code if len(classes) == 2 else None
        values = np.pad(self.values[rows], ((0, 0), (0, len(classes) - len(self.classes))))
        outcome = Classes(codes, classes.to_numpy(), positive)
        return Predictions.of_cohort(outcome, values.astype(float), self.calls[rows], units)

    def other_classes(self) -> str:
        known, found = listing(self.classes), listing(self.truth.dropna().unique())
        return f"the model knows {known}, and the table has {found}"


def _with_times(model: Model, asked: CohortOptions) -> Model:
    """With the column of times and the horizon that the user named, if any."""
    changes = asked.model_dump(include={"time", "horizon"}, exclude_none=True)
    if model.kind != "survival":
        if changes:
            raise Refusal(f"--{min(changes)} is for a model of the time to an event. Drop it.")
        return model
    options = (model.options or TableOptions(path="", target="")).model_copy(update=changes)
    end = model.follow_up
    if options.horizon is None or options.horizon > end:
        raise Refusal(f"Name a --horizon within the model's follow-up, which ends at {end:.10g}.")
    return replace(model, options=options)


def _own_group_for_gaps(groups: pd.Categorical) -> np.ndarray:
    codes = groups.codes.astype(np.int64)
    return pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]
