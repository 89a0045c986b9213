"""The full model's rules in words. Every condition matters in the data and in the model."""

from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.boost.inputs import GAP, LEVEL, Encoding, encode
from fuzzysift.boost.model import AdditiveModel
from fuzzysift.boost.rule_cells import Cell, supported_cells
from fuzzysift.boost.terms import Sets, cell_table
from fuzzysift.core.columns import Levels
from fuzzysift.core.outcome import log_probabilities

LISTED_LEVELS = 6
TRIAL_ROWS = 64
LEAST_EFFECT = 0.05  # In log odds, of reversing one condition with all else equal.


def strongest_rules(
    model: AdditiveModel, names: list[str], levels: Levels, classes: np.ndarray, count: int
) -> pd.DataFrame:
    """Up to `count` rules, with one for each class and set of features."""
    sets, found = model.rules.cells.sets, dict[Any, tuple[Any, ...]]()
    quantiles = encode(model.quantiles, model.encoding)
    for cell in supported_cells(model.rules):
        if len(found) >= count:
            break
        key = (frozenset(sets.inputs[cell.axes]), cell.favoured)
        if key in found or _least_effect(model, quantiles, cell) < LEAST_EFFECT:
            continue
        words = " and ".join(
            _condition(sets, axis, bool(side), model.encoding, names, levels)
            for axis, side in zip(cell.axes, cell.sides, strict=True)
        )
        coverage = model.rules.coverage[cell.number]
        found[key] = (words, classes[cell.favoured], cell.strength, coverage)
    frame = pd.DataFrame(found.values(), columns=["rule", "favours", "strength", "coverage"])
    return frame.astype({"strength": float, "coverage": float})


def _least_effect(model: AdditiveModel, quantiles: np.ndarray, cell: Cell) -> float:
    """The least that the favoured class's log odds fall when one condition alone is reversed.

    Rows are drawn from each column's quantiles, given here as inputs. So a feature that only
    travels with a relevant one has no effect.
    """
    sets = model.rules.cells.sets.take(cell.axes)
    columns = model.encoding.columns[sets.inputs]
    rises = cell_table(quantiles, np.ones(len(columns), np.int32), sets)
    rises = rises[:, : len(model.quantiles)].astype(float)
    rng, evenly = np.random.default_rng(0), (np.arange(TRIAL_ROWS) + 0.5) / TRIAL_ROWS
    anywhere = rng.integers(len(model.quantiles), size=(TRIAL_ROWS, model.quantiles.shape[1]))
    shares, log_odds = {column: rng.permutation(evenly) for column in columns}, []
    for sides in [cell.sides, *(cell.sides ^ np.eye(len(columns), dtype=int))]:
        places, degrees = anywhere.copy(), np.where(sides[:, None], rises, 1 - rises)
        for column in shares:
            mass = degrees[columns == column].prod(axis=0).cumsum()
            if mass[-1] <= 0:  # The quantiles are too few to show this side.
                return 0.0
            places[:, column] = np.searchsorted(mass, shares[column] * mass[-1])
        logs = log_probabilities(model.scores(np.take_along_axis(model.quantiles, places, 0)))
        rest = np.logaddexp.reduce(np.delete(logs, cell.favoured, axis=0))
        log_odds.append(np.mean(logs[cell.favoured] - rest))
    return log_odds[0] - max(log_odds[1:])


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
