"""
The full model is a sum of many small F¹-transforms, so it can show how each feature contributes to
a prediction. The nearest peer that also explains itself is the Explainable Boosting Machine (EBM)
of the interpret package. The [account of the papers](../reports/paper/README.md) compares the full
model with a random forest, a support vector machine, a neural network and other usual methods.
Eight of its 16 datasets helped to choose the model's default settings, which may flatter it there:
Adult, Balance, Climate, Ecoli, Heart, Red wine, Sonar and Thyroid.

### The full model against EBM

Both models run with their default settings on one thread, and get the same three folds. EBM is so
slow that it gets only the tables of fewer than 500 rows, out of the real tables with two classes in
the first section. The result therefore says nothing about larger tables.

*Accuracy* is the share of the rows that are put in the right class. Our lead is the mean difference
over the tables, with its 95% t interval in brackets, and it is positive where fuzzysift is better.
For the log loss, a probability below one in a million is raised to that. EBM's predictions and
times are kept in `benchmarks/.cache`.
"""

import warnings

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import log_loss

from benchmarks.cache import memory
from benchmarks.real_tables import CONFIRMATION, load
from benchmarks.rule_scores import own_risks
from fuzzysift import F1BoostClassifier
from fuzzysift.evaluation.statistics import paired_interval

OURS, PEER = "fuzzysift", "EBM"
SMALL_ROWS = 500


@memory.cache
def ebm_risks(table: str) -> tuple[np.ndarray, float]:
    from interpret.glassbox import ExplainableBoostingClassifier

    with warnings.catch_warnings(action="ignore"):
        return own_risks(ExplainableBoostingClassifier(random_state=0, n_jobs=1), table)


def our_risks(table: str) -> tuple[np.ndarray, float]:
    return own_risks(F1BoostClassifier(random_state=0), table)


def scores(table: str) -> dict[tuple[str, str], float]:
    y, found = load(table)[1], {}
    for method, (risks, seconds) in {OURS: our_risks(table), PEER: ebm_risks(table)}.items():
        found["Log loss", method] = log_loss(y, risks.clip(1e-6, 1 - 1e-6))
        found["Accuracy, %", method] = 100 * np.mean((risks > 0.5) == y)
        found["Seconds to fit", method] = seconds
    return found


def summary(each: pd.DataFrame) -> pd.DataFrame:
    def row(name, sign, digits, target):
        leads = sign * (each[name, OURS] - each[name, PEER])
        lead = "{0:+.{3}f} ({1:+.{3}f} to {2:+.{3}f})".format(*paired_interval(leads), digits)
        means = (f"{each[name, method].mean():.{digits}f}" for method in (OURS, PEER))
        return name, *means, f"{(leads > 0).sum()} of {len(leads)}", lead, target

    faster = gmean(each["Seconds to fit", PEER] / each["Seconds to fit", OURS])
    rows = [
        row("Log loss", -1, 3, "above 0"),
        row("Accuracy, %", 1, 1, "+1"),
        (*row("Seconds to fit", -1, 3, None)[:4], f"{faster:.0f} times faster", "50 times faster"),
    ]
    columns = ["Mean over the tables", OURS, PEER, "Tables on which ours is better", "Our lead"]
    return pd.DataFrame(rows, columns=[*columns, "Target"])


def measure() -> dict[str, pd.DataFrame]:
    tables = [table for table in CONFIRMATION if len(load(table)[1]) < SMALL_ROWS]
    our_risks(tables[0])  # Loading the kernels is no part of a fit.
    each = pd.DataFrame({table: scores(table) for table in tables}).T
    flat = each.round(4).set_axis([f"{method}: {name}" for name, method in each], axis=1)
    return {
        "The full model against EBM": summary(each),
        "Each small table": flat.reset_index(names="Table"),
    }
