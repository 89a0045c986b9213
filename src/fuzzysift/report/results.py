"""All that is known about one dataset, and what a section of its report declares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from fuzzysift.report.document import Block


@dataclass(frozen=True)
class Results:
    facts: dict[str, Any]  # From cleaning: name, own, target, group, positive and notes.
    features: pd.DataFrame
    rows: pd.DataFrame  # label, source_row, and perhaps group.
    # The workflow gives `study`, a user's `options`, and each artifact that the rule `section`
    # takes: its frame by its name, and its facts as `NAME_facts`.
    inputs: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.inputs[name]

    @property
    def labels(self) -> pd.Series:
        return self.rows["label"]

    @property
    def classes(self) -> list[str]:
        return sorted(self.labels.unique())


class Section(NamedTuple):
    """It applies where all that it `reads` is among the inputs. With no blocks it is not shown."""

    anchor: str
    title: str
    reads: tuple[str, ...]
    blocks: Callable[[Results], list[Block]]
    findings: Callable[[Results], list[str]] = lambda _: []  # Sentences for the opening.
    methods: Callable[[Results], list[str]] = lambda _: []  # Sentences for the Methods paragraph.
    outcomes: tuple[str, ...] = ("classes",)

    def applies(self, results: Results) -> bool:
        kind = results.facts.get("outcome", "classes")
        return kind in self.outcomes and all(name in results.inputs for name in self.reads)


def pick(frame: pd.DataFrame, **values: Any) -> pd.DataFrame:
    """The rows that have these values. A list stands for any of its items."""
    for column, value in values.items():
        frame = frame[frame[column].isin(value if isinstance(value, list) else [value])]
    return frame
