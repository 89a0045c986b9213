"""The boosted part: one run for each fold, all stopped together by their held-out rows."""

from typing import NamedTuple

import numpy as np

from fuzzysift.boost.bins import BinnedInputs
from fuzzysift.boost.constants import (
    DEPTH,
    DETAIL_ROUNDS,
    DETAIL_ROWS,
    LEAST_PROGRESS,
    PROGRESS,
    STAGE_PATIENCE,
)
from fuzzysift.boost.problem import Part, Problem, out_of_reach
from fuzzysift.boost.rounds import FoldState, boost
from fuzzysift.boost.search import SearchGuide
from fuzzysift.boost.terms import MOST_AXES, Terms, from_blocks, to_blocks
from fuzzysift.core.compiled import thread_map


class BoostSettings(NamedTuple):
    rate: float
    max_rounds: int
    rng: np.random.Generator
    n_jobs: int | None


class Runs:
    """Every fold's boosting, advanced a stage at a time."""

    def __init__(
        self, problem: Problem, bins: BinnedInputs, seeds: list[np.ndarray], settings: BoostSettings
    ) -> None:
        self.problem, self.bins, self.settings, self.rounds = problem, bins, settings, 0
        start = np.tile(problem.baseline[:, None], problem.n_rows)
        self.runs, self.held = [], []
        for number, own_seeds in enumerate(seeds):
            generator = settings.rng.integers(2**63, size=1, dtype=np.uint64)
            guide = SearchGuide(np.zeros(len(bins.codes)), own_seeds, generator)
            self.runs.append((self._state(number, start), guide))
            self.held.append(to_blocks((problem.folds == number)[None]))

    def _state(self, number: int, scores: np.ndarray) -> FoldState:
        loss, training = self.problem.loss, self.problem.folds != number
        weights = self.problem.weights * training
        targets, aimed = loss.targets(scores, weights)
        state = targets, aimed[None], scores, *loss.outcome.derivatives(scores, weights)
        return FoldState(np.flatnonzero(training), *map(to_blocks, state))

    def advance(self, ridge: float) -> Terms:
        """Add a fifth to the rounds so far, and return the mean of the folds' new terms."""
        rate, max_rounds, _, n_jobs = self.settings
        if self.rounds and self.problem.loss.moves:
            self.runs = [
                (self._state(number, from_blocks(fold.scores, self.problem.n_rows)), guide)
                for number, (fold, guide) in enumerate(self.runs)
            ]
        count = min(max(8, self.rounds // 5), max_rounds - self.rounds)
        self.rounds += count
        depth, n_scores = DEPTH, len(self.problem.baseline)
        if self.rounds > DETAIL_ROUNDS and self.problem.n_rows >= DETAIL_ROWS:
            # Each axis doubles the work for every class.
            depth, rate = MOST_AXES - (n_scores > 4) - (n_scores > 32), min(1.5 * rate, 1.0)

        def run(state: tuple[FoldState, SearchGuide]) -> Terms:
            terms = Terms.blank(count, depth, n_scores)
            boost(
                self.problem.loss.family, self.problem.inputs, self.bins, *state, rate, ridge, terms
            )
            return terms

        return Terms.join(thread_map(run, self.runs, n_jobs)).times(1 / len(self.runs))

    def held_out(self) -> np.ndarray:
        own = [held * fold.scores for held, (fold, _) in zip(self.held, self.runs, strict=True)]
        return from_blocks(sum(own[1:], own[0]), self.problem.n_rows)


def fit_boosted(runs: Runs, rival: float) -> tuple[Part, Terms]:
    """Return the part, and the first stage's terms whether or not they were kept."""
    problem, held_out = runs.problem, runs.held_out()
    rows = problem.n_rows
    lowest = loss = opening_loss = max(problem.misfit(held_out), 1e-12)
    progress = max(PROGRESS / np.sqrt(rows), LEAST_PROGRESS)
    stages, best = [Terms.blank(0, DEPTH, len(problem.baseline))], 0
    while runs.rounds < runs.settings.max_rounds:
        # Curvature vanishes as classes separate, and a fixed ridge would then stall the steps.
        stages.append(runs.advance(problem.loss.penalty_scale * max(loss / opening_loss, 0.01)))
        scores = runs.held_out()
        before, loss = loss, problem.misfit(scores)
        if loss < lowest - progress * problem.loss.yardstick(opening_loss, lowest):
            lowest, best, held_out = loss, len(stages) - 1, scores
        stalled = len(stages) > best + STAGE_PATIENCE and runs.rounds >= min(
            rows // 50, DETAIL_ROUNDS
        )
        if stalled or (len(stages) > 3 and out_of_reach(loss, before - loss, rival)):
            break
    # The folds' average overfits later than one fold does, so it takes a stage more.
    kept = stages[: best + 2] if best else stages[:1]
    return Part(Terms.join(kept), problem.baseline, held_out), stages[1]
