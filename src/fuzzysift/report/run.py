"""The results of all of a run's datasets, as the summary and the paper report take them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from fuzzysift.evaluation.scoring import SUBSET_KEYS, pool_subsets
from fuzzysift.tables.sources import DATASETS


@dataclass(frozen=True)
class Run:
    # By name: the folder, facts from cleaning, settings, findings and rendered parts.
    sections: dict[str, dict[str, Any]]
    failures: dict[str, str]
    # Each frame has a `dataset` column.
    metrics: pd.DataFrame
    scores: pd.DataFrame
    selection: pd.DataFrame
    ranges: pd.DataFrame

    @cached_property
    def subsets(self) -> pd.DataFrame:
        """`selection`, pooled over folds or seeds."""
        if self.selection.empty:
            return pd.DataFrame(columns=["dataset", *SUBSET_KEYS], dtype=str)
        by_dataset = self.selection.groupby("dataset", sort=False)
        return pd.concat(pool_subsets(rows).assign(dataset=name) for name, rows in by_dataset)

    def of_kind(self, kind: str) -> "Run":
        """The datasets with one kind of outcome. Scores of different kinds cannot be compared."""
        sections = {name: one for name, one in self.sections.items() if one["outcome"] == kind}
        frames = self.metrics, self.scores, self.selection, self.ranges
        return Run(sections, {}, *(frame[frame["dataset"].isin(sections)] for frame in frames))

    def title(self, name: str) -> str:
        return name if self.sections[name]["own"] else DATASETS[name].title

    def folds(self, name: str) -> int:
        return self.sections[name]["study"]["folds"]
