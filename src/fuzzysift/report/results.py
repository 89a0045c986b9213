"""All that is known about one dataset, and what a section of its report declares."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from fuzzysift.evaluation.description import parts_of
from fuzzysift.evaluation.measures import CHOICES, METRICS
from fuzzysift.evaluation.names import GUESSES
from fuzzysift.report.document import Block
from fuzzysift.tables.labelled import stored_outcome

ANY_OUTCOME = tuple(GUESSES)


@dataclass(frozen=True)
class Results:
    facts: dict[str, Any]  # From cleaning: name, own, target, group, positive and notes.
    features: pd.DataFrame
    rows: pd.DataFrame  # label, source_row, and perhaps group and time.
    # The workflow gives `study`, a user's `options`, and each artifact that the rule `section`
    # takes: its frame by its name, and its facts as `NAME_facts`.
    inputs: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.inputs[name]

    @property
    def kind(self) -> str:
        return self.facts.get("outcome", "classes")

    @cached_property
    def outcome(self) -> Any:
        return stored_outcome(self.rows, self.facts)

    @property
    def leading(self) -> str:
        """The metric that findings quote."""
        return CHOICES[self.kind].overall[0]

    @property
    def leading_title(self) -> str:
        return METRICS[self.leading].title

    @property
    def guess(self) -> str:
        """The method that knows nothing of the features."""
        return GUESSES[self.kind]

    @property
    def horizon(self) -> str:
        return f"{self.facts['time']} = {self.facts['horizon']:.10g}"

    @cached_property
    def labels(self) -> pd.Series:
        """Each row's class. For figures and tables, the other outcomes are cut into parts."""
        if self.kind == "classes":
            return self.rows["label"]
        labels = pd.Series("", self.rows.index, name="label")
        for name, rows in parts_of(self.outcome):
            labels[rows] = name
        return labels

    @property
    def classes(self) -> list[str]:
        return sorted(self.labels.unique())

    @property
    def external(self) -> bool:
        """Whether a saved model is being tried on another cohort."""
        return "study" not in self.inputs

    @property
    def positive(self) -> str | None:
        """Of two classes, the one that results refer to. A cohort may lack some of a model's."""
        if self.kind != "classes":
            return None
        known = len(self["assessment"].confusion) if "assessment" in self.inputs else 0
        return self.facts["positive"] if (known or len(self.classes)) == 2 else None

    @property
    def event(self) -> str:
        """What is predicted, in the table's own words."""
        target = self.facts["target"]
        named = self.facts["positive"] if self.kind == "survival" else self.positive
        return target if named is None else f"{target} = “{named}”"


class Section(NamedTuple):
    """It applies where all that it `reads` is among the inputs. With no blocks it is not shown."""

    anchor: str
    title: str
    reads: tuple[str, ...]
    blocks: Callable[[Results], list[Block]]
    findings: Callable[[Results], list[str]] = lambda _: []  # Sentences for the opening.
    methods: Callable[[Results], list[str]] = lambda _: []  # Sentences for the Methods paragraph.
    outcomes: tuple[str, ...] = ("classes",)
    own_only: bool = False  # Whether it is left out for the catalogue's datasets.

    def applies(self, results: Results) -> bool:
        wanted = results.kind in self.outcomes and (results.facts["own"] or not self.own_only)
        return wanted and all(name in results.inputs for name in self.reads)


def pick(frame: pd.DataFrame, **values: Any) -> pd.DataFrame:
    """The rows that have these values. A list stands for any of its items."""
    for column, value in values.items():
        frame = frame[frame[column].isin(value if isinstance(value, list) else [value])]
    return frame
