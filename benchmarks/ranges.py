"""
This section compares what the default selector finds with what the usual statistical tests find.
It also checks the shapes and effects that the selector reports. Every rate comes from 100 or more
newly simulated tables, which `benchmarks/selection_cases.py` describes. An outcome that is a number
has heavy tails. Survival times are often tied, and their censoring depends on a feature.

### Power beside the usual tests

*Power* is the share of the real effects that a method finds. The unpaired tables have 80 rows and
1,000 columns, of which 40 are 0.9 standard deviations higher in one class. The paired tables have
two rows from each of 30 patients and 200 columns, of which 20 differ between the classes.

By default the selector holds the chance of any false finding to 5%, as Bonferroni's correction
does. With `--fdr`, it holds the expected share of false findings to 5%, as Benjamini and Hochberg's
procedure does.

### Features found in real omics tables

These are real tables of metabolites, proteins and gene expression, so it is not known which
features truly matter. The counts are totals over the tables. With more than two classes, Kruskal
and Wallis's test stands in for Wilcoxon's.

### Telling a trend from a step

A smooth trend should not be reported as a threshold or a window, because a reader would take its
edge for a cut-off. The trend here is a straight line in a normally distributed column, or in the
logarithm of a skewed one. The step lies at 0.3 in a normally distributed column. Each table has 400
rows, and nine further columns of noise.

### The size of a weak effect

A weak effect is found mostly when chance has exaggerated it, so the selector corrects its estimate.
Here a weak window covers a quarter of one of 30 evenly spread columns. The estimates are given as a
share of the true effect, so 100% is right. Odds ratios and hazard ratios are compared on the log
scale. The intervals are the reported 95% intervals.

### Finding one cut-off, beside R's maxstat

One of ten columns has a weak step of 0.8 in the log odds. R's maxstat package looks for the best
cut-off in each column, with Wilcoxon scores and Lausen and Schumacher's p-value. It is shown as it
comes, and with Bonferroni's correction for the ten columns.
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
        ("Unpaired", cases.shifts, "t-test", t_test, "90%"),
        ("Paired", cases.pairs, "signed-rank test", signed_ranks, "85%"),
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
                "Error that is held to 5%": error,
                "Our error rate": f"{rates[:, 0].mean():.1%}",
                "Our power": f"{power[place]:.0%}",
                "Usual test": f"{peer}, {'Benjamini-Hochberg' if place else 'Bonferroni'}",
                "Its error rate": f"{rates[:, 1].mean():.1%}",
                "Its power": f"{power[place + 1]:.0%}",
                "Our power, relative to its power": f"{power[place] / power[place + 1]:.0%}",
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
    columns = [
        "Our default",
        "Wilcoxon, Bonferroni",
        "Ours with `--fdr`",
        "Wilcoxon, Benjamini-Hochberg",
    ]
    table = pd.DataFrame(counts, index=columns).T
    return {
        "Features found in real omics tables": pd.DataFrame(
            [{"Tables": len(table), **table.sum()}]
        ),
        "Features found in each omics table": table.reset_index(names="Table"),
    }


def shape_rows():
    for kind in KINDS:
        for name, make, target in (
            ("Trend", cases.trend, "at most 10% called a threshold or window"),
            (
                "Skewed trend",
                partial(cases.trend, skewed=True),
                "at most 10% called a threshold or window",
            ),
            ("Step", cases.step, "70% called a threshold, 90% hold the edge"),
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
                "Thresholds whose 95% interval holds the true edge": f"{covered:.0%}"
                if name == "Step"
                else "–",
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
                "Runs in which it was found": f"{len(found) / runs:.0%} of {runs}",
                "Estimate before correction": f"{observed.mean():.0%}",
                "Estimate after correction": f"{effect.mean():.0%}",
                "Intervals that hold the true effect": f"{np.mean((low <= 1) & (high >= 1)):.0%}",
                "Target": "estimate 80-120%, 90% hold the effect",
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
            "Log odds ratio, as a share of the true one": f"{np.mean(effects) / WEAK_STEP:.0%}",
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
        "Power beside the usual tests": pd.DataFrame(power_rows()),
        **omics_counts(),
        "Telling a trend from a step": pd.DataFrame(shape_rows()),
        "The size of a weak effect": pd.DataFrame(effect_rows()),
        "Finding one cut-off, beside R's maxstat": pd.DataFrame(one_cut_rows()),
    }
