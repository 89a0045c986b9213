"""The card's section, from the stages' own functions on a table that no workflow run has."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from fuzzysift import FuzzyRuleClassifier
from fuzzysift.core.outcome import read_outcome
from fuzzysift.evaluation.assessment import assess
from fuzzysift.evaluation.card_path import CardPath
from fuzzysift.evaluation.names import CARD, LEAK_FREE, MODEL
from fuzzysift.evaluation.predictions import Predictions
from fuzzysift.evaluation.splits import Split
from fuzzysift.evaluation.trials import run_trial
from fuzzysift.report.card_section import RULE_CARD
from fuzzysift.report.document import to_html
from fuzzysift.report.results import Results
from fuzzysift.stages.final_card import final_card


def section(X, y):
    """A card of one rule is set against one of ten, which stands for the full model."""
    outcome, rows = read_outcome(y, "classes"), np.arange(len(y))
    splits = [Split(LEAK_FREE, k, rows[rows % 2 != k], rows[rows % 2 == k]) for k in range(2)]
    path, methods = CardPath(outcome, rows), {}
    for method, model in {MODEL: FuzzyRuleClassifier(), CARD: FuzzyRuleClassifier(1)}.items():
        tested = []
        for split in splits:
            record, predicted = run_trial(model, X, outcome, rows, split)
            if not record["failure"]:
                tested.append(predicted.query("phase == 'test'"))
                if method == CARD:
                    path.add(model, X, split)
        if tested:
            methods[method] = Predictions.of_splits(pd.concat(tested), outcome, rows)
    facts = {"own": False, "target": "state", "positive": outcome.classes[-1]}
    data = SimpleNamespace(features=X, labels=y, outcome=outcome, facts=facts, units=lambda: rows)
    params = {"seed": 0, "card": {"max_rules": 1}, "options": None, "folder": "t"}
    inputs = {
        "assessment": assess(methods, X, outcome, rows),
        "metrics": pd.DataFrame([record | {"method": CARD}]),
        "explanation_facts": {"card": final_card(SimpleNamespace(params=params), data)[1]},
        "card_facts": json.loads(json.dumps(path.facts())),
    }
    results = Results(facts, X, pd.DataFrame({"label": y}), inputs)
    return " ".join(RULE_CARD.findings(results)), to_html(RULE_CARD.blocks(results))


@pytest.fixture
def X():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(600, 3)), columns=["<b>", "c", "d"])


@pytest.mark.parametrize("edges", [[0], [-1, 1]])
def test_a_card_that_is_too_short_is_said_to_be_worse(X, edges):
    score = X @ [1.5, 1, 1]
    findings, page = section(X, np.array(list("xyz"))[np.digitize(score, edges)])
    assert "A card of 1 rule on" in findings and "worse than the full model's" in findings
    assert "the difference is -0." in findings and "guessing" not in findings
    assert "&lt;b&gt; is " in page and "<b>" not in page
    assert ("Points behind" in page) == (len(edges) > 1)


def test_a_card_that_scores_like_guessing_is_said_to(X):
    # The rule holds in the rows of one fold alone, so it never helps on the other.
    y = np.where(np.arange(len(X)) % 2, X["c"] > 0, np.random.default_rng(1).random(len(X)) > 0.5)
    assert "may do no better than guessing" in section(X, np.where(y, "x", "y"))[0]


def test_noise_gives_an_empty_card(X):
    findings, page = section(X, np.random.default_rng(1).choice(["x", "y"], len(X)))
    assert "card is empty" in findings and "<table" not in page


def test_too_many_classes_give_the_reason_and_no_finding(X):
    findings, page = section(X, (np.arange(len(X)) % 31).astype(str))
    assert not findings and "A card has room for 30 classes, not 31." in page
