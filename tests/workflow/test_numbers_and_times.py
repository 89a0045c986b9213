"""A number and a time to an event, from the run to `predict` and `validate`."""

import io

import numpy as np
import pandas as pd
import pytest
from scenarios import planted_table
from sklearn.metrics import root_mean_squared_error

from fuzzysift.commands.predict import predict
from fuzzysift.commands.validate import validate
from fuzzysift.core.errors import Refusal
from fuzzysift.model_archive import load_model


def table_of(name, seed, rows=240):
    """`dose` above 0.6 adds 3 to the number, or multiplies the hazard by 5."""
    table, rng = planted_table(seed, rows).drop(columns="state"), np.random.default_rng([seed, 1])
    table["patient"] = [f"P{seed}-{row // 2}" for row in range(rows)]
    table["noise"] = table["noise"].mask(rng.random(rows) < 0.1)
    if name == "amount":
        return table.assign(state=(10 + 3 * (table["dose"] > 0.6) + rng.normal(size=rows)).round(2))
    death, end = rng.exponential(np.where(table["dose"] > 0.6, 10, 50)), rng.uniform(5, 60, rows)
    return table.assign(state=1 + (death < end), months=np.minimum(death, end).round(1))


@pytest.fixture(scope="session")
def reports(built):
    roles = {"group": "patient", "site": "site", "adjust": ["age"], "subgroup": ["site"]}
    timed = {"time": "months", "positive": "2", "horizon": 12}

    def prepare(project):
        project.add_table("amount", table_of("amount", 0), **roles)
        return project.add_table("timed", table_of("timed", 0), **roles, **timed)

    return built("outcomes", prepare).folder / "reports"


@pytest.fixture
def cohort(tmp_path):
    def write(name, **changes):
        table_of(name, 1).assign(**changes).to_csv(tmp_path / "new.csv", index=False)
        return {"path": str(tmp_path / "new.csv")}

    return write


def test_each_outcome_has_its_own_baselines_and_scores(reports):
    metrics = pd.read_csv(reports / "tables/metrics.csv").query("protocol == 'leak-free'")
    amount, timed = (part.set_index("method") for _, part in metrics.groupby("dataset"))
    assert {"f1_boost", "rule_card", "covariates", "ridge", "mean"} <= set(amount.index)
    assert {"f1_boost", "rule_card", "covariates", "cox", "kaplan_meier"} <= set(timed.index)
    assert not {"logistic", "majority", "f1"} & set(metrics["method"])
    assert amount["rmse_high"]["f1_boost"] < amount["rmse_low"]["mean"]
    assert timed["c_index_low"]["f1_boost"] > timed["c_index"]["kaplan_meier"] == 0.5
    listed = pd.read_csv(reports / "tables/amount/predictions.csv")
    error = root_mean_squared_error(listed["Actual"], listed["Predicted"])
    assert amount["rmse"]["f1_boost"] == pytest.approx(error, rel=1e-4)


def test_the_report_speaks_of_each_outcome_in_its_own_words(reports):
    findings, page = ((reports / name).read_text() for name in ("findings.txt", "report.html"))
    for words in ("difference in means", "hazard ratio", "months = 12", "With each site left out"):
        assert words in findings
    assert not any(words in findings.lower() for words in ("odds", "class", "accuracy", " nan"))
    assert "these were skipped" in page
    assert "At risk" in (reports / "figures/timed/feature-1.svg").read_text()
    ranges = pd.read_csv(reports / "tables/ranges.csv").set_index("dataset")
    assert set(ranges["feature"]) == {"dose"}
    timed = ranges.loc[["timed"]].iloc[0]
    risks = sorted([timed["rate_inside"], timed["rate_outside"]])
    assert risks == pytest.approx(-np.expm1(-12 / np.array([50, 10])), abs=0.12)


@pytest.mark.parametrize("suffix", [".fzs", ".card.fzs"])
def test_predict_gives_an_interval_or_a_risk(reports, cohort, suffix):
    text, remarks = predict(reports / f"models/amount{suffix}", cohort("amount"), None, None, True)
    out, truth = pd.read_csv(io.StringIO(text)), table_of("amount", 1)["state"]
    assert 0.8 < truth.between(out["predicted_low"], out["predicted_high"]).mean() < 0.98
    assert out["reason_1"].str.contains("dose").mean() > 0.3
    assert any("RMSE" in line for line in remarks)
    path = reports / f"models/timed{suffix}"
    for asked, horizon in ({}, 12), ({"horizon": 30}, 30):
        text, remarks = predict(path, cohort("timed") | asked, None, None)
        expected = load_model(path).predict_risk(table_of("timed", 1), horizon)
        assert list(pd.read_csv(io.StringIO(text))[f"risk_by_{horizon}"]) == pytest.approx(expected)
        assert any(f"AUC by {horizon}" in line for line in remarks)
    with pytest.raises(Refusal, match="within the model's follow-up"):
        predict(path, cohort("timed") | {"horizon": 365}, None, None)


@pytest.mark.parametrize(("name", "metric"), [("amount", "rmse"), ("timed", "c_index")])
@pytest.mark.parametrize("suffix", [".fzs", ".card.fzs"])
def test_validate(reports, cohort, tmp_path, name, metric, suffix):
    findings = validate(reports / f"models/{name}{suffix}", cohort(name), None, tmp_path / "out")
    assert "better than guessing" in findings[0]
    assert pd.read_csv(tmp_path / "out/metrics.csv")[f"{metric}_low"].notna().all()
    assert set(pd.read_csv(tmp_path / "out/ranges.csv")["verdict"]) == {"confirmed"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"state": lambda table: table["state"] - 1}, "coded in another way"),
        ({"months": lambda table: table["months"] - 3}, "cannot be negative"),
    ],
)
def test_an_outcome_in_doubt_stops_scoring_and_no_prediction(
    reports, cohort, tmp_path, changes, message
):
    model, given = reports / "models/timed.fzs", cohort("timed", **changes)
    with pytest.raises(Refusal, match=message):
        validate(model, given, None, tmp_path / "out")
    text, remarks = predict(model, given, None, None)
    assert pd.read_csv(io.StringIO(text))["risk_score"].notna().all()
    assert any(message in line for line in remarks)


def test_a_cohort_that_ends_before_the_horizon(reports, cohort, tmp_path):
    given = cohort("timed", months=lambda table: table["months"] / 12)
    findings = validate(reports / "models/timed.fzs", given, None, tmp_path / "out")
    assert "cannot be checked" in findings[0]
    assert any("Check its unit" in line for line in findings)
    assert pd.read_csv(tmp_path / "out/metrics.csv")["brier"].isna().all()
