"""The printed card is the model: these tests know it only through its text and its workbook."""

import json
import math
import re

import ironcalc
import numpy as np
import openpyxl
import pandas as pd
import pytest

from fuzzysift import FuzzyRuleClassifier, FuzzyRuleRegressor, FuzzyRuleSurvival

RAMP = r"(.+) is (high|low) \(from (\S+), fully at (\S+)\)"
WARDS = ["=1+1", "missing", "01", "east", "@west"]


def patients(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.uniform(20, 90, rows),
            "=creatinine": rng.lognormal(0, 0.5, rows),
            "ward": rng.choice(WARDS, rows),
            "smoker": rng.integers(2, size=rows).astype(float),
            "balance": rng.normal(-3, 1, rows),
        }
    )
    unmeasured = rng.random(rows) < 0.2
    score = (X.age - 55) / 20 + 1.5 * X.ward.isin(WARDS[:2]) - (X.balance + 3) + 1.5 * unmeasured
    score += 4 * X.smoker * (X["=creatinine"] > 1.2) - 2
    X["=creatinine"] = X["=creatinine"].mask(unmeasured)
    return X.mask(rng.random(X.shape) < 0.03), score.to_numpy(), rng


@pytest.fixture(scope="module", params=["two classes", "three classes", "number", "survival"])
def fitted(request):
    """A model, the options of its card, and a function that gives what the card should."""
    X, score, rng = patients(2000, 0)
    noisy = score + rng.logistic(size=len(X))
    if request.param == "two classes":
        model = FuzzyRuleClassifier().fit(X, np.where(noisy > 0, "died", "lived"))
        return model, {"positive": "died"}, lambda rows: model.predict_proba(rows)[:, :1]
    if request.param == "three classes":
        model = FuzzyRuleClassifier().fit(X, np.array(list("abc"))[np.digitize(noisy, [-1, 1])])
        return model, {}, model.predict_proba
    if request.param == "number":
        model = FuzzyRuleRegressor().fit(X, 140 + 7 * noisy)
        return model, {}, lambda rows: model.predict(rows)[:, None]
    time = rng.exponential(10 * np.exp(-score / 2))
    model = FuzzyRuleSurvival().fit(X, pd.DataFrame({"died": time < 12, "time": time.clip(max=12)}))
    return model, {"times": [1, 5]}, lambda rows: model.predict_risk(rows, [1, 5])


def share(condition, row, fills):
    if ramp := re.fullmatch(RAMP, condition):
        name, side, start, full = ramp[1], ramp[2], float(ramp[3]), float(ramp[4])
        assert (side == "high") == (full > start)
        value = fills[name] if pd.isna(row[name]) else row[name]
        return min(1, max(0, (value - start) / (full - start)))
    name, rest = condition.split(" is ", 1)
    if rest in ("missing", "known"):
        return pd.isna(row[name]) == (rest == "missing")
    negation, listed = re.fullmatch(r"(not |none of |one of |)\{?(.*?)\}?", rest).groups()
    return (row[name] in json.loads(f"[{listed}]")) != negation.startswith("no")


def by_hand(card, row):
    prose = " ".join(card.split())
    fills = re.search(r"for a missing value: (.*?)\. ", prose)[1].split("; ")
    fills = {name: float(value) for name, value in (fill.split(" = ") for fill in fills)}
    for name, known in re.findall(r"Count (.*?) as missing unless it is one of (.*?)\. ", prose):
        row = row.mask((row.index == name) & (row[name] not in json.loads(f"[{known}]")))
    starts = re.findall(r'"(\w)" at (-?[\d.]*\d)', prose)
    totals = {label: float(start) for label, start in starts} or {"": 0.0}
    for words, points in re.findall(r"^ ?\d+\. (.*): (.*)$", card, re.M):
        holds = math.prod(share(condition, row, fills) for condition in words.split(" and "))
        for count, label in re.findall(r'([-+]\d+) points?(?: for "(\w)")?', points):
            totals[label] += int(count) * holds
    results = []
    for formula in re.findall(r"Exactly, .*? = (.*)\.$", card, re.M):
        formula = formula.replace("×", "*").replace("points behind", "(best - total)")
        names = {"exp": math.exp, "best": max(totals.values())}
        results += [eval(formula, names | {"total": total}) for total in totals.values()]
    return np.array(results) / (sum(results) if starts else 1)


def test_rows_worked_out_from_the_text_get_the_models_predictions(fitted):
    model, options, predict = fitted
    X = patients(150, 1)[0]
    X.loc[:5, "ward"], X.loc[3:9, "age"] = "unheard of", 130
    card = model.card(**options)
    assert all(part in card for part in (" and ", "is missing", "one of {", "is high", "smoker is"))
    worked = [by_hand(card, row) for _, row in X.iterrows()]
    np.testing.assert_allclose(worked, predict(X), rtol=1e-9)


def test_the_workbooks_formulas_give_the_models_predictions(fitted, tmp_path):
    model, options, predict = fitted
    model.write_workbook(tmp_path / "card.xlsx", **options)
    book = ironcalc.load_from_xlsx(str(tmp_path / "card.xlsx"), "en", "UTC")
    labels = [cell.value for cell in openpyxl.load_workbook(tmp_path / "card.xlsx").active["A"]]
    first = labels.index(None, 3) + 2
    X = patients(40, 2)[0]
    for (_, row), expected in zip(X.iterrows(), predict(X), strict=True):
        for name, value in row[row.index.isin(labels)].items():
            typed = "" if pd.isna(value) else f"'{value}" if name == "ward" else repr(value)
            book.clear_cell_contents(0, labels.index(name) + 1, 2)
            if typed:
                book.set_user_input(0, labels.index(name) + 1, 2, typed)
        book.evaluate()
        found = [book.get_cell_value(0, first + place, 2) for place in range(len(expected))]
        np.testing.assert_allclose(found, expected, rtol=1e-9)


def test_users_text_stays_text_in_the_workbook(fitted, tmp_path):
    model, options, _ = fitted
    for name in ("one.xlsx", "two.xlsx"):
        model.write_workbook(tmp_path / name, **options)
    assert (tmp_path / "one.xlsx").read_bytes() == (tmp_path / "two.xlsx").read_bytes()
    sheets = openpyxl.load_workbook(tmp_path / "one.xlsx")
    cells = [cell for sheet in sheets for row in sheet.iter_rows() for cell in row]
    assert {"=creatinine", *WARDS} <= {cell.value for cell in cells if cell.data_type == "s"}
    formulas = " ".join(cell.value for cell in cells if cell.data_type == "f")
    assert not re.search(r"creatinine|1\+1|west", formulas)


def test_the_table_agrees_with_the_formula_and_spans_the_totals():
    X, score, rng = patients(1000, 3)
    model = FuzzyRuleClassifier().fit(X, score + rng.logistic(size=len(X)) > 0)
    lines = [line.split() for line in model.card().splitlines()]
    totals = [int(cell) for line in lines if line[:2] == ["Total", "points"] for cell in line[2:]]
    cells = [cell for line in lines[1:] if line[:1] == ["Risk"] for cell in line[1:]]
    risks = [float(cell.strip("<>%")) / 100 for cell in cells]
    earned = 10 * model.explain(X).contributions.sum(axis=(1, 2))
    np.testing.assert_allclose(
        np.interp(earned, totals, risks), model.predict_proba(X)[:, 1], atol=0.005
    )


def test_explanations_add_up_and_a_saved_state_is_the_same_model(fitted):
    model, options, _ = fitted
    X = patients(50, 4)[0]
    intercept, contributions, terms = model.explain(X)
    scores = getattr(model, "decision_function", model.predict)(X)
    np.testing.assert_allclose((intercept + contributions.sum(axis=1)).ravel(), scores.ravel())
    assert terms == model.rules_.rule.tolist()
    meta, arrays = model.to_state()
    restored = type(model).from_state(json.loads(json.dumps(meta)), arrays)
    assert restored.card(**options) == model.card(**options)
    np.testing.assert_array_equal(restored.predict(X), model.predict(X))


@pytest.mark.parametrize(
    "damage",
    [
        {"rules": None},
        {"rules": []},
        {"unit": 0},
        {"rules": [[{"kind": "gap", "column": 9}]]},
        {"rules": [[{"kind": "one of", "column": 0, "codes": [2]}]]},
        {"rules": [[{"kind": "ramp", "column": 0, "start": 1, "full": 1, "fill": 0}]]},
    ],
)
def test_a_damaged_state_is_refused(damage):
    X = np.linspace(0, 1, 60)[:, None]
    meta, arrays = FuzzyRuleClassifier(1).fit(X, X[:, 0] > 0.5).to_state()
    with pytest.raises(ValueError, match="damaged"):
        FuzzyRuleClassifier.from_state(meta | damage, arrays)
