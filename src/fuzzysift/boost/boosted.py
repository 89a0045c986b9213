"""The boosted part: one run for each fold, all stopped together by their held-out rows."""

from typing import NamedTuple

import numpy as np

from fuzzysift.boost.bins import BinnedInputs
from fuzzysift.boost.constants import (
    BOOSTED_ROWS,
    DEPTH,
    DETAIL_ROUNDS,
    DETAIL_ROWS,
    LEAST_PROGRESS,
    LONG_SEARCH_SHARE,
    PROGRESS,
    RAREST_HELD_OUT,
    SEARCH_ROWS,
    STAGE_PATIENCE,
)
from fuzzysift.boost.problem import Part, Problem, out_of_reach
from fuzzysift.boost.rounds import FoldState, RoundMemory, boost
from fuzzysift.boost.search import Search
from fuzzysift.boost.terms import BLOCK, MOST_AXES, Terms, aligned_zeros, from_blocks, to_blocks
from fuzzysift.core.compiled import thread_map


class BoostSettings(NamedTuple):
    rate: float
    max_rounds: int
    rng: np.random.Generator
    n_jobs: int | None


class Runs:
    """The boosting of every fold, or of the first few on a long table, a stage at a time."""

    def __init__(
        self, problem: Problem, bins: BinnedInputs, seeds: list[np.ndarray], settings: BoostSettings
    ) -> None:
        self.problem, self.bins, self.settings, self.rounds = problem, bins, settings, 0
        # Each held-out row of a rare class or event is needed to know when to stop.
        rarest = max(np.bincount(problem.loss.outcome.strata).min(), 1)
        needed = max(BOOSTED_ROWS / problem.n_rows, RAREST_HELD_OUT * problem.n_folds / rarest)
        self.count = min(problem.n_folds, int(np.ceil(needed)))
        self.held = np.flatnonzero(problem.folds < self.count)
        self.validation = problem.take(self.held)
        start, n_blocks = np.tile(problem.baseline[:, None], problem.n_rows), len(problem.inputs)
        searched = BLOCK * min(
            n_blocks, max(SEARCH_ROWS // BLOCK, int(n_blocks * LONG_SEARCH_SHARE))
        )
        self._scores = aligned_zeros(self.count, n_blocks, len(start), BLOCK)
        self._scores[:] = to_blocks(start)
        self.states = [self._state(number, start) for number in range(self.count)]
        training = np.zeros((self.count, n_blocks * BLOCK), bool)
        training[:, : problem.n_rows] = problem.folds != np.arange(self.count)[:, None]
        self.searches = [
            Search.of(bins, own, rows, searched, settings.rng)
            for own, rows in zip(seeds, training, strict=False)
        ]
        self.scratches = [RoundMemory.of(len(start), searched) for _ in self.states]
        folds = problem.folds[self.held]
        # Where each held row's scores are among those of all folds.
        blocks, rows = np.divmod(self.held, BLOCK)
        lines = (folds * n_blocks + blocks) * len(start) + np.arange(len(start))[:, None]
        self._own = lines * BLOCK + rows

    def _state(self, number: int, scores: np.ndarray) -> FoldState:
        loss = self.problem.loss
        weights = self.problem.weights * (self.problem.folds != number)
        targets, aimed = loss.targets(scores, weights)
        residuals, curvatures = map(to_blocks, loss.outcome.derivatives(scores, weights))
        return FoldState(
            to_blocks(targets), to_blocks(aimed[None]), self._scores[number], residuals, curvatures
        )

    def advance(self, ridge: float) -> Terms:
        """Add a fifth to the rounds so far, and return the mean of the folds' new terms."""
        problem, (rate, max_rounds, _, n_jobs) = self.problem, self.settings
        renewed = self.rounds and problem.loss.moves
        count = min(max(8, self.rounds // 5), max_rounds - self.rounds)
        self.rounds += count
        depth, n_scores = DEPTH, len(problem.baseline)
        if self.rounds > DETAIL_ROUNDS and problem.n_rows >= DETAIL_ROWS:
            # Each axis doubles the work for every class.
            depth, rate = MOST_AXES - (n_scores > 4) - (n_scores > 32), min(1.5 * rate, 1.0)

        terms = Terms.blank(self.count * count, depth, n_scores)

        def run(number: int) -> None:
            if renewed:
                scores = from_blocks(self.states[number].scores, problem.n_rows)
                self.states[number] = self._state(number, scores)
            span = number * count, (number + 1) * count
            own = self.states[number], self.searches[number], self.scratches[number]
            boost(problem.loss.family, problem.inputs, self.bins, *own, rate, ridge, terms, span)

        thread_map(run, range(self.count), n_jobs)
        return terms.times(1 / self.count)

    def held_out(self) -> np.ndarray:
        """The scores of the `held` rows, each from the fold that leaves it out."""
        return self._scores.take(self._own)


def fit_boosted(runs: Runs, rival: float) -> tuple[Part, Terms]:
    """Return the part, scored on `runs.held`, and the first stage's terms even if not kept."""
    problem, held_out, rows = runs.validation, runs.held_out(), runs.problem.n_rows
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
        warmed_up = runs.rounds >= min(rows // 50, DETAIL_ROUNDS)
        stalled = warmed_up and len(stages) > best + STAGE_PATIENCE
        if stalled or (len(stages) > 3 and out_of_reach(loss, before - loss, rival * opening_loss)):
            break
    # The folds' average overfits later than one fold does, so it takes a stage more.
    kept = stages[: best + 2] if best else stages[:1]
    return Part(Terms.join(kept), problem.baseline, held_out, lowest / opening_loss), stages[1]
