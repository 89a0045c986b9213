"""Small seeded versions of benchmarks/selection_errors.py and ranges.py."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fuzzysift import FuzzyFeatureSelector
from fuzzysift.tables.catalogue import load


def fit(case, seed=0):
    return case.fit(seed, n_trees=30)


def jaccard(one, other):
    return len(one & other) / len(one | other)


@pytest.mark.parametrize("name", ["sonar", "wdbc"])
def test_shuffled_labels(name, cases, request):
    table = request.getfixturevalue("sonar") if name == "sonar" else load(name)
    shuffles = [np.random.default_rng(seed).permutation(table.labels) for seed in range(4)]
    found = [fit(cases.Case(table.features, y), seed).support_ for seed, y in enumerate(shuffles)]
    assert np.sum(found) / len(found) <= 0.25


@pytest.mark.parametrize("design", ["equal", "unequal", "uneven", "mixed labels"])
def test_patients_are_not_mistaken_for_signal(design, cases):
    assert sum(fit(cases.patients(seed, design), seed).support_.sum() for seed in range(2)) <= 1


def test_the_same_patients_mislead_without_groups(cases):
    assert fit(cases.patients(0)._replace(groups=None)).support_.sum() > 5


@pytest.mark.parametrize("kind", ["copied_rows", "mixed_types"])
def test_awkward_noise(kind, cases):
    assert sum(fit(getattr(cases, kind)(seed), seed).support_.sum() for seed in range(2)) <= 1


@pytest.mark.parametrize(
    "variant",
    [
        {},
        {"intervals": ((0.45, 0.55), (0.6, 1), (0, 0.1)), "rows": 600},
        {"correlation": 0.8},
        {"classes": 3},
    ],
)
def test_planted_ranges(variant, cases):
    case = cases.planted(0, **variant)
    selector = fit(case)
    assert selector.support_[:3].all()
    assert not np.delete(selector.support_, [0, 1, 2, *case.bystanders]).any()
    ranges = dict(list(selector.ranges_.groupby("feature")))
    overlaps = [cases.overlap(ranges[f"V{n}"], *truth) for n, truth in enumerate(case.planted, 1)]
    assert np.mean(overlaps) >= 0.85


def test_signal_within_groups_is_found(cases):
    case = cases.planted(0, columns=20)._replace(groups=np.arange(400) // 10)
    selector = fit(case)
    assert np.flatnonzero(selector.support_).tolist() == [0, 1, 2]
    assert (selector.ranges_["groups"] <= 40).all()


def test_two_narrow_ranges_of_one_feature():
    rng = np.random.default_rng(0)
    X = rng.random((5000, 3))
    inside = (np.abs(X[:, 0] - 0.3) < 0.01) | (np.abs(X[:, 0] - 0.7) < 0.02)
    ranges = FuzzyFeatureSelector().fit(X, rng.random(5000) < np.where(inside, 0.9, 0.1)).ranges_
    np.testing.assert_allclose(ranges[["low", "high"]], [[0.29, 0.31], [0.68, 0.72]], atol=0.002)


def test_a_rare_class_is_found():
    X = np.random.default_rng(0).random((2000, 10))
    selector = FuzzyFeatureSelector().fit(X, np.where(X[:, 4] > 0.995, "rare", "usual"))
    assert selector.get_feature_names_out().tolist() == ["x4"]
    assert selector.ranges_[["favours", "rate_inside"]].to_numpy().tolist() == [["rare", 1.0]]


def test_features_that_matter_only_together_are_a_pair(cases):
    case = cases.together(0)
    selector = case.fit()
    assert np.flatnonzero(selector.support_).tolist() == [0, 1]
    ranges = selector.ranges_
    assert ranges[["kind", "evidence", "partner"]].to_numpy().tolist() == [
        ["together", "forest", "V2"],
        ["together", "forest", "V1"],
    ]
    assert (ranges["rate_inside"] > 0.75).all()
    assert (ranges[["partner_low", "partner_high"]].abs().max(axis=1) < 0.2).all()
    assert selector.binarize(case.X).sum()[:2].tolist() == ranges["rows"].tolist()


@pytest.mark.parametrize("kind", ["classes", "number", "survival"])
def test_age_sites_and_skew_create_no_findings(kind, cases):
    aged = cases.age(0, real=False, curved=True, gaps=0.1, kind=kind)
    noise = aged, cases.centres(0, kind), cases.awkward_noise(0, kind)
    assert sum(fit(case).support_.sum() for case in noise) <= 1
    assert fit(aged._replace(covariates=None)).support_.sum() > 15
    assert fit(noise[1]._replace(sites=None)).support_.any()


@pytest.mark.parametrize("curved", [False, True])
def test_real_markers_are_found_beside_age(curved, cases):
    ranges = fit(cases.age(0, curved=curved)).ranges_
    assert ranges[["feature", "kind"]].to_numpy().tolist() == [["V1", "trend"], ["V2", "window"]]
    assert ranges["effect_unadjusted"].iat[0] > 1.5 * ranges["effect_observed"].iat[0]


def test_shifts_are_found_as_by_the_t_test(cases):
    case = cases.shifts(0)
    p_values = stats.ttest_ind(case.X[case.y == 1], case.X[case.y == 0]).pvalue
    assert fit(case).support_[:40].sum() >= 0.85 * (p_values[:40] <= 0.05 / 1000).sum()
    selector = case.fit(error="fdr", n_trees=30)
    assert selector.support_[:40].sum() >= 0.85 * sum(
        stats.false_discovery_control(p_values) < 0.05
    )
    assert case.false_features(selector.support_) <= 4
    assert (selector.ranges_["q_value"] <= 0.05).all()


def test_pairs_are_found_as_by_signed_ranks(cases):
    case = cases.pairs(0)
    p_values = stats.wilcoxon(case.X[1::2, :20] - case.X[::2, :20]).pvalue
    assert fit(case).support_[:20].sum() >= 0.85 * (p_values <= 0.05 / 200).sum() > 5


def test_large_groups_are_compared_within_unless_rows_are_replicates(cases):
    assert np.flatnonzero(fit(cases.years(0)).support_).tolist() == [0, 1, 2, 3]
    assert not any(fit(cases.tissues(seed)).support_.any() for seed in range(3))


def test_sonar_is_stable(sonar, cases):
    X, y, rng = sonar.features, sonar.labels, np.random.default_rng(0)
    rows = rng.permutation(len(X))
    tables = [(X, y), (X, y), (X.iloc[rows], y.iloc[rows]), (X[rng.permutation(X.columns)], y)]
    fits = [fit(cases.Case(*table), seed) for seed, table in enumerate(tables)]
    sets = [set(selector.get_feature_names_out()) for selector in fits]
    assert min(map(len, sets)) >= 9
    assert min(jaccard(*pair) for pair in combinations(sets, 2)) >= 0.9


def test_the_published_method_agrees_with_r_on_sonar(sonar, reference):
    selector = FuzzyFeatureSelector.paper().fit(sonar.features, sonar.labels)
    assert 21 <= selector.support_.sum() <= 31
    decisions = pd.read_csv(reference / "boruta_sonar.csv", index_col="variable")
    kept = decisions.isin(["confirmed", "tentative_kept"])
    r_sets = [set(kept.index[kept[seed]]) for seed in kept]
    ours = set(selector.verdicts_.query("kept")["variable"])
    among_r = np.mean([jaccard(*pair) for pair in combinations(r_sets, 2)])
    assert np.mean([jaccard(ours, theirs) for theirs in r_sets]) > among_r - 0.08
