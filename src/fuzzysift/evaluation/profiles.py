"""What the pictures of a wide table show: group means, principal components and each trend."""

from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.core.adjustment import summing
from fuzzysift.core.outcome import Classes, Number, Outcome
from fuzzysift.selection.sample import Sample
from fuzzysift.selection.statistics import trend_statistic

HALVES = {"number": ("lower half", "upper half"), "survival": ("later or no event", "early event")}
MOST_ROWS_SCORED = 2000


def picture_groups(outcome: Outcome) -> pd.Categorical:
    """The classes, or the rows on either side of a number's median or of the expected events."""
    if isinstance(outcome, Classes):
        return pd.Categorical.from_codes(outcome.codes, list(map(str, outcome.classes)))
    if isinstance(outcome, Number):
        middle = np.median(outcome.values)
        upper = (
            outcome.values > middle if outcome.values.max() > middle else outcome.values >= middle
        )
    else:
        upper = outcome.derivatives(np.zeros((1, len(outcome))))[0][0] > 0
    return pd.Categorical.from_codes(1 * upper, list(HALVES[outcome.kind]))


def group_profile(
    table: pd.DataFrame, groups: pd.Categorical, units: np.ndarray, z: np.ndarray
) -> pd.DataFrame:
    """For each group and column: the mean, its difference from the rest, and that one's error.

    Each unit counts once. `z` is contrasts × columns, and favours the second of two groups.
    """
    values, known = np.nan_to_num(table.to_numpy(dtype=float)), table.notna().to_numpy()
    add, weights = summing(units), known / np.bincount(units)[units, None]
    frames = []
    for code, group in enumerate(groups.categories):
        means, influence = [], np.zeros((add.shape[0], table.shape[1]))
        for sign, rows in (1, groups.codes == code), (-1, groups.codes != code):
            shares = weights * rows[:, None]
            with np.errstate(invalid="ignore"):
                shares /= shares.sum(axis=0)
            means.append((shares * values).sum(axis=0))
            count = len(np.unique(units[rows]))
            influence += (
                sign * np.sqrt(count / max(count - 1, 1)) * (add @ (shares * (values - means[-1])))
            )
        frames.append(
            pd.DataFrame(
                {
                    "group": group,
                    "feature": table.columns,
                    "mean": means[0],
                    "difference": means[0] - means[1],
                    "error": np.linalg.norm(influence, axis=0),
                    "z": z[code] if len(z) > 1 else z[0] if code else -z[0],
                }
            )
        )
    return pd.concat(frames, ignore_index=True)


def trends(sample: Sample) -> np.ndarray:
    """Contrasts × features: the z of the range test's trend, given the design."""
    sample = sample.tested
    bins, z = sample.bins, np.zeros((sample.outcome.n_scores, len(sample.names)))
    for contrast, own in enumerate(z):
        null = sample.null(contrast)
        test = trend_statistic(bins, null)
        scores = test.z_scores(null.residuals[:, None], null.inflation(bins.missing))
        own[bins.ordered & (bins.counts > 2)] = scores[:, 0]
    return z


def principal_scores(table: pd.DataFrame, groups: pd.Categorical) -> tuple[pd.DataFrame, list[Any]]:
    """Each row's first two components, and their shares of the variance. Gaps count as the mean."""
    from sklearn.utils.extmath import randomized_svd

    rows = np.sort(np.random.default_rng(0).permutation(len(table))[:MOST_ROWS_SCORED])
    centred = (table.iloc[rows] - table.iloc[rows].mean()).fillna(0).to_numpy()
    vectors, lengths, _ = randomized_svd(centred, 2, random_state=0)
    scores = pd.DataFrame(vectors * lengths, columns=["first", "second"])
    shares = lengths**2 / ((centred**2).sum() or 1.0)
    return scores.assign(group=np.asarray(groups)[rows]), shares.tolist()
