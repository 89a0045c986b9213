"""The results of all of a run's datasets, as the summary and the paper report take them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from fuzzysift.evaluation.scoring import pool_subsets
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
        by_dataset = self.selection.groupby("dataset", sort=False)
        return pd.concat(pool_subsets(rows).assign(dataset=name) for name, rows in by_dataset)

    def title(self, name: str) -> str:
        return name if self.sections[name]["own"] else DATASETS[name].title

    def folds(self, name: str) -> int:
        return self.sections[name]["study"]["folds"]
