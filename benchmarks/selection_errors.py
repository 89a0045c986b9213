"""
The *selector*, `FuzzyFeatureSelector`, reports the features that matter for the outcome. This
section shows how often it reports a feature that does not matter (a *false discovery*), what share
of the real ones it finds (its *recall*), and whether it gives the same answer twice.

Each run draws a new table, or shuffles a real table's labels anew, and gives the selector a new
random seed. The default method gets 100 runs of every case, so a true rate of 5% shows as 9% or
less 19 times in 20. Only this method is told of groups, sites and covariates.

Where there are two classes, Wilcoxon's rank-sum test gets the same tables. It has *Bonferroni's
correction*, which divides the 5% level by the number of columns. The published method (`.paper()`)
and BorutaPy are far slower, so they get only the first three runs of the main cases. BorutaPy has
the settings of its README and the raw columns, and only the features that it confirms are counted.

### False discoveries in pure noise

No feature matters in these tables, so a false one should be reported in at most 5% of the runs. The
tables of patients have 40 patients and 50 columns of noise, which is alike in the rows of one
patient. The outcome is a class unless the case says otherwise. An outcome that is a number has
heavy tails, which means frequent outliers. Survival times are often tied, and their censoring
depends on a feature. `benchmarks/selection_cases.py` describes the other tables.

### Finding ranges that were planted

To *plant* a range is to simulate a table in which that range is known to matter. The first five
cases have 400 rows and 100 columns, whose values are spread evenly from 0 to 1. The log odds of a
class start at -2, and each of three planted ranges adds 3 to them. A column that is correlated with
a planted one counts neither as found nor as false. In the last case, the class depends on whether
two columns have the same sign, so neither column shows anything alone.

The *overlap* compares the true range with the reported ranges that favour its class. It is the
length that they share, divided by the length that they cover together, so 1 is a perfect match. It
is averaged over the planted features that were found. BorutaPy reports no ranges.

### Stability on Sonar

The default method is fitted five times on one table, and each pair of fits is compared. Their
*agreement* is the Jaccard index: the number of features that both report, divided by the number
that either reports.
"""

from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from benchmarks import selection_cases as cases
from benchmarks.cache import memory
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


@memory.cache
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


def stability(table):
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
            "The fits differ in their": varied,
            "Fewest features found": min(map(len, sets)),
            "Mean agreement": f"{np.mean(indices):.2f}",
            "Lowest agreement": f"{min(indices):.2f}",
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
        ("Patients with rows in both classes", partial(patients, design="mixed labels"), ALONE),
        ("Copied rows, with no groups named", cases.copied_rows, ALONE),
        ("Categories, missing values, ties and rare classes", cases.mixed_types, ALONE),
        ("One row of each class from every patient", partial(cases.pairs, shifted=0), ALONE),
        ("Five large groups with both classes", partial(cases.years, real=False), ALONE),
        ("Six patients, two tissues, 20 replicates", cases.tissues, ALONE),
        ("Skewed and tied columns, 5% prevalence", awkward, QUICK),
        ("Markers that only reflect age", markers, QUICK),
        ("The same, with a curved effect of age and some ages missing", curved, ALONE),
        ("Sites that differ in features and outcome", cases.centres, QUICK),
        *(
            (f"{kind.capitalize()}: {name}", partial(make, kind=kind), ALONE)
            for kind in ("number", "survival")
            for name, make in (
                ("skewed and tied columns", awkward),
                ("markers that only reflect age", curved),
                ("sites that differ", cases.centres),
            )
        ),
    ]
    narrow, wide = ((0.45, 0.55), (0.9, 1), (0, 0.1)), ((0.3, 0.7), (0.6, 1), (0, 0.5))
    signal = [
        ("Ranges 0.2 to 0.25 wide", planted, EVERYONE, found),
        ("Ranges 0.1 wide", partial(planted, intervals=narrow), QUICK, found),
        ("Ranges 0.4 to 0.5 wide", partial(planted, intervals=wide), ALONE, found),
        ("Columns correlated at 0.8", partial(planted, correlation=0.8), ALONE, found),
        ("Three classes", partial(planted, classes=3), ALONE, found),
        ("A trend and a window among markers of age", cases.age, ALONE, "90% found"),
        (
            "The same, with a curved effect of age",
            partial(cases.age, curved=True),
            ALONE,
            "90% found",
        ),
        ("Classes that differ within five large groups", cases.years, ALONE),
        ("Two of 100 columns that matter only together", cases.together, EVERYONE, "90% found"),
    ]
    others = {"WDBC": wdbc, "SPECTF": load("spectf")}
    repeats = [{"Table": name} | row for name, table in others.items() for row in stability(table)]
    return {
        "False discoveries in pure noise": compare(noise).drop(
            columns=["Planted features found", "Overlap", "Target"]
        ),
        "Finding ranges that were planted": compare(signal),
        "Stability on Sonar": pd.DataFrame(stability(sonar)).assign(
            Target="9 features, agreement 0.9"
        ),
        "Stability on other tables": pd.DataFrame(repeats),
    }
