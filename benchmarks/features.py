"""These are seconds by the clock for each kind of study, on a generated table and on one ten times
as large, with the kernels compiled. The Python column is one fit each of the selector, the full
model and the rule card, on one thread. `fuzzysift run` and `snakemake` do the whole study on two
cores, with all its folds and comparison methods. The saved model is then applied to a second table
of the same size.
"""

import json
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from benchmarks.commands import OURS, synthetic
from benchmarks.timing import seconds
from fuzzysift.evaluation.methods import build
from fuzzysift.evaluation.names import CARD, MODEL


def _clinic(rows: int, columns: int, rng: np.random.Generator) -> pd.DataFrame:
    patient = np.arange(rows) // 2
    return synthetic(rows, columns, seed=rng.integers(1000)).assign(
        patient=[f"P{each}" for each in patient + rows * rng.integers(1000)],
        site=np.array(list("ABCD"))[patient % 4],
    )


def _number(rows: int, columns: int, rng: np.random.Generator) -> pd.DataFrame:
    X = pd.DataFrame(rng.normal(size=(rows, columns)).round(4)).add_prefix("x")
    return X.assign(label=np.tanh(X.iloc[:, :5]).sum(axis=1) + rng.normal(size=rows))


def _survival(rows: int, columns: int, rng: np.random.Generator) -> pd.DataFrame:
    table = _number(rows, columns, rng)
    until, end = rng.exponential(np.exp(-table["label"] / 2)), rng.exponential(2, rows)
    return table.assign(label=(until < end).astype(int), months=np.minimum(until, end))


def _spectra(rows: int, columns: int, rng: np.random.Generator) -> pd.DataFrame:
    label, axis = np.arange(rows) % 2, 600 + 2 * np.arange(columns)
    band = 0.3 * np.outer(label, np.exp(-(((axis - 1000) / 12) ** 2)))
    values = 1 + band + gaussian_filter1d(rng.normal(size=(rows, columns)), 3)
    return pd.DataFrame(values.round(5), columns=axis.astype(str)).assign(label=label)


def _omics(rows: int, columns: int, rng: np.random.Generator) -> pd.DataFrame:
    label = np.arange(rows) % 2
    logs = rng.normal(size=(rows, columns)) + np.outer(label, np.arange(columns) < 20)
    names = [f"G{number:x}a" for number in range(columns)]
    return pd.DataFrame(np.exp(5 + logs).round(2), columns=names).assign(label=label)


class Study(NamedTuple):
    make: Callable[[int, int, np.random.Generator], pd.DataFrame]
    sizes: tuple[tuple[int, int], ...]
    options: dict[str, Any]
    kind: str = "classes"


TALL = (500, 20), (5_000, 20)
ROLES = {"group": "patient", "site": "site", "adjust": ["x0"], "subgroup": ["site"]}
STUDIES = {
    "Classes, with patients, sites and a covariate": Study(_clinic, TALL, ROLES),
    "A number": Study(_number, TALL, {}, "number"),
    "A survival time": Study(_survival, TALL, {"time": "months"}, "survival"),
    "Spectra": Study(_spectra, ((50, 500), (500, 500)), {}),
    "Omics, with `--fdr`": Study(_omics, ((100, 1_000), (100, 10_000)), {"fdr": True}),
}


def _flags(options: dict[str, Any]) -> list[str]:
    pairs = [(name, value) for name, values in options.items() for value in np.ravel(values)]
    return [f"--{name}" + f"={value}" * isinstance(value, str) for name, value in pairs]


def _python(study: Study, table: pd.DataFrame) -> float:
    X = table.drop(columns=["label", "months", "patient", "site"], errors="ignore")
    y = table[["label", "months"]] if study.kind == "survival" else table["label"]
    models = [build(name, kind=study.kind) for name in ("ffs", MODEL, CARD)]
    groups = table.get("patient")
    return seconds(lambda: [model.fit(X, y, groups=groups) for model in models], repeats=2)


def _times(study: Study, size: tuple[int, int]) -> dict[str, float]:
    rng, options = np.random.default_rng(0), {"target": "label"} | study.options
    table, model = study.make(*size, rng), "fuzzysift-out/reports/models/table.fzs"
    commands = {
        "`fuzzysift run`": [*OURS.fuzzysift, "run", "table.csv", *_flags(options), "--cores=2"],
        "`snakemake`": [*OURS.snakemake, "--cores=2", "--configfile", "study.json"],
        "`predict --explain`": [*OURS.fuzzysift, "predict", model, "new.csv", "--explain"],
        "`validate`": [*OURS.fuzzysift, "validate", model, "new.csv"],
    }
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        table.to_csv(folder / "table.csv", index=False)
        study.make(*size, rng).to_csv(folder / "new.csv", index=False)
        config = {"datasets": [], "tables": {"table": {"path": "table.csv"} | options}}
        (folder / "study.json").write_text(json.dumps(config))
        times = {"Python": _python(study, table)}
        return times | {name: OURS.timed(words, folder)[0] for name, words in commands.items()}


def measure() -> dict[str, pd.DataFrame]:
    rows = [
        {"Study": name, "Rows × columns": "{:,} × {:,}".format(*size)} | _times(study, size)
        for name, study in STUDIES.items()
        for size in study.sizes
    ]
    return {"Studies": pd.DataFrame(rows).round(2)}
