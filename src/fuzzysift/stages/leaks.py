"""Measure what duplicate rows and leaking columns do to a score."""

import numpy as np
import pandas as pd

from fuzzysift.evaluation.methods import build
from fuzzysift.evaluation.names import LEAK_FREE
from fuzzysift.evaluation.scoring import score_splits
from fuzzysift.evaluation.splits import leak_free_splits
from fuzzysift.evaluation.trials import run_trial
from fuzzysift.stages import artifacts
from fuzzysift.stages.dataset import Dataset
from fuzzysift.stages.job import Job

SHARE_OF_DUPLICATES_WORTH_SHOWING = 0.01


def leaks(job: Job) -> None:
    """The forest on the first repeat's folds, with one leak at a time let back in."""
    data, seed = Dataset(job), job.params["seed"]
    rows, sound = np.arange(len(data.rows)), data.splits(LEAK_FREE)[: data.folds]
    cases = []
    duplicates = len(rows) - len(np.unique(data.units()))
    if duplicates >= SHARE_OF_DUPLICATES_WORTH_SHOWING * len(rows):
        careless = leak_free_splits(data.labels, rows, data.folds, 1, seed)
        cases.append((f"{duplicates:,} duplicate rows cross the split", data.features, careless))
    leaking = data.published_features.columns.difference(data.features.columns)
    if len(leaking):
        with_leak = data.features.join(data.published_features[leaking])
        cases.append((f"Columns put back: {', '.join(leaking)}", with_leak, sound))
    results = []
    for leak, X, splits in cases:
        for split in splits:
            forest = build("forest", seed + split.number, job.threads, **job.params["settings"])
            record, predictions = run_trial(forest, X, data.outcome, rows, split)
            scores = score_splits(pd.DataFrame([record]), predictions, data.outcome)
            results.append((leak, split.number, scores.set_index("phase")["accuracy"]["test"]))
    artifacts.write(
        pd.DataFrame(results, columns=["leak", "split", "accuracy"]), job.output["leaks"]
    )
