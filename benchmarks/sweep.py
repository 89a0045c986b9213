"""A *sweep* is one run over many tables. This one runs on one core, with the kernels compiled, over
100 generated tables of 100 rows and 6 columns. Each table gets the whole search for ranges, its
report, and three classifiers on one round of five folds. Today's version also makes a rule card for
each. Then a 101st table is added.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.commands import Install, beside_release, synthetic

TABLES = 100
SWEEP = "The sweep"
CONFIG = """
datasets: []
tables: {sweep: {path: "*.csv", target: label}}
classifiers: [f1_boost, logistic, majority]
repeats: 1
"""


def _steps(install: Install) -> dict[str, float]:
    with TemporaryDirectory() as scratch:

        def run(place: str, new_tables: range, *flags: str) -> float:
            folder = Path(scratch, place)
            folder.mkdir(exist_ok=True)
            (folder / "sweep.yaml").write_text(CONFIG)
            for number in new_tables:
                synthetic(100, 6, seed=number).to_csv(folder / f"{number}.csv", index=False)
            command = [*install.snakemake, "--cores", "1", *flags, "--configfile", "sweep.yaml"]
            return install.timed(command, folder)[0]

        run("compiling", range(2))
        return {
            "Planning the jobs (a dry run)": run("sweep", range(TABLES), "--dry-run"),
            SWEEP: run("sweep", range(0)),
            "Again, with nothing to do": run("sweep", range(0)),
            "With one more table": run("sweep", range(TABLES, TABLES + 1)),
        }


def measure() -> dict[str, pd.DataFrame]:
    return {"Sweep": beside_release(_steps).assign(Target={SWEEP: "2 times as fast"}).reset_index()}
