"""Join the datasets' sections and publish the report."""

from collections.abc import Mapping

import pandas as pd

from fuzzysift.core.errors import Refusal
from fuzzysift.report.pages import report_files
from fuzzysift.report.run import Run
from fuzzysift.stages import artifacts
from fuzzysift.stages.job import Job, Publication


def report(job: Job) -> Publication:
    run = gather(job)
    return finish(job, "default", run, report_files(run))


def gather(job: Job) -> Run:
    """With no usable table there is nothing to publish, and the last report stays."""
    sections = dict(
        zip(job.params["names"], map(artifacts.facts, job.input["section"]), strict=True)
    )
    failures = {name: facts["failure"] for name, facts in sections.items() if "failure" in facts}
    sections = {name: facts for name, facts in sections.items() if name not in failures}
    if not sections:
        raise Refusal(listed(failures))
    frames = (stacked(job, key, failures) for key in ("metrics", "scores", "selection", "found"))
    return Run(sections, failures, *frames)


def stacked(job: Job, key: str, failures: Mapping[str, str]) -> pd.DataFrame:
    """One kind of artifact of every usable dataset, with a `dataset` column."""
    frames = {name: artifacts.read(path) for name, path in _usable(job, key, failures).items()}
    return pd.concat(frames, names=["dataset"]).reset_index(level=0).reset_index(drop=True)


def finish(job: Job, target: str, run: Run, texts: Mapping[str, str]) -> Publication:
    files = {name: text.encode() for name, text in texts.items()}
    for key in ("section", "model"):
        for path in _usable(job, key, run.failures).values():
            files |= artifacts.read_files(path)
    return Publication(target, files, listed(run.failures))


def _usable(job: Job, key: str, failures: Mapping[str, str]) -> dict[str, str]:
    paths = zip(job.params["names"], job.input[key], strict=True)
    return {name: path for name, path in paths if name not in failures}


def listed(failures: Mapping[str, str]) -> str:
    return "\n".join(f"{name} could not be analysed: {why}" for name, why in failures.items())
