"""This runs `snakemake paper` in the checkout, which renews `reports/paper/`.

### Time
The run is cold and has two cores.

### The same results in another order
The run is repeated with four jobs at a time, so that the jobs meet in another order. The tables of
the two runs are compared cell by cell, without their processor times.

### The full model on the datasets that did not shape it
The full model's defaults were chosen partly on eight of the papers' 16 datasets. These are its
cross-validated leads on the other eight: Bank, Breast cancer, Echocardiogram, Hepatitis, White
wine, Pima, WDBC and SPECTF. A positive lead is in its favour, and each has a 95% t interval over
the datasets.
"""

import shutil
from pathlib import Path
from runpy import run_path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.commands import OURS, Install, beside_release
from fuzzysift.evaluation.methods import METHODS
from fuzzysift.evaluation.names import LEAK_FREE, MODEL
from fuzzysift.evaluation.statistics import paired_interval
from fuzzysift.runtime.bundle import bundle

UNTUNED = [
    *("bank", "breast_cancer", "echocardiogram", "hepatitis"),
    *("wine_white", "pima", "wdbc", "spectf"),
]
RIVALS = ["svm", "forest", "ann", "logistic", "hist_gradient_boosting"]


def _run(install: Install, cores: int, folder: Path) -> float:
    with TemporaryDirectory() as cache:
        command = [*install.snakemake, "paper", "--cores", str(cores)]
        return install.timed(command, folder, Path(cache))[0]


def leads() -> pd.DataFrame:
    metrics = pd.read_csv(bundle() / "reports/paper/tables/metrics.csv")
    metrics = metrics[metrics["dataset"].isin(UNTUNED) & (metrics["protocol"] == LEAK_FREE)]
    scores = metrics.pivot_table(["accuracy", "auc", "log_loss"], "dataset", "method")

    def against(rival: str) -> dict[str, str]:
        lead = scores.xs(MODEL, axis=1, level=1) - scores.xs(rival, axis=1, level=1)
        stated = "{0:+.{3}f} ({1:+.{3}f} to {2:+.{3}f})".format
        points = 100 * lead["accuracy"]
        return {
            "Against": METHODS[rival].title,
            "Accuracy, in points": stated(*paired_interval(points), 1),
            "The same, on our worst dataset": f"{points.min():+.1f} ({points.idxmin()})",
            "AUC": stated(*paired_interval(lead["auc"]), 3),
            "Log loss": stated(*paired_interval(-lead["log_loss"]), 3),
        }

    return pd.DataFrame(map(against, RIVALS))


def measure() -> dict[str, pd.DataFrame]:
    for artifacts in ("data/paper", "data/kernels"):
        shutil.rmtree(bundle() / artifacts, ignore_errors=True)
    without_timings = run_path(str(bundle() / "tests/scenarios.py"))["tables_without_timings"]
    with TemporaryDirectory() as scratch:

        def cold(install: Install) -> dict[str, float]:
            folder = bundle() if install is OURS else Path(scratch, "release")
            return {"`snakemake paper`": _run(install, 2, folder)}

        times = beside_release(cold).assign(Target="2 times as fast")
        _run(OURS, 4, Path(scratch, "again"))
        tables, others = (
            without_timings(at / "reports") for at in (bundle(), Path(scratch, "again"))
        )
    different = [name for name, text in tables.items() if text != others.get(name)]
    return {
        "Time": times.reset_index(),
        "The same results in another order": pd.DataFrame(
            {"Tables": [len(tables)], "Those that differ": ", ".join(different) or "none"}
        ),
        "The full model on the datasets that did not shape it": leads(),
    }
