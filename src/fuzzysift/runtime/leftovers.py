"""Finding artifacts that Snakemake would wrongly take for up to date.

It cannot see a change to an artifact whose record it has lost. Nor does it renew the artifacts
that were made from one which is now missing, as after a failed job. Nothing is deleted here, so a
command that only looks, such as a dry run, changes nothing.
"""

import os
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from snakemake.io import IOFile

from fuzzysift.runtime.publish import is_published

# These only order the jobs. No result depends on them.
KERNEL_RULE, KERNEL_STAMPS = "compile_kernels", "data/kernels/"
PARQUET_END = b"PAR1"


def renew_leftovers(workflow: Any, datasets: Mapping[str, Iterable[str]]) -> None:
    """Force the jobs of artifacts that are cut short or off the record, or made from such a one.

    Call it while Snakemake builds its graph. `datasets` holds each target's folder names.
    """

    @cache
    def is_sound(path: str) -> bool:
        record = workflow.persistence.metadata(IOFile(path))
        if not record or record.input is None or not _is_whole(path):
            return False
        return all(is_sound(s) for s in record.input if not s.startswith(KERNEL_STAMPS))

    for target, folders in datasets.items():
        stamp = f"data/{target}/published.parquet"
        paths = [stamp]
        for folder in folders:
            paths += [f"data/raw/{folder}.parquet"]
            paths += map(str, Path("data", target, folder).rglob("*.parquet"))
        workflow.dag.forcefiles.update(p for p in paths if Path(p).exists() and not is_sound(p))
        # A report that was deleted, damaged or replaced by the other target's is published again.
        if not is_published(target):
            workflow.dag.forcefiles.add(stamp)
    # Snakemake does not look at the jobs that follow one which must run, but an `ancient` input
    # does not rerun them either. So kernels may only compile because another job lacks a stamp.
    workflow.dag.rules_allowed_for_needrun = {rule.name for rule in workflow.rules} - {KERNEL_RULE}


def _is_whole(path: str) -> bool:
    try:
        with Path(path).open("rb") as artifact:
            artifact.seek(-len(PARQUET_END), os.SEEK_END)
            return artifact.read() == PARQUET_END
    except OSError:
        return False
