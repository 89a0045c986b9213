"""Timing whole commands, and synthetic tables to give them."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.timing import RELEASED_PYTHON
from fuzzysift.runtime.bundle import bundle

TODAY, RELEASE = "Seconds", "Release 0.1.0, seconds"
FIND_SNAKEFILE = """
import fuzzysift, pathlib
package = pathlib.Path(fuzzysift.__file__).parent
print(next(filter(pathlib.Path.exists, [package / "bundle/Snakefile", package.parents[1] / "Snakefile"])))
"""  # noqa: E501


class Install(NamedTuple):
    """One version's commands."""

    fuzzysift: list[str]
    snakemake: list[str]
    env: dict[str, str]

    @classmethod
    def of(cls, python: str, snakefile: str, **env: str) -> "Install":
        fuzzysift, snakemake = (str(Path(python).with_name(n)) for n in ("fuzzysift", "snakemake"))
        return cls([fuzzysift], [snakemake, "-s", snakefile], env)

    def timed(
        self, command: list[str], folder: Path, cache: Path | None = None
    ) -> tuple[float, str]:
        """Wall seconds and output. All that is cached goes in `cache`, if one is given."""
        folder.mkdir(parents=True, exist_ok=True)
        caches = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME"], str(cache)) if cache else {}
        env = os.environ | self.env | caches
        start = time.perf_counter()
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr[-3000:]}")
        return time.perf_counter() - start, done.stdout + done.stderr


OURS = Install.of(sys.executable, str(bundle() / "Snakefile"))


def beside_release(measure: Callable[[Install], dict[str, float]]) -> pd.DataFrame:
    """Today's seconds for each command, and those of the release if there is one to run."""
    table = pd.DataFrame({TODAY: measure(OURS)})
    if RELEASED_PYTHON:
        found = subprocess.check_output([RELEASED_PYTHON, "-I", "-c", FIND_SNAKEFILE], text=True)
        table[RELEASE] = measure(Install.of(RELEASED_PYTHON, found.strip(), PYTHONPATH=""))
        table["Times as fast"] = (table[RELEASE] / table[TODAY]).round(2)
    return table.round({TODAY: 1, RELEASE: 1}).rename_axis("Command")


def job_costs(folder: Path) -> pd.DataFrame:
    """Each job's seconds and its worker's peak megabytes, as its log gives them."""
    logs = sorted(folder.glob("data/logs/**/*.log"))
    found = [
        (
            f"kernels-{log.stem}" if log.parent.name == "kernels" else log.stem,
            re.search(r"Took (\S+) s and at most (\d+)", log.read_text()),
        )
        for log in logs
    ]
    rows = [(job, float(cost[1]), int(cost[2])) for job, cost in found if cost]
    return pd.DataFrame(rows, columns=["job", "seconds", "megabytes"])


def synthetic(rows: int, columns: int, classes: int = 2, seed: int = 0) -> pd.DataFrame:
    """Normal columns, five of which set the odds of each class in the column `label`."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns)).round(4)
    odds = np.tanh(X[:, :5]) @ rng.normal(scale=1.5, size=(5, classes))
    label = (odds + rng.gumbel(size=odds.shape)).argmax(axis=1)
    return pd.DataFrame(X).add_prefix("x").assign(label=np.char.add("class ", label.astype(str)))
