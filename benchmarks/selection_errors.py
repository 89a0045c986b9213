"""False discoveries, recall and stability of feature selection.

Each run draws a new table, or a new shuffle of the labels, and seeds the selector anew. The
default gets 100 runs of every case, so a true rate of 5% shows as 9% or less 19 times in 20.
Wilcoxon's test, with Bonferroni's correction, gets the same tables where there are two classes.
`.paper()` and BorutaPy (its README's settings, confirmed features, raw columns) are far slower, so
they get the first 3 of the main cases. Only the default uses groups, sites and covariates.

A planted table has 400 rows and 100 uniform columns. Each of three intervals adds 3 to the log
odds of a class, which start at -2. Overlap is the intersection over union of the true interval
and the reported ranges that favour its class, averaged over the planted features that were found.
BorutaPy reports no ranges. Columns that are correlated with a planted one count neither way.
Patient tables have 40 patients and 50 columns of noise that is alike within a patient.
`benchmarks/selection_cases.py` describes the other tables. Numbers have heavy tails. Survival
times are tied, and their censoring depends on a feature.

Stability is the Jaccard index between the feature sets of all pairs of five fits.
"""

from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from scipy.stats import mannwhitneyu

from benchmarks import selection_cases as cases
from fuzzysift import FuzzyFeatureSelector
from fuzzysift.evaluation.baselines import plain_boruta
from fuzzysift.tables.catalogue import load

RUNS, SLOW_RUNS, FITS = 100, 3, 5
FIRST_SEED = 5000
ALONE, QUICK = ("default",), ("default", "Wilcoxon")
EVERYONE = (*QUICK, "`.paper()`", "BorutaPy")


def shuffled(table, seed):
    labels = np.random.default_rng(seed).permutation(table.labels.factorize()[0])
    return cases.Case(table.features.to_numpy(), labels)


@Memory(Path(__file__).parent / ".cache", verbose=0).cache
def boruta_support(X, y, seed):
    return plain_boruta(seed, 1).fit(X, y).support_


def select(method, case, seed):
    """The mask of selected features, and the ranges if the method has any."""
    if method == "BorutaPy":
        return boruta_support(case.X, case.y, seed), None
    if method == "Wilcoxon":
        p_values = mannwhitneyu(case.X[case.y == 1], case.X[case.y == 0]).pvalue
        return p_values <= 0.05 / len(p_values), None
    if method == "default":
        selector = case.fit(seed)
    else:
        selector = FuzzyFeatureSelector.paper(random_state=seed).fit(case.X, case.y)
    return selector.get_support(), selector.ranges_


def score(method, make_case):
    runs = RUNS if method in QUICK else SLOW_RUNS
    false, found, overlaps = [], [], []
    for seed in range(FIRST_SEED, FIRST_SEED + runs):
        case = make_case(seed)
        support, ranges = select(method, case, seed)
        false.append(case.false_features(support))
        for column, truth in enumerate(case.planted):
            found.append(support[column])
            if support[column] and ranges is not None and not np.isnan(truth[0]):
                own = ranges[ranges["feature"] == f"V{column + 1}"]
                overlaps.append(cases.overlap(own, *truth))
    return {
        "Runs": runs,
        "Runs with a false feature": f"{np.mean(np.greater(false, 0)):.0%}",
        "False features per run": f"{np.mean(false):.2f}",
        "Planted features found": f"{np.mean(found):.0%}" if found else "–",
        "Overlap": f"{np.mean(overlaps):.2f}" if overlaps else "–",
    }


def compare(contests):
    """`contests` holds a case's name, its maker, the methods that run, and any target."""
    return pd.DataFrame(
        {"Case": name, "Method": method}
        | score(method, make_case)
        | {"Target": target[0] if target and method == "default" else "–"}
        for name, make_case, methods, *target in contests
        for method in methods
    )


def stability(name, table, target):
    X, y = table.features, table.labels

    def fit(varied, seed):
        rng = np.random.default_rng(seed)
        rows = rng.permutation(len(X)) if varied == "row orders" else slice(None)
        columns = rng.permutation(X.shape[1]) if varied == "column orders" else slice(None)
        selector = FuzzyFeatureSelector(random_state=seed).fit(X.iloc[rows, columns], y.iloc[rows])
        return set(selector.get_feature_names_out())

    for varied in ("seeds", "row orders", "column orders"):
        first = FIRST_SEED + len(varied) * FITS
        sets = [fit(varied, seed) for seed in range(first, first + FITS)]
        indices = [len(a & b) / max(len(a | b), 1) for a, b in combinations(sets, 2)]
        yield {
            "Table": name,
            "Between": varied,
            "Fewest features": min(map(len, sets)),
            "Mean Jaccard": f"{np.mean(indices):.2f}",
            "Lowest Jaccard": f"{min(indices):.2f}",
            "Target": target,
        }


def measure():
    sonar, wdbc = load("sonar"), load("wdbc")
    planted, patients, found = cases.planted, cases.patients, "95% found, overlap 0.85"
    markers, awkward = partial(cases.age, real=False), cases.awkward_noise
    curved = partial(markers, curved=True, gaps=0.1)
    noise = [
        ("Sonar, shuffled labels", partial(shuffled, sonar), EVERYONE),
        ("WDBC, shuffled labels", partial(shuffled, wdbc), QUICK),
        ("Patients, 8 rows each", patients, EVERYONE),
        ("Patients, 1-24 rows each", partial(patients, design="unequal"), ALONE),
        ("Ill patients have fewer rows", partial(patients, design="uneven"), ALONE),
        ("Patients with both labels", partial(patients, design="mixed labels"), ALONE),
        ("Copied rows, no groups", cases.copied_rows, ALONE),
        ("Categories, gaps, ties, rare classes", cases.mixed_types, ALONE),
        ("Pairs", partial(cases.pairs, shifted=0), ALONE),
        ("Five large groups with both classes", partial(cases.years, real=False), ALONE),
        ("Six patients, two tissues, 20 replicates", cases.tissues, ALONE),
        ("Skewed and tied columns, 5% prevalence", awkward, QUICK),
        ("Markers that follow age", markers, QUICK),
        ("The same, curved effect and gaps in age", curved, ALONE),
        ("Sites", cases.centres, QUICK),
        *(
            (f"{kind.capitalize()}: {name}", partial(make, kind=kind), ALONE)
            for kind in ("number", "survival")
            for name, make in (
                ("skew and ties", awkward),
                ("age", curved),
                ("sites", cases.centres),
            )
        ),
    ]
    narrow, wide = ((0.45, 0.55), (0.9, 1), (0, 0.1)), ((0.3, 0.7), (0.6, 1), (0, 0.5))
    signal = [
        ("Widths 0.2-0.25", planted, EVERYONE, found),
        ("Widths 0.1", partial(planted, intervals=narrow), QUICK, found),
        ("Widths 0.4-0.5", partial(planted, intervals=wide), ALONE, found),
        ("Columns correlated at 0.8", partial(planted, correlation=0.8), ALONE, found),
        ("Three classes", partial(planted, classes=3), ALONE, found),
        ("A trend and a window among markers of age", cases.age, ALONE, "90% found"),
        ("The same, curved effect of age", partial(cases.age, curved=True), ALONE, "90% found"),
        ("Shifts within five large groups", cases.years, ALONE),
        ("Exclusive or, 100 columns", cases.together, EVERYONE, "90% found"),
    ]
    repeats = [
        *stability("Sonar", sonar, "9 features, Jaccard 0.9"),
        *stability("WDBC", wdbc, "–"),
        *stability("SPECTF", load("spectf"), "–"),
    ]
    return {
        "Discoveries in noise": compare(noise).drop(
            columns=["Planted features found", "Overlap", "Target"]
        ),
        "Planted ranges": compare(signal),
        "Stability of the default": pd.DataFrame(repeats),
    }
