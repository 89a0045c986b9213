"""The default method's parts, each against a plain version of its definition."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency, chisquare

from fuzzysift import FuzzyFeatureSelector
from fuzzysift.selection import chain, shadows
from fuzzysift.selection.chance import search
from fuzzysift.selection.contrast import SECOND_CUT_PENALTY, contrast
from fuzzysift.selection.edges import change_point
from fuzzysift.selection.forest import to_steps
from fuzzysift.selection.relabelling import Relabelling
from fuzzysift.selection.sample import read_sample
from fuzzysift.selection.segments import cut_bins
from fuzzysift.selection.units import find_units, shadow_rows


def random_sample(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"number": rng.random(70), "level": rng.choice(list("abcdef"), 70)})
    X = X.mask(rng.random(X.shape) < 0.1).assign(other=rng.random(70))
    return read_sample(X, rng.integers(2, size=70), rng.integers(30, size=70))


def all_contrasts(sample, column):
    """Every run or set of bins, with its penalised contrast."""
    codes, count = sample.bins.codes[column], sample.bins.counts[column]
    overall = sample.weigh_classes(codes < count)
    if sample.bins.ordered[column]:
        sets = [range(*ends) for ends in combinations(range(count + 1), 2)]
    else:
        sets = [bins for size in range(1, count) for bins in combinations(range(count), size)]
    for bins in sets:
        inside = sample.weigh_classes(np.isin(codes, bins))
        inner = sample.bins.ordered[column] and bins[0] > 0 and bins[-1] < count - 1
        score = contrast(inside[0], inside.sum(), overall[0], overall.sum())
        yield score - SECOND_CUT_PENALTY * inner, set(bins)


def test_contrast_is_close_to_the_g_statistic():
    for table in np.random.default_rng(0).integers(5, 200, (100, 2, 2)).astype(float):
        exact = chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
        ours = contrast(table[0, 0], table[0].sum(), table[:, 0].sum(), table.sum())
        assert ours == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize("seed", range(8))
def test_the_search_and_the_first_cuts_find_the_best_range(seed):
    sample = random_sample(seed)
    best, weights = np.zeros((3, 1), dtype=np.float32), sample.units.weights
    search(sample.bins, weights, np.float32(weights * (sample.labels == 0))[:, None].copy(), best)
    pieces = cut_bins(sample, sample.bins, 2)
    for column, count in enumerate(sample.bins.counts):
        score, bins = max(all_contrasts(sample, column), key=lambda scored: scored[0])
        assert best[column, 0] == pytest.approx(score, rel=1e-4)
        assert bins in [set(np.flatnonzero(pieces[column, :count] == k)) for k in range(3)]


def test_an_unshuffled_shadow_is_its_column(clinic, monkeypatch):
    sample = read_sample(*clinic, None)
    variables = chain.discretize(FuzzyFeatureSelector(max_cuts=5), *clinic)
    places = chain.fuzzify(variables, sample).to_numpy().T.copy()
    real = to_steps(places, *(variables[name].to_numpy(copy=True) for name in ("column", "number")))
    rows = np.arange(len(sample.labels))
    monkeypatch.setattr(shadows, "shadow_rows", lambda *_: rows)
    np.testing.assert_array_equal(shadows._shadow_steps(sample, rows, 5, None)[0], real)


def test_shadows_take_whole_groups():
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.repeat(np.arange(30), rng.integers(1, 12, 30)))
    units = find_units(rng.random((len(groups), 2)), groups)
    donors = groups[shadow_rows(units, rng.integers(2, size=len(groups)), rng)]
    pairs = np.unique([groups, donors], axis=1)
    assert sorted(pairs[0]) == sorted(pairs[1]) == list(range(30))
    assert (pairs[0] != pairs[1]).mean() > 0.5


def test_relabelling_permutes_shares_and_flips_remainders():
    sample = random_sample(0)
    relabelling, unit = Relabelling(sample), sample.units.of_row
    donors, signs = relabelling.draw(np.random.default_rng(0), 3000)
    assert (np.sort(donors) == np.arange(unit.max() + 1)).all()
    assert chisquare(np.bincount(donors[:, 0])).pvalue > 0.001
    assert set(np.unique(signs)) == {-1, 1}
    member = sample.labels == 1
    share = np.bincount(unit, member) / np.bincount(unit)
    expected = sample.units.weights * (
        share[donors][:, unit] + signs[:, unit] * (member - share[unit])
    )
    np.testing.assert_allclose(relabelling.indicators(1, donors, signs), expected.T, atol=1e-6)


def test_equal_rows_are_copies_only_where_chance_cannot_explain_them():
    rng = np.random.default_rng(0)
    assert len(find_units(np.tile(rng.random((50, 3)), (2, 1)), None).sizes) == 50
    assert find_units(rng.integers(2, size=(100, 3)).astype(float), None).single_rows


@pytest.mark.parametrize("guess", [30, 40, 55])
def test_a_clean_change_is_found_exactly(guess):
    values = np.arange(100.0)
    assert change_point(values, (values >= 40).astype(int), np.ones(100), guess) == 40
