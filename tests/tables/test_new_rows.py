"""New rows are read as the model says, whatever else their file holds."""

import io
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fuzzysift import F1BoostClassifier, load_model, save_model
from fuzzysift.commands.predict import predict
from fuzzysift.core.errors import Refusal
from fuzzysift.stages import artifacts
from fuzzysift.tables.new_rows import Training, read_new_rows
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.user import read_table

CASES = Path(__file__).parents[1] / "fixtures" / "cases"
LEVELS = {"od": None, "platelets": None, "flag": None, "ward": ["01", "02"], "ok": ["0", "1"]}
TRAINING = Training(
    LEVELS, np.array([[0.2, 400, 0, 0, 0], [3.5, 3000, 1, 1, 1]]), {"od": "AU"}, ["0", "1"], None
)
# Each spelling of a cell, with its value.
SPELLINGS = {
    "od": {"2.125": 2.125, "2,125": 2.125, "2": 2, "1,5": 1.5, "0.25 AU": 0.25, "NA": None},
    "platelets": {"2.300": 2300, "2,300": 2300, "2 300": 2300, "778": 778, "1.200,0": 1200},
    "flag": {"TRUE": 1, "false": 0, "1": 1, "0.0": 0},
    "ward": {"01": "01", "1": "01", "2.0": "02", "3": None},
    "ok": {"TRUE": "1", "0": "0", "1.0": "1"},
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    @cache
    def train(name):
        options, folder = TableOptions(path=str(CASES / name), target="diagnosis"), mktemp("model")
        table = read_table(options)
        artifacts.write(table.features, str(folder / "features.parquet"))  # As the workflow does.
        features = artifacts.read(str(folder / "features.parquet"))
        fitted = F1BoostClassifier(random_state=0).fit(features, table.labels)
        save_model(fitted, folder / "m.fzs", options, table.positive, features)
        return folder / "m.fzs"

    mktemp = tmp_path_factory.mktemp
    return train


@pytest.fixture
def new(tmp_path):
    def new(text, **given):
        (tmp_path / "new.csv").write_text(text)
        return read_new_rows({"path": str(tmp_path / "new.csv"), **given}, TRAINING, None)

    return new


def predicted(model, path):
    return pd.read_csv(io.StringIO(predict(model, {"path": str(path)}, None, None)[0]))


@pytest.mark.parametrize(
    ("training", "name", "rows"),
    [
        ("eu_train.csv", "eu_new_b.csv", {"age": [45], "glucose": 6, "platelets": 2300}),
        ("od_train.csv", "p_extra_eu.csv", {"age": [45], "od": 2.125}),
        ("od_train.csv", "p_last_average.csv", {"age": [45, 45], "od": 2.1}),
        ("od_train.csv", "od_new_a.csv", {"age": [45, 50], "od": [2.125, 2]}),
    ],
)
def test_cases(trained, training, name, rows):
    expected = load_model(trained(training)).predict_proba(pd.DataFrame(rows).assign(smoker="no"))
    np.testing.assert_allclose(predicted(trained(training), CASES / name).iloc[:, -2:], expected)


def test_the_unit_is_saved_and_a_bad_row_stops_no_other(trained, tmp_path):
    model, frame = trained("percent.csv"), pd.read_csv(CASES / "percent.csv").iloc[[0] * 5]
    frame = frame.assign(hba1c=["8.0%", "64 mmol/mol", "8", "high", "-999"])
    frame.to_csv(tmp_path / "new.csv", index=False)
    lines = predicted(model, tmp_path / "new.csv")
    assert lines["row"].tolist() == [2, 3, 4, 5, 6]
    assert lines["probability_case"].notna().tolist() == [True, False, True, False, False]
    assert lines["probability_case"][0] == lines["probability_case"][2]
    for row, words in (1, "numbers in %"), (3, "--missing high"), (4, "--missing hba1c=-999"):
        assert words in lines["problem"][row]
    frame[3:].to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(Refusal, match="No row can be predicted"):
        predicted(model, tmp_path / "new.csv")


@pytest.mark.parametrize("seed", range(30))
def test_a_row_has_the_same_values_alone_as_in_any_file(new, seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 7)
    cells = pd.DataFrame({name: rng.choice([*ways], count) for name, ways in SPELLINGS.items()})
    cells["extra"] = rng.choice(["3,4", "1.5", "Total", "Average", ""], count)
    for part in cells, cells[-1:]:
        text = part[rng.permutation(cells.columns)].to_csv(index=False, sep=",;\t"[seed % 3])
        rows = new(text)
        assert rows.usable.tolist() == [True] * len(part)
        for name, ways in SPELLINGS.items():
            found = [None if pd.isna(value) else value for value in rows.features[name]]
            assert found == [ways[cell] for cell in part[name]]


def test_another_unit_is_not_taken_for_thousands(new):
    rows = new("od,platelets,flag,ward,ok\n1,2.31,0,01,0\n1,2.300,0,01,0\n")
    assert rows.features.platelets[0] == 2.31
    assert "--decimal" in rows.problems[1]


def test_a_feature_may_not_head_two_different_columns(new):
    with pytest.raises(Refusal, match="duplicate names: 'od'"):
        new("od,od,platelets,flag,ward,ok\n1,2,500,0,01,0\n")


@pytest.mark.parametrize("units", ["AU,1/nl,,,", "-,-,-,,"])
def test_a_row_of_units_gets_no_prediction(new, units):
    assert new(f"od,platelets,flag,ward,ok\n{units}\n1,500,0,01,0\n").rows.tolist() == [3]
