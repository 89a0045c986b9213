"""Score FFS and FOS over the EPS grid: as paper 2 does, and refitted inside each fold."""

import numpy as np
import pandas as pd

from fuzzysift.evaluation.fold_selection import Fold
from fuzzysift.evaluation.methods import PUBLISHED_SELECTOR
from fuzzysift.evaluation.names import LEAK_FREE, PUBLISHED
from fuzzysift.evaluation.splits import Split
from fuzzysift.papers.published_selection import published_sweep
from fuzzysift.stages import artifacts
from fuzzysift.stages.chain import design_for, make_selector
from fuzzysift.stages.dataset import Dataset, only_classes
from fuzzysift.stages.job import Job


def published(job: Job) -> None:
    data, stacked = Dataset(job), artifacts.read(job.input["binary"])
    rows = len(data.rows)
    binaries = {n: stacked.iloc[n * rows : (n + 1) * rows] for n in range(len(stacked) // rows)}
    X, grid, pairs = data.published_features, job.params["eps"], job.params["combinations"]
    scores = published_sweep(
        X, data.outcome.codes, data.outcome.positive, binaries, grid, pairs, job.threads
    )
    scores = scores.assign(selector=PUBLISHED_SELECTOR, protocol=PUBLISHED, scorer="c50")
    artifacts.write(scores, job.output["scores"])


@only_classes
def in_folds(job: Job) -> None:
    data = Dataset(job)
    scores = []
    for split in _first_repeat(data):
        fold = _fold(job, data, split)
        selector = make_selector(job, fold.seed)
        design = design_for(selector, data.design.take(split.train))
        binary = selector.fit(fold.X, data.outcome.take(split.train), *design).binarize(fold.X)
        if not selector.published:  # The other features were judged beside the covariates.
            binary[data.facts["covariates"]] = np.uint8(1)
        scores += fold.fuzzy_scores(
            binary, job.params["eps"], job.params["combinations"], selector.published
        )
    labels = {"selector": job.params["selector"], "protocol": LEAK_FREE, "note": ""}
    artifacts.write(pd.DataFrame(scores).assign(**labels), job.output["scores"])


@only_classes
def borutapy(job: Job) -> None:
    data, limits = Dataset(job), job.params["settings"]
    rows, columns = data.features.shape
    if rows > limits["max_rows"] or columns > limits["max_columns"]:
        note = "Not run: the table is past methods.borutapy.max_rows or max_columns."
        blank = {"method": "borutapy", "setting": "chosen", "scorer": "c50", "accuracy": np.nan}
        scores = pd.DataFrame([blank | {"split": 0, "note": note}])
    else:
        folds = (_fold(job, data, split) for split in _first_repeat(data))
        scores = pd.DataFrame(row for fold in folds for row in fold.borutapy_scores(job.threads))
        scores["note"] = ""
    artifacts.write(scores.assign(selector="ffs", protocol=LEAK_FREE), job.output["scores"])


def _first_repeat(data: Dataset) -> list[Split]:
    return data.splits(LEAK_FREE)[: data.folds]


def _fold(job: Job, data: Dataset, split: Split) -> Fold:
    seed = job.params["seed"] + split.number
    return Fold(data.features, data.outcome.codes, data.units(), data.outcome.positive, split, seed)
