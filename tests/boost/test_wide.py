import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss, roc_auc_score

from fuzzysift import F1BoostClassifier, F1BoostRegressor
from fuzzysift.boost.constants import EXACT_PENALTIES
from fuzzysift.boost.wide import _decompose, left_out_fits


@pytest.mark.parametrize("columns", [5, 60])
def test_left_out_fits_are_those_of_ridge_refitted_without_each_unit(columns):
    rng = np.random.default_rng(0)
    X, y, units = rng.normal(size=(30, columns)) / 8, rng.normal(size=30), rng.integers(14, size=30)
    shares = rng.dirichlet(np.full(30, 5))
    X, y = X - shares @ X, y - shares @ y
    fits = list(left_out_fits(*_decompose(X.T * np.sqrt(shares)), y[None], shares, units))
    for place in 2, 6, 10:
        for out in (units == unit for unit in set(units)):
            ridge = Ridge(EXACT_PENALTIES[place]).fit(X[~out], y[~out], shares[~out])
            expected = ridge.predict(X[out]) - np.average(y[~out], weights=shares[~out])
            np.testing.assert_allclose(fits[place][0, out], expected, atol=1e-5)


def spectra(rng, amounts):
    """A small band under a large, smooth background."""
    axis = np.arange(400)
    background = 3000 * gaussian_filter1d(rng.normal(size=(len(amounts), 400)), 40, axis=1)
    band = amounts[:, None] * np.exp(-(((axis - 150) / 5) ** 2))
    return 1e4 + background + band + rng.normal(size=band.shape) / 5


def test_a_band_is_found_under_a_background_hundreds_of_times_its_size():
    rng = np.random.default_rng(0)
    amounts = rng.normal(size=400)
    X = spectra(rng, amounts)
    assert (
        F1BoostRegressor(random_state=0).fit(X[:100], amounts[:100]).score(X[100:], amounts[100:])
        > 0.9
    )
    model = F1BoostClassifier(random_state=0).fit(X[:100], amounts[:100] > 0)
    assert roc_auc_score(amounts[100:] > 0, model.decision_function(X[100:])) > 0.95
    assert "first derivative" in model.part_weights_


def test_many_small_shifts_in_skewed_columns_are_learned():
    rng = np.random.default_rng(0)
    y = np.arange(680) % 2
    X = np.exp(2 * (rng.normal(size=(680, 300)) + 0.4 * y[:, None] * (np.arange(300) < 100)))
    model = F1BoostClassifier(random_state=0).fit(X[:80], y[:80])
    assert roc_auc_score(y[80:], model.decision_function(X[80:])) > 0.95


def test_replicates_do_not_make_noise_look_certain():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(40), 5)
    X = rng.normal(size=(240, 300))
    training = X[patient] + rng.normal(size=(200, 300)) / 10
    model = F1BoostClassifier(random_state=0).fit(training, patient % 2, groups=patient)
    assert log_loss(np.arange(200) % 2, model.predict_proba(X[40:])) < 0.75
