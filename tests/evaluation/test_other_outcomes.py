"""Scores and baselines for numbers and censored times, against independent code."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn import metrics
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight

from fuzzysift.core.outcome import Number, Survival
from fuzzysift.evaluation import outcome_baselines
from fuzzysift.evaluation.censoring import censoring_weights, kaplan_meier
from fuzzysift.evaluation.measures import METRICS
from fuzzysift.evaluation.methods import PREDICTORS, build
from fuzzysift.evaluation.predictions import Predictions
from fuzzysift.evaluation.splits import leak_free_splits
from fuzzysift.evaluation.trials import run_trial

ROWS, HORIZON = 400, 10.0
UNITS = np.arange(ROWS)


def survival(seed=0, rows=ROWS, tied=True):
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=rows).round(1)
    death, end = rng.exponential(15 * np.exp(-scores)), rng.uniform(0, 25, rows)
    times = np.minimum(death, end)
    outcome = Survival(death < end, np.ceil(times) if tied else times, HORIZON)
    risks = -np.expm1(-HORIZON / 15 * np.exp(scores))
    return Predictions.of_cohort(outcome, risks[:, None], scores, np.arange(rows))


def value(name, predictions):
    return METRICS[name](predictions).value


def test_scores_of_a_number():
    rng = np.random.default_rng(0)
    predicted = rng.normal(50, 10, ROWS)
    y = 0.8 * predicted + 12 + rng.standard_t(5, ROWS) * 5
    own = Predictions.of_cohort(Number(y), predicted[:, None] + [-9, 9], predicted, UNITS)
    line = sm.OLS(y, sm.add_constant(predicted)).fit(cov_type="HC1")
    expected = {
        "rmse": metrics.root_mean_squared_error(y, predicted),
        "mae": metrics.mean_absolute_error(y, predicted),
        "r2": metrics.r2_score(y, predicted),
        "mean_error": np.mean(y - predicted),
        "calibration_slope": line.params[1],
        "coverage": np.mean(np.abs(y - predicted) <= 9),
    }
    assert {name: value(name, own) for name in expected} == pytest.approx(expected)
    assert METRICS["calibration_slope"](own).interval()[1:] == pytest.approx(
        line.conf_int()[1], abs=0.01
    )


def test_kaplan_meier_and_its_weights():
    outcome = survival().outcome
    reference = SurvfuncRight(outcome.time, outcome.event)
    curve = kaplan_meier(outcome, reference.surv_times[:-1])
    free, error = reference.surv_prob[:-1], reference.surv_prob_se[:-1]
    assert list(curve["estimate"]) == pytest.approx(free)
    assert list(curve["at_risk"]) == list(reference.n_risk[:-1])
    power = np.exp(-1.959964 * error / free / np.log(free))
    assert list(curve["low"]) == pytest.approx(free**power, rel=1e-5)
    weights, by_then = censoring_weights(outcome), outcome.event & (outcome.time <= HORIZON)
    assert weights.mean() == pytest.approx(1)
    assert np.mean(weights * by_then) == pytest.approx(
        1 - free[reference.surv_times[:-1] == HORIZON][0]
    )


def test_scores_at_the_horizon():
    own = survival(tied=False)
    event, time, risks = own.outcome.event, own.outcome.time, own.values[:, 0]
    followed = SurvfuncRight(time, ~event)
    chance = np.append(1, followed.surv_prob)[
        np.searchsorted(followed.surv_times, time.clip(max=HORIZON))
    ]
    hit = event & (time <= HORIZON)
    weights = (hit | (time > HORIZON)) / chance
    odds = sm.add_constant(np.log(risks / (1 - risks)))
    fit = sm.GLM(hit, odds, sm.families.Binomial(), var_weights=weights + 1e-12).fit()
    free = SurvfuncRight(time, event)
    expected = {
        "auc": metrics.roc_auc_score(hit, risks, sample_weight=weights),
        "brier": metrics.brier_score_loss(hit, risks, sample_weight=weights),
        "calibration_slope": fit.params[1],
        "observed_expected": (1 - free.surv_prob[free.surv_times <= HORIZON][-1]) / risks.mean(),
    }
    assert {name: value(name, own) for name in expected} == pytest.approx(expected, rel=1e-3)


def test_the_c_index_counts_every_pair_whose_order_is_known():
    own = survival()
    event, time, scores = own.outcome.event, own.outcome.time, own.calls
    known = event[:, None] & ((time[:, None] < time) | ((time[:, None] == time) & ~event))
    in_order = (np.sign(scores[:, None] - scores) + 1) / 2
    assert value("c_index", own) == pytest.approx(in_order[known].mean())
    assert value("c_index", own.guessing()) == 0.5


def test_risks_are_not_scored_past_the_end_of_follow_up():
    own = survival()
    short = own.take(own.outcome.time < HORIZON - 1)
    assert all(np.isnan(value(name, short)) for name in ("auc", "brier", "observed_expected"))
    assert value("c_index", short) > 0.5


@pytest.mark.parametrize("name", ["c_index", "auc", "brier", "observed_expected"])
def test_intervals_cover(name):
    truth = value(name, survival(rows=50_000))
    limits = np.array([METRICS[name](survival(seed, 150)).interval() for seed in range(1, 121)])
    assert np.mean((limits[:, 1] <= truth) & (truth <= limits[:, 2])) >= 0.92
    assert np.mean(limits[:, 2] - limits[:, 1]) < 1.4 * 3.92 * limits[:, 0].std()


def test_cox_without_a_penalty_is_cox(monkeypatch):
    monkeypatch.setattr(outcome_baselines, "COX_PENALTIES", np.array([1e-6]))
    own = survival()
    X = np.column_stack([own.calls, np.random.default_rng(1).normal(size=ROWS)])
    reference = PHReg(own.outcome.time, X, own.outcome.event, ties="breslow").fit()
    model = outcome_baselines.PenalisedCox().fit(X, own.outcome)
    assert model.coef_ == pytest.approx(reference.params, abs=1e-4)


@pytest.mark.parametrize(
    ("method", "kind"),
    [
        (name, kind)
        for name, method in PREDICTORS.items()
        for kind in method.factories
        if kind != "classes" and not method.own
    ],
)
def test_baselines_learn_from_training_rows_alone(method, kind):
    own, rng = survival(rows=120), np.random.default_rng(1)
    X = pd.DataFrame(
        {"x": own.calls, "noise": rng.normal(size=120), "level": ["a", "b", None] * 40}
    )
    outcome = own.outcome if kind == "survival" else Number(own.calls + rng.normal(size=120) / 2)
    split = leak_free_splits(outcome.strata, UNITS[:120], 3, 1, 0)[0]
    order = UNITS[:120].copy()
    order[split.test] = rng.permutation(split.test)
    plain, shuffled = (
        run_trial(build(method, kind=kind), X, y, UNITS[:120], split)[1].query("phase == 'test'")
        for y in (outcome, outcome.take(order))
    )
    pd.testing.assert_frame_equal(plain, shuffled)
    if method not in ("mean", "kaplan_meier"):
        assert np.corrcoef(plain["predicted"], X["x"][split.test])[0, 1] > 0.8
