"""The rule that gives a claim its verdict."""

from collections.abc import Callable
from typing import NamedTuple

from fuzzysift.evaluation.names import LEAK_FREE, PUBLISHED
from fuzzysift.evaluation.statistics import Interval
from fuzzysift.report import wording

REPRODUCED = "Reproduced"
UNCERTAIN = "Too uncertain to tell"
LEAKY = "Reproduced only under a leaky protocol"
NOT_REPRODUCED = "Not reproduced"
VERDICTS = (REPRODUCED, UNCERTAIN, LEAKY, NOT_REPRODUCED)

ACCURACY_TOLERANCE = 0.02
COUNT_TOLERANCE = 0.2
TIME_FACTOR = 2
RULE = (
    f"An accuracy holds if the measured one is at most {ACCURACY_TOLERANCE} below it, and a count "
    f"if the measured one is within {COUNT_TOLERANCE:.0%}. A gain holds if its 95% interval lies "
    f"above zero, and “no loss” if it lies above -{100 * ACCURACY_TOLERANCE:.0f} points. CPU times "
    f"are comparable if their geometric mean is at most {TIME_FACTOR} times MFC's. A claim is "
    "reproduced if it holds leak-free, or where no test rows are involved, as published. If it "
    "does not, but the leak-free interval reaches what is claimed (the printed gain, or the "
    "printed accuracy less the tolerance), it is too uncertain to tell. Where the interval rules "
    "that out, the claim is reproduced only under a leaky protocol if it holds as published, "
    "and otherwise not reproduced. On Sonar, published intervals are over Boruta's seeds and "
    "leak-free ones over folds."
)


class Verdict(NamedTuple):
    verdict: str
    evidence: str

    def remark(self, sentence: str) -> "Verdict":
        return self._replace(evidence=f"{self.evidence} {sentence}")


def on_fact(holds: bool, evidence: str) -> Verdict:
    """For a claim that no test row bears on."""
    return Verdict(REPRODUCED if holds else NOT_REPRODUCED, evidence)


def on_count(printed: float, mean: float, spread: float) -> Verdict:
    close = abs(mean / printed - 1) <= COUNT_TOLERANCE
    return on_fact(close, f"{wording.with_spread(mean, spread, 1)} over seeds.")


def on_accuracy(printed: float, published: float, leak_free: Interval) -> Verdict:
    least = printed - ACCURACY_TOLERANCE
    shown = [wording.with_spread(value, 0) for value in (published, *leak_free)]
    return Verdict(
        _choose(leak_free.mean >= least, leak_free.high >= least, published >= least),
        "Published: {}. Leak-free: {} ({} to {}).".format(*shown),
    )


def on_gain(printed: float, gain: Callable[[str], Interval], no_loss: bool = False) -> Verdict:
    """`gain` is measured under a protocol, and `no_loss` is all that some claims ask of it."""
    above, claimed = (-ACCURACY_TOLERANCE, 0.0) if no_loss else (0.0, printed)
    published, leak_free = gain(PUBLISHED), gain(LEAK_FREE)
    return Verdict(
        _choose(leak_free.low > above, leak_free.high >= claimed, published.low > above),
        f"Printed: {100 * printed:+.1f}. Published: {wording.points(published)}. "
        f"Leak-free: {wording.points(leak_free)}.",
    )


def _choose(leak_free: bool, within_interval: bool, as_published: bool) -> str:
    """A missing result makes its comparisons false."""
    if leak_free:
        return REPRODUCED
    return UNCERTAIN if within_interval else LEAKY if as_published else NOT_REPRODUCED
