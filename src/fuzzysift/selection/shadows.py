"""Boruta's rounds with matched shadows: shuffled first, then cut with the labels like the rest."""

import numpy as np
import pandas as pd

from fuzzysift.compiled import kernel
from fuzzysift.selection.bins import Bins
from fuzzysift.selection.forest import permutation_importance, to_steps
from fuzzysift.selection.rounds import Rounds, tree_seeds
from fuzzysift.selection.sample import Sample
from fuzzysift.selection.segments import cut_bins
from fuzzysift.selection.settings import Settings
from fuzzysift.selection.units import shadow_rows
from fuzzysift.selection.variables import place_on, places_within

FEWEST_ROUNDS = 10
FOREST_ROWS = 2000
DEPTH = 6


def play_rounds(
    settings: Settings,
    variables: pd.DataFrame,
    places: np.ndarray,
    sample: Sample,
    undecided: np.ndarray,
    misses_allowed: int,
    rng: np.random.Generator,
) -> Rounds:
    """Play until every undecided variable has missed too often. None leaves the forest early."""
    features, numbers = (variables[name].to_numpy(copy=True) for name in ("column", "number"))
    rounds = Rounds(len(variables))
    # Every class weighs the same, so that a rare one counts in the splits and in the accuracy.
    balanced = sample.units.weights / sample.weigh_classes(slice(None))[sample.labels]
    while len(rounds) < settings.max_rounds:
        rows, weights = _forest_rows(balanced, rng)
        real = to_steps(places.take(rows, axis=1), features, numbers)
        shadows = _shadow_steps(sample, rows, settings.max_cuts, rng)
        importance = permutation_importance(
            np.vstack([real, shadows]),
            sample.labels[rows],
            tree_seeds(rng, settings.n_trees),
            units=sample.units.of_row[rows],
            weights=weights,
            max_depth=DEPTH,
            n_jobs=settings.n_jobs,
        )
        rounds.record(np.arange(len(variables)), importance.loss)
        hopeful = undecided & (len(rounds) - rounds.hits <= misses_allowed)
        if len(rounds) >= FEWEST_ROUNDS and not hopeful.any():
            break
    return rounds


def _forest_rows(weights: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """All rows, or about FOREST_ROWS drawn by weight, with integer weights that undo the draw."""
    chance = np.ones(len(weights))
    if len(weights) > FOREST_ROWS:
        chance = np.minimum(1.0, weights * (FOREST_ROWS / weights.sum()))
    rows = np.flatnonzero(rng.random(len(weights)) < chance)
    kept = weights[rows] / chance[rows]
    return rows, np.ceil(kept * (1024 / kept.max()))


def _shadow_steps(
    sample: Sample, rows: np.ndarray, max_cuts: int, rng: np.random.Generator
) -> np.ndarray:
    """Shuffle all columns together, so that shadows are as correlated as the real ones."""
    donors = shadow_rows(sample.units, sample.labels, rng)
    bins = sample.bins._replace(codes=sample.bins.codes.take(donors, axis=1))
    pieces = cut_bins(sample, bins, max_cuts)
    values = np.ascontiguousarray(sample.matrix[donors[rows]].T)
    places = np.full(values.shape, np.nan)
    _place_shadows(bins._replace(codes=bins.codes.take(rows, axis=1)), pieces, values, places)
    counts = pieces.max(axis=1) + 1
    return to_steps(places, np.repeat(np.arange(len(counts)), counts), places_within(counts))


@kernel
def _place_shadows(bins: Bins, pieces: np.ndarray, values: np.ndarray, places: np.ndarray) -> None:
    """Write positions among the centres of each column's pieces, or the piece of a level."""
    nodes = np.empty(pieces.shape[1])
    for column in range(len(values)):
        count, edges = bins.counts[column], bins.edges[column]
        if bins.ordered[column]:
            start = 0
            for stop in range(1, count + 1):
                if stop == count or pieces[column, stop] != pieces[column, start]:
                    nodes[pieces[column, start]] = edges[start] / 2 + edges[stop] / 2
                    start = stop
            place_on(nodes[: pieces[column, count - 1] + 1], values[column], places[column])
        else:
            for row in range(values.shape[1]):
                if bins.codes[column, row] < count:
                    places[column, row] = pieces[column, bins.codes[column, row]]
