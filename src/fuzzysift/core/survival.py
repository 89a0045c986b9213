"""From risk scores to risks by a time, and how well scores order times."""

from typing import Any, NamedTuple, Self

import numpy as np

from fuzzysift.core.compiled import kernel
from fuzzysift.core.errors import Refusal
from fuzzysift.core.outcome import Survival

MOST_STEPS = 1000


class BaselineHazard(NamedTuple):
    """The cumulative hazard of a row with a score of 0, as a step function of time."""

    times: np.ndarray  # The last is the end of follow-up.
    cumulative: np.ndarray

    @classmethod
    def learn(cls, outcome: Survival, scores: np.ndarray, weights: Any = 1.0) -> Self:
        """Breslow's estimate, from scores as 1 × rows."""
        hazards = outcome.hazards(scores, weights)
        steps = np.flatnonzero(hazards > 0)
        kept = np.union1d(steps[:: -(len(steps) // MOST_STEPS + 1)], [len(hazards) - 1])
        return cls(outcome.times[kept].astype(float), hazards.cumsum()[kept])

    def risks(self, scores: np.ndarray, times: Any) -> np.ndarray:
        """The probability of the event by each time, as rows × times, or rows for one time."""
        times = np.asarray(times, dtype=float)
        if not np.all((times >= 0) & (times <= self.times[-1])):
            raise Refusal(f"Times must lie within the follow-up, from 0 to {self.times[-1]:g}.")
        cumulative = np.append(0.0, self.cumulative)[np.searchsorted(self.times, times, "right")]
        return -np.expm1(-np.multiply.outer(np.exp(np.minimum(scores, 100)), cumulative))


def concordance(outcome: Survival, scores: np.ndarray) -> float:
    """Harrell's C: of the pairs whose order is known, the share that a higher score fails first."""
    concordant, comparable = concordant_pairs(outcome, scores).sum(axis=1)
    return float(concordant / comparable) if comparable else np.nan


def concordant_pairs(outcome: Survival, scores: np.ndarray) -> np.ndarray:
    """2 × rows: the concordant and the comparable pairs that each row is in. A tie counts half."""
    ranks = np.unique(scores, return_inverse=True)[1]
    place, event = 2 * outcome.ranks + ~outcome.event, outcome.event  # Events go before censoring.
    later = _count_later(np.argsort(-place), place, ranks, np.ones_like(event))
    earlier = _count_later(np.argsort(place), place, ranks.max() - ranks, event.copy())
    return later * event + earlier


@kernel(allocates=True)
def _count_later(
    order: np.ndarray, place: np.ndarray, ranks: np.ndarray, counted: np.ndarray
) -> np.ndarray:
    """Of the `counted` rows at places that `order` has passed: those of lower rank, and all.

    A Fenwick tree holds the ranks passed so far.
    """
    counts, tree = np.zeros((2, len(order))), np.zeros(len(order) + 2)
    added = total = 0
    for row in order:
        while place[order[added]] != place[row]:
            node = ranks[order[added]] + 1
            while counted[order[added]] and node < len(tree):
                tree[node] += 1
                node += node & -node
            total += counted[order[added]]
            added += 1
        for node in (ranks[row], ranks[row] + 1):
            while node > 0:
                counts[0, row] += tree[node] / 2
                node -= node & -node
        counts[1, row] = total
    return counts
