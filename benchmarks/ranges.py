"""What the default selector finds beside the plain tests, and whether what it says is true.

Every rate is from 100 or more fresh tables, which `benchmarks/selection_cases.py` describes. Shifts
has 80 rows and 1,000 columns, of which 40 are 0.9 higher in one class. Pairs has 30 patients and
200 columns, of which 20 differ. Real tables take part if `FUZZYSIFT_REAL` names their folder. With
more than two classes, Kruskal and Wallis's test stands in for Wilcoxon's.

A trend is linear in a normal column, or in the logarithm of a skewed one. A step is at 0.3 in a
normal column. Both have 400 rows and nine columns of noise. The weak window covers a quarter of one
of 30 uniform columns, and its effect is given as a share of the true one, on the log scale for
ratios. Numbers have heavy tails. Survival times are tied, and censoring depends on a feature.

R's maxstat (Wilcoxon scores, Lausen and Schumacher's p-value) tries one cut in each of ten columns,
as shipped and with Bonferroni's correction. The weak step is 0.8 in log odds.
"""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks import selection_cases as cases
from benchmarks import wide_tables

RUNS, FIRST_SEED = 100, 7000
KINDS = ("classes", "number", "survival")
OMICS = ["cachexia", "gastric", "MTBLS90", "MTBLS404", "Golub", "ad_data", "NSBCD", "DBCD"]
WEAK_STEP = 0.8
R_MAXSTAT = """
if (!requireNamespace("maxstat", quietly = TRUE)) quit()
table <- read.csv(commandArgs(TRUE)[1])
for (run in split(table, table$run)) for (x in run[-(1:2)]) {
  rows <- data.frame(y = run$y, x)
  test <- maxstat::maxstat.test(y ~ x, rows, smethod = "Wilcoxon", pmethod = "Lau92")
  cat(test$p.value, test$estimate, "\\n")
}
"""


def fits(make_case, runs=RUNS, first_seed=FIRST_SEED):
    for seed in range(first_seed, first_seed + runs):
        case = make_case(seed)
        yield case, case.fit(seed)


def first_feature(fitted):
    """The first column's strongest range, from each fit that found one."""
    own = [selector.ranges_.query("feature == 'V1'").nlargest(1, "z") for _, selector in fitted]
    return pd.concat([each for each in own if len(each)])


def by_q_value(selector):
    return selector.verdicts_.groupby("feature", sort=False)["q_value"].min().to_numpy() <= 0.05


def discoveries(selector, p_values):
    """Ours and the plain test's, family-wise and then by false discovery rate."""
    p_values = np.nan_to_num(p_values, nan=1.0)
    plain = p_values <= 0.05 / len(p_values), stats.false_discovery_control(p_values) <= 0.05
    return np.array([selector.support_, plain[0], by_q_value(selector), plain[1]])


def power_rows():
    def t_test(case):
        return stats.ttest_ind(case.X[case.y == 1], case.X[case.y == 0]).pvalue

    def signed_ranks(case):
        return stats.wilcoxon(case.X[1::2] - case.X[::2]).pvalue

    for name, make, peer, test, target in (
        ("Shifts", cases.shifts, "t-test", t_test, "90%"),
        ("Pairs", cases.pairs, "signed ranks", signed_ranks, "85%"),
    ):
        found = np.array([discoveries(selector, test(case)) for case, selector in fits(make)])
        real, false = np.split(found, [len(make(0).planted)], axis=2)
        power, shares = real.mean(axis=(0, 2)), false.sum(axis=2) / np.maximum(found.sum(axis=2), 1)
        errors = {
            "Any false finding": false.any(axis=2)[:, :2],
            "Share of false findings": shares[:, 2:],
        }
        for place, (error, rates) in zip((0, 2), errors.items(), strict=True):
            yield {
                "Case": name,
                "Error": error,
                "Rate": f"{rates[:, 0].mean():.1%}",
                "Found": f"{power[place]:.0%}",
                "Peer": f"{peer}, {'Benjamini-Hochberg' if place else 'Bonferroni'}",
                "Peer's rate": f"{rates[:, 1].mean():.1%}",
                "Peer found": f"{power[place + 1]:.0%}",
                "Ratio": f"{power[place] / power[place + 1]:.0%}",
                "Target": target,
            }


def omics_counts():
    counts = {}
    for name in wide_tables.available(OMICS):
        X, y, _ = wide_tables.load(name)
        by_class = [X[y == label] for label in np.unique(y)]
        test = stats.mannwhitneyu if len(by_class) == 2 else stats.kruskal
        p_values = test(*by_class, nan_policy="omit").pvalue
        counts[name] = discoveries(cases.Case(X, y).fit(FIRST_SEED), p_values).sum(axis=1)
    columns = ["Default", "Wilcoxon, Bonferroni", "With `--fdr`", "Wilcoxon, Benjamini-Hochberg"]
    table = pd.DataFrame(counts | {"All": sum(counts.values())}, index=columns).T
    return table.reset_index(names="Table")


def shape_rows():
    for kind in KINDS:
        for name, make, target in (
            ("Trend", cases.trend, "at most 10%"),
            ("Skewed trend", partial(cases.trend, skewed=True), "at most 10%"),
            ("Step", cases.step, "70%, covered in 90%"),
        ):
            found = first_feature(fits(partial(make, kind=kind)))
            sharp = found[found["kind"] == "threshold"]
            low, high = (sharp[f"low_{end}"].fillna(sharp[f"high_{end}"]) for end in ("from", "to"))
            covered = ((low <= cases.STEP_EDGE) & (high >= cases.STEP_EDGE)).mean()
            yield {
                "Outcome": kind,
                "Case": name,
                "Found": f"{len(found) / RUNS:.0%}",
                "Called a threshold": f"{len(sharp) / RUNS:.0%}",
                "Called a window": f"{(found['kind'] == 'window').sum() / RUNS:.0%}",
                "Edge covered": f"{covered:.0%}" if name == "Step" else "–",
                "Target": target,
            }


def effect_rows():
    for kind in KINDS:
        scale, truth = (np.asarray if kind == "number" else np.log), cases.weak_window_effect(kind)
        for rows, runs in ((230, 2 * RUNS), (350, RUNS), (550, RUNS)):
            make = partial(cases.weak_window, kind=kind, rows=rows)
            found = first_feature(fits(make, runs, FIRST_SEED + 10 * rows))
            columns = ["effect", "effect_observed", "effect_low", "effect_high"]
            effect, observed, low, high = scale(found[columns].to_numpy().T) / truth
            yield {
                "Outcome": kind,
                "Rows": rows,
                "Found": f"{len(found) / runs:.0%} of {runs}",
                "As observed": f"{observed.mean():.0%}",
                "Corrected": f"{effect.mean():.0%}",
                "Covered": f"{np.mean((low <= 1) & (high >= 1)):.0%}",
                "Target": "80-120%, covered in 90%",
            }


def maxstat(tables):
    """Runs × columns × (p-value, cut), or None without R or the package."""
    if not shutil.which("Rscript"):
        return None
    frames = [pd.DataFrame(np.c_[0 * t.y + run, t.y, t.X]) for run, t in enumerate(tables)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "tables.csv"
        pd.concat(frames).rename(columns={0: "run", 1: "y"}).to_csv(path, index=False)
        command = ["Rscript", "-e", R_MAXSTAT, str(path)]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return np.array(output.split(), dtype=float).reshape(len(tables), -1, 2) if output else None


def one_cut_rows():
    def weak_step(seed):
        return cases.one_effect(seed, lambda x: WEAK_STEP * (x > cases.STEP_EDGE) - 0.3)

    def row(method, found, effects):
        return {
            "Method": method,
            "Step found": f"{found[:, 0].mean():.0%}",
            "Runs with a false feature": f"{found[:, 1:].any(axis=1).mean():.0%}",
            "Log odds ratio, of the true one": f"{np.mean(effects) / WEAK_STEP:.0%}",
        }

    fitted = list(fits(weak_step, RUNS, FIRST_SEED + 1000))
    found = np.array([selector.support_ for _, selector in fitted])
    yield row("default", found, np.log(first_feature(fitted)["effect"]))
    tables = [case for case, _ in fitted]
    if (tests := maxstat(tables)) is not None:
        crossed = [
            pd.crosstab(t.X[:, 0] > c, t.y) for t, c in zip(tables, tests[:, 0, 1], strict=True)
        ]
        effects = np.log([stats.fisher_exact(table).statistic for table in crossed])
        for method, level in (("maxstat", 0.05), ("maxstat, Bonferroni", 0.005)):
            found = tests[:, :, 0] <= level
            yield row(method, found, effects[found[:, 0]])


def measure():
    return {
        "Power beside the plain tests": pd.DataFrame(power_rows()),
        "Features found in real omics tables": omics_counts(),
        "Shapes": pd.DataFrame(shape_rows()),
        "The effect of a weak window": pd.DataFrame(effect_rows()),
        "One cut, beside R's maxstat": pd.DataFrame(one_cut_rows()),
    }
