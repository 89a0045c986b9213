from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from fuzzysift.selection.extent import extent

COLUMNS = {
    "skewed": lambda rng: np.exp(rng.normal(2.5, 4, 200)).round(4),
    "counts": lambda rng: rng.negative_binomial(0.3, 0.001, 200),
    "far from zero": lambda rng: 1e6 + rng.normal(size=200) / 1000,
    "tiny": lambda rng: rng.normal(size=200) * 1e-9,
    "tenths": lambda rng: rng.normal(size=200).round(1),
}


def named_rows(words, values):
    first, *_, last = words.split() * 2
    if first == "up":
        return values <= float(last)
    return values > float(last) if first == "above" else values.between(float(first), float(last))


@pytest.mark.parametrize("kind", COLUMNS)
def test_the_words_select_the_rows_of_the_range(kind):
    rng = np.random.default_rng(0)
    values = pd.Series(COLUMNS[kind](rng))
    known = np.unique(values)
    for turn in range(90):
        low, high = np.sort(rng.choice((known[1:] + known[:-1]) / 2, 2, replace=False))
        below, above = turn % 3 == 0, turn % 3 == 1
        low, high = -np.inf if below else low, np.inf if above else high
        found = SimpleNamespace(low=low, high=high, levels=None)
        inside = (values >= low) & (values < high)
        assert named_rows(extent(found, values), values).equals(inside)
