import warnings

import numpy as np
import pandas as pd
import pytest
from scenarios import planted_table
from sklearn import metrics
from sklearn.svm import SVC

from fuzzysift import FuzzyFeatureSelector
from fuzzysift.core.design import find_units
from fuzzysift.core.errors import Refusal
from fuzzysift.core.outcome import Classes, read_outcome
from fuzzysift.evaluation.baselines import Baseline
from fuzzysift.evaluation.comparison import Comparison
from fuzzysift.evaluation.dominance import dominant_column
from fuzzysift.evaluation.fold_selection import Fold
from fuzzysift.evaluation.methods import PREDICTORS, build, serving
from fuzzysift.evaluation.metrics import confusion, label_scores
from fuzzysift.evaluation.scoring import fold_difference, pool_subsets
from fuzzysift.evaluation.splits import leak_free_splits, site_splits
from fuzzysift.evaluation.svm import CalibratedSVM, calibrated_svm
from fuzzysift.evaluation.trials import predictions_for, run_trial
from fuzzysift.papers.published_splits import published_splits


def planted(seed, rows=150):
    table = planted_table(seed, rows)
    return table.drop(columns="state"), table["state"], (table["state"] == "ill").to_numpy(int)


@pytest.mark.parametrize("seed", range(5))
def test_groups_and_duplicates_stay_on_one_side(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((200, 2)), columns=["a", "b"])
    X.iloc[:5, 0] = np.nan
    X.iloc[-15:] = X.iloc[:15].to_numpy()
    groups, y = pd.Series(rng.integers(70, size=200)), pd.Series(rng.choice(list("xyz"), 200))
    splits = leak_free_splits(y, find_units(X, groups), 5, 2, seed)
    assert (np.bincount(np.concatenate([split.test for split in splits])) == 2).all()
    for _, _, train, test in splits:
        assert not set(groups[train]) & set(groups[test])
        assert X.iloc[train].merge(X.iloc[test]).empty


def test_folds_are_stratified_fifths():
    y = pd.Series(["a"] * 90 + ["b"] * 10)
    for split in leak_free_splits(y, np.arange(100), 5, 1, 0):
        assert y[split.test].value_counts().to_dict() == {"a": 18, "b": 2}


@pytest.mark.parametrize("n_sites", [3, 70])
def test_a_site_is_tested_once_by_a_model_that_saw_none_of_its_rows_or_groups(n_sites):
    sites = np.arange(400) % n_sites
    units = np.random.default_rng(0).integers(300, size=400)
    splits = site_splits(sites, units)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(400))
    for _, _, train, test in splits:
        assert not set(sites[train]) & set(sites[test])
        assert set(units[train]) == set(units) - set(units[test])


def test_a_column_dominates_only_if_it_does_so_across_the_fits():
    strong, other, even = [0.6, 0.2, 0.2], [0.2, 0.6, 0.2], [0.4, 0.3, 0.3]
    assert dominant_column("abc", [strong, strong, even]) == "a"
    for importances in [strong, other], [even], [[0, 0, 0]]:
        assert dominant_column("abc", importances) is None
    assert dominant_column("a", [[1.0]]) is None


def test_only_a_refusal_counts_against_a_method():
    class Faulty(SVC):
        def fit(self, X, y):
            return np.zeros(2) + np.zeros(3)

    X, y, codes = planted(0)
    trial = (
        X,
        read_outcome(codes, "classes"),
        np.arange(150),
        leak_free_splits(y, np.arange(150), 3, 1, 0)[0],
    )
    with pytest.raises(ValueError, match="broadcast"):
        run_trial(Baseline(Faulty()), *trial)
    record, _ = run_trial(Baseline(SVC(kernel="precomputed")), *trial)
    assert "square matrix" in record["failure"]


def test_too_few_groups_are_refused():
    with pytest.raises(Refusal, match="Only 3 groups"):
        leak_free_splits(pd.Series(list("ababab")), np.arange(6) // 2, 5, 1, 0)


def test_the_published_protocol_drops_ambiguous_rows_and_keeps_duplicates():
    X = pd.DataFrame({"a": [0.0, 0, 1, 1, *range(2, 10)]})
    (split,) = published_splits(X, pd.Series(list("xyxx" + "xy" * 4)), None, 1, 0)
    assert sorted([*split.train, *split.test]) == list(range(2, 12))
    assert len(split.test) == 2


@pytest.mark.parametrize("classes", [2, 4])
def test_scores_match_scikit_learn(classes):
    truth, predicted = np.random.default_rng(0).integers(classes, size=(2, 80))
    scores = label_scores(confusion(truth, predicted, classes), 0 if classes == 2 else None)
    expected = metrics.precision_recall_fscore_support(truth, predicted, average="macro")[:3]
    assert [scores[name] for name in ("precision", "recall", "f1")] == pytest.approx(expected)
    assert scores["mcc"] == pytest.approx(metrics.matthews_corrcoef(truth, predicted))
    if classes == 2:
        assert scores["specificity"] == pytest.approx(metrics.recall_score(truth, predicted))


@pytest.mark.parametrize(
    "method", [m for m in PREDICTORS if m != "f1_literal" and serving(m, "classes")]
)
def test_no_method_learns_from_test_rows(method):
    X, y, codes = planted(0)
    X.loc[::7, "age"] = np.nan
    codes[0] = 2  # A class of one row must not stop any method.
    split = leak_free_splits(y, np.arange(150), 3, 1, 0)[0]
    spoilt, other_codes = X.copy(), codes.copy()
    spoilt.loc[split.test[1:], ["dose", "age", "site"]] = 1e6, np.nan, "unseen"
    other_codes[split.test[1:]] = np.roll(codes[split.test[1:]], 1)
    trials = [
        run_trial(build(method), table, Classes(labels, np.arange(3)), np.arange(150), split)
        for table, labels in ((X, codes), (spoilt, other_codes))
    ]
    assert [record["failure"] for record, _ in trials] == ["", ""]
    untouched = [found[~found["row"].isin(split.test[1:])] for _, found in trials]
    pd.testing.assert_frame_equal(*untouched)


def test_a_capped_baseline_says_so():
    X, y, _ = planted(0)
    assert "sample of 50" in build("svm", max_rows=50).fit(X, y).note_
    narrowed = build("hist_gradient_boosting", max_columns=1).fit(X, y)
    assert "largest F statistic" in narrowed.note_ and list(X.columns[narrowed.columns_]) == [
        "dose"
    ]


def test_the_svm_for_wide_tables_is_the_same_svm():
    X = np.random.default_rng(0).normal(size=(60, 2_100))
    y = X[:, :300].sum(axis=1) > 0
    wide = CalibratedSVM(SVC()).fit(X[:40], y[:40]).svm_
    expected = SVC().fit(X[:40], y[:40]).decision_function(X[40:])
    assert wide.decision_function(X[40:]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("classes", [2, 3, 5])
def test_the_svm_has_the_margins_and_votes_of_scikit_learn(classes):
    rng = np.random.default_rng(classes)
    X, y = rng.normal(size=(400, 4)), rng.integers(classes, size=150)
    ours = calibrated_svm().fit(X[:150], y)
    theirs = SVC(decision_function_shape="ovo").fit(X[:150], y)
    assert (ours.predict(X) == theirs.predict(X)).all()
    expected = ours.link_.predict_proba(theirs.decision_function(X).reshape(400, -1))
    np.testing.assert_allclose(ours.predict_proba(X), expected, atol=1e-9)


@pytest.mark.parametrize("method", [m for m in PREDICTORS if serving(m, "classes") == m])
def test_the_calls_that_are_scored_are_those_of_predict(method):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((300, 2))).add_prefix("x")
    codes = (X["x0"] + rng.random(300)).mul(1.5).astype(int).to_numpy()
    with warnings.catch_warnings(action="ignore"):
        model = build(method, **({"n_nodes": 3} if "literal" in method else {}))
        model.fit(X[:200], codes[:200])
    scored = predictions_for(model, X, np.arange(300), Classes(codes, np.arange(3)))
    assert (scored["predicted"] == model.predict(X)).all()


def selection_scores(X, y, codes, selector):
    rows = []
    for split in leak_free_splits(y, np.arange(len(y)), 3, 1, 0):
        fold = Fold(X, codes, np.arange(len(y)), 1, split, 0)
        binary = selector.fit(fold.X, fold.codes).binarize(fold.X)
        rows += fold.fuzzy_scores(pd.DataFrame(binary), [0.01, 0.1, 0.3], [], selector.published)
    return pd.DataFrame(rows).assign(selector="ffs", protocol="leak-free", note="")


@pytest.mark.parametrize("variant", [FuzzyFeatureSelector, FuzzyFeatureSelector.paper])
def test_selection_on_shuffled_labels_is_no_better_than_guessing(variant):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((240, 20))).add_prefix("x")
    codes = rng.permutation(np.arange(240) % 5 < 2).astype(int)
    scores = selection_scores(X, pd.Series(codes), codes, variant(n_trees=60, random_state=0))
    assert pool_subsets(scores)["accuracy"].max() < 0.6 + 2 * np.sqrt(0.24 / 240)


def test_every_subset_is_scored_on_all_test_rows_and_filters_match_ffs_in_size():
    scores = selection_scores(*planted(1), FuzzyFeatureSelector(random_state=0))
    assert set(scores.groupby(["method", "setting", "scorer"])["rows"].sum()) == {150}
    chosen = scores.query("setting == 'chosen' and method != 'fos'")
    assert set(chosen["features"]) == {1}
    assert pool_subsets(chosen)["accuracy"].min() > 0.75


def test_plain_borutapy_is_scored_by_both_classifiers():
    X, y, codes = planted(2)
    split = leak_free_splits(y, np.arange(150), 3, 1, 0)[0]
    scores = Fold(X[["dose", "site"]], codes, np.arange(150), 1, split, 0).borutapy_scores(1)
    assert [(row["scorer"], row["features"]) for row in scores] == [("c50", 1), ("f1", 1)]


def test_a_failed_method_stays_in_the_means_and_ranks():
    rows = [("d1", "a", 0.9), ("d1", "b", 0.8), ("d2", "a", np.nan), ("d2", "b", 0.4)]
    frame = pd.DataFrame(rows, columns=["dataset", "method", "accuracy"])
    comparison = Comparison(frame.assign(protocol="leak-free", majority_rate=0.5))
    assert comparison.filled["a"].mean() == pytest.approx(0.7)
    assert comparison.ranks().to_dict() == {"a": 1.5, "b": 1.5}


def test_rows_that_are_equal_by_chance_are_not_duplicates():
    rng = np.random.default_rng(0)
    flags = pd.DataFrame(rng.integers(2, size=(250, 2)), dtype=float)
    assert len(set(find_units(flags))) == 250
    marker = pd.DataFrame(np.tile(rng.normal(size=125), 2))
    assert [len(set(find_units(table))) for table in (marker, marker.round(1))] == [125, 250]
    codes, patients = pd.DataFrame(rng.integers(3, size=(250, 6))), np.arange(250) // 5
    assert len(set(find_units(codes, patients))) == 50
    assert len(set(find_units(codes))) == len(codes.drop_duplicates())


def test_a_lead_is_the_difference_of_the_pooled_accuracies():
    first = pd.DataFrame({"split": [0, 1], "rows": [90, 10], "accuracy": [0.9, 0.5]})
    assert fold_difference(first, first.assign(accuracy=0.8), 2).mean == pytest.approx(0.06)
