"""What a finding says: its shape, its fuzzy set and its effect."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pandas.testing import assert_frame_equal

from fuzzysift import FuzzyFeatureSelector
from fuzzysift.core.design import Design
from fuzzysift.core.outcome import read_outcome
from fuzzysift.selection.effects import EffectModel, RangeEffect, effects_on
from fuzzysift.selection.ranges import from_records, to_records

every_outcome = pytest.mark.parametrize("kind", ["classes", "number", "survival"])


def first_ranges(tables):
    ranges = pd.concat(case.fit(n_trees=5).ranges_ for case in tables)
    return ranges.query("feature == 'V1'")


@every_outcome
def test_a_trend_is_no_threshold(kind, cases):
    found = first_ranges(cases.trend(seed, kind, skewed=seed % 2) for seed in range(4))
    assert found["kind"].tolist() == ["trend"] * 4
    assert found["open_above"].all() and found["low_from"].isna().all()


@every_outcome
def test_a_step_is_a_threshold_whose_interval_covers(kind, cases):
    sharp = first_ranges(cases.step(seed, kind) for seed in range(6)).query("kind == 'threshold'")
    assert sharp.eval(f"low_from <= {cases.STEP_EDGE} <= low_to").sum() >= max(3, len(sharp) - 1)


def test_a_steep_line_is_no_threshold(cases):
    steep = (cases.one_effect(seed, lambda x: 4 * x) for seed in range(3))
    assert first_ranges(steep)["kind"].tolist() == ["trend"] * 3


def test_a_weak_window_is_shrunk_towards_its_true_effect(cases):
    found = first_ranges(cases.weak_window(seed, rows=300) for seed in range(14))
    columns = ["effect", "effect_observed", "effect_low", "effect_high"]
    effect, observed, low, high = np.log(found[columns].T.to_numpy()) / cases.weak_window_effect(
        "classes"
    )
    assert 0.7 < effect.mean() < 1.2 < observed.mean() + 0.05
    assert ((low < 1) & (high > 1)).sum() >= len(found) - 1


@pytest.mark.parametrize("mean", [3.2, 4.0, 5.3])
def test_the_correction_removes_the_winners_curse(mean):
    z = np.random.default_rng(0).normal(mean, 1, 1500)
    estimate, low, high = np.array(
        [RangeEffect(each, 1.0).corrected(each, 4) for each in z[z > 4]]
    ).T
    assert estimate.mean() == pytest.approx(mean, rel=0.15)
    assert np.mean((low < mean) & (high > mean)) > 0.9


@every_outcome
def test_an_adjusted_effect_agrees_with_statsmodels(kind, cases):
    rng = np.random.default_rng(0)
    sites, male = rng.integers(3, size=900), rng.integers(2, size=900)
    inside = rng.random(900) < 0.2 + 0.2 * male + 0.1 * sites
    y = cases.outcome_of(0.7 * inside + male - 0.5 * sites, kind, rng)
    design = Design(np.arange(900), None, sites, pd.DataFrame({"male": male}))
    effect = EffectModel(read_outcome(y, kind), design).effect(inside, np.ones(900, bool))
    columns = np.c_[inside, male, sites == 1, sites == 2].astype(float)
    if kind == "survival":
        reference = sm.PHReg(y["time"], columns, y["event"]).fit()
    else:
        family = sm.families.Binomial() if kind == "classes" else sm.families.Gaussian()
        reference = sm.GLM(y, np.c_[columns, np.ones(900)], family).fit()
    assert effect.value == pytest.approx(reference.params[0], rel=0.02)
    assert effect.error == pytest.approx(reference.bse[0], rel=0.1)


def test_the_odds_ratio_of_pairs_is_that_of_the_discordant_ones():
    inside = np.repeat([[0, 1], [1, 0], [1, 1], [0, 0]], [60, 20, 30, 40], axis=0).ravel() == 1
    units, y = np.divmod(np.arange(300), 2)
    effect = EffectModel(read_outcome(y, "classes"), Design(units, units)).effect(inside, y >= 0)
    assert np.exp(effect.value) == pytest.approx(60 / 20, rel=0.03)
    assert effect.error == pytest.approx(np.sqrt(1 / 60 + 1 / 20), rel=0.05)


@pytest.fixture(scope="module")
def mixed():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1200, 4)), columns=["slope", "step", "hump", "lab"])
    X = X.assign(yes=rng.integers(2, size=1200), ward=rng.choice(list("abc"), 1200))
    X = X.assign(lab=X["lab"].mask(rng.random(1200) < 0.2), twin=X["slope"] + X["step"] / 9)
    risk = X["slope"] + 2 * (X["step"] < -0.7) - 0.8 * X["hump"] ** 2 - 1
    y = rng.logistic(size=1200) < risk + 1.3 * (X["yes"] + (X["ward"] == "b") + X["lab"].isna())
    return X, y, FuzzyFeatureSelector(n_trees=10).fit(X, y)


def test_each_feature_has_one_finding_of_its_own_kind(mixed):
    ranges = mixed[2].ranges_.set_index("feature")
    kinds = ["trend", "threshold", "window", "missing", "levels", "levels", "trend"]
    assert ranges["kind"].tolist() == kinds
    assert ranges["levels"][["yes", "ward"]].tolist() == [["1"], ["b"]]
    assert np.isnan(ranges.loc["hump", "low_from"])
    assert ranges.loc["twin", "cluster"] == ranges.loc["slope", "cluster"] != "step"


def test_the_binary_table_is_the_core_of_the_memberships(mixed):
    X, _, selector = mixed
    degrees, binary = selector.membership(X), selector.binarize(X)
    assert ((degrees >= 0.5) == binary).all(axis=None)
    assert binary.sum().tolist() == selector.ranges_["rows"].tolist()
    partial = degrees.apply(lambda column: column.between(0, 1, "neither").mean())
    assert partial["slope"] > 0.8 and partial["step"] < 0.1 and partial["ward"] == 0


def test_ranges_survive_json_and_give_their_effects_on_new_rows(mixed):
    X, y, selector = mixed
    ranges = from_records(json.loads(json.dumps(to_records(selector.ranges_), allow_nan=False)))
    assert_frame_equal(ranges, selector.ranges_)
    again = effects_on(ranges, X.iloc[:, ::-1], read_outcome(y, "classes"), Design.of(X))
    assert again["rows"].equals(ranges["rows"])
    np.testing.assert_allclose(again["effect"], ranges["effect_observed"])


@every_outcome
@pytest.mark.parametrize("seed", range(6))
def test_small_untidy_tables_give_coherent_ranges(kind, seed):
    rng = np.random.default_rng(seed)
    rows = [4, 12, 30, 60, 120, 200][seed]
    level = rng.integers(4, size=rows)
    X = pd.DataFrame({"few": level, "text": level.astype(str), "two": level > 2, "same": 1})
    X = X.assign(
        fine=level + rng.random(rows), wavy=level % 2 * 4 + level // 2 * 2 + rng.random(rows)
    )
    X = X.astype({"two": float}).mask(rng.random(X.shape) < 0.1)
    noisy = level + rng.normal(0, 0.3, rows)
    y = {"classes": level if seed % 2 else level % 3 > 0, "number": noisy}.get(kind)
    y = pd.DataFrame({"event": level > 0, "time": np.exp(noisy)}) if y is None else y
    design = rng.integers(rows, size=rows), rng.random(rows), rng.integers(2, size=rows)
    selector = FuzzyFeatureSelector(outcome=kind, n_trees=5, alpha=0.5)
    ranges = selector.fit(X, y, *(d if rng.random() < 0.5 else None for d in design)).ranges_
    assert (ranges["rows"] > 0).all() and ranges["rate_outside"].notna().all()
    assert not (ranges["effect_low"] > ranges["effect"]).any()
    assert ((selector.membership(X) >= 0.5) == selector.binarize(X)).all(axis=None)


@pytest.mark.parametrize("design", ["replicates", "visits", "small sites"])
def test_an_effects_interval_allows_for_the_design(design):
    rng, covered = np.random.default_rng(0), []
    blocks = np.arange(240) // 6
    for _ in range(150):
        own, shared = rng.normal(size=(2, 240)), rng.normal(size=(2, 40))[:, blocks]
        feature, risk = shared + own * [[0.5], [design != "replicates"]]
        if design == "small sites":
            feature, rows = feature + shared[1], Design(np.arange(240), None, blocks)
        else:
            rows = Design(blocks, blocks)
        model = EffectModel(read_outcome(risk > 0, "classes"), rows)
        _, low, high = model.effect(feature > 0, blocks >= 0).interval()
        covered.append(low < 0 < high)
    assert 0.91 <= np.mean(covered) <= 0.995
