from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scenarios import AWKWARD, planted_table
from sklearn.metrics import brier_score_loss, roc_auc_score
from typer.testing import CliRunner

from fuzzysift import load_model
from fuzzysift.cli import app

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def model(single, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return single.folder / "reports/models/own.fzs"


def external(seed=5):
    table = planted_table(seed, 300).rename(columns={"dose": AWKWARD}).replace("ill", "=1+1")
    return table.assign(patient=[f"Q{row // 2}" for row in range(len(table))])


def validate(model, table, *words):
    table.to_csv("new.csv", index=False)
    words = ["validate", str(model), "new.csv", "--out", "out", *words]
    return CliRunner().invoke(app, words, catch_exceptions=False)


def test_scores_shift_and_ranges_of_the_rows_that_can_be_scored(model):
    table = external()
    table["age"] += 0.3
    spoilt = table.astype({"noise": object})
    spoilt.loc[0, "noise"], spoilt.loc[[1, 2], "state"], spoilt.loc[3, "state"] = "?!", None, "new"
    said = validate(model, spoilt).stdout
    assert "Of 300 rows, 296 were scored and 4 were not: 2 had no outcome" in said
    assert "standard deviations in age (+" in said
    assert sorted(pd.read_csv("out/tables/not-scored.csv")["Row"]) == [2, 3, 4, 5]

    table, ill = table[4:], table["state"][4:] == "=1+1"
    risks, found = load_model(model).predict_proba(table)[:, 0], pd.read_csv("out/metrics.csv")
    expected = roc_auc_score(ill, risks), brier_score_loss(ill, risks), (risks >= 0.5)[ill].mean()
    assert found.loc[0, ["auc", "brier", "sensitivity"]].tolist() == pytest.approx(expected)

    ranges = pd.read_csv("out/ranges.csv")
    planted = ranges[ranges["favours"] == "'=1+1"].iloc[0]
    inside = table[AWKWARD] > planted["low"]
    assert (planted["feature"], planted["verdict"]) == (AWKWARD, "confirmed")
    assert planted["rate_inside_now"] == pytest.approx(ill[inside].mean())
    assert AWKWARD not in Path("out/report.html").read_text()


def test_swapped_classes_reverse_the_ranges(model):
    table = external()
    said = validate(model, table.assign(state=table["state"].map({"well": "=1+1"}).fillna("well")))
    assert "worse than guessing" in said.stdout and " reversed (" in said.stdout
    assert set(pd.read_csv("out/ranges.csv")["verdict"]) == {"reversed"}


def test_a_cohort_of_one_class_has_no_auc(model):
    assert "No AUC" in validate(model, external().query("state == 'well'")).stdout
    assert set(pd.read_csv("out/ranges.csv")["verdict"]) == {"not measurable"}


@pytest.mark.parametrize("taken", ["out/metrics.csv", "out/tables/shift.csv", "out/figures", "out"])
def test_nothing_is_overwritten(model, taken):
    Path(taken).parent.mkdir(parents=True, exist_ok=True)
    Path(taken).write_text("mine")
    assert f"{taken} already exists" in validate(model, external()).stderr
    assert {str(path) for path in Path().rglob("*") if path.is_file()} == {taken, "new.csv"}
    assert Path(taken).read_text() == "mine"


def test_a_table_that_cannot_be_scored_is_refused(model, single):
    training = pd.read_csv(single.folder / "own.csv")
    assert "150 equalled a training row" in validate(model, training).stderr
    assert "--target" in validate(model, external().drop(columns="state")).stderr
    assert not Path("out").exists()


def test_a_model_of_format_1_is_validated_without_what_it_lacks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.read_csv(FIXTURES / "format-1-rows.csv")
    table["truth"] = np.resize(["benign", "malignant"], len(table))
    assert validate(FIXTURES / "format-1.fzs", table, "--target", "truth").exit_code == 0
    assert pd.read_csv("out/metrics.csv").loc[0, "rows"] == len(table)
    assert pd.read_csv("out/ranges.csv").empty
    assert "does not hold ranges" in Path("out/report.html").read_text()
