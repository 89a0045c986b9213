"""Bands: stretches of a spectrum's axis along which the signal follows the outcome.

The axis is covered by triangular fuzzy sets of several widths, here called windows. A window's
value is the F⁰-transform of the points' normal scores, and it is tested for a trend. Every null
draw repeats the search over all windows, recipes and classes, and keeps its largest |z|.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fuzzysift.core.adjustment import centre_within, complete_rows
from fuzzysift.core.design import Design
from fuzzysift.core.null_draws import NullDistribution
from fuzzysift.core.outcome import Classes, Number, Outcome
from fuzzysift.selection.bins import bin_columns
from fuzzysift.selection.effects import EffectModel, RangeEffect
from fuzzysift.selection.multiplicity import tail_share
from fuzzysift.selection.ranges import favourable
from fuzzysift.selection.sample import Sample, one_score
from fuzzysift.selection.statistics import LinearStatistic
from fuzzysift.selection.windows import MARGIN, Peak, Windows, separate_peaks

COLUMNS = [
    *("start", "stop", "peak", "favours", "direction"),
    *("effect", "effect_low", "effect_high", "z", "p_value"),
]
ALPHA = 0.05
FEWEST_DRAWS, MOST_DRAWS, BATCH, WORK = 512, 2048, 256, 1e11
OWN_Z = 3.0  # What a class must keep, once the class with the opposite band is left out.


class Bands(NamedTuple):
    """What the search found. A contrast is the outcome, or one of three or more classes."""

    table: pd.DataFrame  # One row for each band, strongest first.
    recipe: str  # The one that the bands and the evidence refer to.
    evidence: np.ndarray  # Contrasts × points: z, which is positive where a high signal favours it.
    critical: float  # The |z| that a band must pass.
    draws: int


def find_bands(
    recipes: Mapping[str, np.ndarray],
    positions: np.ndarray,
    parts: Sequence[slice],
    outcome: Outcome,
    design: Design,
    seed: int = 0,
) -> Bands:
    """Search rows × points under each of some recipes, which come from the lightest on.

    `parts` are the stretches of the axis between its gaps.
    """
    rows, windows = complete_rows(design), Windows.over(parts)
    tested = Sample(np.empty((len(rows), 0)), [], [], outcome, design).tested
    outcome, design = tested.outcome, tested.design
    numeric: Any = [None] * len(positions)
    scores = np.array([bin_columns(spectra[rows], numeric).scores for spectra in recipes.values()])
    missing = np.array([np.isnan(spectra[rows]).T for spectra in recipes.values()])
    stacked = scores.reshape(-1, len(outcome))
    nulls = [
        NullDistribution(one_score(outcome, k), design, stacked) for k in range(outcome.n_scores)
    ]
    z, drawn = _search(windows, scores, missing, nulls, seed)
    critical = float(np.sort(drawn)[-int(ALPHA * (1 + len(drawn)))]) + 0.01
    chosen = _lightest(np.abs(z).max(axis=2), critical)
    recipe, z, values = list(recipes)[chosen], z[chosen], windows.weights @ scores[chosen]
    spectra, found = recipes[recipe][rows], []
    peaks = separate_peaks(z, windows, parts, critical)
    for peak in _without_echoes(peaks, windows, values, nulls, outcome):
        ends = np.sort(positions[[peak.limits[0], peak.limits[-1]]])
        favours, sign = (peak.contrast, peak.sign) if len(nulls) > 1 else (int(peak.sign > 0), 1)
        signal = windows.mean(peak.window, spectra)
        if isinstance(outcome, Classes):
            effect = _standardised(signal, outcome.codes == favours, design)
            estimates = effect.corrected(peak.z, critical)
        else:
            known = ~np.isnan(signal)
            effect = EffectModel(outcome, design).effect(signal > np.median(signal[known]), known)
            estimates = outcome.effect(effect.corrected(peak.z, critical))
        found.append(
            [
                *ends,
                positions[windows.centres[peak.window]],
                favourable(outcome)[favours],
                "higher" if sign > 0 else "lower",
                *estimates,
                peak.z,
                float(tail_share(drawn, peak.z)),
            ]
        )
    table = pd.DataFrame(found, columns=COLUMNS).sort_values("z", ascending=False, kind="stable")
    evidence = np.array([windows.envelope(each) for each in z])
    return Bands(table.reset_index(drop=True), recipe, evidence, critical, len(drawn))


def _search(
    windows: Windows,
    scores: np.ndarray,
    missing: np.ndarray,
    nulls: list[NullDistribution],
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Recipes × contrasts × windows of z, and each null draw's largest |z|."""
    z = np.zeros((len(scores), len(nulls), len(windows.centres)))
    batches = int(np.clip(WORK / z.size / scores.shape[2], FEWEST_DRAWS, MOST_DRAWS)) // BATCH
    drawn, every = np.zeros((batches, BATCH)), np.ones(z.shape[2], dtype=bool)
    for contrast, null in enumerate(nulls):
        inflation = null.inflation(np.vstack(list(missing))).reshape(missing.shape[:2])
        for recipe, (points, gaps) in enumerate(zip(scores, missing, strict=True)):
            test = LinearStatistic(windows.weights @ null.centred(points, ~gaps), every, null, 0)
            widened = windows.weights @ inflation[recipe] / windows.weights.sum(axis=1)
            z[recipe, contrast] = test.z_scores(
                null.residuals.astype(np.float32)[:, None], widened
            )[:, 0]
            for batch, best in enumerate(drawn):
                # The same draws for each recipe keep the correlations between recipes.
                residuals = null.draw(np.random.default_rng([seed, batch]), BATCH)
                np.maximum(best, np.abs(test.z_scores(residuals, every)).max(axis=0), out=best)
    return z, drawn.ravel()


def _lightest(best: np.ndarray, critical: float) -> int:
    """The first recipe that does nearly as well as any, from recipes × contrasts of the best z."""
    strength = best.mean(axis=1) * (best.max(axis=1) >= critical)
    return int(np.argmax(MARGIN * strength >= strength.max()))


def _without_echoes(
    peaks: list[Peak],
    windows: Windows,
    values: np.ndarray,
    nulls: list[NullDistribution],
    outcome: Outcome,
) -> list[Peak]:
    """Where one class stands high, each of the others stands low against a rest that holds it."""
    kept: list[Peak] = []
    for peak in sorted(peaks, key=lambda peak: -peak.z):
        centre = windows.centres[peak.window]
        louder = [o.contrast for o in kept if o.sign != peak.sign and centre in o.foot]
        if len(nulls) > 1 and louder:
            compared = ~np.isin(outcome.cases, louder) | (outcome.cases == peak.contrast)
            own = nulls[peak.contrast].z_scores(values[[peak.window]], compared)[0]
            if peak.sign * own < OWN_Z:
                continue
        kept.append(peak)
    return kept


def _standardised(signal: np.ndarray, inside: np.ndarray, design: Design) -> RangeEffect:
    """A class's signal less the others', in standard deviations within the two."""
    known = ~np.isnan(signal)
    effect = EffectModel(Number(np.nan_to_num(signal)), design).effect(inside, known)
    deviation = centre_within(signal[known, None], 1 * inside[known], np.ones(known.sum())).std()
    deviation = max(deviation, 1e-3 * signal[known].std()) * np.sqrt(1 + 2 / design.n_units)
    value = effect.value / deviation
    error = np.hypot(effect.error / deviation, value / np.sqrt(2 * design.n_units))
    return effect._replace(value=value, error=error)
