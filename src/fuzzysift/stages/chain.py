"""Paper 2's steps on all rows: discretize, fuzzify, Boruta, binarize."""

import numpy as np
import pandas as pd

from fuzzysift.evaluation.methods import METHODS, build
from fuzzysift.evaluation.names import LEAK_FREE, PUBLISHED
from fuzzysift.selection import chain
from fuzzysift.selection.features import FuzzyFeatureSelector
from fuzzysift.stages import artifacts
from fuzzysift.stages.dataset import Dataset
from fuzzysift.stages.job import Job


def make_selector(job: Job, seed: int) -> FuzzyFeatureSelector:
    return build(job.params["selector"], seed, job.threads, **job.params.get("settings", {}))


def discretize(job: Job) -> None:
    variables = chain.discretize(make_selector(job, 0), *_table(job))
    artifacts.write(variables, job.output["variables"])


def fuzzify(job: Job) -> None:
    memberships = chain.fuzzify(artifacts.read(job.input["variables"]), _table(job)[0])
    artifacts.write(memberships, job.output["memberships"])


def boruta(job: Job) -> None:
    inputs = artifacts.read(job.input["variables"]), artifacts.read(job.input["memberships"])
    table = _table(job)
    verdicts = [
        chain.boruta(make_selector(job, seed), *inputs, *table).assign(seed=seed)
        for seed in job.params["seeds"]
    ]
    artifacts.write(pd.concat(verdicts), job.output["verdicts"])


def binarize(job: Job) -> None:
    """The binary tables of all seeds are stacked. The ranges are the first seed's."""
    variables, verdicts = (artifacts.read(job.input[name]) for name in ("variables", "verdicts"))
    table, seeds = _table(job), job.params["seeds"]
    results = [
        chain.binarize(
            make_selector(job, seed),
            variables,
            verdicts[verdicts["seed"] == seed].reset_index(drop=True),
            *table,
        )
        for seed in seeds
    ]
    artifacts.write(pd.concat(binary for binary, _ in results), job.output["binary"], seeds=seeds)
    artifacts.write(results[0][1], job.output["ranges"])


def _table(job: Job) -> tuple[pd.DataFrame, np.ndarray, pd.Series | None]:
    data = Dataset(job)
    protocol = PUBLISHED if METHODS[job.params["selector"]].as_published else LEAK_FREE
    return data.features_under(protocol), data.labels.to_numpy(), data.groups
