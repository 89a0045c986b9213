"""A fitted estimator as the bytes of a model file."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fuzzysift.model import save_model
from fuzzysift.stages.dataset import Dataset
from fuzzysift.stages.job import Job
from fuzzysift.tables.options import TableOptions


def model_file(job: Job, data: Dataset, estimator: Any) -> bytes:
    with TemporaryDirectory(dir=Path(job.output["model"]).parent) as folder:
        path, options = Path(folder) / "model.fzs", TableOptions(**job.params["options"])
        positive = None if data.outcome.positive is None else data.facts["positive"]
        save_model(estimator, path, options, positive, data.features)
        return path.read_bytes()
