"""Boruta's rounds with matched shadows: shuffled first, then cut with the labels like the rest."""

from functools import partial

import numpy as np
import pandas as pd

from fuzzysift.core.compiled import kernel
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
DEPTH = 8
# Each round ends in a second forest, on this many leading features and as many leading shadows.
FINALISTS = 6
# How many times the best shadow's importance a variable needs in the finals, on average.
MARGIN = 3.0


def play_rounds(
    settings: Settings,
    variables: pd.DataFrame,
    places: np.ndarray,
    sample: Sample,
    undecided: np.ndarray,
    misses_allowed: int,
    rng: np.random.Generator,
) -> tuple[Rounds, np.ndarray]:
    """Return the rounds on all variables, and which undecided ones clearly won the finals.

    No variable or shadow leaves the first forest. Features that matter only together rarely
    meet in its trees, but they do in the final's. Play stops once nothing can still win.
    """
    features, numbers = (variables[name].to_numpy(copy=True) for name in ("column", "number"))
    rounds, hopeful = Rounds(len(features)), undecided & (misses_allowed >= 0)
    misses, lead = np.zeros((2, len(features)))
    # Every class weighs the same, so that a rare one counts in the splits and in the accuracy.
    balanced = sample.units.weights / sample.weigh_classes(slice(None))[sample.labels]
    while len(rounds) < settings.max_rounds and (len(rounds) < FEWEST_ROUNDS or hopeful.any()):
        rows, weights = _forest_rows(balanced, rng)
        shadows, shadowed = _shadow_steps(sample, rows, settings.max_cuts, rng)
        steps = np.vstack([to_steps(places.take(rows, axis=1), features, numbers), shadows])
        forest = partial(
            permutation_importance,
            labels=sample.labels[rows],
            units=sample.units.of_row[rows],
            weights=weights,
            max_depth=DEPTH,
            n_jobs=settings.n_jobs,
        )
        loss = forest(steps, seeds=tree_seeds(rng, settings.n_trees)).loss
        rounds.record(np.arange(len(features)), loss)

        real, fake = np.split(loss, [len(features)])
        finalists = np.r_[_leading(features, real), _leading(shadowed, fake)]
        final = np.zeros(len(steps))
        if (hopeful & finalists[: len(features)]).any():
            seeds = tree_seeds(rng, settings.n_trees)
            final[finalists] = forest(steps[finalists], seeds=seeds).loss
        real, best_shadow = final[: len(features)], max(0.0, final[len(features) :].max())
        misses += real <= best_shadow
        lead += real - MARGIN * best_shadow
        hopeful &= (misses <= misses_allowed) & ((lead > 0) | (len(rounds) < FEWEST_ROUNDS))
    return rounds, hopeful & (lead > 0)


def _leading(features: np.ndarray, loss: np.ndarray) -> np.ndarray:
    """Mask of the variables of the FINALISTS features with the highest total loss."""
    return np.isin(features, np.argsort(-np.bincount(features, loss), kind="stable")[:FINALISTS])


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
) -> tuple[np.ndarray, np.ndarray]:
    """The shadow variables, and the feature that each comes from.

    All columns are shuffled together, so that shadows are as correlated as the real ones.
    """
    donors = shadow_rows(sample.units, sample.labels, rng)
    bins = sample.bins._replace(codes=sample.bins.codes.take(donors, axis=1))
    pieces = cut_bins(sample, bins, max_cuts)
    values = np.ascontiguousarray(sample.matrix[donors[rows]].T)
    places = np.full(values.shape, np.nan)
    _place_shadows(bins._replace(codes=bins.codes.take(rows, axis=1)), pieces, values, places)
    counts = pieces.max(axis=1) + 1
    features = np.repeat(np.arange(len(counts)), counts)
    return to_steps(places, features, places_within(counts)), features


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
