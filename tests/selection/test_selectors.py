import io

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from fuzzysift import FuzzyFeatureSelector, FuzzyObjectSelector, TriangularFuzzifier
from fuzzysift.core.errors import Refusal
from fuzzysift.selection import chain
from fuzzysift.selection.published import boruta as published
from fuzzysift.selection.thresholds import select_features, select_objects


def quick_paper(estimator=FuzzyFeatureSelector, **overrides):
    return estimator.paper(**{"n_trees": 30, "max_rounds": 15, "max_cuts": 7} | overrides)


both_methods = pytest.mark.parametrize("build", [FuzzyFeatureSelector, quick_paper])


def via_parquet(frame):
    return pd.read_parquet(io.BytesIO(frame.to_parquet()))


@both_methods
def test_the_staged_chain_equals_the_estimator_on_other_threads(build, clinic):
    X, y = clinic
    groups, selector = np.arange(len(X)) // 2, build(random_state=3)
    variables = via_parquet(chain.discretize(selector, X, y, groups))
    memberships = via_parquet(chain.fuzzify(variables, X))
    verdicts = via_parquet(chain.boruta(selector, variables, memberships, X, y, groups))
    binary, ranges = chain.binarize(selector, variables, verdicts, X, y, groups)
    fitted = build(random_state=3, n_jobs=3).fit(X, y, groups)
    assert len(ranges) > 0
    assert_frame_equal(verdicts, fitted.verdicts_, check_exact=True)
    assert_frame_equal(ranges, fitted.ranges_, check_exact=True)
    assert_frame_equal(binary.set_axis(X.index), fitted.binarize(X))


def test_ranges_describe_their_rows(clinic):
    X, y = clinic
    selector = FuzzyFeatureSelector().fit(X, y)
    assert_frame_equal(selector.transform(X), X[["dose {mg}", "ward"]])
    dose, ward = selector.ranges_.itertuples()
    assert (dose.low, dose.high) == (pytest.approx(75, abs=4), X["dose {mg}"].max())
    assert ward.levels == ["b", "e"]
    for found, inside in ((dose, X["dose {mg}"] >= dose.low), (ward, X["ward"].isin(["b", "e"]))):
        outside = ~inside & X[found.feature].notna()
        assert (found.favours, found.rows, found.evidence) == ("ill", inside.sum(), "range")
        assert found.rate_inside == pytest.approx((y[inside] == "ill").mean())
        assert found.rate_outside == pytest.approx((y[outside] == "ill").mean())
        assert 0 < found.p_value < 0.01
        assert (selector.binarize(X)[found.feature] == inside).all()
    new = X.iloc[:3].assign(**{"dose {mg}": [1e6, np.nan, -5], "ward": ["unseen", "b", None]})
    assert selector.binarize(new).iloc[:, :2].to_numpy().tolist() == [[1, 0], [0, 1], [0, 0]]


def test_the_published_binary_table_marks_membership_in_kept_variables(clinic):
    X, y = clinic
    X = X.assign(**{"dose {mg}": X["dose {mg}"].round(-1)})
    selector = quick_paper().fit(X, y)
    member = TriangularFuzzifier.paper(max_cuts=7).fit_transform(X, y) > 0
    marked = pd.DataFrame(member & selector.verdicts_["kept"].to_numpy())
    expected = marked.T.groupby(selector.verdicts_["feature"], sort=False).any().T
    assert expected.to_numpy().any()
    np.testing.assert_array_equal(selector.binarize(X), expected)


def test_nothing_relevant_is_an_ordinary_result(clinic):
    X, y = clinic
    noise = X.drop(columns=["dose {mg}", "ward"])
    selector = FuzzyFeatureSelector().fit(noise, y)
    assert_frame_equal(selector.ranges_, FuzzyFeatureSelector().fit(X, y).ranges_.iloc[:0])
    assert selector.transform(noise).shape == (len(X), 0)
    assert_frame_equal(FuzzyObjectSelector().fit_resample(noise, y)[0], noise)


def test_everything_relevant_with_many_classes():
    y = np.arange(300) % 15
    X = y[:, None] + np.random.default_rng(0).uniform(0, 0.5, (300, 3))
    assert FuzzyFeatureSelector().fit(X, y).get_support().all()


def test_a_few_coarse_columns_keep_their_rows_apart():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(300, 3))
    selector = FuzzyFeatureSelector().fit(X, X[:, 1] ^ (rng.random(300) < 0.2))
    assert selector.get_support().tolist() == [False, True, False]


@both_methods
@pytest.mark.parametrize(
    ("X", "y", "groups"),
    [
        ([[1.0]], [0], None),
        ([[1.0], [2.0]], [0, 1], None),
        ([[1.0], [2.0], [3.0]], [0, 0, 0], None),
        ([[np.nan], [np.nan]], [0, 1], None),
        ([[1.0], [2.0], [3.0], [4.0]], [0, 0, 1, 1], ["a"] * 4),
        ([[-1.7e308], [0.0], [5e-324], [1.7e308]], [0, 1, 0, 1], None),
    ],
)
def test_degenerate_tables_give_no_significant_range(build, X, y, groups):
    selector = build().fit(X, y, groups)
    assert selector.binarize(X).shape == (len(X), 1)
    assert (selector.ranges_["p_value"] > 0.05).all()


@pytest.mark.parametrize("eps", [0.0, 0.2, 1.0])
def test_the_object_selector_keeps_half_of_each_class(eps, clinic):
    X, y = clinic
    selector = FuzzyObjectSelector(eps)
    kept_X, kept_y = selector.fit_resample(X, y)
    assert_frame_equal(kept_X, X.iloc[selector.sample_indices_])
    assert (kept_y.value_counts() >= y.value_counts()[kept_y.value_counts().index] / 2).all()
    assert set(kept_y) == set(y)
    assert len(kept_y) < len(y)


def test_the_published_object_selector_has_no_guard(clinic):
    X, y = clinic
    selector = quick_paper(FuzzyObjectSelector, eps=0.125).fit(X, y)
    expected = np.flatnonzero(selector.binarize(X).sum(axis=1) > 1)
    np.testing.assert_array_equal(selector.sample_indices_, expected)


def test_thresholds_are_exact():
    staircase = np.tri(100, k=-1, dtype=np.uint8)  # Row r has r ones.
    summed = np.cumsum([0.01] * 99)
    for hundredths in range(1, 100):
        for eps in (hundredths / 100, summed[hundredths - 1]):
            assert select_objects(staircase, eps).sum() == 99 - hundredths
            assert select_features(staircase, eps).sum() == 99 - hundredths


@pytest.mark.parametrize(
    "setting", [{"eps": 2}, {"n_trees": 0}, {"max_rounds": 1.5}, {"alpha": 0}, {"method": "x"}]
)
def test_bad_settings_are_refused_by_name(setting, clinic):
    with pytest.raises(Refusal, match=next(iter(setting))):
        FuzzyFeatureSelector(**setting).fit(*clinic)


def test_limits_and_foreign_tables_are_refused(clinic, monkeypatch):
    X, y = clinic
    with pytest.raises(Refusal, match="1,001 classes"):
        FuzzyFeatureSelector().fit(np.zeros((3003, 1)), np.arange(3003) // 3)
    variables = chain.discretize(FuzzyFeatureSelector(), X, y)
    with pytest.raises(Refusal, match="another table"):
        chain.fuzzify(variables, X.iloc[:, :3])
    with pytest.raises(Refusal, match="another table"):
        chain.boruta(FuzzyFeatureSelector(), variables, chain.fuzzify(variables, X[:9]), X, y)
    monkeypatch.setattr(published, "MOST_MEMBERSHIPS", 1000)
    with pytest.raises(Refusal, match="Lower max_cuts"):
        quick_paper().fit(X, y)
