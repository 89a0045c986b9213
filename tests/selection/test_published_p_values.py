"""The test behind the p-values of the paper's ranges, against plain versions of its parts."""

import numpy as np
import pytest
from scipy.stats import chi2_contingency, chisquare

from fuzzysift.selection.published.contrast import SECOND_CUT_PENALTY, contrast
from fuzzysift.selection.published.p_values import search
from fuzzysift.selection.published.relabelling import Relabelling, Units


def test_contrast_is_close_to_the_g_statistic():
    for table in np.random.default_rng(0).integers(5, 200, (100, 2, 2)).astype(float):
        exact = chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
        ours = contrast(table[0, 0], table[0].sum(), table[:, 0].sum(), table.sum())
        assert ours == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_the_search_finds_the_best_range(seed, random_sample, all_sets):
    sample = random_sample(seed)
    best, weights = np.zeros((3, 1), dtype=np.float32), Units.of(sample.design).weights
    hits = weights * (sample.labels == 0)
    search(sample.bins, weights, np.float32(hits)[:, None].copy(), best)
    for column in range(3):
        known = ~sample.bins.missing[column]
        scores = [
            contrast(hits @ inside, weights @ inside, hits @ known, weights @ known)
            - SECOND_CUT_PENALTY * (kind == "window")
            for kind, _, inside in all_sets(sample.bins, column)
        ]
        assert best[column, 0] == pytest.approx(max(scores), rel=1e-4)


def test_relabelling_permutes_shares_and_flips_remainders(random_sample):
    sample = random_sample(0)
    relabelling, unit = Relabelling(sample), sample.design.units
    donors, signs = relabelling.draw(np.random.default_rng(0), 3000)
    assert (np.sort(donors) == np.arange(unit.max() + 1)).all()
    assert chisquare(np.bincount(donors[:, 0])).pvalue > 0.001
    assert set(np.unique(signs)) == {-1, 1}
    member = sample.labels == 1
    share = np.bincount(unit, member) / np.bincount(unit)
    expected = relabelling.units.weights * (
        share[donors][:, unit] + signs[:, unit] * (member - share[unit])
    )
    np.testing.assert_allclose(relabelling.indicators(1, donors, signs), expected.T, atol=1e-6)
