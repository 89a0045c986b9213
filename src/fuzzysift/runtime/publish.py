"""Putting finished files under `reports/`. Light enough for the Snakefile to import.

They are not the outputs of a rule, because Snakemake deletes those before a job starts and the
last good report must survive a failed run. A ledger records what was published instead.
"""

import hashlib
import json
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from datetime import date
from pathlib import Path
from typing import Any

from fuzzysift.core.files import atomic

REPORTS = Path("reports")
MODELS, EARLIER_MODELS = "models", "models/earlier"
LEDGER = Path("data/published.json")
OTHERS_PUBLISHED = "The other tables are in the report."


def publish(target: str, files: Mapping[str, bytes]) -> None:
    """Replace the last run's files, once all the new ones are safely on disk. No model is lost."""
    earlier = _ledger().get("files", {})
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    retired = _retired_models(hashes)
    with ExitStack() as pending:
        ledger = pending.enter_context(atomic(LEDGER))  # Entered first, so replaced last.
        ledger.write_text(json.dumps({"target": target, "files": hashes}))
        for name, content in files.items():
            pending.enter_context(atomic(REPORTS / name)).write_bytes(content)
        for name, kept in retired.items():  # Entered last, so safe before any is replaced.
            shutil.copy2(REPORTS / name, pending.enter_context(atomic(kept)))
    for name in retired.keys() - files.keys():
        (REPORTS / name).unlink()
    for name, digest in earlier.items():
        spared = name.startswith("paper/") and target != "paper"
        if name not in files and not spared and _digest(name) == digest:
            (REPORTS / name).unlink()
            with suppress(OSError):  # Other files are left in it.
                (REPORTS / name).parent.rmdir()


def _retired_models(hashes: Mapping[str, str]) -> dict[str, Path]:
    """Where each saved model that is not this run's will be kept."""
    retired = {}
    for path in (REPORTS / MODELS).glob("*.fzs"):
        name = path.relative_to(REPORTS).as_posix()
        if (digest := _digest(name)) and digest != hashes.get(name):
            day = date.fromtimestamp(path.stat().st_mtime)
            retired[name] = REPORTS / EARLIER_MODELS / f"{path.stem}-{day}-{digest[:8]}.fzs"
    return retired


def is_published(target: str) -> bool:
    """Whether `reports/` holds this target's files, whole and unchanged."""
    ledger = _ledger()
    return ledger.get("target") == target and all(
        _digest(name) == digest for name, digest in ledger["files"].items()
    )


def _ledger() -> dict[str, Any]:
    try:
        return json.loads(LEDGER.read_bytes())
    except (OSError, ValueError):
        return {}


def _digest(name: str) -> str | None:
    path = REPORTS / name
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
