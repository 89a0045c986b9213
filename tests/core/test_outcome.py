import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from sklearn.linear_model import LinearRegression, LogisticRegression
from statsmodels.duration.hazard_regression import PHReg

from fuzzysift.core.outcome import read_outcome
from fuzzysift.core.regression import fit_linear

rng = np.random.default_rng(0)
X = rng.normal(size=(120, 3))
SIGNAL = X @ [1.0, -0.5, 0.0] + rng.normal(size=120)
WEIGHTS = rng.integers(1, 4, 120).astype(float)
TIMES = np.ceil(5 * np.exp(-SIGNAL / 2))  # With ties.
EVENTS = rng.random(120) < 0.7
OUTCOMES = {
    "two": read_outcome(SIGNAL > 0, "classes"),
    "three": read_outcome(np.digitize(SIGNAL, [-1, 1]), "classes"),
    "number": read_outcome(SIGNAL, "number"),
    "survival": read_outcome(pd.DataFrame({"time": TIMES, "died": EVENTS}), "survival"),
}


@pytest.mark.parametrize("outcome", OUTCOMES.values(), ids=OUTCOMES)
def test_residuals_and_information_are_the_derivatives_of_the_loss(outcome):
    def scores(flat):
        return flat.reshape(outcome.n_scores, 3) @ X.T

    def gradient(flat):
        return -(outcome.derivatives(scores(flat), WEIGHTS)[0] @ X).ravel()

    at = np.linspace(-0.5, 0.5, 3 * outcome.n_scores)
    slopes = approx_fprime(at, lambda flat: outcome.loss(scores(flat), WEIGHTS) * WEIGHTS.sum())
    np.testing.assert_allclose(gradient(at), slopes, atol=1e-3)
    information = outcome.information(X, scores(at), WEIGHTS)
    np.testing.assert_allclose(information, approx_fprime(at, gradient), atol=1e-3)


@pytest.mark.parametrize("name", ["two", "three"])
def test_logistic_fits_match_scikit_learn(name):
    peer = LogisticRegression(C=0.5, tol=1e-10).fit(X, OUTCOMES[name].y, WEIGHTS)
    fit = fit_linear(OUTCOMES[name], X, WEIGHTS, ridge=2.0)
    np.testing.assert_allclose(fit.coefficients[:, 1:], peer.coef_, atol=1e-4)


def test_least_squares_matches_scikit_learn():
    peer = LinearRegression().fit(X, SIGNAL, WEIGHTS)
    fit = fit_linear(OUTCOMES["number"], X, WEIGHTS)
    np.testing.assert_allclose(fit.coefficients[0], [peer.intercept_, *peer.coef_], atol=1e-6)


def test_cox_fits_match_statsmodels():
    peer = PHReg(TIMES, X, EVENTS, ties="breslow").fit()
    fit = fit_linear(OUTCOMES["survival"], X)
    np.testing.assert_allclose(fit.coefficients[0, 1:], peer.params, atol=1e-4)
    errors = np.sqrt(np.linalg.inv(fit.information).diagonal())
    np.testing.assert_allclose(errors[1:], peer.bse, atol=1e-4)


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (np.column_stack([EVENTS + 1, TIMES]), "true or 1"),
        (np.column_stack([EVENTS, -TIMES]), "negative"),
        (TIMES, "two columns"),
    ],
)
def test_a_survival_outcome_that_cannot_be_one_is_refused(y, cause):
    with pytest.raises(ValueError, match=cause):
        read_outcome(y, "survival")


@pytest.mark.parametrize("labels", [[2, 1, 2], [True, False, True], [2.0, 1.0, 2.0]])
def test_labels_held_as_objects_are_classes(labels):
    assert read_outcome(pd.Series(labels, dtype=object), "classes").codes.tolist() == [1, 0, 1]
