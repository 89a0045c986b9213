"""`snakemake paper` from no artifacts and no compiled kernel, once on two cores and once on one.
The two runs' CSV tables are then compared cell by cell, without their columns of CPU time. The
two-core run's result replaces `reports/paper/`.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.commands import SNAKEMAKE, timed
from fuzzysift.bundle_path import bundle
from tests.scenarios import tables_without_timings


def measure() -> dict[str, pd.DataFrame]:
    minutes, tables = {}, {}
    with TemporaryDirectory() as scratch:
        for cores in ("2", "1"):
            folder = Path(scratch) / cores
            command = [*SNAKEMAKE, "paper", "--cores", cores]
            minutes[cores] = timed(command, folder, NUMBA_CACHE_DIR=str(folder / "kernels"))[0] / 60
            tables[cores] = tables_without_timings(folder / "reports")
            if cores == "2":
                shutil.rmtree(bundle() / "reports/paper", ignore_errors=True)
                shutil.copytree(folder / "reports/paper", bundle() / "reports/paper")
    same = sum(text == tables["1"].get(name) for name, text in tables["2"].items())
    rows = [
        ("Minutes on two cores", f"{minutes['2']:.1f}", "20"),
        ("Minutes on one core", f"{minutes['1']:.1f}", ""),
        ("Identical tables", f"{same} of {len(tables['2'])}", "all"),
    ]
    return {"Two cold runs": pd.DataFrame(rows, columns=["Measure", "Result", "Target"])}
