"""Fuzzy rules: cells of the first boosted terms, measured on the training rows and put in words."""

from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.boost.inputs import GAP, LEVEL, Encoding
from fuzzysift.boost.model import AdditiveModel, RuleCells
from fuzzysift.boost.problem import Problem
from fuzzysift.boost.terms import Sets, Terms, cell_table
from fuzzysift.core.columns import Levels

LONGEST_RULE = 3
LEAST_ROWS = 5
LISTED_LEVELS = 6


def measure_rules(problem: Problem, opening: Terms, scores: np.ndarray) -> RuleCells:
    """Coverage and mean held-out score of the cells on each term's first one to three axes."""
    starts = np.cumsum(opening.depths) - opening.depths
    lengths = np.arange(1, LONGEST_RULE + 1, dtype=np.int32)
    chosen = np.concatenate([(starts[:, None] + np.arange(n)).ravel() for n in lengths])
    depths, sets = np.repeat(lengths, len(starts)), opening.sets.take(chosen)
    centred = scores - np.average(scores, axis=1, weights=problem.weights)[:, None]
    if len(scores) > 1:
        centred -= centred.mean(axis=0)
    measures = (np.vstack([np.ones(scores.shape[1]), centred]) * problem.weights).T
    table = cell_table(problem.inputs, depths, sets, 0)[:, : len(measures)]
    sums = table @ measures.astype(np.float32)
    upper = sums[: len(starts)]
    single = np.hstack([measures.sum(axis=0) - upper, upper]).reshape(-1, sums.shape[1])
    sums = np.vstack([single, sums[len(starts) :]])
    mass = sums[:, :1]
    lifts = np.where(mass >= LEAST_ROWS, sums[:, 1:] / np.maximum(mass, LEAST_ROWS), 0.0)
    coverage = np.clip(mass[:, 0] / problem.weights.sum(), 0, 1)
    return RuleCells(Terms(depths, sets, lifts.astype(np.float32)), coverage)


def strongest_rules(
    model: AdditiveModel, names: list[str], levels: Levels, classes: np.ndarray, count: int
) -> pd.DataFrame:
    """Rank by strength × √coverage, with one rule for each class and set of features."""
    (depths, sets, lifts), coverage = model.rules
    lifts = np.hstack([-lifts, lifts]) if lifts.shape[1] == 1 else lifts
    terms = np.repeat(np.arange(len(depths)), 1 << depths)
    first_set, first_cell = np.cumsum(depths) - depths, np.searchsorted(terms, terms)
    strength, favoured = lifts.max(axis=1), lifts.argmax(axis=1)
    # Each further condition must earn its place.
    merit = strength * np.sqrt(coverage) * 0.9 ** depths[terms]
    found: dict[Any, tuple[Any, ...]] = {}
    for cell in np.argsort(-merit, kind="stable"):
        if len(found) >= count or merit[cell] <= 1e-6:
            break
        axes = first_set[terms[cell]] + np.arange(depths[terms[cell]])
        inputs = sets.inputs[axes]
        sides = (cell - first_cell[cell]) >> np.arange(len(axes)) & 1
        # Two conditions on a feature read well only as the two ends of a range.
        ends = np.where(sets.low[axes] < sets.high[axes], sides, 0)
        constant = (sets.low[axes] == sets.high[axes]) & ~sets.levels[axes].any(axis=1)
        key = (frozenset(inputs), favoured[cell])
        if key in found or constant.any() or len(set(zip(inputs, ends, strict=True))) < len(axes):
            continue
        if any(same[2:] == (strength[cell], coverage[cell]) for same in found.values()):
            continue  # The same rows again, under a condition that always holds there.
        words = [
            _condition(sets, axis, bool(side), model.encoding, names, levels)
            for axis, side in zip(axes, sides, strict=True)
        ]
        found[key] = (" and ".join(words), classes[favoured[cell]], strength[cell], coverage[cell])
    frame = pd.DataFrame(found.values(), columns=["rule", "favours", "strength", "coverage"])
    return frame.astype({"strength": float, "coverage": float})


def _condition(
    sets: Sets, axis: int, upper: bool, encoding: Encoding, names: list[str], levels: Levels
) -> str:
    index = sets.inputs[axis]
    column = encoding.columns[index]
    name = names[column]
    if encoding.kinds[index] == GAP:
        return f"{name} is {'missing' if upper else 'known'}"
    if encoding.kinds[index] == LEVEL:
        known = levels[column] or []
        codes = encoding.level_codes[encoding.first_level[index] :][: len(known)].astype(int)
        inside = np.unpackbits(sets.levels[axis].view(np.uint8), bitorder="little")[codes] == upper
        if inside.all() or not inside.any():
            return f"{name} is {'known' if inside.any() else 'missing'}"
        negated = inside.sum() > len(inside) / 2
        listed = [str(known[level]) for level in np.argsort(codes) if inside[level] != negated]
        if len(listed) > LISTED_LEVELS:
            listed[LISTED_LEVELS - 1 :] = [f"{len(listed) - LISTED_LEVELS + 1} rarer levels"]
        if len(listed) == 1:
            return f"{name} is {'not ' if negated else ''}{listed[0]}"
        return f"{name} is {'none' if negated else 'one'} of {{{', '.join(listed)}}}"
    ends = np.array([sets.low[axis], sets.high[axis]], float) * encoding.unit[index]
    ends += encoding.origin[index]
    digits = int(np.clip(np.log10(np.abs(ends).max() / np.ptp(ends) + 1) + 2, 4, 12))
    low, high = (f"{float(f'{end:.{digits}g}'):.12g}" for end in ends)
    if upper:
        return f"{name} is high (fully from {high}, not at {low})"
    return f"{name} is low (fully up to {low}, not at {high})"
