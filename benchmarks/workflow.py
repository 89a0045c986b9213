"""Wall time of whole commands on two cores. *Cold* starts with no artifacts and no compiled
kernel, as after installing. Compilation is the cold run less the same run with kernels cached.
Start-up is the time outside the jobs' own code: the cached run less half of its jobs' seconds.
The table of 500 × 30 is synthetic.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.commands import FUZZYSIFT, SNAKEMAKE, job_costs, synthetic, timed


def measure() -> dict[str, pd.DataFrame]:
    with TemporaryDirectory() as scratch:
        folder, default = Path(scratch), [*SNAKEMAKE, "--cores", "2"]

        def seconds(command: list[str], place: str, cache: str = "kernels") -> float:
            return timed(command, folder / place, NUMBA_CACHE_DIR=str(folder / cache))[0]

        cold, cached = seconds(default, "cold"), seconds(default, "cached")
        overhead = cold - job_costs(folder / "cached")["seconds"].sum() / 2
        table = str(folder / "table.csv")
        synthetic(500, 30).to_csv(table, index=False)
        own = [*FUZZYSIFT, "run", table, "--target", "label", "--cores", "2"]
        predict = [*FUZZYSIFT, "predict", "fuzzysift-out/reports/models/table.fzs", table]
        rows = [
            ("Default run, cold", cold, "180"),
            ("Default run, kernels cached", cached, ""),
            ("Start-up and compilation in the cold run", overhead, f"{cold / 3:.0f}, a third"),
            ("Default run again, with nothing to do", seconds(default, "cold"), "5"),
            ("fuzzysift run, 500 × 30, cold", seconds(own, "first", "other-kernels"), "60"),
            ("fuzzysift run, 500 × 30, kernels cached", seconds(own, "own"), "60"),
            ("fuzzysift predict, 500 rows", min(seconds(predict, "own") for _ in range(2)), "2"),
            ("fuzzysift check", seconds([*FUZZYSIFT, "check", *own[2:5]], "own"), ""),
            ("fuzzysift --help", seconds([*FUZZYSIFT, "--help"], "own"), ""),
        ]
    return {"Commands": pd.DataFrame(rows, columns=["Command", "Seconds", "Target"]).round(1)}
