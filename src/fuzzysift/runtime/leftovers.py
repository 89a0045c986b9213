"""Removing artifacts that Snakemake would wrongly take for up to date.

It cannot see a change to an artifact whose record it has lost. Nor does it renew the artifacts
that were made from one which is now missing, as after a failed job.
"""

import json
import os
from base64 import urlsafe_b64encode
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

from fuzzysift import HOMES
from fuzzysift.runtime.publish import is_published
from fuzzysift.tables.sources import DATASETS

RECORDS, INCOMPLETE = Path(".snakemake/metadata"), Path(".snakemake/incomplete")
# These only order the jobs. No result depends on them.
KERNEL_STAMPS = "data/kernels/"
PARQUET_END = b"PAR1"


def remove_leftovers(datasets: Mapping[str, Iterable[str]]) -> None:
    """Keep an artifact only if it is whole and on record, and so is all that it was made from.

    `datasets` holds each target's folder names.
    """

    @cache
    def is_sound(path: str) -> bool:
        key = urlsafe_b64encode(path.encode()).decode()
        try:
            sources = json.loads((RECORDS / key).read_bytes())["input"]
            with Path(path).open("rb") as artifact:
                artifact.seek(-len(PARQUET_END), os.SEEK_END)
                whole = artifact.read() == PARQUET_END and not (INCOMPLETE / key).exists()
        except (OSError, ValueError, KeyError):
            return False
        return whole and all(is_sound(s) for s in sources if not s.startswith(KERNEL_STAMPS))

    for target in datasets:
        # A report that was deleted, damaged or replaced by the other target's is published again.
        if not is_published(target):
            Path("data", target, "published.parquet").unlink(missing_ok=True)
    for artifact in _artifacts(datasets):
        if not is_sound(artifact.as_posix()):
            artifact.unlink(missing_ok=True)


def _artifacts(datasets: Mapping[str, Iterable[str]]) -> Iterator[Path]:
    """Only what the rules write, since users may keep their own tables under `data/` too."""
    yield from (Path(KERNEL_STAMPS, f"{name}.parquet") for name in HOMES)
    yield from (Path("data/raw", f"{name}.parquet") for name in DATASETS)
    for target, folders in datasets.items():
        yield Path("data", target, "published.parquet")
        for folder in folders:
            yield from Path("data", target, folder).rglob("*.parquet")
