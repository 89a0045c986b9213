"""Render one dataset's part of the report."""

from typing import Any

import pandas as pd

from fuzzysift.evaluation.assessment import Assessment
from fuzzysift.report.contents import write_sections
from fuzzysift.report.document import loose_files, to_html
from fuzzysift.report.range_wording import by_strength
from fuzzysift.report.results import Results
from fuzzysift.settings import Study
from fuzzysift.stages import artifacts
from fuzzysift.stages.dataset import Dataset
from fuzzysift.stages.job import Job


def section(job: Job) -> None:
    data, folder = Dataset(job), job.params["folder"]
    inputs = _inputs(job)
    inputs["ranges"] = by_strength(inputs["ranges"])
    inputs["assessment"] = Assessment.from_facts(inputs["assessment_facts"])
    results = Results(data.facts, data.features, data.rows, inputs)
    findings, parts = write_sections(results)
    artifacts.write(inputs["selection"], job.output["selection"])
    artifacts.write(inputs["ranges"], job.output["found"])
    artifacts.write_files(
        loose_files([block for _, blocks in parts for block in blocks], f"{folder}/"),
        job.output["section"],
        **data.facts | ({"positive": results.positive} if results.kind == "classes" else {}),
        **{key: job.params[key] for key in ("folder", "study", "options")},
        rows=len(data.rows),
        features=data.features.shape[1],
        findings=findings,
        bands=inputs["bands"].to_dict("list") if "bands" in inputs else {},
        parts=[(top.text, top.anchor, to_html(blocks, f"{folder}/")) for top, blocks in parts],
    )


def _inputs(job: Job) -> dict[str, Any]:
    """Each artifact by its name in the rule. A list of them is stacked into one frame."""
    inputs: dict[str, Any] = {"study": Study.model_validate(job.params["study"])}
    for name, paths in job.input.items():
        if isinstance(paths, list) and paths:
            inputs[name] = pd.concat(map(artifacts.read, paths))
        elif paths and name not in ("features", "published", "rows"):
            inputs |= {name: artifacts.read(paths), f"{name}_facts": artifacts.facts(paths)}
    return inputs | ({"options": job.params["options"]} if job.params["options"] else {})
