"""Fit one method on every split of a dataset."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from fuzzysift.core.amounts import autoscaled
from fuzzysift.evaluation.dominance import dominant_column
from fuzzysift.evaluation.methods import METHODS, build, serving
from fuzzysift.evaluation.names import LEAK_FREE, MODEL
from fuzzysift.evaluation.splits import Split, ambiguous_rows
from fuzzysift.evaluation.trials import run_trial, warm_up
from fuzzysift.stages import artifacts
from fuzzysift.stages.dataset import Dataset, write_nothing
from fuzzysift.stages.job import Job
from fuzzysift.tables.preprocessing import omics_columns
from fuzzysift.tables.spectra import axis_columns

# For a split: the columns to fit on, the CPU seconds spent on them, and settings that go with them.
Inputs = Callable[[Split], tuple[pd.DataFrame, float, dict[str, Any]]]
_warm: set[tuple[str, str]] = set()  # The methods and outcomes that this process has fitted.


def fit(job: Job) -> None:
    data, inputs = Dataset(job), METHODS[job.params["method"]].inputs
    if not serving(job.params["method"], data.outcome.kind):
        write_nothing(job)
    elif inputs == "table":
        fit_splits(job, data, lambda split: (data.features_under(split.protocol), 0.0, {}))
    elif columns := _columns(job, data, inputs):
        left_out = list(data.features.columns.drop(columns))
        fit_splits(job, data, lambda split: (data.features[columns], 0.0, {}), left_out=left_out)
    elif inputs == "spectrum" and data.facts["own"] and (columns := omics_columns(data.features)):
        table = data.features[columns]
        fit_splits(job, data, lambda split: (autoscaled(table, split.train), 0.0, {}))
    else:
        write_nothing(job)


def _columns(job: Job, data: Dataset, inputs: str) -> list[str]:
    """The part of the table that a method wants. With none, it does not apply."""
    if inputs == "spectrum":
        return axis_columns(data.features.select_dtypes("number").columns)
    if inputs == "covariates":
        return data.facts["covariates"]
    dominant = artifacts.facts(job.input["model"]).get("dominant")
    return [] if dominant is None else list(data.features.columns.drop(dominant))


def fit_splits(job: Job, data: Dataset, inputs: Inputs, observer: Any = None, **facts: Any) -> None:
    """An `observer` is shown each fitted model by `add`, and then asked for its `facts`."""
    outcome = data.outcome
    method = str(serving(job.params["method"], outcome.kind))
    configured = job.params["counterparts"].get(method, job.params["settings"])
    watched = method == MODEL and data.facts["own"]  # For a column that carries most of it.
    records: list[dict[str, Any]] = []
    predictions, importances = [], []
    for split in data.splits(*job.params["protocols"]):
        X, seconds, settings = inputs(split)
        seed = job.params["seed"] + split.number
        model = build(method, seed, job.threads, outcome.kind, **settings, **configured)
        if METHODS[method].as_published and split.protocol == LEAK_FREE:
            train = split.train
            ambiguous = ambiguous_rows(data.features.iloc[train], data.labels.iloc[train])
            split = split._replace(train=train[~ambiguous])
        if (method, outcome.kind) not in _warm:
            warm_up(model, X, outcome, split)
            _warm.add((method, outcome.kind))
        record, predicted = run_trial(model, X, outcome, data.units(split.protocol), split)
        if not record["failure"]:
            record["cpu_seconds"] += seconds
            if watched and split.protocol == LEAK_FREE and split.number < data.folds:
                importances.append(model.feature_importances_)
            if observer:
                observer.add(model, X, split)
        records.append(record | {"method": method})
        predictions.append(predicted)
    if importances:
        facts["dominant"] = dominant_column(list(data.features), importances)
    facts |= observer.facts() if observer else {}
    artifacts.write(pd.concat(predictions), job.output["predictions"], records=records, **facts)
