"""A cleaned table and its splits, as stages store and load them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.core.design import Design
from fuzzysift.core.outcome import Classes
from fuzzysift.evaluation.names import LEAK_FREE, PUBLISHED
from fuzzysift.evaluation.splits import Split
from fuzzysift.stages import artifacts
from fuzzysift.stages.job import Job
from fuzzysift.tables.labelled import stored_outcome

UNUSED, TRAIN, TEST = 0, 1, 2


def write_splits(splits: list[Split], rows: int, path: str, folds: int) -> None:
    """One column per split, such as `leak-free/3`, with each row's role in it."""
    columns = {}
    for split in splits:
        roles = np.full(rows, UNUSED, dtype=np.int8)
        roles[split.train], roles[split.test] = TRAIN, TEST
        columns[f"{split.protocol}/{split.number}"] = roles
    artifacts.write(pd.DataFrame(columns), path, folds=folds)


def only_classes(stage: Callable[[Job], None]) -> Callable[[Job], None]:
    """For another outcome the stage is skipped, and its artifacts are empty."""

    def run(job: Job) -> None:
        if artifacts.facts(job.input["rows"])["outcome"] == Classes.kind:
            stage(job)
        else:
            write_nothing(job)

    return run


def write_nothing(job: Job) -> None:
    for path in job.output.values():
        artifacts.write(pd.DataFrame(), path, records=[])


class Dataset:
    """The artifacts of `clean`, and of `split`, among a job's inputs."""

    def __init__(self, job: Job) -> None:
        self._paths = job.input
        self.rows = artifacts.read(job.input["rows"])
        self.facts = artifacts.facts(job.input["rows"])
        self.labels = self.rows["label"]
        self.groups = self.rows.get("group")

    @cached_property
    def outcome(self) -> Any:
        """`Classes`, a `Number` or `Survival`."""
        return stored_outcome(self.rows, self.facts)

    @cached_property
    def design(self) -> Design:
        """Its covariates are among the features too. `site_names` decodes its sites."""
        groups, sites = (
            pd.factorize(self.rows[role], sort=True)[0] if role in self.rows else None
            for role in ("group", "site")
        )
        adjust = self.facts["covariates"]
        return Design(self.units(), groups, sites, self.features[adjust] if adjust else None)

    @property
    def site_names(self) -> list[str]:
        return sorted(set(self.rows.get("site", [])))

    @cached_property
    def subgroups(self) -> pd.DataFrame:
        """The columns named by `subgroup`, for a rule with the input `subgroups`."""
        path = self._paths["subgroups"]
        return artifacts.read(path) if path else pd.DataFrame(index=self.rows.index)

    @cached_property
    def features(self) -> pd.DataFrame:
        return artifacts.read(self._paths["features"])

    @cached_property
    def published_features(self) -> pd.DataFrame:
        """The table as the papers took it, where that differs."""
        published = artifacts.read(self._paths["published"])
        return self.features if published.empty else published

    def features_under(self, protocol: str) -> pd.DataFrame:
        return self.published_features if protocol == PUBLISHED else self.features

    @cached_property
    def folds(self) -> int:
        return artifacts.facts(self._paths["splits"])["folds"]

    @cached_property
    def _roles(self) -> pd.DataFrame:
        return artifacts.read(self._paths["splits"])

    def units(self, protocol: str = LEAK_FREE) -> np.ndarray:
        """The sets of rows that stay together. The papers treat every row as independent."""
        if protocol == PUBLISHED:
            return np.arange(len(self.rows))
        return self.rows["unit"].to_numpy()

    def splits(self, *protocols: str) -> list[Split]:
        splits = []
        for name, roles in self._roles.items():
            protocol, number = str(name).split("/")
            if protocol in protocols:
                train, test = np.flatnonzero(roles == TRAIN), np.flatnonzero(roles == TEST)
                splits.append(Split(protocol, int(number), train, test))
        return splits
