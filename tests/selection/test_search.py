"""The default method's parts, each against a plain version of its definition."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, norm, rankdata

from fuzzysift import FuzzyFeatureSelector
from fuzzysift.selection import chain, shadows
from fuzzysift.selection.bins import bin_columns
from fuzzysift.selection.forest import to_steps
from fuzzysift.selection.multiplicity import Correction
from fuzzysift.selection.search import search
from fuzzysift.selection.statistics import SKEW_ALLOWANCE, ScanStatistic, penalties


def test_bins_and_scores_follow_the_ranks():
    rng = np.random.default_rng(0)
    matrix = np.c_[rng.random(100), rng.poisson(1, 100), rng.normal(size=100).round(1)]
    matrix[rng.random(matrix.shape) < 0.1] = np.nan
    bins = bin_columns(matrix, [None] * 3)
    for column, values in enumerate(matrix.T):
        known = ~np.isnan(values)
        inner = bins.edges[column, 1 : bins.counts[column]]
        assert (bins.codes[column, known] == np.searchsorted(inner, values[known], "right")).all()
        assert (bins.missing[column] == ~known).all()
        scores = norm.ppf((rankdata(values[known]) - 0.5) / known.sum())
        np.testing.assert_allclose(bins.scores[column, known], scores - scores.mean(), atol=1e-6)
    assert np.ptp(np.bincount(bins.codes[0])[:-1]) <= 1


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_the_scan_finds_the_best_set(seed, grouped, random_sample, all_sets):
    sample = random_sample(seed, grouped)
    null, bins = sample.null(0), sample.bins
    residuals = 3 * null.draw(np.random.default_rng(seed), 2)
    scanned = ScanStatistic(bins, null).scores(residuals, np.ones(3))
    for column in range(3):
        kinds, widths, sets = zip(*all_sets(bins, column), strict=True)
        known = ~bins.missing[column]
        centred = null.centred(np.array(sets, dtype=float), known)
        shares = (sets @ null.weights) / (known @ null.weights)
        sums, deviations = (centred @ residuals).T, np.sqrt(null.moments(centred)[0])
        lean = np.maximum(np.sign(sums) * null.skew * (1 - 2 * shares), 0)
        costs = [
            getattr(penalties(), kind)[bins.counts[column], width]
            for kind, width in zip(kinds, widths, strict=True)
        ]
        best = np.maximum((sums / (deviations + SKEW_ALLOWANCE * lean)) ** 2 - costs, 0).max(axis=1)
        if bins.ordered[column]:
            np.testing.assert_allclose(scanned[column], best, rtol=1e-3, atol=1e-3)
        else:  # Sorting the levels by their mean finds the best set, or one nearly as good.
            assert (0.7 * best - 1 <= scanned[column]).all()
            assert (scanned[column] <= best + 1e-2).all()


def test_the_statistic_can_be_replaced(random_sample):
    class FirstRow:
        def __init__(self, bins, null):
            self.features = len(bins.counts)

        def scores(self, residuals, inflation):
            return np.tile(residuals[0] ** 2, (self.features, 1))

    sample = random_sample(0, grouped=False)
    observed, drawn = search(sample, 0.05, np.random.default_rng(0), statistics=[FirstRow])
    np.testing.assert_allclose(observed, sample.null(0).residuals[0] ** 2, rtol=1e-5)
    assert drawn.mean() == pytest.approx(sample.labels.var(), rel=0.05)


def test_corrections_agree_with_holm_and_benjamini_hochberg():
    observed = np.array([16.0, 10, 8, 5, 2, 0.5])
    drawn = np.random.default_rng(0).chisquare(1, (6, 200_000)).astype(np.float32)
    correction, plain = Correction(observed, drawn, 1.0), 2 * norm.sf(np.sqrt(observed))
    np.testing.assert_allclose(correction.q_values, false_discovery_control(plain), 0.05, 1e-4)
    np.testing.assert_allclose(correction.p_values, 1 - (1 - plain) ** np.r_[6:0:-1], 0.05, 1e-4)
    assert correction.critical("fwer", 0.05) == pytest.approx(norm.isf(0.05 / 8) ** 2, rel=0.02)


def test_an_unshuffled_shadow_is_its_column(clinic):
    selector = FuzzyFeatureSelector(max_cuts=5)
    sample = chain.read(selector, *clinic)
    variables = chain.discretize(selector, sample)
    places = chain.fuzzify(variables, sample).to_numpy().T.copy()
    real = to_steps(places, *(variables[name].to_numpy(copy=True) for name in ("column", "number")))
    rows, columns = map(np.arange, sample.matrix.shape)
    np.testing.assert_array_equal(shadows._shadow_steps(sample, columns, rows, rows, 5), real)


def test_a_clean_change_is_found_exactly():
    X = pd.DataFrame({"x": np.arange(200.0)})
    (found,) = FuzzyFeatureSelector().fit(X, X["x"] >= 130).ranges_.itertuples()
    assert (found.kind, found.low) == ("threshold", 129.5)
    assert 126 <= found.low_from <= 129 < 130 <= found.low_to <= 133
