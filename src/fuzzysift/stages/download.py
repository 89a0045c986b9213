"""Fetch a catalogue dataset's raw files."""

from pathlib import Path

import pandas as pd

from fuzzysift.stages import artifacts
from fuzzysift.stages.job import Job
from fuzzysift.tables.download import fetch

# Not the rule's output, which Snakemake would delete: users may put the files here themselves.
RAW = Path("data/raw")


def download(job: Job) -> None:
    files = fetch(job.params["name"], RAW / job.params["name"])
    artifacts.write(pd.DataFrame({"file": [str(file) for file in files]}), job.output["files"])
