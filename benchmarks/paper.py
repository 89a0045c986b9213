"""`snakemake paper` from no artifacts and no compiled kernel: on two cores in the checkout, which
renews `reports/paper/`, and then on one core elsewhere. The two runs' CSV tables are compared cell
by cell, without their CPU times.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.commands import SNAKEMAKE, timed
from fuzzysift.runtime.bundle import bundle
from tests.scenarios import tables_without_timings


def measure() -> dict[str, pd.DataFrame]:
    for artifacts in ("data/paper", "data/kernels"):
        shutil.rmtree(bundle() / artifacts, ignore_errors=True)
    with TemporaryDirectory() as scratch:

        def run(cores: str, folder: Path) -> tuple[float, dict[str, str]]:
            command = [*SNAKEMAKE, "paper", "--cores", cores]
            seconds = timed(command, folder, NUMBA_CACHE_DIR=f"{scratch}/kernels-{cores}")[0]
            return seconds / 60, tables_without_timings(folder / "reports")

        minutes, tables = run("2", bundle())
        _, others = run("1", Path(scratch))
    different = [name for name, text in tables.items() if text != others.get(name)]
    rows = [
        ("Minutes on two cores", f"{minutes:.1f}", "20"),
        (f"Tables that differ, of {len(tables)}", ", ".join(different) or "none", "none"),
    ]
    return {"Two cold runs": pd.DataFrame(rows, columns=["Measure", "Result", "Target"])}
