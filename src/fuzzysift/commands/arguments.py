"""Sorting the arguments of `fuzzysift run` into tables and flags for Snakemake."""

import shlex
from collections.abc import Mapping
from difflib import get_close_matches
from glob import glob
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import yaml
from platformdirs import site_config_path, user_config_path

from fuzzysift.core.errors import Refusal
from fuzzysift.runtime.bundle import bundle
from fuzzysift.tables.options import TableOptions

NEARLY = 0.75  # The share of letters that two names must have in common.
TARGETS = ("all", "paper")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".gz", ".xlsx", ".xls", ".ods", ".parquet")


class Arguments(NamedTuple):
    tables: list[str]
    configfiles: list[str]  # Set apart, because Snakemake keeps only the last `--configfile`.
    profiles: list[str]
    flags: list[str]


def sort_arguments(words: list[str], given: Mapping[str, Any]) -> Arguments:
    """Tables come before any flag, or are known by their suffix. `given` are our own options."""
    found = Arguments([], [], [], [])
    flag = ""
    _refuse_slips(words)
    for word in _split_at_equals(words):
        config_follows = flag.startswith("--configfile")
        if word.startswith("-"):
            flag = word
            if not flag.startswith("--configfile") and flag != "--profile":
                found.flags.append(word)
        elif flag == "--profile":
            found.profiles.append(word)
            flag = ""
        elif word in TARGETS and (not flag or config_follows) and (word == "all" or not given):
            found.flags.insert(0, word)
        elif not flag or (word.lower().endswith(TABLE_SUFFIXES) and _files(word)):
            found.tables.extend(_files(word) or _no_such_table(word, given))
        elif config_follows:
            found.configfiles.append(str(Path(word).absolute()))
        else:
            found.flags.append(word)
    return found


def _refuse_slips(words: list[str]) -> None:
    """An option that is nearly one of ours must not go on to Snakemake.

    Of Snakemake's own, only `--groups` is so near, and its values are pairs.
    """
    ours = [name.replace("_", "-") for name in [*TableOptions.model_fields, "out", "folds"]]
    for word, following in pairwise([*words, ""]):
        name, _, value = word.removeprefix("--").partition("=")
        if word.startswith("--") and not (name == "groups" and "=" in (value or following)):
            for meant in get_close_matches(name, set(ours) - {"path"}, 1, NEARLY):
                raise Refusal(f"There is no option --{name}. Did you mean --{meant}?")


def _no_such_table(word: str, given: Mapping[str, Any]) -> NoReturn:
    """A second value after an option looks like a table, and the run must not go on without it."""
    repeatable = [name for name, value in given.items() if isinstance(value, list)]
    flags = " or ".join(f"--{name.replace('_', '-')} {shlex.quote(word)}" for name in repeatable)
    hint = f" An option takes one value, so repeat it for another: {flags}." if flags else ""
    raise Refusal(f"There is no file {word}.{hint}")


def profile_flags(arguments: Arguments) -> list[str]:
    """Our profile, and over it the user's. `slurm` is ours, unless they have one of that name."""
    theirs = [_users_profile(name) or name for name in arguments.profiles]
    # By its full path, since Snakemake would prefer a folder of that name in the user's own.
    # The default profile would bind a cluster's jobs to this machine's cores.
    ours = str(bundle() / "workflow" / "profiles" / ("slurm" if "slurm" in theirs else "default"))
    flags = [word for name in theirs if name != "slurm" for word in ("--profile", name)]
    if any(flag.startswith("--workflow-profile") for flag in arguments.flags):
        return ["--profile", ours, *flags] if "slurm" in theirs else flags
    if not flags:
        return ["--workflow-profile", ours]
    # A workflow profile would win over theirs.
    return ["--profile", ours, *flags, "--workflow-profile", "none"]


def _users_profile(name: str) -> str | None:
    """The folder of that name with a profile in it, in any place where Snakemake looks."""
    places = Path.cwd(), user_config_path("snakemake"), site_config_path("snakemake")
    return next((str(place / name) for place in places if any((place / name).glob("*.yaml"))), None)


def _files(word: str) -> list[str]:
    """The file or folder of that name, or else those that it matches as a glob."""
    path = Path(word).expanduser()
    return [word] if path.exists() else sorted(glob(str(path), recursive=True))  # noqa: PTH207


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
