"""Where the papers' datasets come from. Light enough for the Snakefile to import."""

import tomllib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from fuzzysift.core.errors import Refusal


@dataclass(frozen=True)
class SourceFile:
    """One raw file, known by its content."""

    path: str  # Inside a mirror.
    sha256: str
    urls: tuple[str, ...] = ()  # Tried in order. Each `!` steps into a zip archive.
    installed: str | None = None  # A copy in an installed package, as `package/path`.

    @property
    def name(self) -> str:
        """The file's name in the folder that it is fetched into."""
        return PurePosixPath(self.path).name


@dataclass(frozen=True)
class CatalogueEntry:
    """A catalogue entry. `rows` and `columns` are those of the cleaned features."""

    title: str
    papers: tuple[int, ...]
    files: tuple[SourceFile, ...]
    credit: str
    doi: str  # Empty where there is none.
    licence: str
    rows: int
    columns: int

    @property
    def installed(self) -> bool:
        """Whether it can be had with neither a mirror nor a network."""
        return all(file.installed for file in self.files)


def _dataset(entry: dict[str, Any]) -> CatalogueEntry:
    files = [SourceFile(**file | {"urls": tuple(file.get("urls", ()))}) for file in entry["files"]]
    entry.update(papers=tuple(entry["papers"]), files=tuple(files))
    return CatalogueEntry(**entry)


_ENTRIES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
DATASETS = {name: _dataset(entry) for name, entry in _ENTRIES.items()}


def lookup(name: str) -> CatalogueEntry:
    """The entry of that name, or a refusal that lists the names."""
    if name not in DATASETS:
        raise Refusal(f"There is no dataset {name!r}. Choose from {', '.join(DATASETS)}.")
    return DATASETS[name]
