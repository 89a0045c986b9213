"""Refit the boosted model on all rows, save it and describe it."""

from typing import Any

import pandas as pd

from fuzzysift.evaluation.methods import build
from fuzzysift.evaluation.missingness import leaning
from fuzzysift.evaluation.names import MODEL
from fuzzysift.stages import artifacts
from fuzzysift.stages.dataset import Dataset
from fuzzysift.stages.final_card import final_card
from fuzzysift.stages.job import Job
from fuzzysift.stages.model_file import model_file

CURVES, CATALOGUE_CURVES, SURFACES, RULES = 6, 2, 1, 8
LEAST_SHARE_DRAWN = 0.05  # Of the strongest term's importance.


def final_model(job: Job) -> None:
    data, options = Dataset(job), job.params["options"]
    model = build(
        MODEL, job.params["seed"], job.threads, data.outcome.kind, **job.params["settings"]
    )
    model.fit(data.features, data.outcome, groups=data.units())
    files, card = ({}, {}) if job.params["card"] is None else final_card(job, data)
    if options:
        files[f"models/{job.params['folder']}.fzs"] = model_file(job, data, model, MODEL)
    artifacts.write_files(files, job.output["model"])
    importances = {"feature": data.features.columns, "importance": model.feature_importances_}
    facts = describe(model, data, CURVES if options else CATALOGUE_CURVES)
    artifacts.write(pd.DataFrame(importances), job.output["explanation"], card=card, **facts)


def describe(model: Any, data: Dataset, curves: int) -> dict[str, Any]:
    terms = model.term_importances()
    terms = terms[terms["importance"] > LEAST_SHARE_DRAWN * terms["importance"].max()]
    inputs = terms["features"].map(len)
    leading = [*terms["term"][inputs == 1][:curves], *terms["term"][inputs == 2][:SURFACES]]
    surfaces = [model.term_surface(t, data.features, data.outcome, data.units()) for t in leading]
    return {
        "weights": model.part_weights_.to_dict(),
        "rounds": int(model.n_rounds_),
        "rules": model.rules(RULES).to_dict("list") if hasattr(model, "rules") else {},
        "surfaces": [
            {"axes": list(s.attrs["axes"]), "points": s.to_dict("list")} for s in surfaces
        ],
        "leaning": leaning(model, data.features, data.outcome).to_dict("list"),
    }
