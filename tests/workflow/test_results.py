import json
import re

import numpy as np
import pandas as pd
from scenarios import AWKWARD, planted_table

from fuzzysift import FuzzyFeatureSelector, load_model
from fuzzysift.stages import artifacts


def table(project, name):
    return pd.read_csv(project.folder / "reports/tables" / f"{name}.csv")


def test_both_protocols_are_labelled_and_a_users_table_gets_the_leak_free_one(study):
    protocols = table(study, "metrics").groupby("dataset")["protocol"].agg(set)
    assert protocols.to_dict() == {"own": {"leak-free"}, "pima": {"leak-free", "published"}}


def test_a_refusing_method_is_listed_with_its_reason(study):
    literal = table(study, "metrics").query("method == 'f1_literal'")
    assert len(literal) == 2
    assert (literal["accuracy"].isna() == literal["failure"].notna()).all()


def test_the_planted_range_is_found_with_its_effect(study):
    found = table(study, "ranges").query("dataset == 'own' and favours == 'ill'")
    assert list(found["feature"]) == ["dose"]
    assert abs(found["low"].item() - 0.6) < 0.06
    assert 1 < found["effect_low"].item() < found["effect"].item() < found["effect_high"].item()


def test_the_staged_chain_equals_the_estimator(study):
    data = planted_table(0)
    selector = FuzzyFeatureSelector(random_state=0).fit(data.drop(columns="state"), data["state"])
    staged = pd.read_parquet(study.folder / "data/default/own/ffs/ranges.parquet")
    columns = ["feature", "low", "high", "favours", "rows", "p_value"]
    assert staged[columns].to_numpy().tolist() == selector.ranges_[columns].to_numpy().tolist()


def test_reported_accuracy_is_that_of_the_out_of_fold_predictions(single):
    predictions = table(single, "own/predictions")
    assert len(predictions) == 150
    assert predictions.groupby("Group")["Fold"].nunique().max() == 1
    metrics = table(single, "metrics").set_index(["method", "protocol"])
    reported = metrics["accuracy"]["f1_boost", "leak-free"]
    assert np.isclose(reported, (predictions["Actual"] == predictions["Predicted"]).mean())


def test_the_model_is_also_scored_on_covariates_by_site_and_without_its_dominant_column(single):
    folder = single.folder / "data/default/own/predictions"
    assert artifacts.facts(folder / "f1_boost.parquet")["dominant"] == AWKWARD
    tested = {
        method: pd.read_parquet(folder / f"{method}.parquet").query("phase == 'test'")
        for method in ("f1_boost", "covariates", "without_dominant")
    }
    model = dict(iter(tested.pop("f1_boost").groupby("protocol")))
    for ablation in tested.values():
        assert np.array_equal(ablation[["row", "split"]], model["leak-free"][["row", "split"]])
    sites = planted_table(1)["site"].to_numpy()[model["sites"]["row"]]
    assert (pd.factorize(sites, sort=True)[0] == model["sites"]["split"]).all()
    auc = table(single, "metrics").set_index(["method", "protocol"])["auc"]
    assert min(auc["f1_boost"]) > 0.8 and max(auc[list(tested)]) < 0.65


def test_the_saved_model_predicts_new_rows(study):
    fresh = planted_table(9)
    predicted = load_model(study.folder / "reports/models/own.fzs").predict(fresh)
    assert (predicted == fresh["state"]).mean() > 0.8


def test_users_text_stays_text(single):
    reports = single.folder / "reports"
    assert "<script>" not in (reports / "report.html").read_text()
    assert set(table(single, "ranges")["feature"]) == {AWKWARD}
    assert set(table(single, "own/predictions")["Actual"]) == {"'=1+1", "well"}
    assert r"\$d\{ó\}se\_\%\$" in (reports / "tables/own/ranges.tex").read_text()
    assert "&lt;script&gt;$d{ó}se_%$" in (reports / "figures/own/feature-1.svg").read_text()


def test_provenance_records_hashes_and_settings(study):
    recorded = json.loads((study.folder / "reports/provenance.json").read_text())
    assert len(recorded["datasets"]["own"]["sha256"]) == 64
    assert recorded["datasets"]["pima"]["study"]["folds"] == 3
    assert "scikit-learn" in recorded["versions"]


def test_every_job_that_a_cluster_would_run_asks_for_memory_and_time(study):
    log = min((study.folder / ".snakemake/log").iterdir()).read_text()
    asked = dict(re.findall(r"rule (\w+):\n(?: {4}.*\n)*? {4}resources: (.*)", log))
    lacking = {
        rule for rule, text in asked.items() if "mem_mb" not in text or "runtime" not in text
    }
    assert "sweep_in_folds" in asked and lacking == {"download", "report", "all"}
