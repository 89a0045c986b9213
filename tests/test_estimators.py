import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

import fuzzysift

CLASSES = [getattr(fuzzysift, name) for name in fuzzysift.__all__ if name[0].isupper()]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", CLASSES)
def test_scikit_learns_checks(estimator):
    check_estimator(estimator())


@pytest.mark.parametrize("estimator", CLASSES)
def test_names_that_are_numbers_are_kept_and_their_order_checked(estimator):
    X = pd.DataFrame(np.random.default_rng(0).random((60, 3)), columns=[1650.5, 1600.0, 1500.0])
    fitted = estimator().fit(X, X[1600.0] > 0.5)
    assert list(fitted.feature_names_in_) == ["1650.5", "1600.0", "1500.0"]
    for use in {"predict", "transform", "binarize"} & set(dir(fitted)):
        with pytest.raises(ValueError, match="same order"):
            getattr(fitted, use)(X.iloc[:, ::-1])


@pytest.mark.parametrize(("dtype", "kind"), [("Int64", "i"), ("boolean", "b")])
@pytest.mark.parametrize("estimator", [each for each in CLASSES if hasattr(each, "predict")])
def test_nullable_labels_come_back_as_they_were_given(estimator, dtype, kind):
    X = np.random.default_rng(0).random((60, 3))
    y = pd.Series(X[:, 0] > 0.5).astype(dtype)
    assert estimator().fit(X, y).predict(X).dtype.kind == kind
    with pytest.raises(ValueError, match="missing labels"):
        estimator().fit(X, y.where(X[:, 1] > 0.1))
