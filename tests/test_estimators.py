import doctest
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import fuzzysift

CLASSES = [getattr(fuzzysift, name) for name in fuzzysift.__all__ if name[0].isupper()]


def fit(estimator, X, y):
    seeded = {"random_state": 0} if "random_state" in estimator().get_params() else {}
    if "Survival" in estimator.__name__:
        y = np.column_stack([np.arange(len(y)) % 5 > 0, 2 - y + np.arange(len(y)) / len(y)])
    return estimator(**seeded).fit(X, y)


def output(fitted, X):
    uses = ("predict_proba", "predict", "binarize", "transform")
    return np.asarray(getattr(fitted, next(use for use in uses if hasattr(fitted, use)))(X), float)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [each for each in CLASSES if "Survival" not in each.__name__])
def test_scikit_learns_checks(estimator):
    check_estimator(estimator())


@pytest.mark.parametrize("names", [[1650.5, 1600.0, 1500.0], range(400, 406, 2), range(3)])
@pytest.mark.parametrize("estimator", CLASSES)
def test_columns_are_matched_by_name_even_where_names_are_numbers(estimator, names):
    X = pd.DataFrame(np.random.default_rng(0).random((60, 3)), columns=names)
    fitted = fit(estimator, X, X.iloc[:, 0] > 0.5)
    if names[0]:
        assert list(fitted.feature_names_in_) == [str(name) for name in names]
    np.testing.assert_array_equal(output(fitted, X.iloc[:, ::-1]), output(fitted, X))
    with pytest.raises(ValueError, match="feature"):
        output(fitted, X.iloc[:, :2])


def mixed_table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": rng.normal(size=200).round(3), "ward": rng.choice(list("123"), 200)})
    y = (X.dose + (X.ward == "2") + rng.normal(size=200) / 2 > 0.3).to_numpy()
    return X.mask(rng.random(X.shape) < 0.05), y


@pytest.mark.parametrize("estimator", CLASSES)
def test_every_kind_of_data_frame_gives_the_same_model(estimator):
    X, y = mixed_table()
    expected = output(fit(estimator, X, y), X)
    for table in (
        X.astype({"dose": "double[pyarrow]", "ward": pd.ArrowDtype(pa.string())}),
        X.astype({"dose": "Float64", "ward": "category"}).astype({"dose": object}),
        X.assign(dose=[Decimal(str(value)) for value in X.dose]),
        pa.Table.from_pandas(X),
        pl.from_pandas(X).with_columns(pl.col("ward").cast(pl.Categorical)),
    ):
        np.testing.assert_array_equal(output(fit(estimator, table, y), table), expected)


@pytest.mark.parametrize(
    ("trained", "given"),
    [(["01", "02"], [1, 2]), ([1, 2], ["1", "2"]), (["FALSE", "TRUE"], [0, 1])],
)
def test_levels_match_after_a_file_changed_their_type(trained, given):
    X = pd.DataFrame({"ward": pd.Categorical(trained * 50)})
    model = fuzzysift.F1BoostClassifier(random_state=0).fit(X, ["ill", "well"] * 50)
    assert model.predict(pd.DataFrame({"ward": given})).tolist() == ["ill", "well"]


@pytest.mark.parametrize("share", [0.1, 0.6])
@pytest.mark.parametrize("fill", [-1e20, 9.96921e36, np.ma.masked])
@pytest.mark.parametrize("estimator", [each for each in CLASSES if hasattr(each, "predict_proba")])
def test_a_huge_fill_value_does_not_erase_a_feature(estimator, fill, share):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 2))
    y = X[:, 0] + rng.normal(size=900) / 2 > 0
    training = np.ma.array(X[:600], copy=True)
    training[rng.random(600) < share, 0] = fill
    assert fit(estimator, training, y[:600]).score(X[600:], y[600:]) > 0.77


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame])
def test_a_pipeline_predicts_the_class_shares_when_nothing_is_relevant(wrap):
    X, y = wrap(np.random.default_rng(1).normal(size=(100, 4))), np.arange(100) % 4 == 0
    pipeline = make_pipeline(fuzzysift.FuzzyFeatureSelector(), fuzzysift.F1BoostClassifier())
    np.testing.assert_allclose(pipeline.fit(X, y).predict_proba(X)[:, 1], 0.25, atol=1e-6)
    assert not pipeline[0].get_support().any() and pipeline[1].rules().empty


@pytest.mark.parametrize(("dtype", "kind"), [("Int64", "i"), ("boolean", "b")])
@pytest.mark.parametrize("estimator", [each for each in CLASSES if hasattr(each, "predict_proba")])
def test_nullable_labels_come_back_as_they_were_given(estimator, dtype, kind):
    X = np.random.default_rng(0).random((60, 3))
    y = pd.Series(X[:, 0] > 0.5).astype(dtype)
    assert estimator().fit(X, y).predict(X).dtype.kind == kind
    with pytest.raises(ValueError, match="missing labels"):
        estimator().fit(X, y.where(X[:, 1] > 0.1))


@pytest.mark.parametrize("estimator", CLASSES)
def test_the_docstring_has_its_sections_and_an_example_that_runs(estimator):
    assert all(
        f"{part}\n" in estimator.__doc__ for part in ("Parameters", "Attributes", "Examples")
    )
    example = doctest.DocTestParser().get_doctest(estimator.__doc__, {}, "example", None, 0)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted and not result.failed
