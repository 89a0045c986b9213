import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from fuzzysift import FuzzyRuleClassifier, FuzzyRuleRegressor, FuzzyRuleSurvival
from fuzzysift.core.columns import as_matrix, find_levels
from fuzzysift.rules.candidates import SearchTable
from fuzzysift.rules.evidence import score_tests
from fuzzysift.rules.nodes import Nodes


def draw(rng, log_odds):
    return np.asarray(rng.logistic(size=len(log_odds)) < log_odds)


def test_score_tests_match_those_of_each_condition_written_out():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.lognormal(size=200), "b": rng.integers(4, size=200)})
    X = X.assign(c=rng.choice(list("abcdefgh"), 200), d=rng.integers(2, size=200))
    X = X.mask(rng.random(X.shape) < 0.1)
    matrix = as_matrix(X)
    families = SearchTable(matrix, find_levels(X)).families(np.arange(4))
    residuals, curvatures, stems = rng.normal(size=200), rng.random(200), rng.random((3, 200))
    held = np.linalg.qr(rng.normal(size=(200, 2)))[0].T / np.sqrt(curvatures)
    for family in families:
        family.aim(residuals[None], curvatures[None])
        scores, variances = score_tests([family], stems, residuals, curvatures, held)
        for number in np.flatnonzero(np.isfinite(family.costs)):
            condition = family.condition(*divmod(number, family.costs.shape[1]))
            for side, one in enumerate((condition, condition.opposite())):
                z = stems * one.degrees(matrix)
                left = z**2 @ curvatures - (((z * curvatures) @ held.T) ** 2).sum(axis=1)
                np.testing.assert_allclose(scores[side, number], z @ residuals, atol=1e-9)
                np.testing.assert_allclose(variances[side, number], left, atol=1e-9)
    assert len(families) == 4


@pytest.mark.parametrize(("origin", "unit"), [(0, 1), (0, 1e-7), (-50, 3), (1e9, 1)])
def test_nodes_are_round_and_rise(origin, unit):
    nodes = Nodes.learn(origin + unit * np.random.default_rng(0).normal(size=(500, 3)))
    assert (nodes.counts == 11).all() and (np.diff(nodes.values) > 0).all()
    steps = nodes.values / 10 ** np.floor(np.log10(unit / 10))
    np.testing.assert_allclose(2 * steps, np.round(2 * steps), atol=1e-4, rtol=0)


def test_a_planted_threshold_and_product_are_recovered_among_noise():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(0, 10, (4000, 60))).add_prefix("x")
    y = draw(rng, -2 + 2 * (X.x3 > 7) + 3 * (X.x20 < 4) * (X.x41 > 5))
    rules = FuzzyRuleClassifier().fit(X, y).rules_
    assert [set(features) for features in rules.features[:2]] == [{"x20", "x41"}, {"x3"}]
    assert "x20 is low" in rules.rule[0] and "x41 is high" in rules.rule[0]
    assert rules.points[0] > 25 and rules.points[1] > 15 and len(rules) <= 5


def test_a_rules_sign_is_the_one_that_holds_given_the_others():
    rng = np.random.default_rng(0)
    age = rng.normal(size=2000)
    X = pd.DataFrame({"age": age, "marker": age + rng.normal(size=2000) / 2})
    y = draw(rng, 3 * X.age - X.marker)
    model = FuzzyRuleClassifier().fit(X, y)
    assert roc_auc_score(y, X.marker) > 0.7
    assert (
        np.diff(model.decision_function(pd.DataFrame({"age": 0, "marker": [-1, 0, 1]}))) < 0
    ).all()


@pytest.mark.parametrize("kind", ["plain", "rare", "groups", "copies", "weights", "number", "time"])
def test_noise_gives_no_rules(kind):
    found = 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X, y, options = rng.lognormal(size=(200, 8)), rng.random(200) < 0.4, {}
        model = FuzzyRuleClassifier()
        if kind == "rare":
            y, model = np.arange(200) < 10, FuzzyRuleClassifier(class_weight="balanced")
        elif kind in ("groups", "copies"):
            groups = rng.integers(30, size=200)
            X, y = X[groups] + (kind == "groups") * X / 10, y[groups]
            options = {"groups": groups} if kind == "groups" else {}
        elif kind == "weights":
            options = {"sample_weight": X[:, 0]}
        elif kind == "number":
            model, y = FuzzyRuleRegressor(), rng.standard_t(2, 200)
        elif kind == "time":
            model, y = FuzzyRuleSurvival(), np.column_stack([y, rng.exponential(size=200)])
        found += len(model.fit(X, y, **options).rules_) > 0
    assert found <= 4


def test_a_few_large_groups_do_not_hide_what_varies_within_them():
    rng = np.random.default_rng(0)
    X, hospital = rng.normal(size=(1000, 4)), rng.integers(4, size=1000)
    y = draw(rng, 0.5 * X[:, 2] + hospital - 1.5)
    assert FuzzyRuleClassifier().fit(X, y, groups=hospital).rules_.features[0] == ("V3",)


def test_weights_count_by_their_ratios_and_rows_without_weight_not_at_all():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 3))
    y, weights = draw(rng, 2 * X[:, 0] - 2), rng.integers(3, size=600)
    kept = weights > 0
    card = FuzzyRuleClassifier().fit(X[kept], y[kept], weights[kept]).card()
    assert FuzzyRuleClassifier().fit(X, y, weights * 1e6).card() == card
    risks = FuzzyRuleClassifier(class_weight="balanced").fit(X, y).predict_proba(X)[:, 1]
    assert risks[y].mean() + risks[~y].mean() == pytest.approx(1, abs=0.02)


def test_shorter_cards_keep_the_first_rules_and_start_from_the_base_rate():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(800, 6))
    y = draw(rng, X @ [2, 0, 1, 0, 0.5, 0.5])
    path = FuzzyRuleClassifier(3).fit(X, y).shortened(X, y)
    assert [len(model.rules_) for model in path] == [0, 1, 2, 3]
    assert path[2].rules_.rule.tolist() == path[3].rules_.rule.tolist()[:2]
    assert [features[0] for features in path[-1].rules_.features[:2]] == ["V1", "V3"]
    assert path[0].predict_proba(X)[0, 1] == pytest.approx(y.mean(), abs=0.002)
    assert "No rule" in path[0].card()


def test_a_sample_of_a_long_table_keeps_a_rare_class_and_its_rate():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100_000, 2))
    y = draw(rng, X[:, 1] - 7.5)
    model = FuzzyRuleClassifier(2).fit(X, y)
    assert model.rules_.features[0] == ("V2",)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.01)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_a_numbers_unit_does_not_matter_and_its_intervals_cover(unit):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3400, 5))
    y = 50 + X[:, 0] + (X[:, 1] > 0) + rng.normal(size=3400)
    model = FuzzyRuleRegressor().fit(X[:400], y[:400] * unit)
    assert model.rules_.equals(FuzzyRuleRegressor().fit(X[:400], y[:400]).rules_)
    low, high = model.predict_interval(X[400:]).T / unit
    assert 0.87 < np.mean((low < y[400:]) & (y[400:] < high)) < 0.93


@pytest.mark.parametrize(
    ("model", "classes", "message"),
    [(FuzzyRuleClassifier(0), 2, "max_rules"), (FuzzyRuleClassifier(), 31, "room for 30")],
)
def test_limits_are_refused(model, classes, message):
    with pytest.raises(ValueError, match=message):
        model.fit(np.arange(124.0)[:, None], np.arange(124) % classes)
