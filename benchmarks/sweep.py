"""One invocation on one core, with cached kernels, over a glob that matches 100 synthetic tables
of 100 × 6. Each gets the whole selection and its report, and three classifiers on one repeat of
the folds. Then a 101st table is added.
"""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.commands import SNAKEMAKE, synthetic, timed

TABLES = 100
CONFIG = """
datasets: []
tables: {sweep: {path: "*.csv", target: label}}
classifiers: [f1_boost, logistic, majority]
repeats: 1
"""


def measure() -> dict[str, pd.DataFrame]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "sweep.yaml").write_text(CONFIG)

        def run(step: str, new_tables: range, *flags: str) -> tuple[str, int, float]:
            for number in new_tables:
                synthetic(100, 6, seed=number).to_csv(folder / f"{number}.csv", index=False)
            command = [*SNAKEMAKE, "--cores", "1", *flags, "--configfile", "sweep.yaml"]
            seconds, output = timed(command, folder)
            jobs = re.search(r"^total +(\d+)", output, re.MULTILINE)
            return step, int(jobs[1]) if jobs else 0, round(seconds, 1)

        rows = [
            run("Building the DAG (a dry run)", range(TABLES), "--dry-run"),
            run("The sweep", range(0)),
            run("Again, with nothing to do", range(0)),
            run("With one more table", range(TABLES, TABLES + 1)),
        ]
    return {"Sweep": pd.DataFrame(rows, columns=["Step", "Jobs", "Seconds"])}
