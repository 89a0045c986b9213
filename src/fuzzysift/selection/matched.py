"""The default method: Boruta with matched shadows, beside a permutation test of each range.

The test finds ranges that matter alone. The forest finds variables that matter only together
with others. Each gets half of alpha.
"""

import numpy as np
import pandas as pd

from fuzzysift.selection.chance import Chance, measure_chance
from fuzzysift.selection.edges import refine
from fuzzysift.selection.ranges import describe, favoured, span
from fuzzysift.selection.sample import Sample
from fuzzysift.selection.settings import Settings
from fuzzysift.selection.shadows import play_rounds
from fuzzysift.selection.variables import blocks

# Ranges that favour one class and together hold more than this share of the rows are the
# background that the others stand out from.
BACKGROUND = 0.6


def judge_matched(
    settings: Settings, variables: pd.DataFrame, places: np.ndarray, sample: Sample
) -> pd.DataFrame:
    rng, level = settings.generator(), settings.alpha / 2
    chance = measure_chance(sample, level, rng, settings.n_jobs, settle=True)
    runs, p_values = np.zeros(len(variables), dtype=np.int64), np.ones(len(variables))
    alone, settled = np.zeros((2, len(variables)), dtype=bool)
    starts = variables["start"].to_numpy()
    for column, block in enumerate(blocks(variables)):
        if block.stop - block.start > 1:
            weights = _weigh_pieces(sample, column, starts[block], places[column])
            tested = _test_runs(chance, column, weights, sample.bins.ordered[column], level)
            runs[block], p_values[block], alone[block] = tested
            settled[block] = alone[block].any()

    # A variable's p-value in the forest is (1 + misses) / (1 + rounds).
    misses_allowed = int(level * (1 + settings.max_rounds)) - 1
    rounds, together = play_rounds(
        settings, variables, places, sample, ~settled, misses_allowed, rng
    )
    verdicts = rounds.summary(variables)
    promising = ~settled & (verdicts["importance"] > verdicts["shadow"]).to_numpy()
    kept = alone | together
    return verdicts.assign(
        kept=kept,
        decision=np.select([kept, promising], ["confirmed", "tentative_dropped"], "rejected"),
        evidence=np.select([alone, together], ["range", "forest"], ""),
        run=runs,
        p_value=np.minimum(1.0, 2 * p_values),
    )


def _weigh_pieces(
    sample: Sample, column: int, starts: np.ndarray, places: np.ndarray
) -> np.ndarray:
    """Pieces × classes. A number's piece follows from the cuts, and a level's is its position."""
    if sample.levels[column] is None:
        pieces = np.searchsorted(starts[1:], sample.matrix[:, column], side="right")
    else:
        pieces = np.nan_to_num(places).astype(np.int64)
    classes, weights = len(sample.classes), sample.units.weights * ~np.isnan(places)
    cells = np.bincount(pieces * classes + sample.labels, weights, len(starts) * classes)
    return cells.reshape(-1, classes)


def _test_runs(
    chance: Chance, column: int, weights: np.ndarray, ordered: bool, level: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Merge neighbours that favour the same class. By piece: its run, p-value and verdict."""
    overall = weights.sum(axis=0)
    favours = favoured(weights, overall)
    runs = np.cumsum(np.diff(favours, prepend=favours[0]) != 0) if ordered else favours
    p_values = np.ones(len(runs))
    if chance.least_p[column] < 1:
        for run in np.unique(runs):
            cuts = 2 if ordered and 0 < run < runs[-1] else 1
            inside = weights[runs == run].sum(axis=0)
            p_values[runs == run] = chance.p_value(column, inside, overall, cuts)
    significant = p_values <= level
    background = np.bincount(favours, weights.sum(axis=1))[favours] > BACKGROUND * overall.sum()
    stand_out = significant & ~background
    return runs, p_values, stand_out if stand_out.any() else significant


def matched_ranges(variables: pd.DataFrame, verdicts: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    """One range for each run of kept variables, with its edges placed between single values."""
    judged = variables.join(verdicts[["kept", "run", "p_value", "evidence"]])
    ranges, p_values, evidence = [], [], []
    relevant = judged[judged["column"].isin(judged["column"][judged["kept"]])]
    for column, pieces in relevant.groupby("column"):
        runs = [members for _, members in pieces[pieces["kept"]].groupby("run")]
        found = [span(members, len(pieces), "start", "stop") for members in runs]
        if sample.levels[column] is None:
            borders = np.diff(pieces[["run", "kept"]].to_numpy(dtype=int), axis=0).any(axis=1)
            found = refine(found, pieces["start"].to_numpy()[1:][borders], sample)
        ranges += found
        p_values += [members["p_value"].iat[0] for members in runs]
        evidence += [members["evidence"].iat[0] for members in runs]
    return describe(ranges, sample, True, p_values, evidence)
