"""Boruta's rounds with matched shadows: shuffled first, then cut by the outcome like the rest.

The forest is grown on the leading features and the proposed pairs alone. It confirms or rejects
each pair, and shows which of the leading features the others cannot replace.
"""

import numpy as np
import pandas as pd
from scipy.special import bdtr

from fuzzysift.core.compiled import kernel
from fuzzysift.core.outcome import Classes
from fuzzysift.selection.bins import ColumnBins
from fuzzysift.selection.forest import permutation_importance, to_steps
from fuzzysift.selection.pairs import FeaturePair, ranks
from fuzzysift.selection.rounds import Rounds, tree_seeds
from fuzzysift.selection.sample import Sample
from fuzzysift.selection.segments import cut_bins
from fuzzysift.selection.settings import SelectorSettings
from fuzzysift.selection.tree import STEPS
from fuzzysift.selection.variables import place_on, places_within

LEADING_FEATURES = 12
FEWEST_ROUNDS = 5  # Fewer wins in a row would not be significant.
FOREST_ROWS = 1000
DEPTH = 8


def play_rounds(
    settings: SelectorSettings,
    variables: pd.DataFrame,
    places: np.ndarray,
    sample: Sample,
    strengths: np.ndarray,
    pairs: list[FeaturePair],
    rng: np.random.Generator,
) -> tuple[Rounds, list[FeaturePair]]:
    """Return the rounds, and the pairs whose features both beat the best shadow in most of them.

    Play stops once a binomial test has decided on every feature of a pair.
    """
    owner, numbers = (variables[name].to_numpy() for name in ("column", "number"))
    paired = np.unique(np.array([pair.columns for pair in pairs], dtype=np.int64))
    leading = np.argsort(-strengths, kind="stable")[:LEADING_FEATURES]
    columns = np.union1d(leading[strengths[leading] > 0], paired)
    present, rounds = np.flatnonzero(np.isin(owner, columns)), Rounds(len(owner))
    if not len(columns):
        return rounds, []
    null, places = sample.null(0), places[columns]
    labels = sample.labels if isinstance(sample.outcome, Classes) else 1 * (null.residuals > 0)
    # Every class weighs the same, so that a rare one counts in the splits and in the accuracy.
    balanced = null.row_weights / np.bincount(labels, null.row_weights)[labels]
    # A feature that does nothing alone was cut at random, so its rank is offered too.
    ramps = np.ceil(STEPS * ranks(sample, paired)).astype(np.uint8)
    real_owner, hits = np.r_[owner[present], paired], np.zeros(len(paired), dtype=np.int64)
    features = np.searchsorted(columns, owner[present])
    while len(rounds) < settings.max_rounds:
        rows, weights = _forest_rows(balanced, rng)
        donors = rng.permutation(len(labels))
        shadows = _shadow_steps(sample, columns, rows, donors, settings.max_cuts)
        real = to_steps(places.take(rows, axis=1), features, numbers[present])
        loss = permutation_importance(
            np.ascontiguousarray(
                np.vstack([real, ramps[:, rows], shadows, ramps[:, donors[rows]]])
            ),
            labels[rows],
            tree_seeds(rng, settings.n_trees),
            units=null.units[rows],
            weights=weights,
            max_depth=DEPTH,
            n_jobs=settings.n_jobs,
        ).loss
        real_loss, shadow_loss = np.split(loss, [len(real_owner)])
        rounds.record(present, np.r_[real_loss[: len(present)], shadow_loss])
        hits += np.isin(paired, real_owner[real_loss > shadow_loss.max()])
        decided = bdtr(np.minimum(hits, len(rounds) - hits), len(rounds), 0.5) < 0.05
        if len(rounds) >= FEWEST_ROUNDS and decided.all():
            break
    winners = paired[2 * hits > len(rounds)]
    return rounds, [pair for pair in pairs if np.isin(pair.columns, winners).all()]


def _forest_rows(weights: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """All rows, or about FOREST_ROWS drawn by weight, with integer weights that undo the draw."""
    inclusion = np.ones(len(weights))
    if len(weights) > FOREST_ROWS:
        inclusion = np.minimum(1.0, weights * (FOREST_ROWS / weights.sum()))
    rows = np.flatnonzero(rng.random(len(weights)) < inclusion)
    kept = weights[rows] / inclusion[rows]
    return rows, np.ceil(kept * (1024 / kept.max()))


def _shadow_steps(
    sample: Sample, columns: np.ndarray, rows: np.ndarray, donors: np.ndarray, max_cuts: int
) -> np.ndarray:
    """The variables of columns in which each row has its donor's values.

    All columns are shuffled together, so that shadows are as correlated as the real ones.
    """
    bins = ColumnBins(*(field[columns] for field in sample.bins))
    bins = bins._replace(codes=bins.codes.take(donors, axis=1))
    pieces = cut_bins(sample, bins, max_cuts)
    values = np.ascontiguousarray(sample.matrix[np.ix_(donors[rows], columns)].T)
    places = np.full(values.shape, np.nan)
    bins = bins._replace(codes=bins.codes.take(rows, axis=1))
    _place_shadows(bins, pieces, values, np.empty(pieces.shape[1]), places)
    counts = pieces.max(axis=1) + 1
    return to_steps(places, np.repeat(np.arange(len(counts)), counts), places_within(counts))


@kernel
def _place_shadows(
    bins: ColumnBins, pieces: np.ndarray, values: np.ndarray, nodes: np.ndarray, places: np.ndarray
) -> None:
    """Write positions among the centres of each column's pieces, or the piece of a level."""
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
