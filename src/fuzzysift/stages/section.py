"""Render one dataset's part of the report."""

import numpy as np
import pandas as pd

from fuzzysift.core.design import find_units
from fuzzysift.evaluation.recurrence import recurrence
from fuzzysift.report import wording
from fuzzysift.report.document import loose_files, to_html
from fuzzysift.report.range_section import by_strength
from fuzzysift.report.results import Results
from fuzzysift.report.section import findings, parts
from fuzzysift.settings import Study
from fuzzysift.stages import artifacts
from fuzzysift.stages.dataset import Dataset
from fuzzysift.stages.launch import Job

READ_AS_THEY_ARE = ("scores", "metrics", "predictions", "scree", "variables", "verdicts", "binary")


def section(job: Job) -> None:
    data, paths, folder = Dataset(job), job.input, job.params["folder"]
    curves = [artifacts.read(path) for path in paths["curves"]]
    results = Results(
        study=Study.model_validate(job.params["study"]),
        options=job.params["options"],
        facts=data.facts,
        features=data.features,
        rows=data.rows,
        duplicates=len(data.rows) - len(np.unique(find_units(data.features))),
        curves=pd.concat(curves) if curves else pd.DataFrame(columns=["accuracy"]),
        importances=artifacts.read(paths["explanation"]),
        explanation=artifacts.facts(paths["explanation"]),
        ranges=_ranges(job, data),
        selection=pd.concat(artifacts.read(path) for path in paths["selection"]),
        **{name: artifacts.read(paths[name]) for name in READ_AS_THEY_ARE},
    )
    written = parts(results)
    artifacts.write(results.selection, job.output["selection"])
    artifacts.write(results.ranges, job.output["found"])
    artifacts.write_files(
        loose_files([block for _, blocks in written for block in blocks], f"{folder}/"),
        job.output["section"],
        **data.facts,
        **{key: job.params[key] for key in ("folder", "study", "options")},
        rows=len(data.rows),
        features=data.features.shape[1],
        findings=findings(results),
        parts=[(top.text, top.anchor, to_html(blocks, f"{folder}/")) for top, blocks in written],
    )


def _ranges(job: Job, data: Dataset) -> pd.DataFrame:
    """The surest first, each in words and with the number of folds that found it again."""
    ranges, in_folds = artifacts.read(job.input["ranges"]), job.input["fold_ranges"]
    ranges = by_strength(ranges, len(data.rows))
    return ranges.assign(
        extent=[wording.extent(r, data.features[r.feature]) for r in ranges.itertuples()],
        folds_found=recurrence(ranges, artifacts.read(in_folds), len(data.classes)),
        folds=artifacts.facts(in_folds)["folds"],
    )
