from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from fuzzysift import DiscernibilityDiscretizer, TriangularFuzzifier
from fuzzysift.core.errors import Refusal
from fuzzysift.core.partition import memberships
from fuzzysift.tables.catalogue import load

# The paper's Table 1: the supports of V9's variables start and end at these values.
V9_NODES = [
    *(0.0075, 0.02815, 0.05525, 0.068525, 0.079025, 0.092325, 0.109175, 0.1202, 0.127875),
    *(0.134775, 0.1436, 0.1541, 0.16075, 0.17025, 0.17865, 0.1908, 0.2168, 0.2502, 0.2794),
    *(0.299525, 0.33355, 0.520375, 0.6828),
]


def naive_cuts(values, labels, budget):
    order = np.argsort(values, kind="stable")
    pairs = pairwise(zip(values[order], labels[order], strict=True))
    candidates = sorted({(a + b) / 2 for (a, one), (b, other) in pairs if one != other})
    together = labels[:, None] != labels
    cuts = []
    while candidates and len(cuts) < budget:
        parted = [together & (values[:, None] < cut) & (values >= cut) for cut in candidates]
        best = np.argmax([mask.sum() for mask in parted])
        if not parted[best].any():
            break
        cuts.append(candidates[best])
        together &= ~(parted[best] | parted[best].T)
    return sorted(cuts)


@pytest.mark.parametrize("seed", range(30))
def test_published_cuts_match_counting_the_pairs(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(rng.choice([3, 15, 1000]), size=40).astype(float)
    labels, budget = rng.integers(rng.integers(2, 5), size=40), int(rng.integers(1, 25))
    fitted = DiscernibilityDiscretizer.paper(max_cuts=budget).fit(values[:, None], labels)
    assert fitted.cuts_[0].tolist() == naive_cuts(values, labels, budget)


@pytest.mark.parametrize("name", ["sonar", "wdbc"])
def test_cuts_match_roughsets(name, reference, request):
    table = request.getfixturevalue("sonar") if name == "sonar" else load(name)
    expected = pd.read_csv(reference / f"cuts_{name}.csv").groupby("feature", sort=False)["cut"]
    cuts = DiscernibilityDiscretizer.paper().fit(table.features, table.labels).cuts_
    np.testing.assert_allclose(cuts, [column for _, column in expected], rtol=1e-12)


def test_table_1(sonar):
    variables = TriangularFuzzifier.paper().fit(sonar.features, sonar.labels).variables_
    v9 = variables[variables["feature"] == "V9"]
    assert len(variables) == 1260
    assert v9["variable"].tolist() == [f"V9.LV{number}" for number in range(1, 22)]
    np.testing.assert_allclose(v9["low"], V9_NODES[:-2], rtol=1e-12)
    np.testing.assert_allclose(v9["high"], V9_NODES[2:], rtol=1e-12)


def test_default_cuts_ignore_the_order_of_tied_rows():
    rng = np.random.default_rng(0)
    X, y = rng.integers(12, size=(80, 5)), rng.integers(3, size=80)
    order = rng.permutation(80)
    first, second = (DiscernibilityDiscretizer(4).fit(X[r], y[r]) for r in (slice(None), order))
    np.testing.assert_array_equal(first.cuts_, second.cuts_)
    assert (np.array(first.cuts_) % 1 == 0.5).all()


def test_a_value_on_a_cut_goes_right():
    fitted = DiscernibilityDiscretizer().fit([[0], [2], [4]], ["a", "b", "a"])
    numbers = fitted.transform([[-9], [1], [2.9], [3], [np.nan]])
    np.testing.assert_array_equal(numbers.ravel(), [0, 1, 1, 2, np.nan])


def test_memberships_are_triangles_on_the_interval_centres(clinic):
    X, y = clinic
    fuzzifier = TriangularFuzzifier(max_cuts=5).set_output(transform="pandas").fit(X, y)
    degrees = fuzzifier.transform(X)
    dose = X["dose {mg}"].to_numpy(copy=True)
    edges = np.r_[np.nanmin(dose), fuzzifier.cuts_[0], np.nanmax(dose)]
    expected = memberships((edges[1:] + edges[:-1]) / 2, dose)
    np.testing.assert_allclose(degrees.filter(like="dose {mg}.LV"), expected, atol=1e-12)
    np.testing.assert_array_equal(degrees.filter(like="ward.").sum(axis=1), X["ward"].notna())
    assert degrees.filter(like="id.").shape[1] == 6
    assert (degrees["constant.LV1"] == 1).all()
    assert (degrees["empty.LV1"] == 0).all()


def test_a_bad_budget_is_refused():
    with pytest.raises(Refusal, match="max_cuts"):
        DiscernibilityDiscretizer(0).fit([[0], [1]], [0, 1])
