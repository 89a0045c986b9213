import subprocess
import sys

import pytest
from sklearn.datasets import load_breast_cancer

from fuzzysift.core.errors import Refusal
from fuzzysift.tables import catalogue
from fuzzysift.tables.download import fetch
from fuzzysift.tables.sources import DATASETS

# Rows, features and class counts.
EXPECTED = {
    "adult": (48842, 14, {"<=50K": 37155, ">50K": 11687}),
    "balance": (625, 4, {"B": 49, "L": 288, "R": 288}),
    "bank": (41188, 19, {"no": 36548, "yes": 4640}),
    "breast_cancer": (286, 9, {"no-recurrence-events": 201, "recurrence-events": 85}),
    "echocardiogram": (74, 7, {"0": 50, "1": 24}),
    "ecoli": (
        336,
        7,
        {"cp": 143, "im": 77, "pp": 52, "imU": 35, "om": 20, "omL": 5, "imS": 2, "imL": 2},
    ),
    "heart": (303, 13, {"0": 164, "1": 139}),
    "hepatitis": (155, 19, {"1": 32, "2": 123}),
    "thyroid": (7200, 21, {"1": 166, "2": 368, "3": 6666}),
    "wine_red": (1599, 11, {"3": 10, "4": 53, "5": 681, "6": 638, "7": 199, "8": 18}),
    "wine_white": (4898, 11, {"3": 20, "4": 163, "5": 1457, "6": 2198, "7": 880, "8": 175, "9": 5}),
    "pima": (768, 8, {"0": 500, "1": 268}),
    "sonar": (208, 60, {"M": 111, "R": 97}),
    "wdbc": (569, 30, {"B": 357, "M": 212}),
    "climate": (540, 18, {"0": 46, "1": 494}),
    "spectf": (267, 44, {"0": 55, "1": 212}),
    "spectf349": (349, 44, {"0": 95, "1": 254}),
}


@pytest.fixture
def load(request, tmp_path, monkeypatch):
    def load(name):
        if DATASETS[name].installed:
            monkeypatch.delenv("FUZZYSIFT_MIRROR", raising=False)
        else:
            request.getfixturevalue("mirror")
        fetch(name, tmp_path)
        return catalogue.read(name, tmp_path)

    return load


@pytest.mark.parametrize("name", DATASETS)
def test_rows_features_and_classes(load, name):
    rows, columns, classes = EXPECTED[name]
    table = load(name)
    assert table.features.shape == (rows, columns) == (DATASETS[name].rows, DATASETS[name].columns)
    assert table.labels.value_counts().to_dict() == classes
    assert set(map(str, table.features.dtypes)) <= {"float64", "category"}
    assert table.positive in (classes if len(classes) == 2 else [None])


@pytest.mark.parametrize(
    ("name", "copies"), [("wine_red", 240), ("wine_white", 937), ("spectf", 0), ("spectf349", 82)]
)
def test_duplicate_rows_stay(load, name, copies):
    assert load(name).features.duplicated().sum() == copies


@pytest.mark.parametrize(
    ("name", "leaks"), [("bank", {"duration"}), ("echocardiogram", {"survival", "still-alive"})]
)
def test_leaking_columns_are_in_the_published_table_only(load, name, leaks):
    table = load(name)
    assert set(table.published_features) - set(table.features) == leaks


@pytest.mark.parametrize(
    ("name", "column", "sentinel", "count"),
    [("pima", "insulin", 0, 374), ("bank", "pdays", 999, 39673), ("bank", "job", "unknown", 330)],
)
def test_sentinels_are_missing(load, name, column, sentinel, count):
    table = load(name)
    assert table.features[column].isna().sum() == count
    assert (table.published_features[column] == sentinel).sum() == count


def test_adult_keeps_its_given_split(load):
    given_test = load("adult").given_test
    assert not given_test[:32561].any()
    assert given_test.sum() == 16281


def test_wdbc_is_scikit_learns(load):
    table, theirs = load("wdbc"), load_breast_cancer(as_frame=True)
    assert table.features.equals(theirs.data)
    assert ((table.labels == "M") == (theirs.target == 0)).all()


def test_an_unknown_name_is_refused():
    with pytest.raises(Refusal, match="sonar"):
        catalogue.load("solar")


def test_what_the_snakefile_imports_is_light():
    code = (
        "import sys, fuzzysift.tables.sources, fuzzysift.tables.options, fuzzysift.cli;"
        "sys.exit(len({'numpy', 'pandas', 'pooch', 'snakemake'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
