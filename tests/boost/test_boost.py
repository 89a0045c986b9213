import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss, roc_auc_score

from fuzzysift import F1BoostClassifier
from fuzzysift.core.errors import Refusal


def fit(X, y, **arguments):
    return F1BoostClassifier(random_state=0).fit(X, y, **arguments)


def clinic(rows, seed):
    """A table with a threshold, a level, an informative gap and a pair. Also the true log odds."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 4)), columns=["left", "right", "assay", "noise"])
    X["age"], X["ward"] = rng.uniform(20, 80, rows), rng.choice(list("ABCD"), rows)
    X.loc[rng.random(rows) < 0.3, "assay"] = np.nan
    odds = 4 * (X.age > 60) + 2 * (X.ward == "C") + 1.5 * X.assay.isna() - 2.5
    odds += 1.2 * np.sign(X.left * X.right)
    return X, np.where(rng.logistic(size=rows) < odds, "sick", "healthy"), odds


@pytest.fixture(scope="module")
def model():
    return fit(*clinic(3000, 0)[:2])


def test_probabilities_are_close_to_the_true_ones(model):
    X, y, odds = clinic(6000, 1)
    chances = model.predict_proba(X)[:, 1]
    assert np.abs(chances - expit(odds)).mean() < 0.06
    bins = pd.DataFrame({"said": chances, "seen": y == "sick"}).groupby(chances // 0.2).mean()
    assert np.abs(bins.said - bins.seen)[chances // 0.2].mean() < 0.025


def test_threads_and_row_order_change_nothing(model):
    X, y, _ = clinic(3000, 0)
    threaded = F1BoostClassifier(random_state=0, n_jobs=3).fit(X[::-1], y[::-1])
    new = clinic(20_000, 1)[0]
    np.testing.assert_array_equal(threaded.decision_function(new), model.decision_function(new))


@pytest.mark.parametrize("many", [False, True])
def test_contributions_add_up_to_the_score(model, many):
    X, y = load_wine(return_X_y=True) if many else clinic(200, 1)[:2]
    model = fit(X, y) if many else model
    intercept, contributions, terms = model.explain(X)
    scores = model.decision_function(X).reshape(len(X), -1)
    np.testing.assert_allclose(intercept + contributions.sum(axis=1), scores, rtol=0, atol=1e-12)
    assert sorted(terms) == sorted(model.term_importances().term)


def test_each_term_is_the_model_averaged_over_the_other_features():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 2)), columns=["a", "b"])
    model = fit(X, rng.logistic(size=200) < 2 * X.a + np.abs(X.b) + 2 * X.a * X.b)
    pairs = X[["a"]].merge(X[["b"]], how="cross")
    grid = model.decision_function(pairs).reshape(200, 200)
    a, b = grid.mean(axis=1) - grid.mean(), grid.mean(axis=0) - grid.mean()
    naive = {"a": a, "b": b, "a × b": grid.diagonal() - a - b - grid.mean()}
    _, contributions, terms = model.explain(X)
    for term, values in zip(terms, contributions[:, :, 0].T, strict=True):
        expected = naive.pop(term)
        np.testing.assert_allclose(values - values.mean(), expected - expected.mean(), atol=1e-3)
    assert not naive


def test_a_surface_shows_the_effect_of_being_missing(model):
    X, y, _ = clinic(3000, 0)
    surface = model.term_surface("assay", X, y)
    [gap] = surface[surface.missing].itertuples()
    _, contributions, terms = model.explain(X[X.assay.isna()])
    assert gap.score == pytest.approx(contributions[0, terms.index("assay"), 0], abs=1e-5)
    assert gap.low < 1.5 * 0.7 < gap.high < gap.low + 0.6
    assert not model.term_surface("age").missing.any()


def test_the_parts_weights_and_the_rounds_are_exposed(model):
    assert model.part_weights_.idxmax() == "boosted" and model.n_rounds_ > 0
    X = np.random.default_rng(0).normal(size=(2000, 8))
    weights = fit(X, np.random.default_rng(1).logistic(size=2000) < X.sum(axis=1)).part_weights_
    assert weights["lines"] > weights["boosted"] and weights.sum() == pytest.approx(1, abs=0.15)


def test_class_weights_may_name_labels_that_are_digits():
    X, y = np.zeros((200, 1)), np.resize(["0", "1"], 200)
    model = F1BoostClassifier(class_weight={"0": 1, "1": 4}).fit(X, y)
    assert model.predict_proba(X[:1])[0, 1] == pytest.approx(0.8, abs=0.02)


def test_importances_and_surfaces_show_the_planted_effects(model):
    leading = model.term_importances().head(4)
    assert set(leading.features) == {("age",), ("ward",), ("assay",), ("left", "right")}
    importances = pd.Series(model.feature_importances_, model.feature_names_in_)
    assert (importances.idxmax(), importances.idxmin()) == ("age", "noise")
    age = model.term_surface("age")
    assert age.attrs["axes"] == ["age"] and set(age["class"]) == {"sick"}
    assert age.score[age.x > 63].mean() - age.score[age.x < 57].mean() == pytest.approx(4, abs=0.7)
    assert model.term_surface("ward").set_index("x").score.idxmax() == "C"
    pair = model.term_surface("left × right")
    assert np.corrcoef(pair.score, np.sign(pair.x * pair.y))[0, 1] > 0.85
    with pytest.raises(Refusal, match="not a term"):
        model.term_surface("height")


def test_a_surface_agrees_with_the_contributions(model):
    curve = model.term_surface("age")
    _, contributions, terms = model.explain(clinic(len(curve), 1)[0].assign(age=curve.x))
    np.testing.assert_allclose(contributions[:, terms.index("age"), 0], curve.score, atol=1e-4)


def test_rules_name_the_threshold_and_its_coverage(model):
    rules = model.rules(30)
    simple = rules[rules.rule.str.fullmatch(r"age is high \(fully from (59|6[01])[^()]*\)")].iloc[0]
    assert simple.favours == "sick" and simple.coverage == pytest.approx(1 / 3, abs=0.04)
    assert simple.strength == pytest.approx(4 * 2 / 3, abs=0.6)
    assert rules.rule.str.contains("ward is C").any() and len(model.rules(3)) == 3


def test_an_unseen_level_counts_as_missing(model):
    X = clinic(20, 1)[0]
    unseen, missing = X.assign(ward="Z"), X.assign(ward=None)
    np.testing.assert_array_equal(model.predict_proba(unseen), model.predict_proba(missing))


@pytest.mark.parametrize(("width", "order"), [(300, 2), (30, 3)])
def test_signal_only_in_an_interaction_among_noise(width, order):
    X = np.random.default_rng(0).normal(size=(2000, width))
    y = X[:, 5 : 5 + order].prod(axis=1) > 0
    assert fit(X[:1500], y[:1500]).score(X[1500:], y[1500:]) > 0.9


@pytest.mark.parametrize("jitter", [0.0, 0.02])
def test_duplicates_and_groups_do_not_make_noise_look_certain(jitter):
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(80), 8)
    X = rng.normal(size=(80, 20))[patient] + jitter * rng.normal(size=(640, 20))
    model = fit(X, rng.integers(2, size=80)[patient], groups=patient if jitter else None)
    assert log_loss(np.arange(500) % 2, model.predict_proba(rng.normal(size=(500, 20)))) < 0.76


def test_rows_that_repeat_by_chance_are_separate_observations():
    X = pd.DataFrame({"level": np.resize(list("abc"), 900)})
    y = np.random.default_rng(0).random(900) < np.resize([0.1, 0.5, 0.9], 900)
    np.testing.assert_allclose(fit(X, y).predict_proba(X[:3])[:, 1], [0.1, 0.5, 0.9], atol=0.06)


def test_weights_move_the_probabilities_and_their_scale_does_not():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 3)), np.arange(600) % 5 == 0
    weighted = fit(X, y, sample_weight=np.where(y, 4, 1)).predict_proba(X)
    balanced = F1BoostClassifier(class_weight="balanced", random_state=0).fit(X, y)
    assert weighted[:, 1].mean() == pytest.approx(0.5, abs=0.04)
    np.testing.assert_allclose(balanced.predict_proba(X), weighted, atol=1e-4)
    tiny = fit(X, y, sample_weight=np.where(y, 4e-30, 1e-30))
    np.testing.assert_allclose(tiny.predict_proba(X), weighted, atol=1e-4)


def test_a_rare_class_in_a_long_table_keeps_its_rate():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120_000, 3))
    y = rng.logistic(size=len(X)) < 2 * X[:, 0] - 8.5
    chances = fit(X[:60_000], y[:60_000]).predict_proba(X[60_000:])[:, 1]
    assert roc_auc_score(y[60_000:], chances) > roc_auc_score(y[60_000:], X[60_000:, 0]) - 0.01
    assert chances.mean() == pytest.approx(y.mean(), rel=0.3)


NUMBERS = np.random.default_rng(0).normal(size=(40, 3000))
HALVES = (NUMBERS[:, 0] > 0).astype(int)
AWKWARD = {
    "two rows": (NUMBERS[:2, :3], [0, 1]),
    "one feature": (NUMBERS[:, :1], HALVES),
    "more columns than rows": (NUMBERS, HALVES),
    "classes of one and two rows": (NUMBERS[:, :4], np.append([2, 2, 3], HALVES[3:])),
    "constant columns": (np.ones((40, 9)), HALVES),
    "empty columns": (pd.DataFrame({"a": np.nan, "b": pd.Categorical([None] * 40)}), HALVES),
    "extreme values": (np.exp(200 * np.clip(NUMBERS[:, :9], -3.5, 3.5)), HALVES),
    "a level for each row": (pd.DataFrame({"id": np.arange(600).astype(str)}), [0, 1] * 300),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_tables_fit_explain_and_save(case):
    X, y = AWKWARD[case]
    model = F1BoostClassifier.from_state(*fit(X, y).to_state())
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert np.isfinite(model.explain(X).contributions).all()
    assert model.rules().coverage.between(0, 1).all()
    for term in model.term_importances().term[:1]:
        assert np.isfinite(model.term_surface(term).score).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"groups": np.zeros(40)}, "one group"),
        ({"sample_weight": -np.ones(40)}, "negative"),
        ({"sample_weight": HALVES}, "1 class"),
    ],
)
def test_unusable_input_is_refused(arguments, message):
    with pytest.raises(Refusal, match=message):
        fit(NUMBERS[:, :3], HALVES, **arguments)


def test_a_refused_fit_leaves_no_model():
    model = fit(NUMBERS[:, :9], HALVES)
    with pytest.raises(Refusal):
        model.fit(NUMBERS[:, :2], np.zeros(40))
    with pytest.raises(NotFittedError):
        model.predict(NUMBERS[:, :2])


def test_state_survives_json(model):
    meta, arrays = model.to_state()
    loaded = F1BoostClassifier.from_state(json.loads(json.dumps(meta)), arrays)
    X = clinic(100, 1)[0]
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert loaded.predict(X).tolist() == model.predict(X).tolist()
    pd.testing.assert_frame_equal(loaded.rules(), model.rules())


def test_damaged_state_is_refused(model):
    meta, arrays = model.to_state()
    damaged = []
    for name, array in arrays.items():
        cut = array[:, 1:] if array.ndim == 2 else array[1:]
        damaged += [{name: None}, {name: cut}, {name: array.astype(complex)}]
        if array.dtype.kind not in "ub":
            wrong = [np.inf] if array.dtype.kind == "f" else [-1, 10**6]
            damaged += [{name: np.full_like(array, value)} for value in wrong]
    for change in damaged:
        with pytest.raises(Refusal, match="damaged"):
            F1BoostClassifier.from_state(meta, arrays | change)
    for change in {"classes": ["a"]}, {"levels": [None] * 6}, {"features": [1]}, {"format": 99}:
        with pytest.raises(Refusal):
            F1BoostClassifier.from_state(meta | change, arrays)


def test_a_pickle_keeps_the_rules_and_no_training_row():
    model = fit(*clinic(3000, 0)[:2])
    pickled = pickle.dumps(model)
    assert b"Problem" not in pickled and len(model.rules())
    pd.testing.assert_frame_equal(pickle.loads(pickled).rules(), model.rules())
