"""Fit the F⁰ and F¹ classifiers on stored principal components."""

from typing import Any

import pandas as pd

from fuzzysift.evaluation.methods import METHODS, build
from fuzzysift.evaluation.names import LEAK_FREE
from fuzzysift.evaluation.scoring import score_splits
from fuzzysift.evaluation.splits import Split
from fuzzysift.evaluation.trials import run_trial, thinned
from fuzzysift.stages import artifacts
from fuzzysift.stages.dataset import Dataset, only_classes
from fuzzysift.stages.fit import fit_splits
from fuzzysift.stages.job import Job
from fuzzysift.stages.pca import read_scores

ROWS_FOR_CURVES = 5_000


@only_classes
def fit(job: Job) -> None:
    fit_splits(job, Dataset(job), lambda split: _inputs(job, split))


@only_classes
def partition_sizes(job: Job) -> None:
    """Training and test accuracy on the first split, at each fixed partition size."""
    data, method = Dataset(job), job.params["method"]
    split = data.splits(LEAK_FREE)[0]
    split = split._replace(
        train=thinned(split.train, ROWS_FOR_CURVES), test=thinned(split.test, ROWS_FOR_CURVES)
    )
    X, _, settings = _inputs(job, split)
    curve = [pd.DataFrame(columns=["method", "n_nodes", "phase", "accuracy", "failure"])]
    for size in job.params["sizes"]:
        model = build(method, job.params["seed"], job.threads, n_nodes=size, **settings)
        record, predictions = run_trial(model, X, data.outcome, data.units(), split)
        scores = score_splits(pd.DataFrame([record]), predictions, data.outcome)
        curve.append(scores.assign(method=method, n_nodes=size).reindex(columns=curve[0].columns))
    artifacts.write(pd.concat(curve).infer_objects(), job.output["curve"])


def _inputs(job: Job, split: Split) -> tuple[pd.DataFrame, float, dict[str, Any]]:
    scores, seconds = read_scores(job.input["scores"], split)
    settings: dict[str, Any] = {"reduce": False}
    if METHODS[job.params["method"]].as_published:
        settings["n_components"] = scores.shape[1]
    return scores, seconds, settings
