"""Score every classifier's predictions on a dataset."""

import pandas as pd

from fuzzysift.evaluation.scoring import pool_splits, score_splits
from fuzzysift.stages import artifacts
from fuzzysift.stages.dataset import Dataset
from fuzzysift.stages.job import Job


def evaluate(job: Job) -> None:
    data = Dataset(job)
    scores, metrics = [], []
    for path in job.input["predictions"]:
        if records := artifacts.facts(path)["records"]:
            results = artifacts.read(path), data.codes, data.positive
            scores.append(score_splits(pd.DataFrame(records), *results))
            metrics.append(pool_splits(scores[-1], *results, data.units()))
    majority_rate = data.labels.value_counts(normalize=True).max()
    artifacts.write(pd.concat(scores), job.output["scores"])
    artifacts.write(pd.concat(metrics).assign(majority_rate=majority_rate), job.output["metrics"])
