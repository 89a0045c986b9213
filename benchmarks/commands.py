"""Timing whole commands, and synthetic tables to give them."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from fuzzysift.runtime.bundle import bundle

FUZZYSIFT = [str(Path(sys.executable).with_name("fuzzysift"))]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "-s", str(bundle() / "Snakefile")]


def timed(command: list[str], folder: Path, **env: str) -> tuple[float, str]:
    """Wall seconds and output."""
    folder.mkdir(parents=True, exist_ok=True)
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=os.environ | env, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr[-3000:]}")
    return time.perf_counter() - start, done.stdout + done.stderr


def job_costs(folder: Path) -> pd.DataFrame:
    """Each job's seconds and peak megabytes, as its log gives them."""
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
