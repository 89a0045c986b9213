import numpy as np
import openpyxl
import pandas as pd
import pytest
from scenarios import AWKWARD, planted_table

from fuzzysift import load_model


def table(project, name):
    return pd.read_csv(project.folder / "reports/tables" / f"{name}.csv")


def test_the_card_is_scored_on_the_models_folds_though_the_config_does_not_list_it(study):
    assert "rule_card" not in study.config["classifiers"]
    card, full = (
        pd.read_parquet(study.folder / f"data/default/own/predictions/{method}.parquet")
        for method in ("rule_card", "f1_boost")
    )
    assert np.array_equal(card[["row", "split", "phase"]], full[["row", "split", "phase"]])
    auc = table(study, "metrics").query("dataset == 'own'").set_index("method")["auc"]
    path = table(study, "own/card-path")["estimate"]
    assert path.iloc[0] == 0.5 and path.iloc[-1] == pytest.approx(auc["rule_card"], abs=1e-4)
    stated = table(study, "own/card-cost").set_index("Score")["Card less full model"]["AUC"]
    gap = float(stated.lstrip("'").split()[0])
    assert gap == pytest.approx(auc["rule_card"] - auc["f1_boost"], abs=6e-4)


def test_the_report_the_text_and_the_saved_card_agree(study):
    saved, fresh = load_model(study.folder / "reports/models/own.card.fzs"), planted_table(9)
    assert (saved.predict(fresh) == fresh["state"]).mean() > 0.8
    text = (study.folder / "reports/models/own.card.txt").read_text()
    assert text == saved.classifier.card(saved.positive) + "\n" and saved.positive == "ill"
    shown = table(study, "own/card")
    assert shown["Rule"][0].startswith("dose is") and len(shown) == len(saved.classifier.rules_)
    assert all(f"{rule}: {points:+} point" in text for rule, points in shown.to_numpy())


def test_the_workbook_holds_users_names_as_text(single):
    sheet = openpyxl.load_workbook(single.folder / "reports/models/own.card.xlsx").active
    assert any(cell.value == AWKWARD and cell.data_type == "s" for cell in sheet["A"])
