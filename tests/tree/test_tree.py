import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

from fuzzysift import C50Classifier
from fuzzysift.core.errors import Refusal
from fuzzysift.tree.fitting import build
from fuzzysift.tree.layout import MEMO, Memory, Sorted, Work


def awkward_table(seed, rows=70):
    """Ties, a repeated, a constant and a two-valued column, gaps, and up to five classes."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 7))
    score = X[:, :4].sum(axis=1) + rng.normal(size=rows) / 2
    X[:, 1], X[:, 2], X[:, 4], X[:, 5] = X[:, 1].round(), X[:, 2] > 0, 1, X[:, 0]
    X[0, 2] = 2
    if seed % 2:
        X[rng.random(rows) < 0.2, 3] = np.nan
    return X, np.digitize(score, np.linspace(-2, 2, 3 + seed % 4)[1:-1])


def refitted(X, y, rows):
    X, y = pd.DataFrame(X), pd.Series(y)
    return [C50Classifier().fit(X.drop(r), y.drop(r)).predict(X.loc[[r]])[0] for r in rows]


def naive_gain_and_ratio(x, y):
    def bits(labels):
        return entropy(np.bincount(labels), base=2)

    least = max(2, min(25, len(y) / (10 * len(set(y)))))
    values, cuts = np.unique(x), []
    for low, gap in zip(values[:-1], np.diff(values), strict=True):
        left = x <= low
        if least <= left.sum() <= len(y) - least:
            gain = bits(y) - left.mean() * bits(y[left]) - (~left).mean() * bits(y[~left])
            cuts.append((round(gain, 10), bits(left), gap))
    if not cuts:
        return 0, 0
    gain, split, gap = max(cuts, key=lambda cut: cut[0])
    gain -= np.log2(min(len(cuts), np.ptp(x) / gap)) / len(y)
    return gain, gain / split


@pytest.mark.parametrize("seed", range(0, 12, 2))
def test_the_root_has_the_best_gain_ratio_among_good_gains(seed):
    X, y = awkward_table(seed, rows=90)
    gains, ratios = np.transpose([naive_gain_and_ratio(x, y) for x in X.T])
    good = gains >= 0.999 * gains[gains >= 1e-4].mean()
    assert C50Classifier().fit(X, y).nodes_["feature"][0] == np.argmax(ratios * good)


@pytest.mark.parametrize("seed", range(12))
def test_leave_one_out_equals_refitting(seed):
    X, y = awkward_table(seed)
    if seed % 3 == 0:
        y[5] = -1  # A class that vanishes with its only row.
    assert C50Classifier().leave_one_out(X, y).tolist() == refitted(X, y, range(len(y)))


@pytest.mark.parametrize("seed", range(6))
def test_leave_one_out_equals_refitting_with_categories(seed):
    numbers, y = awkward_table(seed, rows=60)
    X = pd.DataFrame((numbers * [3, 1, 1, 1, 1, 1, 20]).round()).astype("category")
    X[5] = numbers[:, 5] > 0
    assert C50Classifier().leave_one_out(X, y).tolist() == refitted(X, y, range(len(y)))


def test_many_levels_are_used_but_an_identifier_is_not():
    numbers = np.arange(6000)
    X = pd.DataFrame({"id": numbers, "site": numbers % 120}).astype(str)
    y = numbers % 120 % 3 == 0
    model = C50Classifier().fit(X, y)
    assert model.score(X, y) == 1
    assert 0 not in model.nodes_["feature"]


def test_threads_and_a_full_memory_change_nothing():
    X, y = awkward_table(2, rows=300)
    model = C50Classifier(n_jobs=3)
    expected = model.leave_one_out(X, y).tolist()
    assert vars(model) == {"n_jobs": 3}
    data = Sorted.of(X, y, np.zeros(7, bool), None)
    work, memory = Work.of(data), Memory.of(*X.shape)._replace(memos=np.zeros(64, MEMO))
    assert [build(data, work, memory, row) for row in range(len(y))] == expected


def test_categories_and_gaps_carry_information():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"colour": rng.choice(list("rgb"), 200), "dose": rng.random(200)})
    X.loc[::4, "dose"] = np.nan
    y = np.where((X["colour"] == "g") | X["dose"].isna(), "yes", "no")
    model = pickle.loads(pickle.dumps(C50Classifier().fit(X, y)))
    new = pd.DataFrame({"colour": ["g", "r", "unseen", None], "dose": [0.5, np.nan, -9, 0.5]})
    assert model.predict(new).tolist() == ["yes", "yes", "no", "no"]


@pytest.mark.parametrize(("cut", "larger"), [(20, True), (80, False)])
def test_an_unforeseen_gap_follows_the_larger_branch(cut, larger):
    X = np.arange(100.0)[:, None]
    assert C50Classifier().fit(X, X[:, 0] > cut).predict([[np.nan]])[0] == larger


def test_probabilities_add_one_row_of_the_prior():
    X = np.arange(12.0)[:, None]
    shares = C50Classifier().fit(X, ["a"] * 9 + ["b"] * 3).predict_proba([[0], [11]])
    np.testing.assert_allclose(shares, [[9.75 / 10, 0.25 / 10], [0.75 / 4, 3.25 / 4]])


def test_a_tie_goes_to_the_commonest_class_or_else_the_first():
    X = np.repeat([0.0, 1.0, 2.0], [20, 8, 16])[:, None]
    model = C50Classifier().fit(X, list("d" * 19 + "b" + "ab" * 4 + "cd" * 8))
    assert model.predict([[1.0], [2.0]]).tolist() == ["a", "d"]


@pytest.mark.parametrize("pair", [(-1.7e308, 1.7e308), (0, 5e-324), (1 + 2**-52, 1 + 2**-51)])
def test_extreme_and_adjacent_values_are_told_apart(pair):
    X, y = np.repeat(pair, 6)[:, None], np.repeat([0, 1], 6)
    with np.errstate(over="ignore", invalid="ignore"):
        assert (C50Classifier().leave_one_out(X, y) == y).all()


def test_a_chain_deeper_than_the_recursion_limit():
    X = np.arange(36_000.0)[:, None]
    y = X[:, 0] // 30 % 2
    model = C50Classifier().fit(X, y)
    assert model.n_leaves_ == 1200
    assert model.score(X, y) == 1


def test_the_smallest_tables():
    assert C50Classifier().fit([[1.0]], ["a"]).predict_proba([[2.0]]).tolist() == [[1.0]]
    assert C50Classifier(n_jobs=4).leave_one_out([[0], [1]], ["a", "b"]).tolist() == ["b", "a"]
    assert set(C50Classifier().leave_one_out(np.eye(6), ["a"] * 6)) == {"a"}
    with pytest.raises(Refusal, match="at least two rows"):
        C50Classifier().leave_one_out([[1.0]], ["a"])
