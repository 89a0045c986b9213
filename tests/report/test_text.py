from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from fuzzysift.report.estimates import number
from fuzzysift.report.export import spreadsheet_safe, to_latex, to_markdown
from fuzzysift.report.wording import collapse, extent


def test_formulas_are_defused_and_numbers_are_not():
    frame = pd.DataFrame({"@a": ["=1+1", "-5", " +x", "plain"], "b": [-1.0, 2, 3, 4]})
    safe = spreadsheet_safe(frame)
    assert safe.to_dict("list") == {"'@a": ["'=1+1", "-5", "' +x", "plain"], "b": [-1, 2, 3, 4]}


def test_markup_is_escaped():
    frame = pd.DataFrame({"a": [r"\input{x}_1 | <b>"]})
    assert r"\textbackslash{}input\{x\}\_1 \textbar{} \textless{}b" in to_latex(frame)
    assert r"\\input{x}\_1 \| \<b\>" in to_markdown(frame)


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [
        (1000.0, 1000.0424, "up to 1000.042"),
        (1000.02, 1000.06, "1000.02 to 1000.06"),
        (1000.05, 1000.1, "above 1000.05"),
        (np.nan, np.nan, "missing"),
    ],
)
def test_a_range_keeps_the_digits_that_place_it(low, high, words):
    values = pd.Series(np.linspace(1000, 1000.1, 11))
    assert extent(SimpleNamespace(low=low, high=high, levels=None), values) == words


@pytest.mark.parametrize(
    ("value", "metric", "shown"),
    [
        (0.8364, "auc", "0.836"),
        (0.50004, "auc", "0.50004"),
        (0.9996, "accuracy", "99.96%"),
        (1.0, "accuracy", "100.0%"),
        (1.004, "calibration_slope", "1.004"),
        (-0.0002, "brier", "-0.0002"),
    ],
)
def test_rounding_never_hides_the_side_of_a_limit(value, metric, shown):
    assert number(value, metric) == shown


def test_repeated_failures_take_one_line():
    reasons = ["1,000 cells are too many.", "No numbers.", "2.5e+09 cells are too many."]
    failures = pd.DataFrame({"Table": list("abc"), "Reason": reasons})
    assert collapse(failures, "Reason", ["Table"]).to_numpy().tolist() == [
        ["a and c", reasons[0]],
        ["b", reasons[1]],
    ]
