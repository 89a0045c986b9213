"""The boosted part: one run for each fold, all stopped together by their held-out rows."""

from functools import partial

import numpy as np

from fuzzysift.compiled import thread_map
from fuzzysift.transform.boost.bins import Bins
from fuzzysift.transform.boost.loss import log_probabilities
from fuzzysift.transform.boost.problem import Part, Problem, out_of_reach
from fuzzysift.transform.boost.rounds import Fold, boost
from fuzzysift.transform.boost.search import Guide
from fuzzysift.transform.boost.terms import MOST_AXES, Terms, from_blocks, to_blocks

RIDGE = 1.0
# Progress is a fall in held-out loss by PROGRESS / √rows of the class shares' loss.
PROGRESS, LEAST_PROGRESS = 0.05, 5e-4
PATIENCE = 2
SCREENED_INPUTS = range(16, 2001)
SCREENING_WORK = 4e9


def screen_pairs(problem: Problem, bins: Bins) -> list[np.ndarray]:
    """For each fold, up to eight pairs of inputs whose product follows a class beyond chance.

    A search that adds one axis at a time cannot see a pair that acts only together.
    """
    width = len(bins.codes)
    if width not in SCREENED_INPUTS:
        return [np.zeros((0, 2), np.int64)] * problem.n_folds
    rows = slice(min(len(problem.labels), int(SCREENING_WORK / width**2), 20_000))
    codes, folds, weights = bins.codes[:, rows], problem.folds[rows], problem.weights[rows]
    codes = codes.astype(np.float32)
    reach = codes.std(axis=1, keepdims=True) / 2 + np.float32(1e-6)
    sides = np.clip((codes - codes.mean(axis=1, keepdims=True)) / reach, -1, 1)
    sides -= sides.mean(axis=1, keepdims=True)
    sides /= sides.std(axis=1, keepdims=True) + np.float32(1e-6)
    strength = np.zeros((problem.n_folds, width, width), np.float32)
    for target in problem.targets[np.argsort(-problem.prior)[:3], rows]:
        residuals = (target - np.average(target, weights=weights)) * weights
        held = [folds == fold for fold in range(problem.n_folds)]
        products = [(sides[:, own] * residuals[own]) @ sides[:, own].T for own in held]
        total = sum(products)
        for own, product, best in zip(held, products, strength, strict=True):
            spread = np.linalg.norm(residuals[~own]) + np.float32(1e-9)
            np.maximum(best, np.abs(total - product) / spread, out=best)
    pairs = []
    for best in strength:
        found = np.argwhere(best > np.sqrt(4 * np.log(width)) + 0.5)
        found = found[found[:, 0] < found[:, 1]]
        pairs.append(found[np.argsort(-best[tuple(found.T)], kind="stable")[:8]])
    return pairs


def fit_boosted(
    problem: Problem,
    bins: Bins,
    rate: float,
    max_rounds: int,
    rival: float,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> tuple[Part, Terms]:
    """Return the part, and the opening terms of every fold, whether or not they were kept."""
    rows, n_scores = len(problem.labels), len(problem.prior)
    start = np.tile(problem.prior[:, None], rows)
    chances = np.exp(log_probabilities(start))[-n_scores:]
    targets = problem.targets
    target_blocks, runs = to_blocks(targets), []
    for number, pairs in enumerate(screen_pairs(problem, bins)):
        weights = (problem.weights * (problem.folds != number))[None]
        state = (weights, start, weights * (targets - chances), weights * chances * (1 - chances))
        fold = Fold(np.flatnonzero(weights), target_blocks, *map(to_blocks, state))
        seed = rng.integers(2**63, size=1, dtype=np.uint64)
        runs.append((fold, Guide(np.zeros(len(bins.codes)), pairs, seed)))
    own_fold = [to_blocks((problem.folds == number)[None]) for number in range(len(runs))]

    def advance(run: tuple[Fold, Guide], rounds: int, ridge: float) -> Terms:
        terms = Terms.blank(rounds, MOST_AXES, n_scores)
        boost(problem.inputs, bins, *run, rate, ridge, terms)
        return terms

    lowest = loss = opening_loss = problem.loss(start)
    progress = max(PROGRESS / np.sqrt(rows), LEAST_PROGRESS) * lowest
    stages = [Terms.blank(0, MOST_AXES, n_scores)]
    done, kept, held_out = 0, 1, start
    while done < max_rounds and len(stages) < kept + PATIENCE:
        rounds = min(max(8, done // 5), max_rounds - done)
        done += rounds
        # Curvature vanishes as classes separate, and a fixed ridge would then stall the steps.
        ridge, before = RIDGE * max(loss / opening_loss, 0.01), loss
        stages.append(
            Terms.join(thread_map(partial(advance, rounds=rounds, ridge=ridge), runs, n_jobs))
        )
        mixed = sum(own * fold.scores for own, (fold, _) in zip(own_fold, runs, strict=True))
        scores = from_blocks(np.asarray(mixed), rows)
        loss = problem.loss(scores)
        if loss < lowest - progress:
            lowest, kept, held_out = loss, len(stages), scores
        if len(stages) > 3 and out_of_reach(loss, before - loss, rival):
            break
    # The folds' average overfits later than one fold does, so it takes a stage more.
    kept += kept > 1
    return Part(Terms.join(stages[:kept]).times(1 / len(runs)), problem.prior, held_out), stages[1]
