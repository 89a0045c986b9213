"""These are the seconds and the most memory used on generated tables: one of a usual size, the same
with ten times its rows, its columns or its classes, and two very large ones. A size is written as
rows × columns, classes. The kernels are already compiled, and the memory includes the libraries and
the table.

### Estimators
Each estimator is fitted once, on one thread and in a process of its own. Those for a number or a
survival time get one that follows the class.

### A whole run
This is `fuzzysift run` with its defaults on one core. It fits every method on ten folds of the
smaller tables, on five of the widest and on one of the tallest.

### Stages
These are the jobs of those runs. A job's memory is the most that its process had held by then.
"""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import fuzzysift
from benchmarks.commands import OURS, job_costs, synthetic
from benchmarks.timing import seconds
from fuzzysift.runtime.resources import peak_megabytes

SIZES = [
    (1_000, 20, 2),
    (10_000, 20, 2),
    (1_000, 200, 2),
    (1_000, 20, 20),
    (1_000_000, 20, 2),
    (500, 20_000, 2),
]
ESTIMATORS = [name for name in fuzzysift.__all__ if name[0].isupper()]


def _label(size: tuple[int, int, int]) -> str:
    return "{:,} × {:,}, {}".format(*size)


def _cell(taken: float, megabytes: float) -> str:
    return f"{taken:.{2 if taken < 1 else 1}f} s, {megabytes / 1000:.1f} GB"


def _outcome(estimator: str, labels: pd.Series) -> pd.Series | pd.DataFrame:
    """The classes, or a number or a survival time that follows them."""
    rng, codes = np.random.default_rng(0), pd.factorize(labels, sort=True)[0]
    if estimator.endswith("Regressor"):
        return pd.Series(codes + rng.normal(size=len(codes)))
    if estimator.endswith("Survival"):
        until, end = rng.exponential(1 + codes), rng.exponential(3 + codes.max(), len(codes))
        return pd.DataFrame({"event": until < end, "time": np.minimum(until, end)})
    return labels


def _fit(name: str, size: tuple[int, int, int]) -> str:
    estimator = getattr(fuzzysift, name)
    for table in (synthetic(200, 20, size[2]), synthetic(*size)):  # The first loads the kernels.
        y = _outcome(name, table.pop("label"))
        taken = seconds(lambda X=table, y=y: estimator().fit(X, y))
    return _cell(taken, peak_megabytes())


def _stages(size: tuple[int, int, int]) -> pd.Series:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        synthetic(*size).to_parquet(folder / "table.parquet")
        command = [*OURS.fuzzysift, "run", "table.parquet", "--target", "label", "--cores", "1"]
        whole = OURS.timed(command, folder)[0]
        costs = job_costs(folder / "fuzzysift-out").set_index("job")
    costs.loc["whole run"] = whole, costs["megabytes"].max()
    return costs.apply(lambda job: _cell(job["seconds"], job["megabytes"]), axis=1)


def measure() -> dict[str, pd.DataFrame]:
    context = get_context("forkserver")
    context.set_forkserver_preload(["fuzzysift.runtime.preload"])
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        fits = {
            _label(size): list(pool.map(_fit, ESTIMATORS, [size] * len(ESTIMATORS)))
            for size in SIZES
        }
    stages = pd.DataFrame({_label(size): _stages(size) for size in SIZES})
    return {
        "Estimators": pd.DataFrame(fits, ESTIMATORS).rename_axis("Estimator").reset_index(),
        "A whole run": stages.loc["whole run"].rename_axis("Size").reset_index(name="Taken"),
        "Stages": stages.drop("whole run").rename_axis("Job").reset_index(),
    }
