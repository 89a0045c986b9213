import io

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from typer.testing import CliRunner

from fuzzysift import (
    F1BoostClassifier,
    F1BoostRegressor,
    FuzzyRuleClassifier,
    load_model,
    save_model,
)
from fuzzysift.cli import app
from fuzzysift.model import Development
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.training_summary import TrainingSummary

FEATURES = ["creatinine", "weight", "sex"]


def patients(seed, rows=400):
    rng = np.random.default_rng(seed)
    ill = np.repeat(rng.random(rows // 2) < 0.3, 2)
    return pd.DataFrame(
        {
            "patient": [f"P{seed}-{row // 2}" for row in range(rows)],
            "creatinine": rng.lognormal(0.5 * ill, 0.3).round(4),
            "weight": rng.normal(75, 12, rows).round(2),
            "sex": rng.choice(["f", "m"], rows),
            "state": np.where(ill, "ill", "well"),
        }
    )


@pytest.fixture(scope="module", params=[F1BoostClassifier, FuzzyRuleClassifier])
def saved(request, tmp_path_factory):
    table, path = patients(0), tmp_path_factory.mktemp("model") / "m.fzs"
    options = TableOptions(path="t.csv", target="state", group="patient", threshold=0.2)
    estimator = request.param(random_state=0).fit(table[FEATURES], table["state"])
    development = Development(one_label_each=True)
    save_model(estimator, path, options, "ill", table[FEATURES], development=development)
    return path


def predict(saved, table, *words):
    table.to_csv(path := saved.with_name("new.csv"), index=False)
    words = ["predict", str(saved), str(path), *words]
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    return pd.read_csv(io.StringIO(result.stdout)), result.stderr


def test_the_saved_threshold_calls_rows_and_patients(saved):
    table = patients(1)
    written, remarks = predict(saved, table)
    risks = written["probability_ill"]
    assert risks.between(0.2, 0.5).any()
    assert (written["predicted"] == "ill").equals(risks >= 0.2)
    assert written["predicted"].tolist() == load_model(saved).predict(table).tolist()
    means = risks.groupby(written["patient"]).transform("mean")
    np.testing.assert_allclose(written["group_probability_ill"], means)
    assert (written["group_predicted"] == "ill").equals(means >= 0.2)
    assert f"{(risks >= 0.2)[table['state'] == 'ill'].mean():.3f} (95%" in remarks


@pytest.mark.parametrize(("name", "factor"), [("creatinine", 88.4), ("weight", 2.2)])
def test_part_of_a_column_in_another_unit_is_flagged(saved, name, factor):
    table = patients(1)
    changed = table.index % 5 < 2
    table.loc[changed, name] *= factor
    written, remarks = predict(saved, table)
    if name not in load_model(saved).narrowed().levels:  # A card that never reads it is as sure.
        assert name == "weight" and "unusual" not in written
        return
    flagged = written["unusual"].str.startswith(name, na=False)
    assert flagged[changed].mean() > 0.95
    assert flagged[~changed].mean() < 0.04
    assert f"Many values of {name!r}" in remarks


def test_a_bad_row_stops_no_other_and_keeps_reasons_in_line(saved):
    table = patients(1, 6).astype({"weight": object})
    table.loc[0, "creatinine"], table.loc[2, "weight"], table.loc[3, "patient"] = 3, "heavy", None
    written, _ = predict(saved, table, "--explain")
    assert written["predicted"].isna().tolist() == [row == 2 for row in range(6)]
    assert pd.isna(written["reason_1"][2])
    assert written["reason_1"][0].startswith("creatinine")
    assert written["reason_1"][0].endswith("for ill)")


def test_other_rows_of_a_training_patient_are_not_scored(saved):
    table = pd.concat([patients(0)[:1], patients(1)]).replace("P1-0", "P0-0")
    assert "398 labelled rows" in predict(saved, table)[1]


def test_reasons_add_up_to_the_risk_of_a_one_column_model(tmp_path):
    table = patients(0)
    estimator = F1BoostClassifier(random_state=0).fit(table[["creatinine"]], table["state"])
    save_model(estimator, tmp_path / "m.fzs")
    written, _ = predict(tmp_path / "m.fzs", patients(1, 20), "--explain")
    size, favoured = written["reason_1"].str.extract(r"\(\+([\d.]+) for (\w+)\)").T.to_numpy()
    shifts = size.astype(float) * np.where(favoured == "well", 1, -1)
    expected = expit(estimator.explain(table[["creatinine"]]).intercept + shifts)
    np.testing.assert_allclose(written["probability_well"], expected, atol=0.002)


def test_a_regressor_is_saved_too(tmp_path):
    table = patients(0)
    estimator = F1BoostRegressor(random_state=0).fit(table[["weight", "sex"]], table["creatinine"])
    save_model(estimator, tmp_path / "m.fzs")
    expected = estimator.predict(table[["weight", "sex"]])
    np.testing.assert_array_equal(load_model(tmp_path / "m.fzs").predict(table), expected)


@pytest.mark.parametrize(("units", "rows_each", "columns"), [(500, 1, 20), (100, 4, 300)])
def test_ordinary_rows_are_seldom_unusual(units, rows_each, columns):
    rng = np.random.default_rng(0)

    def draw(units):
        values = rng.standard_t(4, (units, columns)).repeat(rows_each, axis=0)
        return pd.DataFrame(values + 0.1 * rng.normal(size=values.shape)).add_prefix("x")

    summary = TrainingSummary.of(draw(units), np.arange(units).repeat(rows_each))
    unusual = summary.unusual(draw(1000), 1000)
    assert np.mean(unusual.reasons != "") < 0.04
    assert not unusual.suspect


def test_the_shift_is_the_standardised_difference():
    then = pd.DataFrame({"a": [1.0, 3.0] * 4, "b": ["x"] * 4 + ["y"] * 4, "c": 1.0})
    now = pd.DataFrame({"a": [3.0, 5.0] * 2, "b": ["x", "x", "x", "y"], "c": np.nan})
    shift = TrainingSummary.of(then).shift(now).set_index("feature")
    assert shift.loc["a", ["difference", "outside"]].tolist() == [2, 0.5]
    assert abs(shift.loc["b", "difference"]) == pytest.approx(0.25 / np.sqrt((0.25 + 0.1875) / 2))
    assert shift.loc["c", ["missing_then", "missing_now"]].tolist() == [0, 1]


def test_a_card_needs_only_the_columns_that_it_reads(tmp_path):
    table, path = patients(0), tmp_path / "m.fzs"
    card = FuzzyRuleClassifier(1).fit(table[FEATURES[::-1]], table["state"])
    save_model(card, path, TableOptions(path="t.csv", target="state"), "ill", table[FEATURES[::-1]])
    whole, _ = predict(path, patients(1))
    narrow, remarks = predict(path, patients(1)[["state", "creatinine"]])
    assert narrow["probability_ill"].equals(whole["probability_ill"]) and "Only the col" in remarks


def test_a_card_is_not_less_sure_for_a_column_that_it_does_not_read(tmp_path):
    table, path, new = patients(0), tmp_path / "m.fzs", patients(1)
    card = FuzzyRuleClassifier(1).fit(table[FEATURES], table["state"])
    save_model(card, path, TableOptions(path="t.csv", target="state"), "ill", table[FEATURES])
    for name in table[FEATURES].select_dtypes("number"):
        _, remarks = predict(path, new.assign(**{name: 1000 * new[name]}))
        assert ("Check their units" in remarks) == (name == "creatinine")
