import json

import numpy as np
import pandas as pd
import pytest

from fuzzysift import F1BoostRegressor, F1BoostSurvival
from fuzzysift.core.errors import Refusal
from fuzzysift.core.outcome import Survival
from fuzzysift.core.survival import concordant_pairs


def cohort(rows, seed):
    """Features, and a score with a trend, a threshold and a level."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["age", "marker", "noise"])
    X["ward"] = rng.choice(list("ABC"), rows)
    return X, (0.7 * X.age + (X.marker > 0.5) - 0.8 * (X.ward == "B")).to_numpy(), rng


def follow_up(rows, seed):
    """Older patients are censored sooner, and times are tied."""
    X, score, rng = cohort(rows, seed)
    time, end = rng.exponential(10 * np.exp(-score)), rng.exponential(20 * np.exp(-X.age / 2))
    y = pd.DataFrame({"died": time <= end, "months": np.minimum(time, end).round(1)})
    return X, y, score


@pytest.mark.parametrize(("centre", "unit"), [(0, 1), (1e9, 1e-2), (0, 1e-12)])
def test_the_regressor_recovers_the_mean_in_any_unit(centre, unit):
    (X, mean, rng), (new, truth, _) = cohort(1500, 0), cohort(2000, 1)
    y = centre + unit * (mean + rng.normal(size=1500) / 2)
    predicted = (F1BoostRegressor(random_state=0).fit(X, y).predict(new) - centre) / unit
    assert np.sqrt(np.mean((predicted - truth) ** 2)) < 0.15


def test_prediction_intervals_cover_where_errors_are_skewed_and_grow():
    (X, mean, rng), (new, truth, _) = cohort(1500, 0), cohort(6000, 1)
    y, values = (np.exp((each + rng.normal(size=len(each))) / 2) for each in (mean, truth))
    model = F1BoostRegressor(random_state=0).fit(X, y)
    for coverage in 0.9, 0.95:
        low, high = model.predict_interval(new, coverage).T
        inside = pd.Series((low <= values) & (values <= high))
        np.testing.assert_allclose(inside.groupby(truth > 0).mean(), coverage, atol=0.04)


def test_survival_risks_are_close_to_the_true_ones():
    (X, y, _), (new, outcome, score) = follow_up(3000, 0), follow_up(2000, 1)
    model = F1BoostSurvival(random_state=0).fit(X, y)
    truth = 1 - np.exp(-np.outer(np.exp(score), [2, 10]) / 10)
    assert np.abs(model.predict_risk(new, [2, 10]) - truth).mean() < 0.025
    assert model.score(new, outcome.to_records(index=False)) > 0.7
    with pytest.raises(Refusal, match="within the follow-up"):
        model.predict_risk(new, y.months.max() + 1)
    with pytest.raises(Refusal, match="No row has the event"):
        model.fit(X, y.assign(died=False))


def test_noise_gives_flat_predictions():
    X, y, _ = follow_up(300, 0)
    X = X.sample(frac=1, random_state=0)
    assert F1BoostSurvival(random_state=0).fit(X, y).predict(X).std() < 0.15
    assert (
        F1BoostRegressor(random_state=0).fit(X, y.months).predict(X).std() < 0.15 * y.months.std()
    )


@pytest.mark.parametrize("events", [1, 2, 20])
def test_a_handful_of_events_still_gives_finite_risks(events):
    X, y, _ = follow_up(20, 0)
    model = F1BoostSurvival(random_state=0).fit(X, y.assign(died=np.arange(20) < events))
    assert np.all((model.predict_risk(X, y.months) >= 0) & (model.predict_risk(X, y.months) <= 1))


@pytest.mark.parametrize("estimator", [F1BoostRegressor, F1BoostSurvival])
def test_both_explain_and_save(estimator):
    X, y, _ = follow_up(500, 0)
    y = y if estimator is F1BoostSurvival else y.months
    model = estimator(random_state=0).fit(X, y)
    meta, arrays = model.to_state()
    loaded = estimator.from_state(json.loads(json.dumps(meta)), arrays)
    intercept, contributions, _ = loaded.explain(X)
    np.testing.assert_allclose(
        intercept + contributions.sum(axis=1)[:, 0], model.predict(X), atol=1e-3
    )
    curve = loaded.term_surface("age", X, y)
    assert (curve.low < curve.score).all() and loaded.term_importances().term[0] == "age"
    use = "predict_risk" if estimator is F1BoostSurvival else "predict_interval"
    np.testing.assert_array_equal(getattr(loaded, use)(X, 0.8), getattr(model, use)(X, 0.8))
    with pytest.raises(Refusal, match="damaged"):
        estimator.from_state(meta, {name: arrays[name] for name in list(arrays)[:-1]})


@pytest.mark.parametrize("seed", range(3))
def test_concordant_pairs_match_a_count_of_all_pairs(seed):
    rng = np.random.default_rng(seed)
    event, (time, scores) = rng.random(60) < 0.6, rng.integers(8, size=(2, 60)).astype(float)
    first = event[:, None] & ((time[:, None] < time) | ((time[:, None] == time) & ~event))
    agree = first * (np.sign(scores[:, None] - scores) + 1) / 2
    expected = [pairs.sum(axis=0) + pairs.sum(axis=1) for pairs in (agree, first)]
    np.testing.assert_allclose(concordant_pairs(Survival(event, time), scores), expected)
