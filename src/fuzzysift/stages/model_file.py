"""A fitted estimator as a model file, with what `predict` and `validate` need from its run."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.base import clone

from fuzzysift.evaluation.decisions import has_one_label_each
from fuzzysift.model import Development
from fuzzysift.model_archive import save_model
from fuzzysift.selection.ranges import to_records
from fuzzysift.stages import artifacts
from fuzzysift.stages.dataset import Dataset
from fuzzysift.stages.job import Job
from fuzzysift.tables.options import TableOptions


def model_file(job: Job, data: Dataset, estimator: Any, method: str) -> bytes:
    """The job's rule needs the inputs `ranges` and `assessment`, and the parameter `options`."""
    outcome, groups, covariates = data.outcome, data.design.groups, data.facts["covariates"]
    metrics, timed = artifacts.read(job.input["assessment"]), outcome.kind == "survival"
    two = getattr(outcome, "positive", None) is not None
    smaller = None
    if covariates:
        smaller = clone(estimator).fit(data.features[covariates], outcome.y, groups=data.units())
    development = Development(
        ranges=to_records(artifacts.read(job.input["ranges"])),
        metrics=metrics[metrics["method"] == method].drop(columns="method").to_dict("records"),
        prevalence=float(np.mean(outcome.codes == outcome.positive)) if two else None,
        one_label_each=groups is not None and has_one_label_each(groups, outcome.cases),
        statuses=sorted(data.labels.unique()) if timed else [],
        covariates=covariates,
        covariate_model=smaller,
    )
    options = TableOptions(**job.params["options"] | {"horizon": data.facts["horizon"]})
    with TemporaryDirectory(dir=Path(job.input["rows"]).parent) as folder:
        save_model(
            estimator,
            path := Path(folder) / "model.fzs",
            options,
            data.facts["positive"] if two or timed else None,
            data.features,
            units=data.units(),
            development=development,
        )
        return path.read_bytes()
