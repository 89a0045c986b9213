"""Fit one classifier on every split of a dataset."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from fuzzysift.evaluation.methods import METHODS, build
from fuzzysift.evaluation.names import LEAK_FREE
from fuzzysift.evaluation.splits import Split, ambiguous_rows
from fuzzysift.evaluation.trials import run_trial, warm_up
from fuzzysift.stages import artifacts
from fuzzysift.stages.dataset import Dataset
from fuzzysift.stages.job import Job
from fuzzysift.tables.spectra import axis_columns

# For a split: the columns to fit on, the CPU seconds spent on them, and settings that go with them.
Inputs = Callable[[Split], tuple[pd.DataFrame, float, dict[str, Any]]]


def fit(job: Job) -> None:
    data = Dataset(job)
    if METHODS[job.params["method"]].inputs != "spectrum":
        fit_splits(job, data, lambda split: (data.features_under(split.protocol), 0.0, {}))
    elif spectrum := axis_columns(data.features.select_dtypes("number").columns):
        fit_splits(job, data, lambda split: (data.features[spectrum], 0.0, {}))
    else:
        artifacts.write(pd.DataFrame(), job.output["predictions"], records=[])


def fit_splits(job: Job, data: Dataset, inputs: Inputs) -> None:
    method = job.params["method"]
    records: list[dict[str, Any]] = []
    predictions = []
    for split in data.splits(*job.params["protocols"]):
        X, seconds, settings = inputs(split)
        seed = job.params["seed"] + split.number
        model = build(method, seed, job.threads, **settings, **job.params["settings"])
        if METHODS[method].as_published and split.protocol == LEAK_FREE:
            train = split.train
            ambiguous = ambiguous_rows(data.features.iloc[train], data.labels.iloc[train])
            split = split._replace(train=train[~ambiguous])
        if not records:
            warm_up(model, X, data.outcome.codes, split)
        record, predicted = run_trial(
            model, X, data.outcome.codes, data.units(split.protocol), split
        )
        if not record["failure"]:
            record["cpu_seconds"] += seconds
        records.append(record | {"method": method})
        predictions.append(predicted)
    artifacts.write(pd.concat(predictions), job.output["predictions"], records=records)
