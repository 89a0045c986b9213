"""
The *rule card*, `FuzzyRuleClassifier`, is a model of at most ten rules that can be worked out by
hand. This section shows how much accuracy that costs, and whether the card finds rules where there
are none.

### The card against other small models

The tables are the real ones with two classes from the first section, cut to 3,000 rows and dealt
into three folds. The card's default settings were chosen on other tables. Each peer is also held to
ten terms. FasterRisk gets yes/no columns that cut each feature at its deciles. FIGS and RuleFit
come from the imodels package. The lasso is a logistic regression whose penalty is chosen by
cross-validation. The full model is shown for comparison, and is not ranked.

The *calibration slope* is 1 if the predicted risks are as extreme as they should be. Below 1 they
are too extreme, and above 1 they are too cautious. Times are processor seconds on one thread.

### Tables of pure noise

Nothing in these tables predicts the outcome, so the card should be empty.

### Weak signals

These simulated tables do hold a signal. In a *trend*, the risk rises steadily with a column. In a
*window*, it is higher between two values of a column. For comparison, a logistic regression on all
columns is judged by its likelihood ratio test.

### The card for numbers and survival times

Each model is fitted on two thirds of a table, and is scored on the other third. *R²* is the share
of the number's variance that the model explains.

### Time and memory of fitting a card

The memory is the peak of a new process that generates the table and fits the card.
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
from scipy.special import logit
from scipy.stats import chi2
from sklearn.metrics import log_loss, roc_auc_score

from benchmarks import outcome_tables
from benchmarks.real_tables import CONFIRMATION, load
from benchmarks.rule_scores import FOLDS, MOST_ROWS, PEERS, folds_of, own_risks, peer_risks
from fuzzysift import (
    F1BoostClassifier,
    F1BoostRegressor,
    F1BoostSurvival,
    FuzzyRuleClassifier,
    FuzzyRuleRegressor,
    FuzzyRuleSurvival,
)
from fuzzysift.core.outcome import read_outcome
from fuzzysift.core.regression import fit_linear

CARD, FULL = "Rule card", "Full model"
SHUFFLES, RUNS = 10, 200


def scores(table: str, method: str) -> dict[str, float]:
    own = {CARD: FuzzyRuleClassifier(), FULL: F1BoostClassifier(random_state=0)}
    risks, seconds = own_risks(own[method], table) if method in own else peer_risks(method, table)
    y, folds, risks = load(table, MOST_ROWS)[1], folds_of(table), risks.clip(1e-6, 1 - 1e-6)
    areas = [roc_auc_score(y[folds == fold], risks[folds == fold]) for fold in range(FOLDS)]
    calibration = fit_linear(read_outcome(y, "classes"), logit(risks)[:, None])
    return {
        "auc": np.mean(areas),
        "log_loss": log_loss(y, risks),
        "slope": calibration.coefficients[0, 1],
        "seconds": seconds,
    }


def comparison() -> dict[str, pd.DataFrame]:
    methods = [CARD, FULL, *PEERS]
    for method in (CARD, FULL):  # Loads the kernels.
        scores(CONFIRMATION[0], method)
    found = {(table, one): scores(table, one) for table in CONFIRMATION for one in methods}
    by_table = pd.DataFrame(found).T.unstack()
    auc, loss, slope, seconds = (by_table[name][methods] for name in by_table.columns.unique(0))
    summary = {
        "Mean AUC": auc.mean().round(4),
        "Mean rank in AUC": auc.drop(columns=FULL).rank(axis=1, ascending=False).mean().round(2),
        "Mean log loss": loss.mean().round(4),
        "Mean rank in log loss": loss.drop(columns=FULL).rank(axis=1).mean().round(2),
        "Median calibration slope": slope.median().round(2),
        "Median seconds to fit": seconds.median().round(3),
        "Median time to fit, relative to the card's": seconds.div(seconds[CARD], axis=0)
        .median()
        .round(1),
    }
    summary = pd.DataFrame(summary).loc[methods].reset_index(names="Method")
    return {
        "The card against other small models": summary,
        "AUC on each table": auc.round(3).reset_index(names="Table"),
    }


def shuffled_tables():
    for table in CONFIRMATION:
        X, y = load(table, 1000)
        for seed in range(SHUFFLES):
            yield X, np.random.default_rng([seed, len(y), X.shape[1]]).permutation(y), {}


def simulated(rows=300, columns=10, share=0.4, groups=0, weighted=False):
    for seed in range(RUNS):
        rng = np.random.default_rng(seed)
        X, y = rng.lognormal(size=(rows, columns)), np.arange(rows) < share * rows
        options = {"sample_weight": X[:, 0]} if weighted else {}
        if groups:
            options["groups"] = owner = rng.integers(groups, size=rows)
            X, y = X[owner] + X / 10, owner < share * groups
        yield X, y, options


def noise() -> pd.DataFrame:
    cases = {
        "The real tables, labels shuffled": shuffled_tables(),
        "15 events in 300 rows": simulated(share=0.05),
        "60 rows × 500 columns": simulated(60, 500),
        "300 rows from 20 patients": simulated(groups=20),
        "Row weights that depend on a feature": simulated(weighted=True),
    }
    rows = []
    for case, tables in cases.items():
        none = [FuzzyRuleClassifier().fit(X, y, **options).rules_.empty for X, y, options in tables]
        rows.append((case, len(none), f"{np.mean(none):.1%}"))
    return pd.DataFrame(rows, columns=["Case", "Runs", "Runs without a rule"])


def power() -> pd.DataFrame:
    """The plain test is the likelihood ratio of a logistic regression on all columns."""

    cases = {
        "One weak trend": lambda X: 0.45 * X[:, 0],
        "Ten fainter trends": lambda X: 0.15 * X[:, :10].sum(axis=1),
        "A window": lambda X: 1.0 * (np.abs(X[:, 0]) < 0.7),
        "Three clear trends": lambda X: X[:, :3].sum(axis=1),
    }
    rows = []
    for case, log_odds in cases.items():
        runs = []
        for seed in range(RUNS // 2):
            rng = np.random.default_rng(seed)
            X = rng.normal(size=(300, 20))
            y = rng.logistic(size=300) < log_odds(X)
            card, outcome = FuzzyRuleClassifier().fit(X, y).model_, read_outcome(y, "classes")
            gain = fit_linear(outcome, X[:, :0]).loss - fit_linear(outcome, X).loss
            idle = [log_odds(np.eye(20)[[at]] * 9) == log_odds(0 * X[:1]) for at in card.columns]
            runs.append((bool(card.rules), chi2.sf(2 * gain, 20) < 0.05, np.sum(idle)))
        found, plain, idle = np.mean(runs, axis=0)
        rows.append((case, f"{found:.0%}", f"{plain:.0%}", round(idle, 2)))
    headings = [
        "Runs in which the card has a rule",
        "Runs in which logistic regression has p < 0.05",
        "Columns without an effect on the card, on average",
    ]
    return pd.DataFrame(rows, columns=["Signal in 300 rows × 20 columns", *headings])


def other_outcomes() -> pd.DataFrame:
    kinds = {
        "number": ("R²", outcome_tables.NUMBER_CONFIRMATION, FuzzyRuleRegressor, F1BoostRegressor),
        "survival": (
            "C-index",
            outcome_tables.SURVIVAL_CONFIRMATION,
            FuzzyRuleSurvival,
            F1BoostSurvival,
        ),
    }
    rows = []
    for kind, (metric, tables, *estimators) in kinds.items():
        found, covered = [], []
        for table in tables:
            X, y = (part[:MOST_ROWS] for part in outcome_tables.load(kind, table))
            test = np.random.default_rng(0).permutation(len(X)) % FOLDS == 0
            models = [one(random_state=0).fit(X[~test], y[~test]) for one in estimators]
            found.append([model.score(X[test], y[test]) for model in models])
            if kind == "number":
                covered.append(y[test].between(*models[0].predict_interval(X[test]).T).mean())
        inside = f"{np.mean(covered):.1%}" if covered else None
        rows.append((kind, len(tables), f"Mean {metric}", *np.mean(found, axis=0).round(3), inside))
    headings = ["Outcome", "Tables", "Score", CARD, FULL]
    return pd.DataFrame(rows, columns=[*headings, "True values inside the card's 90% intervals"])


def timed_fit(shape: tuple[int, int]) -> tuple[str, float, float]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape)
    y = rng.logistic(size=len(X)) < X[:, :12].sum(axis=1)
    FuzzyRuleClassifier().fit(X[:300, :12], y[:300])
    start = time.process_time()
    FuzzyRuleClassifier().fit(X, y)
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{shape[0]:,} × {shape[1]:,}", round(seconds, 2), round(peak * 1024 / 1e9, 2)


def scale() -> pd.DataFrame:
    shapes = [(1000, 20), (10_000, 20), (100_000, 20), (1_000_000, 20), (500, 20_000)]
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        rows = list(fresh.map(timed_fit, shapes))
    return pd.DataFrame(rows, columns=["Rows × columns", "Seconds to fit", "Peak memory, GB"])


def measure() -> dict[str, pd.DataFrame]:
    return comparison() | {
        "Tables of pure noise": noise(),
        "Weak signals": power(),
        "The card for numbers and survival times": other_outcomes(),
        "Time and memory of fitting a card": scale(),
    }
