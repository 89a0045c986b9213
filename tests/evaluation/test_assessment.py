import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit, softmax
from sklearn import metrics as reference
from statsmodels.stats.proportion import proportion_confint

from fuzzysift.core.design import assign_folds
from fuzzysift.core.outcome import Classes
from fuzzysift.evaluation.assessment import Assessment, Breakdown, assess, wide
from fuzzysift.evaluation.calibration import calibration_curve
from fuzzysift.evaluation.decisions import training_prevalence
from fuzzysift.evaluation.measures import METRICS
from fuzzysift.evaluation.missingness import leaning
from fuzzysift.evaluation.names import MODEL
from fuzzysift.evaluation.predictions import Predictions


def two_classes(events, risks, units=None, positive=1):
    values = np.column_stack([1 - risks, risks])[:, :: 1 if positive else -1]
    outcome = Classes(np.where(events, positive, 1 - positive), np.array(["a", "b"]), positive)
    units = np.arange(len(risks)) if units is None else units
    return Predictions.of_cohort(outcome, values, values.argmax(axis=1), units)


def sample(rows=400, seed=0, slope=0.7):
    rng = np.random.default_rng(seed)
    odds = rng.normal(-1, 1.5, rows).round(1)
    return rng.random(rows) < expit(0.3 + slope * odds), expit(odds)


def assessed(predictions, features=None, **more):
    features = pd.DataFrame({"x": predictions.values[:, 0]}) if features is None else features
    return assess({MODEL: predictions}, features, predictions.outcome, predictions.units, **more)


@pytest.mark.parametrize("positive", [0, 1])
def test_two_classes_match_scikit_learn_and_statsmodels(positive):
    events, risks = sample()
    found = wide(assessed(two_classes(events, risks, positive=positive)).metrics).iloc[0]
    line = sm.Logit(events, sm.add_constant(logit(risks))).fit(disp=0)
    shift = sm.Logit(events, np.ones(len(risks)), offset=logit(risks)).fit(disp=0)
    expected = {
        "auc": reference.roc_auc_score(events, risks),
        "brier": reference.brier_score_loss(events, risks),
        "log_loss": reference.log_loss(events, risks),
        "calibration_slope": line.params[1],
        "calibration_intercept": shift.params[0],
        "observed_expected": events.sum() / risks.sum(),
    }
    assert found[list(expected)].to_dict() == pytest.approx(expected, abs=1e-5)
    limits = found[["calibration_slope_low", "calibration_slope_high"]].tolist()
    assert limits == pytest.approx(line.conf_int()[1], abs=0.02)


def test_the_auc_has_delongs_variance():
    events, risks = sample()
    wins = (np.sign(risks[events][:, None] - risks[~events]) + 1) / 2
    variance = sum(wins.mean(axis).var() / wins.shape[1 - axis] for axis in (0, 1))
    influence = METRICS["auc"](two_classes(events, risks)).influence
    assert np.sum(influence**2) == pytest.approx(variance)


def test_several_classes_match_scikit_learn():
    rng = np.random.default_rng(0)
    codes = rng.choice(3, 3000, p=[0.6, 0.3, 0.1])
    values = softmax(np.eye(3)[codes] + rng.normal(size=(3000, 3)) + np.log([6, 3, 1]), axis=1)
    outcome, calls = Classes(codes, np.array(["a", "b", "c"])), values.argmax(axis=1)
    result = assessed(Predictions.of_cohort(outcome, values, calls, np.arange(3000)))
    found = wide(result.metrics).iloc[0]
    assert found["auc"] == pytest.approx(reference.roc_auc_score(codes, values, multi_class="ovr"))
    assert found["brier"] == pytest.approx(reference.brier_score_loss(codes, values))
    balanced = reference.balanced_accuracy_score(codes, calls)
    assert found["balanced_accuracy"] == pytest.approx(balanced)
    assert found["calibration_slope_low"] < 1 < found["calibration_slope_high"]
    assert set(result.classes["class"]) == set(result.calibration["class"]) == {"a", "b", "c"}
    assert result.thresholds.empty


def test_thresholds_and_net_benefit_are_counts_with_exact_intervals():
    events, risks = sample()
    result = assessed(two_classes(events, risks), threshold=0.2, prevalence=0.35)
    used = result.thresholds.query("used").set_index("metric")
    (tn, fp), (fn, tp) = reference.confusion_matrix(events, risks >= 0.2)
    assert result.confusion.to_numpy().tolist() == [[tn, fp], [fn, tp]]
    counts = {"sensitivity": (tp, fn), "specificity": (tn, fp), "ppv": (tp, fp), "npv": (tn, fn)}
    for name, (right, wrong) in counts.items():
        exact = right / (right + wrong), *proportion_confint(right, right + wrong, method="beta")
        assert used.loc[name, ["estimate", "low", "high"]].tolist() == pytest.approx(exact)
    cut, benefit = result.decision.loc[10, ["threshold", "estimate"]]
    (_, fp), (_, tp) = reference.confusion_matrix(events, risks >= cut)
    assert benefit == pytest.approx((tp - fp * cut / (1 - cut)) / len(risks))


def test_the_curve_follows_a_bend():
    rng = np.random.default_rng(0)
    odds = rng.normal(size=20_000)
    events = rng.random(len(odds)) < expit(np.logaddexp(0, 2 * odds) - 2)
    curve = calibration_curve(two_classes(events, expit(odds)))
    truth = expit(np.logaddexp(0, 2 * logit(curve["predicted"])) - 2)
    assert np.abs(curve["estimate"] - truth).max() < 0.03


def prior_of_each_fold(codes, units):
    frames = []
    for repeat in range(2):
        folds = assign_folds(codes, units, 5, np.random.default_rng(repeat))
        prior = np.array([codes[folds != fold].mean() for fold in range(5)])[folds]
        rows = {"row": np.arange(len(codes)), "predicted": 0, "p0": 1 - prior, "p1": prior}
        frames.append(pd.DataFrame(rows | {"split": 5 * repeat + folds}))
    return Predictions.of_splits(pd.concat(frames), Classes(codes, np.arange(2), 1), units)


@pytest.mark.parametrize("units", [np.arange(60), np.arange(60) // 10])
def test_guessing_has_no_skill_although_its_folds_differ(units):
    codes = (units < 0.45 * units.max()).astype(int)
    guesses = prior_of_each_fold(codes, units)
    assert reference.roc_auc_score(guesses.events, guesses.risks) < 0.5
    assert METRICS["auc"](guesses).interval() == (0.5, 0.5, 0.5)
    assert np.isnan(METRICS["calibration_slope"](guesses).value)
    prevalence = training_prevalence(guesses, codes.sum(), len(codes))
    assert prevalence == pytest.approx(guesses.risks)


def test_a_verdict_agrees_with_its_interval_and_the_direction_of_its_metric():
    events, risks = sample(2000, slope=1)
    good, poor = two_classes(events, risks), two_classes(events, sample(2000, seed=1)[1])
    for methods, verdict in (((good, poor), "better"), ((poor, good), "worse")):
        methods = dict(zip((MODEL, "rival"), methods, strict=True)) | {"same": methods[0]}
        result = assess(methods, pd.DataFrame({"x": risks}), good.outcome, good.units)
        verdicts = result.differences.groupby("rival")["verdict"].agg(set)
        assert (verdicts["rival"], verdicts["same"]) == ({verdict}, {"unclear"})
        over_guessing = result.differences.query("rival == 'majority' and metric == 'auc'")
        assert over_guessing["low"].item() + 0.5 == pytest.approx(result.metrics["low"][0])


def test_one_error_moves_the_limit_a_little():
    units, events = np.arange(200) % 6, np.arange(200) % 2 == 0
    risks = np.where(events, 0.9, 0.1)
    perfect = METRICS["accuracy"](two_classes(events, risks, units)).interval()
    risks[0] = 0.1
    one_wrong = METRICS["accuracy"](two_classes(events, risks, units)).interval()
    assert perfect.low == pytest.approx(0.025 ** (1 / 6), abs=0.001)
    assert one_wrong.low == pytest.approx(perfect.low, abs=0.02)


@pytest.mark.parametrize(("groups", "size", "shift"), [(6, 30, 3.0), (200, 1, 4.5), (30, 1, 1.0)])
def test_intervals_cover(groups, size, shift):
    rng = np.random.default_rng(0)

    def draw(groups):
        units = np.repeat(np.arange(groups), size)
        events = (rng.random(groups) < 0.4)[units]
        noise = 0.8 * rng.normal(size=groups)[units] + 0.6 * rng.normal(size=len(units))
        return two_classes(events, expit(shift * (shift * (events - 0.5) + noise)), units)

    everyone, cohorts = draw(100_000 // size), [draw(groups) for _ in range(150)]
    for name in ("auc", "brier", "log_loss", "accuracy", "sensitivity", "observed_expected"):
        truth = METRICS[name](everyone).value
        _, low, high = np.array([METRICS[name](cohort).interval() for cohort in cohorts]).T
        assert np.mean((truth < low) | (truth > high)) <= 0.08, name


def test_patients_and_subgroups():
    events, risks = sample(300)
    groups = np.arange(300) // 3
    events = events[groups]
    predictions = two_classes(events, risks, groups)
    sex = pd.Series(np.where(groups % 2, "f", None), name="sex")
    breakdown = Breakdown("subgroup", sex, predictions)
    result = assessed(predictions, groups=groups, breakdowns=[breakdown])
    by_patient = reference.roc_auc_score(events[::3], risks.reshape(-1, 3).mean(axis=1))
    assert (result.n_patients, result.patients["estimate"][0]) == (100, pytest.approx(by_patient))
    aucs = result.subgroups.query("metric == 'auc'").set_index("level")["estimate"]
    women = groups % 2 == 1
    assert list(aucs.index) == ["f", "(missing)"]
    assert aucs["f"] == pytest.approx(reference.roc_auc_score(events[women], risks[women]))
    assert assessed(predictions, groups=np.arange(300) // 7).patients.empty


def test_the_cohort_is_described_and_all_survives_json():
    features = pd.DataFrame(
        {
            "age": [50, 60, 70, np.nan, 80, 90],
            "stage": pd.Categorical(["i", "ii", "iii", "i", None, "i"]),
        }
    )
    result = assessed(two_classes(np.arange(6) > 3, np.linspace(0.1, 0.9, 6)), features)
    cohort = result.cohort.set_index(["feature", "level", "class"])
    assert cohort.loc[("age", "", "a"), ["missing", "median", "q1"]].tolist() == [1, 60, 55]
    assert cohort.loc[("stage", "i", ""), ["count", "share"]].tolist() == [3, 0.6]
    assert result.missing.query("feature == 'stage'")["share"].tolist() == [1 / 6, 0, 0.5]
    assert (result.size["events"], result.size["predictors"]) == (2, 3)
    again = Assessment.from_facts(json.loads(json.dumps(result.to_facts())))
    pd.testing.assert_frame_equal(again.metrics, result.metrics)
    assert list(again.subgroups) == list(result.subgroups)


@pytest.mark.parametrize("events", [[True], [False] * 5, [True, False]])
def test_tiny_cohorts_give_no_error(events):
    result = assessed(two_classes(np.array(events), np.linspace(0.7, 0.2, len(events))))
    found = wide(result.metrics).iloc[0]
    assert np.isnan(found["calibration_slope"])
    assert not found["auc_low"] > 0.5


def test_leaning_on_a_gap_is_told_from_losing_a_strong_value():
    class Toy:
        classes_ = np.array(["no", "yes"])

        def predict_proba(self, X):
            gaps = X[["a", "b"]].isna().sum(axis=1)
            risks = expit(-3 + 2 * X["strong"].fillna(0) + 0.4 * gaps)
            return np.column_stack([1 - risks, risks])

    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(600, 3)), columns=["a", "b", "strong"])
    found = leaning(
        Toy(),
        features.mask(rng.random(features.shape) < 0.1),
        Classes(np.arange(600) % 2, Toy.classes_, 1),
    )
    assert found.query("leans")["features"].map(sorted).tolist() == [["a", "b"]]
