"""Candidates for rules: cells of the first boosted terms, measured and tested on training rows."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import stdtr

from fuzzysift.boost.model import RuleCells
from fuzzysift.boost.problem import Problem
from fuzzysift.boost.terms import Sets, Terms, cell_table
from fuzzysift.core.design import correlation_within

LONGEST_RULE = 3
LEAST_ROWS = 5
MOST_TESTED = 60
# A condition is tested at this level, divided among the conditions that the search could have had.
LEVEL, CONDITIONS_PER_INPUT = 0.05, 50
UNTESTED_ERRORS = 3.0  # Without the rows, a condition must raise the score by this many.


class Cell(NamedTuple):
    number: int
    axes: np.ndarray  # Its sets.
    sides: np.ndarray  # For each, 1 for the set and 0 for its complement.
    favoured: int  # The class.
    strength: float
    neighbours: np.ndarray  # For each axis, the cell where only that condition is reversed.


def measure_rules(problem: Problem, opening: Terms, scores: np.ndarray) -> RuleCells:
    """Coverage, mean held-out score and support of the cells on each term's first few axes."""
    starts = np.cumsum(opening.depths) - opening.depths
    lengths = np.arange(1, LONGEST_RULE + 1, dtype=np.int32)
    chosen = np.concatenate([(starts[:, None] + np.arange(n)).ravel() for n in lengths])
    depths, sets = np.repeat(lengths, len(starts)), opening.sets.take(chosen)
    centred = scores - np.average(scores, axis=1, weights=problem.weights)[:, None]
    if len(scores) > 1:
        centred -= centred.mean(axis=0)
    measures = (np.vstack([np.ones(scores.shape[1]), centred]) * problem.weights).T
    table = cell_table(problem.inputs, depths, sets)[:, : len(measures)]
    sums = table @ measures.astype(np.float32)
    upper = sums[: len(starts)]
    single = np.hstack([measures.sum(axis=0) - upper, upper]).reshape(-1, sums.shape[1])
    sums = np.vstack([single, sums[len(starts) :]])
    mass = sums[:, :1]
    lifts = np.where(mass >= LEAST_ROWS, sums[:, 1:] / np.maximum(mass, LEAST_ROWS), 0.0)
    coverage = np.clip(mass[:, 0] / problem.weights.sum(), 0, 1)
    measured = RuleCells(Terms(depths, sets, lifts.astype(np.float32)), coverage, mass[:, 0] > 0)
    supported = np.zeros(len(coverage), bool)
    if tested := list(islice(_by_merit(measured), MOST_TESTED)):
        supported[[cell.number for cell in tested]] = _pass_tests(problem, sets, tested)
    return measured._replace(supported=supported)


def supported_cells(rules: RuleCells) -> Iterator[Cell]:
    """The best first."""
    return (cell for cell in _by_merit(rules) if rules.supported[cell.number])


def judge_without_rows(cells: Terms, coverage: np.ndarray, rows: int) -> RuleCells:
    """For a file that holds no tests. Its table is known to have had at least this many rows."""
    rules = RuleCells(cells, coverage, np.zeros(len(coverage), bool))
    lifts = _by_class(cells.components)
    for cell in _by_merit(rules):
        # The standard error of a log odds ratio, where the classes are even.
        errors = 2 * np.sqrt((1 / coverage[cell.number] + 1 / coverage[cell.neighbours]) / rows)
        rises = cell.strength - lifts[cell.neighbours, cell.favoured]
        rules.supported[cell.number] = np.all(rises > UNTESTED_ERRORS * errors)
    return rules


def _by_class(values: np.ndarray) -> np.ndarray:
    """From a last axis of score columns. The one score of two classes counts against the first."""
    return np.hstack([-values, values]) if values.shape[1] == 1 else values


def _by_merit(rules: RuleCells) -> Iterator[Cell]:
    """The cells in which every condition raises the held-out score, by strength × √coverage."""
    (depths, sets, lifts), coverage, _ = rules
    lifts = _by_class(lifts)
    terms = np.repeat(np.arange(len(depths)), 1 << depths)
    first_set, first_cell = np.cumsum(depths) - depths, np.searchsorted(terms, terms)
    strength, favoured = lifts.max(axis=1), lifts.argmax(axis=1)
    merit, seen = strength * np.sqrt(coverage) * 0.9 ** depths[terms], set()
    for number in np.argsort(-merit, kind="stable")[: np.count_nonzero(merit > 1e-6)].tolist():
        if (same := (strength[number], coverage[number])) in seen:
            continue  # The same rows again, from another fold or under an idle condition.
        seen.add(same)
        steps, corner = np.arange(depths[terms[number]]), number - first_cell[number]
        axes, sides = first_set[terms[number]] + steps, corner >> steps & 1
        neighbours = first_cell[number] + (corner ^ 1 << steps)
        raised = lifts[neighbours, favoured[number]] < strength[number]
        # Two conditions on a feature read well only as the two ends of a range.
        ends = set(zip(sets.inputs[axes], sides * (sets.low[axes] < sets.high[axes]), strict=True))
        if len(ends) == len(axes) and np.all(raised & (coverage[neighbours] > 1e-6)):
            yield Cell(number, axes, sides, favoured[number], strength[number], neighbours)


def _pass_tests(problem: Problem, sets: Sets, cells: list[Cell]) -> np.ndarray:
    """Whether each condition of a cell raises its class's share, where the others hold.

    Each is a score test. Its variance is the larger of that under shuffling and that between
    independent units.
    """
    weights, sizes = problem.weights, [len(cell.axes) for cell in cells]
    axes = np.concatenate([cell.axes for cell in cells])
    rises = cell_table(problem.inputs, np.ones(len(axes), np.int32), sets.take(axes))
    sides = np.concatenate([cell.sides for cell in cells])[:, None]
    own = np.where(sides, rises[:, : len(weights)], 1 - rises[:, : len(weights)])
    others, starts = np.ones_like(own) * weights, np.cumsum(sizes) - sizes
    for start, size in zip(starts, sizes, strict=True):
        for place in range(start, start + size):
            others[start:place] *= own[place]
            others[place + 1 : start + size] *= own[place]

    def centred(values: np.ndarray) -> np.ndarray:
        return values - (_dot(values, others) / (others.sum(axis=1) + 1e-30))[:, None]

    baseline = np.repeat(problem.baseline[:, None], len(weights), axis=1)
    residuals = _by_class(problem.loss.outcome.derivatives(baseline, weights)[0].T).T / weights
    shared = correlation_within(residuals, problem.units)
    residuals = centred(residuals.astype(np.float32)[np.repeat([c.favoured for c in cells], sizes)])
    contrast, inside = centred(own), others / weights
    leverage, scores = others * contrast**2, others * contrast * residuals
    total = scores.sum(axis=1)
    spread = _dot(inside, (weights * residuals) ** 2) / (inside.sum(axis=1) + 1e-30)
    alone = together = inside * contrast
    units = np.unique(problem.units, return_inverse=True)[1]
    if units.max() + 1 < len(units):
        members = csr_array((np.ones(len(units), np.float32), (range(len(units)), units)))
        leverage, scores, together = leverage @ members, scores @ members, alone @ members
    shuffled = spread * ((1 - shared) * _dot(alone, alone) + shared * _dot(together, together))
    leverage /= leverage.sum(axis=1, keepdims=True) + 1e-30
    scores -= total[:, None] * leverage
    freedom = np.maximum(1 / (_dot(leverage, leverage) + 1e-30) - 1, 0.1)
    between = _dot(scores, scores) * (1 + 1 / freedom)
    p_values = stdtr(freedom, -total / np.sqrt(np.maximum(shuffled, between) + 1e-30))
    conditions = CONDITIONS_PER_INPUT * problem.inputs.shape[1] * len(problem.baseline)
    return np.maximum.reduceat(p_values, starts) < LEVEL / conditions


def _dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("cr,cr->c", left, right)
