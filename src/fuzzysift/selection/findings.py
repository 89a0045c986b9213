"""From the default method's verdicts to its table of ranges: shapes, effects and clusters."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fuzzysift.core.outcome import Classes
from fuzzysift.selection.bins import midpoints
from fuzzysift.selection.effects import EffectModel, measure
from fuzzysift.selection.extent import plain_number
from fuzzysift.selection.pairs import region
from fuzzysift.selection.ranges import COLUMNS, Range, count_rows, tabulate_ranges
from fuzzysift.selection.sample import NULLS_KEPT, Sample
from fuzzysift.selection.shapes import Profile, fit_shape, mirrored
from fuzzysift.selection.statistics import MISSING_PENALTY, penalties
from fuzzysift.selection.verdicts import BACKGROUND, leading_sign

CLUSTER_CORRELATION = 0.7
CLUSTER_ROWS, CLUSTER_BLOCK = 2000, 256


class Finding(NamedTuple):
    """A range, with its test. `score` and `critical` are z² less the range's penalty."""

    range: Range
    contrast: int
    score: float
    critical: float
    p_value: float
    q_value: float


def default_ranges(variables: pd.DataFrame, verdicts: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    judged = variables.join(verdicts.drop(columns=["variable", "feature"]))
    relevant = judged["column"][judged["kept"] | judged["missing_p_value"].notna()]
    by_column: dict[int, list[Any]] = {}
    for piece in judged[judged["column"].isin(relevant)].itertuples():
        by_column.setdefault(piece.column, []).append(piece)

    @lru_cache(NULLS_KEPT)
    def effect_model(favours: int, adjusted: bool) -> EffectModel:
        design = sample.design if adjusted else replace(sample.design, covariates=None, sites=None)
        return EffectModel(_against_rest(sample, favours), design)

    rows = [
        _describe(finding, sample, effect_model)
        for column, pieces in by_column.items()
        for finding in _findings(sample.tested, column, pieces)
    ]
    table = tabulate_ranges(rows, sample.outcome, COLUMNS)
    return table.assign(cluster=_leaders(table, sample.tested))


def _findings(sample: Sample, column: int, pieces: list[Any]) -> Iterator[Finding]:
    """`pieces` are a feature's variables, with their verdicts."""
    runs: dict[int, list[Any]] = {}
    for piece in pieces:
        if piece.run >= 0:
            runs.setdefault(piece.run, []).append(piece)
    for run in runs.values():
        alike = [other for other in runs.values() if other[0].contrast == run[0].contrast]
        found, own = _range_of(sample, column, run, alike), run[0]
        yield Finding(found, own.contrast, own.score, own.critical, own.p_value, own.q_value)
    own = pieces[0]
    if own.partner >= 0:
        found = region(sample, column, own.partner, own.contrast)
        yield Finding(found, own.contrast, own.score, own.critical, own.p_value, own.q_value)
    if not np.isnan(own.missing_p_value):
        gaps = np.isnan(sample.matrix[:, column])
        nulls = map(sample.null, range(sample.outcome.n_scores))
        contrast = int(np.argmax([null.z_scores(gaps[None], gaps | True) for null in nulls]))
        tested = own.missing_score, own.critical, own.missing_p_value, own.missing_q_value
        yield Finding(Range(own.feature, kind="missing"), contrast, *tested)


def _range_of(sample: Sample, column: int, run: list[Any], alike: list[list[Any]]) -> Range:
    """`alike` are all the feature's runs of pieces for the same contrast."""
    name, values = sample.names[column], sample.matrix[:, column]
    if run[0].levels is not None:
        levels = sorted(level for piece in run for level in piece.levels)
        return Range(name, levels=levels, kind="levels")
    null, known = sample.null(run[0].contrast), ~np.isnan(values)
    inside = (values >= run[0].start) & (values <= run[-1].stop)
    several_classes = sample.outcome.n_scores > 1
    if sample.bins.counts[column] == 2 and len(both := np.unique(values[known])) == 2:
        # Of yes and no, yes is named, unless no is what marks out one of several classes.
        value = values[inside][0] if several_classes else both[1]
        return Range(name, value, value, [plain_number(value)], kind="levels")
    # The only range of a single score may be either side of its edge. Any other keeps its sign.
    wanted = 0
    if several_classes or len(alike) > 1:
        wanted = int(np.sign(null.z_scores(inside[None], known)[0]))
    profile = Profile(values, sample.bins.scores[column], _stretch(values, run, alike), null)
    found, sign = fit_shape(profile, name, wanted, may_trend=len(alike) == 1)
    if not found.open_above:
        return found
    if not wanted:
        above, leading = np.mean(profile.values >= found.low), leading_sign(sample)
        share = above if sign == leading else 1 - above
        wanted = leading if share <= BACKGROUND else -leading
    return _closed(found if sign == wanted else mirrored(found), profile.values, values)


def _stretch(values: np.ndarray, run: list[Any], alike: list[list[Any]]) -> np.ndarray:
    """The rows on which a run's shape is fitted. They reach halfway to the runs beside it."""

    def halfway(before: list[Any], after: list[Any]) -> float:
        between = values[(values >= before[-1].stop) & (values <= after[0].start)]
        return float(np.quantile(between, 0.5, method="higher"))

    rows = known = ~np.isnan(values)
    for other in alike:
        if other[0].number < run[0].number:
            rows = rows & (values >= halfway(other, run))
        elif other[0].number > run[0].number:
            rows = rows & (values < halfway(run, other))
    return rows if len(alike) > 1 and len(np.unique(values[rows])) > 1 else known


def _closed(found: Range, stretch: np.ndarray, values: np.ndarray) -> Range:
    """An end stays open only where the feature ends, and not just its sorted `stretch`."""
    window = found._replace(kind="window", open_below=False, open_above=False)
    if found.open_above and (beyond := values[values > stretch[-1]]).size:
        edge = float(midpoints(stretch[-1], beyond.min()))
        return window._replace(high=edge, fall_from=stretch[-1], fall_to=beyond.min())
    if found.open_below and (beyond := values[values < stretch[0]]).size:
        edge = float(midpoints(beyond.max(), stretch[0]))
        return window._replace(low=edge, rise_from=beyond.max(), rise_to=stretch[0])
    return found


def _against_rest(sample: Sample, favours: int) -> Any:
    outcome = sample.outcome
    return outcome.against_rest(favours) if isinstance(outcome, Classes) else outcome


def _describe(
    finding: Finding, sample: Sample, effect_model: Callable[[int, bool], EffectModel]
) -> dict[str, Any]:
    found, tested = finding.range, sample.tested
    if found.open_below:
        found = found._replace(low=np.nanmin(sample.values(found.feature)))
    if found.open_above:
        found = found._replace(high=np.nanmax(sample.values(found.feature)))
    inside, known = found.covers(sample), found.known(sample)
    null, own = tested.null(finding.contrast), found.covers(tested)
    higher = null.z_scores(own[None], found.known(tested))[0] > 0
    favours = finding.contrast if sample.outcome.n_scores > 1 else int(higher)
    outcome, penalty = _against_rest(sample, favours), _penalty(found, tested, own)
    effect = effect_model(favours, True).effect(inside, known)
    plain = effect_model(favours, False).effect(inside, known) if null.adjusted else effect
    z, critical = np.sqrt(
        np.maximum([finding.score, min(finding.critical, finding.score)], 0) + penalty
    )
    estimate, low, high = outcome.effect(effect.corrected(z, critical))
    return {
        **found._asdict(),
        **count_rows(inside, known, measure(outcome), sample.design),
        "favours": favours,
        "effect": estimate,
        "effect_low": low,
        "effect_high": high,
        "effect_observed": outcome.effect(effect.value),
        "effect_unadjusted": outcome.effect(plain.value),
        "z": z,
        "p_value": finding.p_value,
        "q_value": finding.q_value,
        "evidence": "forest" if found.kind == "together" else "range",
    }


def _penalty(found: Range, sample: Sample, inside: np.ndarray) -> float:
    """What the search charged for a range of this kind and breadth."""
    fixed = {"missing": MISSING_PENALTY, "together": 0.0}
    if found.kind in fixed:
        return fixed[found.kind]
    column = sample.position[found.feature]
    width = np.count_nonzero(np.bincount(sample.bins.codes[column, inside]))
    return float(getattr(penalties(), found.kind)[sample.bins.counts[column], width])


def _leaders(ranges: pd.DataFrame, sample: Sample) -> pd.Series:
    """Each feature joins the strongest leader whose normal scores it follows, or else leads."""
    names = ranges.sort_values(["p_value", "z"], ascending=[True, False])["feature"].unique()
    columns = [sample.position[name] for name in names]
    scores = sample.bins.scores[columns, :: len(sample.matrix) // CLUSTER_ROWS + 1]
    scores /= np.linalg.norm(scores, axis=1, keepdims=True) + np.float32(1e-9)
    scores[~sample.bins.ordered[columns] & (sample.bins.counts[columns] > 2)] = 0
    leader = np.full(len(names), -1)
    for first in range(0, len(names), CLUSTER_BLOCK):
        free = first + np.flatnonzero(leader[first : first + CLUSTER_BLOCK] < 0)
        alike = np.abs(scores[free] @ scores[first:].T) >= CLUSTER_CORRELATION
        for place, followers in zip(free, alike, strict=True):
            if leader[place] < 0:
                leader[first:][followers & (leader[first:] < 0)] = leader[place] = place
    return ranges["feature"].map(dict(zip(names, names[leader], strict=True))).astype("str")
