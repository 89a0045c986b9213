"""Refit the boosted model on all rows, save it and describe it."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from fuzzysift.evaluation.methods import build
from fuzzysift.evaluation.names import MODEL
from fuzzysift.model import save_model
from fuzzysift.stages import artifacts
from fuzzysift.stages.dataset import Dataset
from fuzzysift.stages.job import Job
from fuzzysift.tables.options import TableOptions

CURVES, SURFACES, RULES = 3, 1, 8


def final_model(job: Job) -> None:
    data, options = Dataset(job), job.params["options"]
    model = build(MODEL, job.params["seed"], job.threads, **job.params["settings"])
    model.fit(data.features, data.labels, groups=data.units())
    files = {}
    if options:
        with TemporaryDirectory(dir=Path(job.output["model"]).parent) as folder:
            path = Path(folder) / "model.fzs"
            positive = None if data.positive is None else data.facts["positive"]
            save_model(model, path, TableOptions(**options), positive, data.features)
            files[f"models/{job.params['folder']}.fzs"] = path.read_bytes()
    artifacts.write_files(files, job.output["model"])

    terms = model.term_importances()
    inputs = terms["features"].map(len)
    leading = [*terms["term"][inputs == 1][:CURVES], *terms["term"][inputs == 2][:SURFACES]]
    surfaces = [model.term_surface(term) for term in leading]
    artifacts.write(
        pd.DataFrame({"feature": data.features.columns, "importance": model.feature_importances_}),
        job.output["explanation"],
        rules=model.rules(RULES).to_dict("list"),
        surfaces=[{"axes": list(s.attrs["axes"]), "points": s.to_dict("list")} for s in surfaces],
    )
