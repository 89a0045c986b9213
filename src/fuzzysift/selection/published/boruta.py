"""Boruta as the paper ran it: shadows are shuffled memberships, whose cuts saw no labels."""

import numpy as np
import pandas as pd
from scipy.special import bdtr

from fuzzysift.core.errors import Refusal
from fuzzysift.selection.forest import permutation_importance, to_steps
from fuzzysift.selection.rounds import Rounds, tree_seeds
from fuzzysift.selection.sample import Sample
from fuzzysift.selection.settings import SelectorSettings

FEWEST_SHADOWS = 5
MOST_MEMBERSHIPS = 10**9


def judge_as_published(
    settings: SelectorSettings, variables: pd.DataFrame, places: np.ndarray, sample: Sample
) -> pd.DataFrame:
    """Confirm or reject by a binomial test of the hits, Bonferroni-corrected over all variables."""
    if len(variables) * len(sample.labels) > MOST_MEMBERSHIPS:
        raise Refusal(
            f"{len(sample.labels):,} rows × {len(variables):,} linguistic variables is past the "
            f"published method's limit of {MOST_MEMBERSHIPS:,}. Lower max_cuts, or use the default."
        )
    rng = settings.generator()
    features, numbers = (variables[name].to_numpy(copy=True) for name in ("column", "number"))
    steps = to_steps(places, features, numbers)
    rounds = Rounds(len(variables))
    confirmed, rejected = np.zeros((2, len(variables)), dtype=bool)
    level = settings.alpha / len(variables)
    while len(rounds) < settings.max_rounds and not (confirmed | rejected).all():
        present = np.flatnonzero(~rejected)
        extended = steps[np.resize(present, len(present) + max(len(present), FEWEST_SHADOWS))]
        shadows = extended[len(present) :]
        rng.permuted(shadows, axis=1, out=shadows)
        seeds = tree_seeds(rng, settings.n_trees)
        importance = permutation_importance(extended, sample.labels, seeds, n_jobs=settings.n_jobs)
        rounds.record(present, importance.z_score)
        undecided = ~(confirmed | rejected)
        too_few = bdtr(np.arange(len(rounds) + 1), len(rounds), 0.5) < level
        confirmed |= undecided & too_few[len(rounds) - rounds.hits]
        rejected |= undecided & ~confirmed & too_few[rounds.hits]

    verdicts = rounds.summary(variables)
    kept = confirmed | (~rejected & (verdicts["importance"] > verdicts["shadow"]).to_numpy())
    decision = np.select(
        [confirmed, rejected, kept],
        ["confirmed", "rejected", "tentative_kept"],
        "tentative_dropped",
    )
    return verdicts.assign(kept=kept, decision=decision)
