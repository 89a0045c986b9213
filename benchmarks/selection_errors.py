"""False discoveries, recall and stability of feature selection.

Each run draws a new table, or a new shuffle of the labels, and seeds the selector anew. The
default gets 20 runs of every case. `.paper()` and BorutaPy (its README's settings, confirmed
features, raw columns) are far slower, so they get 3 runs of the main cases, on the same tables.
Only the default uses `groups`: the others have no way to.

A planted table has 400 rows and 100 uniform columns. Each of three intervals adds 3 to the log
odds of a class, which start at -2. Overlap is the intersection over union of the true interval
and the reported ranges that favour its class, averaged over the planted features that were found.
BorutaPy reports no ranges. Columns that are correlated with a planted one count neither way.
Patient tables have 40 patients and 50 columns of noise that is alike within a patient.

Stability is the Jaccard index between the feature sets of all pairs of five fits.
"""

from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory

from benchmarks import selection_cases as cases
from fuzzysift import FuzzyFeatureSelector
from fuzzysift.evaluation.baselines import plain_boruta
from fuzzysift.tables.catalogue import load

RUNS, SLOW_RUNS, FITS = 20, 3, 5
FIRST_SEED = 1000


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
    build = FuzzyFeatureSelector if method == "default" else FuzzyFeatureSelector.paper
    selector = build(random_state=seed).fit(case.X, case.y, case.groups)
    return selector.get_support(), selector.ranges_


def score(method, make_case):
    runs = RUNS if method == "default" else SLOW_RUNS
    false, found, overlaps = [], [], []
    for seed in range(FIRST_SEED, FIRST_SEED + runs):
        case = make_case(seed)
        support, ranges = select(method, case, seed)
        false.append(np.delete(support, [*range(len(case.planted)), *case.bystanders]).sum())
        for column, truth in enumerate(case.planted):
            found.append(support[column])
            if support[column] and ranges is not None and not np.isnan(truth[0]):
                own = ranges[ranges["feature"] == f"V{column + 1}"]
                overlaps.append(cases.overlap(own, *truth))
    return {
        "Runs": runs,
        "False features per run": f"{np.mean(false):.2f}",
        "Planted features found": f"{np.mean(found):.0%}" if found else "–",
        "Overlap": f"{np.mean(overlaps):.2f}" if overlaps else "–",
    }


def compare(contests):
    """`contests` holds a case's name, its maker, its target, and whether the slow methods run."""
    return pd.DataFrame(
        {"Case": name, "Method": method}
        | score(method, make_case)
        | {"Target": target if method == "default" else "–"}
        for name, make_case, target, everyone in contests
        for method in (("default", "`.paper()`", "BorutaPy") if everyone else ("default",))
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
    noise = [
        ("Sonar, shuffled labels", partial(shuffled, sonar), "≤ 0.25", True),
        ("WDBC, shuffled labels", partial(shuffled, wdbc), "≤ 0.25", True),
        ("Patients, 8 rows each", patients, "≤ 0.5", True),
        ("Patients, 1-24 rows each", partial(patients, design="unequal"), "≤ 0.5", False),
        ("Ill patients have fewer rows", partial(patients, design="uneven"), "≤ 0.5", False),
        ("Patients with both labels", partial(patients, design="mixed labels"), "≤ 0.5", False),
        ("Copied rows, no groups", cases.copied_rows, "–", False),
        ("Categories, gaps, ties, rare classes", cases.mixed_types, "–", False),
    ]
    narrow, wide = ((0.45, 0.55), (0.9, 1), (0, 0.1)), ((0.3, 0.7), (0.6, 1), (0, 0.5))
    signal = [
        ("Widths 0.2-0.25", planted, found, True),
        ("Widths 0.1", partial(planted, intervals=narrow), found, False),
        ("Widths 0.4-0.5", partial(planted, intervals=wide), found, False),
        ("Columns correlated at 0.8", partial(planted, correlation=0.8), found, False),
        ("Three classes", partial(planted, classes=3), found, True),
        ("Exclusive or, 10 columns", cases.interaction, "–", False),
        ("Exclusive or, 50 columns", partial(cases.interaction, columns=50), "–", False),
    ]
    repeats = [
        *stability("Sonar", sonar, "9 features, Jaccard 0.9"),
        *stability("WDBC", wdbc, "–"),
        *stability("SPECTF", load("spectf"), "–"),
    ]
    return {
        "Discoveries in noise": compare(noise).drop(columns=["Planted features found", "Overlap"]),
        "Planted ranges": compare(signal),
        "Stability of the default": pd.DataFrame(repeats),
    }
