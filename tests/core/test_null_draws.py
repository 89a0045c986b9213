import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare

from fuzzysift.core.design import Design
from fuzzysift.core.null_draws import NullDistribution, deviance, shuffle_within
from fuzzysift.core.outcome import Number, Survival, read_outcome


def test_shuffles_are_uniform_and_stay_within_strata():
    strata = np.array([1, 0, 1, 2, 1, 0])
    drawn = shuffle_within(np.arange(6.0), strata, np.random.default_rng(0), 6001).astype(int)
    assert (strata[drawn] == strata[:, None]).all()
    assert (np.sort(drawn, axis=0) == np.arange(6)[:, None]).all()
    counts = np.unique(drawn, axis=1, return_counts=True)[1]
    assert len(counts) == 12
    assert chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("kind", ["classes", "number", "survival"])
def test_sites_and_covariates_explain_nothing_of_real_or_drawn_residuals(kind, grouped):
    rng = np.random.default_rng(0)
    age, sites, X = rng.normal(size=240), rng.integers(4, size=240), rng.normal(size=(240, 3))
    risk = age + sites / 2 + rng.normal(size=240)
    outcome = {
        "classes": read_outcome(risk > 1, "classes"),
        "number": Number(risk),
        "survival": Survival(rng.random(240) < 0.7, np.exp(-risk)),
    }[kind]
    design = Design.of(X, np.arange(240) // 3 if grouped else None, sites, pd.Series(age))
    null = NullDistribution(outcome, design, X.T)
    explaining = np.array([age, *(sites == site for site in range(4))])
    np.testing.assert_allclose(explaining @ null.residuals, 0, atol=1e-8)
    np.testing.assert_allclose(explaining @ null.draw(rng, 5), 0, atol=1e-3)
    z = null.z_scores(rng.normal(size=(2000, 240)), np.ones(240, bool))
    assert z.std() == pytest.approx(1, abs=0.08)


def test_deviance_is_poissons_for_counts_and_z_squared_without_skew():
    sums, variance = np.array([7.0]), np.array([2.0])
    assert deviance(sums, variance, 1.0) == pytest.approx(2 * (9 * np.log(9 / 2) - 7))
    assert deviance(sums, variance, 0.0) == pytest.approx(49 / 2, rel=1e-3)
