"""Fit the rule card on every split, and score its first rules too."""

from fuzzysift.evaluation.card_path import CardPath
from fuzzysift.stages.dataset import Dataset
from fuzzysift.stages.fit import fit_splits
from fuzzysift.stages.job import Job


def fit(job: Job) -> None:
    data = Dataset(job)
    path = CardPath(data.outcome, data.units())
    fit_splits(job, data, lambda _: (data.features, 0.0, {}), path)
