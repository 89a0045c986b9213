"""Why jobs failed, in files that the run can read wherever the jobs ran."""

import hashlib
import shutil
from contextlib import suppress
from pathlib import Path

FOLDER = Path(".snakemake/fuzzysift-reasons")
_here: dict[Path, str] = {}  # A full disk cannot take the reason that says so.


def record(job: str, reason: str) -> None:
    """Replace what is known of a job. One that succeeded has no reason."""
    path = FOLDER / hashlib.sha256(job.encode()).hexdigest()[:16]
    _here[path] = reason
    with suppress(OSError):
        if reason:
            FOLDER.mkdir(parents=True, exist_ok=True)
            path.write_text(reason, encoding="utf-8")
        else:
            path.unlink()


def forget() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)


def recorded() -> list[str]:
    """The lines of all reasons, each reason once."""
    stored = {path: path.read_text(encoding="utf-8") for path in sorted(FOLDER.glob("*"))}
    reasons = dict.fromkeys((stored | _here).values())
    return [line for reason in reasons for line in reason.splitlines()]
