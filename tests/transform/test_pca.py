import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from fuzzysift import ElbowPCA
from fuzzysift.core.errors import Refusal
from fuzzysift.transform.pca import count_components


@pytest.mark.parametrize("shape", [(80, 9), (12, 60)])
def test_scores_and_eigenvalues_match_scikit_learn(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape) * rng.lognormal(size=shape[1]) + 5
    ours, theirs = ElbowPCA(4).fit(X), PCA(svd_solver="full").fit(scale(X))
    expected = theirs.transform(scale(X))[:, :4]
    np.testing.assert_allclose(np.abs(ours.transform(X)), np.abs(expected), atol=1e-8)
    np.testing.assert_allclose(ours.eigenvalues_, theirs.singular_values_**2 / len(X), atol=1e-8)


@pytest.mark.parametrize(
    ("rule", "count"), [("elbow", 3), ("kaiser", 2), (0.7, 2), (0.8, 3), (1.0, 6), (4, 4), (99, 6)]
)
def test_rules_for_the_count(rule, count):
    assert count_components(np.array([3.0, 1.5, 0.5, 0.4, 0.35, 0.25, 0.0]), rule) == count


@pytest.mark.parametrize("rule", ["knee", 0, 1.5, None])
def test_an_unknown_rule_is_refused(rule):
    with pytest.raises(Refusal, match="n_components"):
        ElbowPCA(rule).fit(np.eye(3))


def test_gaps_categories_constants_and_huge_values():
    X = pd.DataFrame({"a": [1e200, 2, np.nan, 4], "b": ["x", "y", "z", None], "c": 0.1})
    assert np.isfinite(ElbowPCA().fit_transform(X)).all()
    assert ElbowPCA().fit(X).eigenvalues_.sum() == pytest.approx(4)
    assert ElbowPCA.paper().fit(X).eigenvalues_.sum() == pytest.approx(2)
