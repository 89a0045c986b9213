"""
A *band* is a stretch of a spectrum that differs with the outcome. This section shows how often
fuzzysift finds bands that were planted, and how often it reports one where there is none.

A simulated study has 60 patients with 3 spectra each, and a spectrum has 400 points. The noise is
smooth along the axis, and half of its variance is shared by the spectra of one patient. Three
bell-shaped (Gaussian) bands are planted, of which one points down. Each is 14 points wide at half
its height. That height is 1.5 unless the case says otherwise, which means that the classes differ
at the band's centre by 1.5 standard deviations of a patient's mean spectrum. For a number or a
survival time, the bands follow a normally distributed score that also drives the outcome.

### Runs in which the bands were found correctly

Each case has 50 runs. A run is correct if every planted band holds the peak of a reported band with
the true direction, and at most one further band is reported. A *background* adds peaks that all
spectra share, a curved baseline 50 times as large as the noise, and a random factor of intensity.

The usual test takes each patient's mean spectrum and applies Welch's t test to every point, with
Holm's correction for the number of points. For a number, it tests the correlation with that number.
For survival, it tests the correlation with the martingale residual, which is a patient's observed
less expected number of events. Each stretch of neighbouring significant points counts as one band.

### False bands

No band is real in these cases, so one should be reported in at most 5% of the runs. The real
spectra are thinned to at most 250 points, and then their labels are shuffled between the samples.

### How often the 95% interval holds a band's true effect

The true effect is the one at the band's peak among 5,000 other simulated patients.
"""

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.stats import pearsonr, ttest_ind

from benchmarks.wide_tables import available, load
from fuzzysift.core.design import Design
from fuzzysift.core.outcome import Classes, Number, Survival, read_outcome
from fuzzysift.core.regression import fit_linear
from fuzzysift.selection.bands import find_bands
from fuzzysift.tables.preprocessing import further_recipes
from fuzzysift.tables.spectra import runs_of

PATIENTS, REPLICATES, POINTS, SPREAD = 60, 3, 400, 6
AXIS, WHOLE = np.arange(POINTS, dtype=float), [slice(0, POINTS)]
CENTRES, SIGNS = np.array([80, 200, 330]), np.array([1, -1, 1])
RUNS, NULL_RUNS, SHUFFLES = 50, 100, 200
CASES = {
    "Two classes": {},
    "Bands 1.5 times as high": {"height": 2.25},
    "Bands four times as high": {"height": 6},
    "Noise that is not smooth, bands of height 0.8": {"smooth": 0.1, "height": 0.8},
    "With a background": {"background": True},
    "With a background, bands twice as high": {"background": True, "height": 3},
    "A number with heavy tails, bands of height 2": {"kind": "number", "height": 2},
    "Survival with a third censored, bands of height 2.5": {"kind": "survival", "height": 2.5},
}


def bell(centres, spread):
    return np.exp(-(((AXIS - np.asarray(centres)[:, None]) / spread) ** 2) / 2)


def study(seed, kind="classes", height=1.5, smooth=5, background=False, patients=PATIENTS):
    """Spectra, their outcome and each one's patient."""
    rng, groups = np.random.default_rng(seed), np.repeat(np.arange(patients), REPLICATES)
    rows = len(groups)

    def noise(count):
        values = gaussian_filter1d(rng.normal(size=(count, POINTS)), smooth, mode="wrap")
        return values / values.std() / np.sqrt(1 + 1 / REPLICATES)

    score = np.arange(patients) % 2 if kind == "classes" else rng.normal(size=patients) / 2
    spectra = (noise(patients) + height * np.outer(score, SIGNS @ bell(CENTRES, SPREAD)))[groups]
    spectra += noise(rows)
    if background:
        curves = np.polynomial.legendre.legvander(np.linspace(-1, 1, POINTS), 2).T
        spectra += 20 * bell([40, 85, 150, 200, 260, 340], 7).sum(axis=0)
        spectra += 50 * (rng.normal(size=(patients, 3))[groups] + [5, 0, 0]) @ curves
        spectra *= rng.lognormal(0, 0.1, (rows, 1))
    if kind == "classes":
        return spectra, read_outcome(score[groups], kind), groups
    if kind == "number":
        return spectra, Number(np.exp(3 * score + rng.normal(size=patients) / 2)[groups]), groups
    time, censored = rng.exponential(np.exp(-6 * score)), rng.lognormal(1, 1, patients)
    return spectra, Survival((time < censored)[groups], np.fmin(time, censored)[groups]), groups


def ours(recipes, outcome, groups, seed=0):
    points = next(iter(recipes.values())).shape[1]
    return find_bands(recipes, np.arange(points), [slice(0, points)], outcome, Design(groups), seed)


def peer(spectra, outcome, groups):
    """Each band's peak and sign."""
    means = pd.DataFrame(spectra).groupby(groups).mean().to_numpy()
    outcome = outcome.take(np.unique(groups, return_index=True)[1])
    if isinstance(outcome, Classes):
        test = ttest_ind(means[outcome.codes == 1], means[outcome.codes == 0], equal_var=False)
    else:
        test = pearsonr(means, outcome.derivatives(np.zeros((1, len(means))))[0].T)
    order, passed = np.argsort(test.pvalue), np.zeros(POINTS, dtype=bool)
    passed[order] = np.minimum.accumulate(test.pvalue[order] <= 0.05 / np.arange(POINTS, 0, -1))
    peaks = np.array([a + test.pvalue[a:b].argmin() for a, b in runs_of(passed)], dtype=int)
    return peaks, np.sign(test.statistic[peaks])


def both(seed, **case):
    spectra, outcome, groups = study(seed, **case)
    table = ours(further_recipes(spectra, WHOLE), outcome, groups, seed).table
    signs = np.where(table["favours"].isin([1, "higher", "higher risk"]), 1, -1)
    return (table["peak"].to_numpy(), signs), peer(spectra, outcome, groups)


def is_right(peaks, signs):
    hits = (np.abs(peaks[:, None] - CENTRES) <= 2 * SPREAD) & (signs[:, None] == SIGNS)
    return bool(hits.any(axis=0).all() and len(peaks) <= len(CENTRES) + 1)


def planted(runs=RUNS):
    rates = {
        name: np.mean([[is_right(*each) for each in both(seed, **case)] for seed in range(runs)], 0)
        for name, case in CASES.items()
    }
    return (
        pd.DataFrame(rates, ["fuzzysift", "The usual test"])
        .T.map("{:.0%}".format)
        .reset_index(names="Case")
    )


def false_alarms(runs=NULL_RUNS, shuffles=SHUFFLES):
    alarms = {}
    for seed in range(runs):
        # The spectra hold no band, so any outcome may be set against them.
        spectra, _, groups = study(seed, height=0, background=seed % 2 == 1)
        recipes = further_recipes(spectra, WHOLE)
        for kind in ("classes", "number", "survival"):
            found = len(ours(recipes, study(runs + seed, kind)[1], groups, seed).table)
            alarms.setdefault(f"No bands: {kind}, half with a background", []).append(found > 0)
    for name in available(["saliva", "olive oil", "strawberry"]):
        X, y, groups = load(name)
        spectra = X.to_numpy()[:, :: 1 + X.shape[1] // 250]
        recipes = further_recipes(spectra, [slice(0, spectra.shape[1])])
        labels = y[np.unique(groups, return_index=True)[1]]
        for seed in range(shuffles):
            outcome = read_outcome(
                np.random.default_rng(seed).permutation(labels)[groups], "classes"
            )
            found = len(ours(recipes, outcome, groups, seed).table)
            alarms.setdefault(f"{name.capitalize()}, shuffled by sample", []).append(found > 0)
    alarms["All"] = np.concatenate(list(alarms.values()))
    rows = [(name, len(each), f"{np.mean(each):.1%}") for name, each in alarms.items()]
    return pd.DataFrame(rows, columns=["Case", "Runs", "Runs with a false band"])


def coverage(runs=RUNS):
    """The truth is the effect at the band's peak among 5,000 other patients."""
    rows = []
    for kind, height in ("classes", 1.0), ("classes", 2.25), ("number", 1.5), ("survival", 1.5):
        population, truth, _ = study(runs, kind, height, patients=5000)
        covered = []
        for seed in range(runs):
            spectra, outcome, groups = study(seed, kind, height)
            for band in ours({"none": spectra}, outcome, groups, seed).table.itertuples():
                signal = population[:, band.peak]
                if kind == "classes":
                    inside = truth.codes == band.favours
                    effect = (signal[inside].mean() - signal[~inside].mean()) / signal[inside].std()
                else:
                    upper = 1.0 * (signal > np.median(signal))[:, None]
                    effect = truth.effect(fit_linear(truth, upper).coefficients[0, 1])
                covered.append(band.effect_low <= effect <= band.effect_high)
        rows.append((kind.capitalize(), height, len(covered), f"{np.mean(covered):.0%}"))
    return pd.DataFrame(
        rows,
        columns=[
            "Outcome",
            "Height of the bands",
            "Bands found",
            "Intervals that hold the true effect",
        ],
    )


def measure():
    return {
        "Runs in which the bands were found correctly": planted(),
        "False bands": false_alarms(),
        "How often the 95% interval holds a band's true effect": coverage(),
    }
