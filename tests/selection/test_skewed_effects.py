import numpy as np

from fuzzysift.core.design import Design
from fuzzysift.core.outcome import Number
from fuzzysift.selection.effects import EffectModel


def test_a_difference_in_means_is_covered_where_the_number_has_a_long_tail():
    rng, inside = np.random.default_rng(0), np.arange(60) % 2 == 1
    truth, covered = (np.exp(2) - 1) * np.exp(1.2**2 / 2), []
    for _ in range(400):
        outcome = Number(np.exp(2 * inside + 1.2 * rng.normal(size=60)))
        effect = EffectModel(outcome, Design(np.arange(60))).effect(inside, np.ones(60, bool))
        _, low, high = effect.interval()
        covered.append(low <= truth <= high)
    assert np.mean(covered) >= 0.92
