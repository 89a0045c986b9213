import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score

from fuzzysift.core.errors import Refusal
from fuzzysift.selection import filters
from fuzzysift.selection.filters import FILTERS, filter_scores, top_features


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    strong, weak, noise = rng.normal(size=(3, 400))
    X = pd.DataFrame(
        {"noise": noise, "weak": weak, "strong": strong, "echo": strong + noise / 2, "flat": 1.0}
    )
    return X, np.array(["a", "b", "c"])[np.digitize(2 * strong + weak, [-1, 1])]


def gini(labels):
    return 1 - np.sum(pd.Series(labels).value_counts(normalize=True) ** 2)


@pytest.mark.parametrize("cells", [1, 2**19])
def test_scores_follow_their_definitions(table, cells, monkeypatch):
    monkeypatch.setattr(filters, "BLOCK_CELLS", cells)
    X, y = table
    scores = filter_scores(X, y)
    class_entropy = entropy(np.unique(y, return_counts=True)[1], base=2)
    for name in X.columns.drop("flat"):
        bins = pd.qcut(X[name], 4, labels=False)
        gain = mutual_info_score(bins, y) / np.log(2)
        impurity = np.mean([gini(y[bins == number]) for number in range(4)])
        expected = [gain, gain / 2, gini(y) - impurity, 2 * gain / (2 + class_entropy)]
        assert scores.loc[name].drop("fcbf").tolist() == pytest.approx(expected)
    assert (scores.loc["flat"] == 0).all()


def test_fcbf_drops_the_redundant_feature_and_ranks_it_next(table):
    scores = filter_scores(*table)
    assert top_features(scores, "information_gain", 3) == ["strong", "echo", "weak"]
    assert scores.loc["echo", "fcbf"] == 0
    assert top_features(scores.drop("noise"), "fcbf", 3) == ["strong", "weak", "echo"]


@pytest.mark.parametrize("name", FILTERS)
def test_every_filter_gives_the_number_asked_for(table, name):
    scores = filter_scores(*table)
    assert [len(set(top_features(scores, name, count))) for count in range(7)] == [*range(6), 5]


def test_rare_values_gaps_and_levels_keep_their_information():
    y = np.arange(100) < 10
    X = pd.DataFrame(
        {
            "rare_high": y * 1.0,
            "rare_low": 1.0 - y,
            "gap": np.where(y, np.nan, np.arange(100)),
            "level": pd.Categorical(np.where(y, "m", np.resize(list("abcxyz"), 100))),
            "text_gap": pd.Series(np.where(y, None, "a"), dtype="str"),
            "empty": np.nan,
        }
    )
    gains = filter_scores(X, y)["information_gain"]
    assert gains.tolist() == pytest.approx([entropy([1, 9], base=2)] * 5 + [0])


def test_an_identifier_does_not_explain_the_class():
    X = pd.DataFrame({"id": [f"row {number}" for number in range(2000)]})
    assert filter_scores(X, np.arange(2000) % 2).loc["id", "information_gain"] < 0.05


def test_one_class_scores_nothing(table):
    assert (filter_scores(table[0], ["a"] * 400) == 0).all(axis=None)


def test_bad_requests_are_refused(table):
    scores = filter_scores(*table)
    with pytest.raises(Refusal, match="no filter 'chi2'"):
        top_features(scores, "chi2", 2)
    with pytest.raises(Refusal, match="0 or more"):
        top_features(scores, "gini", -1)
