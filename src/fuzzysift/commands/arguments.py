"""Sorting the arguments of `fuzzysift run` into tables and flags for Snakemake."""

from glob import glob
from pathlib import Path
from typing import NamedTuple

import yaml

from fuzzysift.core.errors import Refusal
from fuzzysift.runtime.bundle import bundle

TARGETS = ("all", "paper")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".xlsx", ".xls", ".ods", ".parquet")


class Arguments(NamedTuple):
    tables: list[str]
    configfiles: list[str]  # Set apart, because Snakemake keeps only the last `--configfile`.
    flags: list[str]


def sort_arguments(words: list[str]) -> Arguments:
    """Tables come before any flag, or are known by their suffix."""
    found = Arguments([], [], [])
    flag = ""
    for word in _split_at_equals(words):
        if word.startswith("-"):
            flag = word
            if not flag.startswith("--configfile"):
                found.flags.append(word)
        elif word in TARGETS and (not flag or flag.startswith("--configfile")):
            found.flags.insert(0, word)
        elif not flag or (word.lower().endswith(TABLE_SUFFIXES) and _files(word)):
            found.tables.extend(_files(word) or [word])
        elif flag.startswith("--configfile"):
            found.configfiles.append(str(Path(word).absolute()))
        elif (flag, word) == ("--profile", "slurm"):
            # In place of the default profile, which would bind jobs to this machine's cores.
            found.flags[-1:] = profile_flags(word)
        else:
            found.flags.append(word)
    return found


def profile_flags(name: str) -> list[str]:
    """By its full path, since Snakemake would prefer a folder of that name in the user's own."""
    return ["--workflow-profile", str(bundle() / "workflow" / "profiles" / name)]


def _files(word: str) -> list[str]:
    """The file of that name, or else those that it matches as a glob."""
    path = Path(word).expanduser()
    return [word] if path.is_file() else sorted(glob(str(path), recursive=True))  # noqa: PTH207


def _split_at_equals(words: list[str]) -> list[str]:
    ours = ("--configfile=", "--configfiles=", "--profile=")
    return [part for word in words for part in word.split("=", int(word.startswith(ours)))]


def configured_folds(arguments: Arguments) -> int:
    """The number of folds that the workflow will use, so that the check can use it too."""
    folds = []
    for path in [bundle() / "config.yaml", *map(Path, arguments.configfiles)]:
        try:
            config = yaml.safe_load(path.read_bytes())
        except yaml.YAMLError as error:
            raise Refusal(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
        folds.append(config.get("folds") if isinstance(config, dict) else None)
    folds += [word.removeprefix("folds=") for word in arguments.flags if word.startswith("folds=")]
    # The workflow itself reports a value that is no number.
    return [int(str(count)) for count in folds if str(count).isdecimal()][-1]
