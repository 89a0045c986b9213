"""`fuzzysift run`: check the tables, run the workflow in a folder of its own, show the findings."""

import errno
import hashlib
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from fuzzysift.commands.arguments import Arguments, configured_folds, profile_flags, sort_arguments
from fuzzysift.core.errors import DISK_FULL, STOPPED, Refusal
from fuzzysift.core.files import atomic
from fuzzysift.runtime.bundle import bundle
from fuzzysift.runtime.publish import EARLIER_MODELS, MODELS, OTHERS_PUBLISHED
from fuzzysift.tables.options import NO_TARGET, TableOptions
from fuzzysift.tables.paths import RESULTS_MARKER

PREFIX = "fuzzysift: "
NEEDS_WSL = (
    "On Windows, `run` needs WSL (the Windows Subsystem for Linux). Install it with "
    "`wsl --install`, and install fuzzysift inside it."
)
STANDBY = [sys.executable, "-P", "-m", "fuzzysift.runtime.standby"]
_TOTAL = re.compile(r"total +(\d+)")
_STEPS = re.compile(r"(\d+) of (\d+) steps")


class Ending(NamedTuple):
    status: int
    built: bool  # The jobs ran to the end or were up to date, unlike in a dry run.
    lines: list[str]


def run(words: list[str], given: Mapping[str, Any], out: Path, folds: int | None) -> int:
    """Return the exit status. `given` holds the table options that the user set."""
    if sys.platform == "win32":
        raise Refusal(NEEDS_WSL)
    arguments = sort_arguments(words, given)
    if arguments.tables and "target" not in given:
        raise Refusal(NO_TARGET)
    if given and not arguments.tables:
        flag = "--" + next(iter(given)).replace("_", "-")
        raise Refusal(f"{flag} needs a table: fuzzysift run TABLE --target COLUMN.")
    tables = {
        name: TableOptions(path=path, **given).with_paths(lambda own: own.expanduser().absolute())
        for name, path in _named(arguments.tables).items()
    }
    with subprocess.Popen(
        STANDBY, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True, errors="replace"
    ) as snakemake:
        _check_tables(tables, folds or configured_folds(arguments))
        claim(out)
        log = out / "runs" / f"{time.strftime('%Y%m%d-%H%M%S')}.log"
        config = _config(tables, folds, arguments)
        ending = follow(snakemake, snakemake_words(out, config, arguments), log)
    show(ending, out, log)
    return ending.status if ending.status >= 0 else 1


def _config(
    tables: dict[str, TableOptions], folds: int | None, arguments: Arguments
) -> dict[str, Any]:
    config: dict[str, Any] = {"folds": folds} if folds else {}
    if arguments.configfiles:
        config["base"] = str(Path.cwd())  # Snakemake works in `out`.
    if tables:
        config["datasets"] = []
        config["tables"] = {n: t.model_dump(exclude_defaults=True) for n, t in tables.items()}
    return config


def _named(tables: list[str]) -> dict[str, str]:
    """A table is called after its file, or by its path where files share a name."""
    stems = {table: Path(table.removesuffix(".gz")).stem or Path.cwd().name for table in tables}
    uses = Counter(stems.values())
    return {stem if uses[stem] == 1 else table: table for table, stem in stems.items()}


def _check_tables(tables: dict[str, TableOptions], folds: int) -> None:
    """In a sweep, a bad table goes on to be listed in the report, unless all are bad."""
    good = 0
    for name, options in tables.items():
        from fuzzysift.commands.check import check

        try:
            print(check(options, folds), end="\n\n", flush=True)
            good += 1
        except Refusal as refusal:
            if len(tables) == 1:
                raise
            print(f"{PREFIX}{name}: {refusal}", end="\n\n", file=sys.stderr)
    if tables and not good:
        raise Refusal("None of the tables can be used.")


def claim(out: Path) -> None:
    """Make `out` ours, unless it holds anything of someone else's."""
    if (out / RESULTS_MARKER).is_file():
        return
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise Refusal(
            f"{out} holds files that fuzzysift did not make. Give --out a new or empty folder."
        )
    out.mkdir(parents=True, exist_ok=True)
    (out / RESULTS_MARKER).write_text("fuzzysift writes into this folder.\n")


def snakemake_words(out: Path, config: dict[str, Any], arguments: Arguments) -> list[str]:
    """Snakemake's arguments, whose config is written on the way."""
    configfiles = arguments.configfiles
    if config:
        # Named by its content, so that a second run cannot change it under the first one's jobs.
        text = json.dumps(config, indent=2)
        path = out.absolute() / "runs" / f"{hashlib.sha256(text.encode()).hexdigest()[:12]}.json"
        with atomic(path) as scratch:
            scratch.write_text(text)
        configfiles = [*configfiles, str(path)]
    return [
        *(["--configfile", *configfiles] if configfiles else []),
        *("-s", str(bundle() / "Snakefile"), "--directory", str(out.absolute())),
        *profile_flags(arguments),
        *arguments.flags,
    ]


def follow(process: Any, words: list[str], log: Path) -> Ending:
    """Set the waiting Snakemake going, with its messages in `log`, and its progress as a bar."""
    log.parent.mkdir(exist_ok=True)
    columns = ("Running", BarColumn(), MofNCompleteColumn(), "jobs", TimeElapsedColumn())
    console = Console(stderr=True)
    lines, built = [], False
    with (
        log.open("a", encoding="utf-8", buffering=1) as file,
        Progress(*columns, console=console, transient=True, refresh_per_second=2) as bar,
    ):
        task, tenths = bar.add_task("", total=None), 0
        handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            print(json.dumps(words), file=process.stdin, flush=True)
            for line in process.stderr:
                file.write(line)
                lines.append(line.rstrip())
                built |= line.startswith(("Nothing to be done", PREFIX + OTHERS_PUBLISHED))
                if total := _TOTAL.match(line):
                    bar.update(task, total=int(total[1]))
                elif steps := _STEPS.match(line):
                    done, jobs = map(int, steps.groups())
                    built |= done == jobs
                    bar.update(task, completed=done, total=jobs)
                    # A file or a pipe cannot show the bar.
                    if not console.is_terminal and 10 * done // jobs > tenths:
                        tenths = 10 * done // jobs
                        print(f"{done} of {jobs} jobs done", file=sys.stderr)
        except BaseException as cause:
            process.send_signal(signal.SIGINT)
            process.communicate()
            if isinstance(cause, KeyboardInterrupt):
                print(PREFIX + STOPPED, file=sys.stderr)
            raise
        finally:
            signal.signal(signal.SIGTERM, handler)
    return Ending(process.wait(), built, lines)


def show(ending: Ending, out: Path, log: Path) -> None:
    """Print the findings if they are this run's, and then what went wrong."""
    reports = out / "reports"
    if ending.built and (reports / "findings.txt").is_file():
        print((reports / "findings.txt").read_text(encoding="utf-8").rstrip(), end="\n\n")
        print(f"Report: {reports / 'report.html'}\nTables: {reports / 'tables'}")
        cards = list((reports / MODELS).glob("*.card.fzs"))
        if models := [path for path in (reports / MODELS).glob("*.fzs") if path not in cards]:
            print(f"Model:  {models[0]}" if len(models) == 1 else f"Models: {reports / MODELS}")
        if len(cards) == 1:
            print(f"Card:   {cards[0]}, and as .txt and .xlsx")
        if (reports / EARLIER_MODELS).is_dir():
            print(f"The models of earlier runs are in {reports / EARLIER_MODELS}.")
    elif not ending.status:
        print(*ending.lines, sep="\n", file=sys.stderr)
    if ending.status:
        sys.stdout.flush()
        explained = [line for line in ending.lines if line.startswith(PREFIX)]
        misused = [line.partition("error: ")[2] for line in ending.lines if ": error: " in line]
        misused += [line for line in ending.lines if line.startswith("No rule to produce")]
        if any(os.strerror(errno.ENOSPC) in line for line in ending.lines):
            explained = [PREFIX + DISK_FULL]  # Snakemake's own bookkeeping may meet it first.
        reason = f"Snakemake says: {misused[-1]}" if misused else f"The run failed. See {log}."
        print(*dict.fromkeys(explained or [PREFIX + reason]), sep="\n", file=sys.stderr)
