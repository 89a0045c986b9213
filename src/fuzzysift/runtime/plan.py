"""What the rules ask about a run: its datasets, and each job's slice of the config."""

import glob
import hashlib
import os
import re
import unicodedata
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from fuzzysift.core.errors import Refusal
from fuzzysift.evaluation.methods import METHODS, PUBLISHED_SELECTOR
from fuzzysift.evaluation.names import CARD, COVARIATES, MODEL, PUBLISHED, WITHOUT_DOMINANT
from fuzzysift.runtime.digest import code_digest
from fuzzysift.settings import Config, Study
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.paths import content_hash, files_in
from fuzzysift.tables.sources import DATASETS

# These options change nothing in the cleaned table. Only the rules that need them take them.
LATER_OPTIONS = ("fdr", "subgroup", "threshold")
# Rough bytes per cell in a user's file: enough to size a job before the file has been read.
BYTES_PER_CELL = {".csv": 5, ".tsv": 5, ".txt": 5}
BYTES_PER_PACKED_CELL = 2
BYTES_PER_POINT = 10  # In a file that holds one spectrum, beside its axis.


@dataclass(frozen=True)
class Entry:
    """One dataset of a run: a catalogue entry, or a user's table with its options."""

    name: str
    study: Study
    options: TableOptions | None = None

    @property
    def protocols(self) -> dict[str, list[str]]:
        """The protocols under which each classifier runs."""
        published = [] if self.options else self.study.published.classifiers
        always = []  # On a user's table, whatever the config lists.
        if self.options:
            always = [CARD, WITHOUT_DOMINANT, *[COVARIATES] * bool(self.options.adjust)]
        names = [*self.study.classifiers, *published, *always]
        covered = {other for name in names for other in METHODS[name].counterparts.values()}
        return {
            name: [p for p in METHODS[name].protocols if p != PUBLISHED or name in published]
            for name in names
            if name not in covered
        }

    @property
    def selectors(self) -> list[str]:
        """The variants of paper 2's method to run. The published one is for its datasets."""
        in_paper = not self.options and 2 in DATASETS[self.name].papers
        return ["ffs", *[PUBLISHED_SELECTOR] * (in_paper and self.study.published.selection)]

    def table_options(self, *without: str) -> dict[str, Any] | None:
        return self.options.model_dump(mode="json", exclude=set(without)) if self.options else None

    @cached_property
    def content(self) -> str:
        """A hash of the raw data. Snakemake alone would miss new content with an old date."""
        if not self.options:
            return " ".join(file.sha256 for file in DATASETS[self.name].files)
        try:
            return " ".join(content_hash(Path(path)) for path in self.options.paths.values())
        except OSError:  # `clean` reports it, so that a sweep's other tables still run.
            return "unreadable"

    @cached_property
    def cells(self) -> int:
        if not self.options:
            return DATASETS[self.name].rows * DATASETS[self.name].columns
        path = Path(self.options.path)
        size = sum(file.stat().st_size for file in ([path] if path.is_file() else files_in(path)))
        if path.is_dir():
            return size // BYTES_PER_POINT
        return size // BYTES_PER_CELL.get(path.suffix.lower(), BYTES_PER_PACKED_CELL)


def plan_entries(config: Config) -> dict[str, dict[str, Entry]]:
    """Each target's datasets by folder name."""
    default = {name: Entry(name, config.study(name)) for name in config.datasets}
    for key, options in config.tables.items():
        study = config.study(key)
        for name, path in _matches(key, Path(config.base), str(options.path)).items():
            # Relative, so that a folder can move without rerunning.
            table = options.model_copy(update={"path": str(path.absolute())}).with_paths(
                lambda own: os.path.relpath((Path(config.base) / own.expanduser()).resolve())
            )
            if folder_name(name) in default:
                raise Refusal(f"Two datasets are called {name!r}. Rename one under `tables`.")
            default[folder_name(name)] = Entry(name, study, table)
    paper = {name: Entry(name, config.study(name, for_paper=True)) for name in DATASETS}
    return {"default": default, "paper": paper}


def _matches(key: str, base: Path, pattern: str) -> dict[str, Path]:
    """One table, or one for each file that a glob matches."""
    path = base / Path(pattern).expanduser()
    if path.exists() or not re.search(r"[*?\[]", pattern):
        return {key: path}
    found = glob.glob(str(Path(pattern).expanduser()), root_dir=base, recursive=True)  # noqa: PTH207
    if not found:
        raise Refusal(f"Bad config: tables.{key}.path matches no file: {pattern}")
    # What follows the pattern's fixed folders tells the files apart, however many there are.
    fixed = re.split(r"[*?\[]", str(Path(pattern).expanduser()))[0].rpartition("/")[0]
    return {f"{key}/{name[len(fixed) :].lstrip('/')}": base / name for name in sorted(found)}


def folder_name(name: str) -> str:
    """A name that is safe in a path, a wildcard and a link, and that no other name shares."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,59}", name):
        return name
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    words = re.sub(r"[^a-z0-9_]+", "-", plain).strip("-_")[:50] or "table"
    return f"{words}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


@cache
def stage(function: str, *methods: str) -> str:
    """Name a stage's function with the digest of its code, and of the methods that it fits."""
    methods += tuple(other for name in methods for other in METHODS[name].counterparts.values())
    factories = [one for method in methods for one in METHODS[method].factories.values()]
    homes = [factory.partition(":")[0] for factory in factories]
    return f"{function}@{code_digest('fuzzysift.stages.' + function.partition('.')[0], *homes)}"


def method_settings(study: Study, method: str) -> dict[str, Any]:
    settings = getattr(study.methods, MODEL if METHODS[method].role == "ablation" else method, None)
    return settings.model_dump(exclude_none=True) if settings else {}
