"""Putting finished files under `reports/`. Light enough for the Snakefile to import.

They are not the outputs of a rule, because Snakemake deletes those before a job starts and the
last good report must survive a failed run. A ledger records what was published instead.
"""

import hashlib
import json
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from fuzzysift.core.files import atomic

REPORTS = Path("reports")
LEDGER = Path("data/published.json")
OTHERS_PUBLISHED = "The other tables are in the report."


def publish(target: str, files: Mapping[str, bytes]) -> None:
    """Replace the last run's files, once all the new ones are safely on disk."""
    earlier = published_files()
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    with ExitStack() as pending:
        ledger = pending.enter_context(atomic(LEDGER))  # Entered first, so replaced last.
        ledger.write_text(json.dumps({"target": target, "files": hashes}))
        for name, content in files.items():
            pending.enter_context(atomic(REPORTS / name)).write_bytes(content)
    # A model stays until a new one replaces it, and only `paper` touches its own folder.
    spared = ("models/",) if target == "paper" else ("models/", "paper/")
    for name, digest in earlier.items():
        if name not in files and not name.startswith(spared) and _digest(name) == digest:
            (REPORTS / name).unlink()
            with suppress(OSError):  # Other files are left in it.
                (REPORTS / name).parent.rmdir()


def published_files(workdir: Path = Path()) -> dict[str, str]:
    """The last run's files under `reports/`, with their hashes."""
    return _ledger(workdir).get("files", {})


def is_published(target: str) -> bool:
    """Whether `reports/` holds this target's files, whole and unchanged."""
    ledger = _ledger()
    return ledger.get("target") == target and all(
        _digest(name) == digest for name, digest in ledger["files"].items()
    )


def _ledger(workdir: Path = Path()) -> dict[str, Any]:
    try:
        return json.loads((workdir / LEDGER).read_bytes())
    except (OSError, ValueError):
        return {}


def _digest(name: str) -> str | None:
    path = REPORTS / name
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
