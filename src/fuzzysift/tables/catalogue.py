"""The papers' datasets as cleaned tables, with rows in file order."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from platformdirs import user_cache_path

from fuzzysift.tables.download import fetch
from fuzzysift.tables.labelled import LabelledTable
from fuzzysift.tables.sources import lookup


def load(name: str) -> LabelledTable:
    """Fetch a dataset into the user's cache, and read it."""
    folder = user_cache_path("fuzzysift") / "datasets" / name
    fetch(name, folder)
    return read(name, folder)


def read(name: str, folder: str | Path) -> LabelledTable:
    """Read a dataset from the folder that `fetch` filled."""
    paths = [Path(folder) / file.name for file in lookup(name).files]
    return _READERS[name](*paths)


def _csv(path: Path, names: str | Sequence[str] | None = None, **options: Any) -> pd.DataFrame:
    return pd.read_csv(
        path,
        names=names.split() if isinstance(names, str) else names,
        skipinitialspace=True,
        na_values="?",
        keep_default_na=False,
        **options,
    )


def _table(
    frame: pd.DataFrame, target: str, positive: str | None = None, *notes: str
) -> LabelledTable:
    frame = frame.reset_index(drop=True)
    labels = frame.pop(target).astype(str)
    kinds = {name: "category" if kind.kind == "O" else float for name, kind in frame.dtypes.items()}
    return LabelledTable(frame.astype(kinds), labels, positive=positive, notes=list(notes))


def _corrected(table: LabelledTable, features: pd.DataFrame) -> LabelledTable:
    """Keep the table as the papers took it beside the sound one."""
    return replace(table, features=features, published_features=table.features)


def _adult(train: Path, test: Path) -> LabelledTable:
    names = (
        "age workclass fnlwgt education education-num marital-status occupation relationship "
        "race sex capital-gain capital-loss hours-per-week native-country income"
    )
    parts = [_csv(train, names), _csv(test, names, skiprows=1)]
    frame = pd.concat(parts)
    frame["income"] = frame["income"].str.rstrip(".")
    given_test = np.arange(len(frame)) >= len(parts[0])
    return replace(_table(frame, "income", ">50K"), given_test=given_test)


def _balance(path: Path) -> LabelledTable:
    return _table(_csv(path, "tips left-weight left-distance right-weight right-distance"), "tips")


def _bank(path: Path) -> LabelledTable:
    table = _table(
        _csv(path, sep=";").rename(columns={"y": "subscribed"}),
        "subscribed",
        "yes",
        "The column duration is left out: it is known only once the call, and so the outcome, is.",
        "The value 999 in pdays (never contacted) and the level unknown count as missing.",
    )
    features = table.features.drop(columns="duration")
    features["pdays"] = features["pdays"].replace(999, np.nan)
    for name, column in features.select_dtypes("category").items():
        features[name] = column.mask(column == "unknown").cat.remove_unused_categories()
    return _corrected(table, features)


def _breast_cancer(path: Path) -> LabelledTable:
    names = (
        "class age menopause tumor-size inv-nodes node-caps deg-malig breast breast-quad irradiat"
    )
    return _table(_csv(path, names), "class", "recurrence-events")


def _echocardiogram(path: Path) -> LabelledTable:
    names = (
        "survival still-alive age-at-heart-attack pericardial-effusion fractional-shortening "
        "epss lvdd wall-motion-score wall-motion-index mult name group alive-at-1"
    )
    # One line has a stray leading comma. It has no label, so it would be dropped anyway.
    frame = _csv(path, names, on_bad_lines="skip").dropna(subset="alive-at-1")
    table = _table(
        frame.drop(columns=["mult", "name", "group"]).astype({"alive-at-1": int}),
        "alive-at-1",
        "1",
        "The 58 of 132 rows that have no label are left out, as are mult, name and group.",
        "The columns survival and still-alive are left out: the target is derived from them.",
    )
    return _corrected(table, table.features.drop(columns=["survival", "still-alive"]))


def _ecoli(path: Path) -> LabelledTable:
    frame = _csv(path, "sequence mcg gvh lip chg aac alm1 alm2 site", sep=r"\s+", index_col=0)
    return _table(frame, "site", None, "The sequence name is an ID, and is left out.")


def _heart(path: Path) -> LabelledTable:
    names = "age sex cp trestbps chol fbs restecg thalach exang oldpeak slope ca thal disease"
    frame = _csv(path, names)
    frame["disease"] = (frame["disease"] > 0).astype(int)
    levels = {
        "sex": {0: "female", 1: "male"},
        "cp": {1: "typical angina", 2: "atypical angina", 3: "non-anginal", 4: "asymptomatic"},
        "restecg": {0: "normal", 1: "ST-T abnormality", 2: "hypertrophy"},
        "slope": {1: "up", 2: "flat", 3: "down"},
        "thal": {3: "normal", 6: "fixed defect", 7: "reversible defect"},
    }
    for name, meanings in levels.items():
        frame[name] = frame[name].map(meanings)
    return _table(frame, "disease", "1", "Grades 1 to 4 of the target count as disease (1).")


def _hepatitis(path: Path) -> LabelledTable:
    names = (
        "class age sex steroid antivirals fatigue malaise anorexia liver-big liver-firm "
        "spleen-palpable spiders ascites varices bilirubin alk-phosphate sgot albumin protime "
        "histology"
    )
    return _table(_csv(path, names), "class", "1", "Class 1 died and class 2 lived.")


def _thyroid(*paths: Path) -> LabelledTable:
    names = (
        "age sex on-thyroxine query-on-thyroxine on-antithyroid-medication sick pregnant "
        "thyroid-surgery I131-treatment query-hypothyroid query-hyperthyroid lithium goitre "
        "tumor hypopituitary psych TSH T3 TT4 T4U FTI class"
    )
    frame = pd.concat(_csv(path, names, sep=r"\s+") for path in paths)
    return _table(frame, "class", None, "The training and test files are pooled.")


def _wine(path: Path) -> LabelledTable:
    return _table(_csv(path, sep=";"), "quality")


def _pima(path: Path) -> LabelledTable:
    names = "pregnancies glucose blood-pressure skin-fold insulin bmi pedigree age diabetes"
    frame = _csv(path, names, comment="@")
    frame["diabetes"] = (frame["diabetes"] == "positive").astype(int)
    never_zero = ["glucose", "blood-pressure", "skin-fold", "insulin", "bmi"]
    table = _table(frame, "diabetes", "1", f"Zero counts as missing in {', '.join(never_zero)}.")
    return _corrected(table, table.features.replace(dict.fromkeys(never_zero, 0), np.nan))


def _sonar(path: Path) -> LabelledTable:
    frame = _csv(path, [*(f"V{band}" for band in range(1, 61)), "class"])
    return _table(frame, "class", "M", "Class M is a metal cylinder and class R a rock.")


def _wdbc(path: Path) -> LabelledTable:
    measures = (
        "radius,texture,perimeter,area,smoothness,compactness,concavity,concave points,symmetry,"
        "fractal dimension"
    )
    forms = ["mean {}", "{} error", "worst {}"]
    names = [form.format(measure) for form in forms for measure in measures.split(",")]
    frame = _csv(path, [*names, "diagnosis"], skiprows=1)
    frame["diagnosis"] = frame["diagnosis"].map({0: "M", 1: "B"})
    return _table(frame, "diagnosis", "M", "Class M is malignant and class B benign.")


def _climate(path: Path) -> LabelledTable:
    return _table(
        _csv(path, sep=r"\s+").drop(columns=["Study", "Run"]),
        "outcome",
        "0",
        "Outcome 0 is a crash. Study and Run are IDs, and are left out.",
    )


def _spectf(*paths: Path) -> LabelledTable:
    names = [f"F{region}{state}" for region in range(1, 23) for state in "RS"]
    frame = pd.concat(_csv(path, ["diagnosis", *names]) for path in paths)
    return _table(frame, "diagnosis", "1", "The training and test files are pooled.")


def _spectf349(*paths: Path) -> LabelledTable:
    table = _spectf(*paths)
    note = "This test file, which UCI has withdrawn, adds 82 duplicate rows."
    return replace(table, notes=[*table.notes, note])


_READERS: dict[str, Callable[..., LabelledTable]] = {
    "adult": _adult,
    "balance": _balance,
    "bank": _bank,
    "breast_cancer": _breast_cancer,
    "echocardiogram": _echocardiogram,
    "ecoli": _ecoli,
    "heart": _heart,
    "hepatitis": _hepatitis,
    "thyroid": _thyroid,
    "wine_red": _wine,
    "wine_white": _wine,
    "pima": _pima,
    "sonar": _sonar,
    "wdbc": _wdbc,
    "climate": _climate,
    "spectf": _spectf,
    "spectf349": _spectf349,
}
