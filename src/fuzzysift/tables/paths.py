"""Which files make up a user's table. Planning a run needs this, so it imports nothing heavy."""

import hashlib
import os
from pathlib import Path

RESULTS_MARKER = ".fuzzysift"  # Marks a folder that `fuzzysift run` writes into.


def files_in(folder: Path) -> list[Path]:
    """The files at any depth, in order of name, apart from hidden ones and our own results."""
    found: list[Path] = []
    for place, folders, names in os.walk(folder):
        if RESULTS_MARKER in names:
            folders[:], names = [], []
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        found += [Path(place, name) for name in names if not name.startswith(".")]
    return sorted(path for path in found if path.is_file())


def content_hash(path: Path) -> str:
    """The SHA-256 of a file, or of the names and hashes of a folder's files."""
    if path.is_dir():
        lines = [f"{content_hash(file)} {file.relative_to(path)}" for file in files_in(path)]
        return hashlib.sha256(os.fsencode("\n".join(lines))).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
