"""Paper 2's steps on all rows: discretize, fuzzify, Boruta, binarize."""

from typing import Any

import pandas as pd

from fuzzysift.core.design import Design
from fuzzysift.evaluation.methods import METHODS, build
from fuzzysift.evaluation.names import LEAK_FREE, PUBLISHED
from fuzzysift.evaluation.range_risks import with_risks
from fuzzysift.selection import chain
from fuzzysift.selection.extent import with_extents
from fuzzysift.selection.features import FuzzyFeatureSelector
from fuzzysift.selection.sample import Sample
from fuzzysift.stages import artifacts
from fuzzysift.stages.dataset import Dataset
from fuzzysift.stages.job import Job


def make_selector(job: Job, seed: int) -> FuzzyFeatureSelector:
    name, settings = job.params["selector"], job.params.get("settings", {})
    fdr = job.params.get("fdr") and not METHODS[name].as_published
    kind = artifacts.facts(job.input["rows"])["outcome"]
    return build(name, seed, job.threads, kind, **settings, error="fdr" if fdr else None)


def design_for(selector: FuzzyFeatureSelector, design: Design) -> tuple[Any, ...]:
    """The groups, covariates and sites to fit with. The paper's method has only the first."""
    adjusting = () if selector.published else (design.covariates, design.sites)
    return design.groups, *adjusting


def discretize(job: Job) -> None:
    variables = chain.discretize(make_selector(job, 0), _sample(job)[0])
    artifacts.write(variables, job.output["variables"])


def fuzzify(job: Job) -> None:
    memberships = chain.fuzzify(artifacts.read(job.input["variables"]), _sample(job)[0])
    artifacts.write(memberships, job.output["memberships"])


def boruta(job: Job) -> None:
    inputs = artifacts.read(job.input["variables"]), artifacts.read(job.input["memberships"])
    sample, _ = _sample(job)
    verdicts = [
        chain.boruta(make_selector(job, seed), *inputs, sample).assign(seed=seed)
        for seed in job.params["seeds"]
    ]
    artifacts.write(pd.concat(verdicts), job.output["verdicts"])


def binarize(job: Job) -> None:
    """The binary tables of all seeds are stacked. The ranges are the first seed's."""
    variables, verdicts = (artifacts.read(job.input[name]) for name in ("variables", "verdicts"))
    (sample, features), seeds = _sample(job), job.params["seeds"]
    results = [
        chain.binarize(
            make_selector(job, seed),
            variables,
            verdicts[verdicts["seed"] == seed].reset_index(drop=True),
            sample,
        )
        for seed in seeds
    ]
    artifacts.write(pd.concat(binary for binary, _ in results), job.output["binary"], seeds=seeds)
    ranges = with_risks(with_extents(results[0][1], features), features, Dataset(job).outcome)
    artifacts.write(ranges, job.output["ranges"])


def _sample(job: Job) -> tuple[Sample, pd.DataFrame]:
    data, selector = Dataset(job), make_selector(job, 0)
    features = data.features_under(PUBLISHED if selector.published else LEAK_FREE)
    return chain.read(
        selector, features, data.outcome, *design_for(selector, data.design)
    ), features
