"""The default method's verdicts: a permutation test of each feature, and Boruta for pairs."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fuzzysift.core.adjustment import varying_rows
from fuzzysift.selection.multiplicity import Correction
from fuzzysift.selection.pairs import PAIRS_SHARE, screen_pairs
from fuzzysift.selection.sample import Sample
from fuzzysift.selection.search import search
from fuzzysift.selection.settings import SelectorSettings
from fuzzysift.selection.shadows import play_rounds
from fuzzysift.selection.statistics import penalties
from fuzzysift.selection.variables import blocks

# A side with more than this share of the rows is the background that the rest stands out from.
BACKGROUND = 0.6
# The z by which a further class must stand out from the classes that have no range yet.
OWN_SIGNAL = 4.0


class PieceRun(NamedTuple):
    """Neighbouring pieces of a feature, or any of its levels, that lean the same way."""

    pieces: np.ndarray  # A mask
    contrast: int
    sign: int
    share: float
    score: float


def leading_sign(sample: Sample) -> int:
    """The sign of the residuals of the class that results refer to, or of higher outcomes."""
    return -1 if getattr(sample.outcome, "positive", None) == 0 else 1


def judge(
    settings: SelectorSettings, variables: pd.DataFrame, places: np.ndarray, sample: Sample
) -> pd.DataFrame:
    """One row for each variable. Those in no range carry their feature's p-value and q-value."""
    if (
        sample.design.sites is not None
        and not varying_rows(sample.outcome, sample.design.sites).any()
    ):
        message = "The outcome is the same throughout each site, so the two cannot be told apart."
        warnings.warn(message, stacklevel=2)
    rng, owner = settings.generator(), variables["column"].to_numpy()
    observed, drawn = search(sample, settings.alpha, rng, settings.n_jobs)
    correction = Correction(observed.max(axis=(0, 1)), drawn, 1 - PAIRS_SHARE)
    critical = correction.critical(settings.error, settings.alpha)
    values, missing = observed[:-1].max(axis=0), observed[-1].max(axis=0)
    found = correction.found(settings.error, settings.alpha)
    table: dict[str, Any] = {
        "run": np.full(len(owner), -1),
        "contrast": np.zeros(len(owner), dtype=np.int64),
        "partner": np.full(len(owner), -1),
        "score": correction.observed[owner],
        "critical": np.full(len(owner), critical),
        "p_value": correction.p_values[owner],
        "q_value": correction.q_values[owner],
        "missing_score": missing[owner],
        "missing_p_value": np.full(len(owner), np.nan),
        "missing_q_value": np.full(len(owner), np.nan),
    }

    def fill(rows: Any, **cells: Any) -> None:
        for name, value in cells.items():
            table[name][rows] = value

    def passes(p_value: float, q_value: float) -> bool:
        return (p_value if settings.error == "fwer" else q_value) <= settings.alpha

    starts, every_block = variables["start"].to_numpy(), blocks(variables)
    for column in np.flatnonzero(found).tolist():
        block = every_block[column]
        p_value, q_value = correction.judge(column, missing[column])
        if passes(p_value, q_value):
            fill(block, missing_p_value=p_value, missing_q_value=q_value)
        if values[:, column].max() >= critical:
            runs = _runs(sample, column, starts[block], places[column])
            for number, run in enumerate(
                _choose(sample, column, runs, values[:, column], critical)
            ):
                rows = block.start + np.flatnonzero(run.pieces)
                p_value, q_value = correction.judge(column, run.score)
                if passes(p_value, q_value):
                    fill(rows, run=number, contrast=run.contrast, score=run.score)
                    fill(rows, p_value=p_value, q_value=q_value)

    alone = table["run"] >= 0
    has_range = np.bincount(owner, alone) > 0
    pairs = screen_pairs(sample, has_range, correction.observed, settings.alpha)
    strengths = correction.observed * has_range
    rounds, confirmed = play_rounds(settings, variables, places, sample, strengths, pairs, rng)
    for pair in confirmed[::-1]:  # A feature keeps its strongest partner.
        for column, partner in (pair.columns, pair.columns[::-1]):
            if not has_range[column]:
                fill(every_block[column], partner=partner, contrast=pair.contrast, score=pair.score)
                fill(every_block[column], critical=pair.critical)
                fill(every_block[column], p_value=pair.p_value, q_value=pair.p_value)
    together = table["partner"] >= 0
    proposed = np.isin(owner, [pair.columns for pair in pairs]) & ~has_range[owner]
    return rounds.summary(variables).assign(
        kept=alone | together,
        decision=np.select(
            [alone | together, proposed], ["confirmed", "tentative_dropped"], "rejected"
        ),
        evidence=np.select([alone, together], ["range", "forest"], ""),
        **table,
    )


def _runs(sample: Sample, column: int, starts: np.ndarray, places: np.ndarray) -> list[PieceRun]:
    """Merge the pieces that favour the same class, and score each run as the scan would."""
    present, ordered = ~np.isnan(places), sample.bins.ordered[column]
    piece = np.searchsorted(starts[1:], sample.matrix[:, column], "right") if ordered else places
    members = (piece == np.arange(len(starts))[:, None]) & present
    contrasts = range(sample.outcome.n_scores)
    z = np.array([sample.null(contrast).z_scores(members, present) for contrast in contrasts])
    favours = z.argmax(axis=0) if len(z) > 1 else (z[0] > 0).astype(int)
    numbers = np.cumsum(np.diff(favours, prepend=favours[0]) != 0) if ordered else favours
    count, runs = sample.bins.counts[column], []
    for number in np.unique(numbers):
        pieces = numbers == number
        inside, favoured = members[pieces].any(axis=0), int(favours[pieces][0])
        contrast, sign = (favoured, 1) if len(z) > 1 else (0, 2 * favoured - 1)
        own_z = sample.null(contrast).z_scores(inside[None], present)[0]
        width = len(np.unique(sample.bins.codes[column, inside]))
        score = own_z**2 - penalties().window[count, width]
        runs.append(PieceRun(pieces, contrast, sign, inside.sum() / present.sum(), score))
    return runs


def _choose(
    sample: Sample, column: int, runs: list[PieceRun], scores: np.ndarray, critical: float
) -> list[PieceRun]:
    """The runs that are findings, and no mirror image of one. `scores` are by contrast."""
    if len(scores) == 1:
        if len(runs) == 3:
            return _standing_out(runs[1:2], scores[0], critical)
        sign = leading_sign(sample)
        share = sum(run.share for run in runs if run.sign == sign)
        sign = sign if share <= BACKGROUND else -sign
        return _standing_out([run for run in runs if run.sign == sign] or runs, scores[0], critical)
    chosen: list[PieceRun] = []
    shares = np.bincount([run.contrast for run in runs], [run.share for run in runs], len(scores))
    for contrast in np.lexsort((-scores, shares > BACKGROUND)):
        own = [run for run in runs if run.contrast == contrast]
        if own and scores[contrast] >= critical and not (chosen and shares[contrast] > BACKGROUND):
            kept = _standing_out(own, scores[contrast], critical)
            if not chosen or _has_own_signal(sample, column, contrast, chosen):
                chosen += kept
    return chosen or [max(runs, key=lambda run: run.score)._replace(score=scores.max())]


def _standing_out(runs: list[PieceRun], best: float, critical: float) -> list[PieceRun]:
    """The strongest run takes its contrast's best score. Any other must pass by itself."""
    strongest = max(runs, key=lambda run: run.score)
    return [
        run._replace(score=best if run is strongest else min(run.score, best))
        for run in runs
        if run is strongest or run.score >= critical
    ]


def _has_own_signal(sample: Sample, column: int, contrast: int, chosen: list[PieceRun]) -> bool:
    """Whether a class is more than what is left where the chosen classes are rare."""
    codes, count = sample.bins.codes[column], sample.bins.counts[column]
    rows = (codes < count) & ~np.isin(sample.labels, [run.contrast for run in chosen])
    member, weights = sample.labels[rows] == contrast, sample.null(contrast).row_weights[rows]
    if member.all() or not member.any():
        return bool(member.any())
    rate = np.average(member, weights=weights)
    sums = np.bincount(codes[rows], weights * (member - rate), count)
    sizes = np.bincount(codes[rows], weights, count)
    if not sample.bins.ordered[column]:
        order = np.argsort(sums / np.maximum(sizes, 1e-12))
        sums, sizes = sums[order], sizes[order]
    inside, size = (np.subtract.outer(*[np.r_[0, each.cumsum()]] * 2) for each in (sums, sizes))
    variance = rate * (1 - rate) * np.abs(size) * (1 - np.abs(size) / sizes.sum())
    return bool(np.any(inside**2 > OWN_SIGNAL**2 * (variance + 0.25)))
