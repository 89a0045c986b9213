"""The model's section, for tables that are awkward to draw."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scenarios import AWKWARD

from fuzzysift import F1BoostClassifier
from fuzzysift.evaluation.assessment import Assessment
from fuzzysift.report.document import loose_files
from fuzzysift.report.model_section import FULL_MODEL
from fuzzysift.report.results import Results
from fuzzysift.stages.final_model import describe
from fuzzysift.tables.labelled import outcome_of

ROWS = 300


def fitted(features, labels):
    model = F1BoostClassifier(random_state=0).fit(features, labels)
    data = SimpleNamespace(
        features=features,
        labels=labels,
        units=lambda: np.arange(len(labels)),
        outcome=outcome_of(labels, labels.min(), None, None),
    )
    inputs = {
        "assessment": Assessment(),
        "explanation": pd.DataFrame(
            {"feature": list(features), "importance": model.feature_importances_}
        ),
        "explanation_facts": json.loads(json.dumps(describe(model, data, curves=3))),
    }
    facts = {"target": "state", "positive": labels.min()}
    return Results(facts, features, labels.to_frame("label"), inputs)


def test_a_model_that_leans_on_a_blank_says_so_and_draws_it():
    rng = np.random.default_rng(0)
    died = rng.random(ROWS) < 0.3
    blank = rng.random(ROWS) < np.where(died, 0.7, 0.1)
    features = pd.DataFrame({"chol": np.where(blank, np.nan, rng.normal(size=ROWS))})
    results = fitted(features, pd.Series(np.where(died, "died", "lived")))
    (finding,) = FULL_MODEL.findings(results)
    assert "blanking chol moves the mean probability of “died”" in finding
    assert ">missing</text>" in loose_files(FULL_MODEL.blocks(results))["figures/term-1.svg"]


@pytest.mark.parametrize("classes", [2, 5])
def test_levels_flags_and_gaps_are_drawn_with_their_counts(classes):
    rng = np.random.default_rng(1)
    codes, flag = rng.integers(classes, size=ROWS), rng.integers(2, size=ROWS)
    level = np.array([AWKWARD[:9], "b", "c", "d", None])[
        (codes + flag * rng.integers(2, size=ROWS)) % 5
    ]
    features = pd.DataFrame({"ward": pd.Categorical(level), "flag": flag * 1.0, "empty": np.nan})
    figures = loose_files(FULL_MODEL.blocks(fitted(features, pd.Series(codes).astype(str))))
    assert f">b ({(level == 'b').sum()})</text>" in figures["figures/term-1.svg"]
    assert "<script>" not in "".join(figures[name] for name in figures if name.endswith("svg"))


def test_a_model_that_learned_nothing_has_no_figures():
    results = fitted(pd.DataFrame({"same": np.ones(20)}), pd.Series(["a", "b"] * 10))
    blocks = FULL_MODEL.blocks(results)
    assert "may be noise" in blocks[0].text and not loose_files(blocks)
    assert not FULL_MODEL.findings(results) and "nan" not in " ".join(FULL_MODEL.methods(results))
