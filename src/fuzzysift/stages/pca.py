"""Fit PCA on each split's training rows, and store every row's scores."""

import time

import numpy as np
import pandas as pd

from fuzzysift.evaluation.names import LEAK_FREE, PUBLISHED
from fuzzysift.evaluation.splits import Split
from fuzzysift.stages import artifacts
from fuzzysift.stages.dataset import Dataset, only_classes
from fuzzysift.stages.job import Job
from fuzzysift.transform.pca import ElbowPCA, elbow

# The default classifiers pick their count among this many leading components.
LEADING = 12


@only_classes
def pca(job: Job) -> None:
    data, as_paper = Dataset(job), job.params["variant"] == "paper"
    scores: dict[str, np.ndarray] = {}
    fits, scree = {}, []
    for split in data.splits(LEAK_FREE, PUBLISHED) if as_paper else data.splits(LEAK_FREE):
        X = data.features_under(split.protocol)
        model = (
            ElbowPCA.paper(n_components=job.params["components"]) if as_paper else ElbowPCA(LEADING)
        )
        start = time.process_time()
        model.fit(X.iloc[split.train])
        seconds, eigenvalues = time.process_time() - start, model.eigenvalues_
        columns = {f"{_key(split)}/PC{k}": s for k, s in enumerate(model.transform(X).T, start=1)}
        scores |= columns
        fits[_key(split)] = {"columns": list(columns), "seconds": seconds}
        curve = {"component": np.arange(1, len(eigenvalues) + 1), "eigenvalue": eigenvalues}
        scree.append(
            pd.DataFrame(curve).assign(
                protocol=split.protocol, split=split.number, elbow=elbow(eigenvalues)
            )
        )
    artifacts.write(pd.DataFrame(scores), job.output["scores"], fits=fits)
    artifacts.write(pd.concat(scree), job.output["scree"])


def read_scores(path: str, split: Split) -> tuple[pd.DataFrame, float]:
    """All rows' scores under one split's PCA, and the CPU seconds that it took."""
    fit = artifacts.facts(path)["fits"][_key(split)]
    return artifacts.read(path, fit["columns"]), fit["seconds"]


def _key(split: Split) -> str:
    return f"{split.protocol}/{split.number}"
