"""
The report gives each score with a 95% interval. This section measures the *coverage* of those
intervals, which is how often they hold the true value. The target is at least 92%. Each case
simulates many cohorts from a known population, with fixed random seeds, and takes the true value
from one very large cohort. [The report's page](report.md) explains the scores.

The constants in the intervals' formulas were settled on these same cases. The hardest case is the
difference in log loss between two models of pure noise. With few groups, the intervals are far
wider than they need to be.

### Coverage in an external cohort

Here a finished model is scored on new patients. A cell such as "96 (94, 1.06)" says that our
interval held the true value in 96% of the cohorts, that the textbook interval did so in 94%, and
that ours was 1.06 times as wide at the median. Cohorts in which a score is undefined are left out.

The textbook interval treats all rows as independent. It is Wilson's for a proportion, DeLong's for
the AUC and the normal interval for the rest. The band around the calibration curve and the net
benefit are each checked at three points, and the worst point is shown. PPV and NPV are the positive
and negative predictive values.

### Verdicts in an external cohort

A *verdict* says that one of two models is better, judged by their difference on the same rows. Two
equally good models should be told apart in at most 5% of the cohorts, and a better one should be
recognised as often as possible. Each cell gives our rate in per cent and, in brackets, that of the
textbook interval.

### Coverage in cross-validation

Here a logistic regression with a ridge penalty is cross-validated on five folds, twice over. The
true value is the mean score of those ten fits on new rows. The cells read as above. For a
difference between two models, the textbook interval is that of Nadeau and Bengio's corrected t test
on the folds.

### Verdicts in cross-validation

The better method has one more informative feature than its rival, and two equally good methods each
lack a different one. Their fits to any one table still differ a little, and the interval is for
that difference. So the rate at which equal methods are told apart is an upper bound on the false
verdicts. In the case of noise, every verdict is false. The rates in brackets are those of Nadeau
and Bengio's test.
"""

from collections import defaultdict
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit, softmax

from fuzzysift.core.design import assign_folds
from fuzzysift.core.outcome import Classes
from fuzzysift.core.regression import fit_linear
from fuzzysift.evaluation.calibration import calibration_curve
from fuzzysift.evaluation.decisions import at_threshold, net_benefit
from fuzzysift.evaluation.intervals import Estimate, Proportion
from fuzzysift.evaluation.measures import METRICS, choice_for
from fuzzysift.evaluation.predictions import Predictions
from fuzzysift.evaluation.statistics import Interval, resampled_interval

COHORTS, STUDIES, POPULATION = 1000, 400, 1_000_000
FOLDS, REPEATS = 5, 2
RATES = ("sensitivity", "specificity", "ppv", "npv")
VERDICTS = {
    "false": "equal models told apart",
    "power": "better model recognised",
    "better than guessing": "found better than guessing",
}


class Cohort(NamedTuple):
    """A marker is normal, `separation` higher in events, with `shared` of its variance by group."""

    groups: int
    rows_each: int = 1
    prevalence: float = 0.3
    separation: float = 1.2
    shared: float = 0.0
    one_label: bool = False  # Whether a group's rows all have the same class.
    uneven: bool = False
    classes: int = 2

    def draw(self, rng: np.random.Generator, groups: int = 0) -> list[Predictions]:
        """A calibrated model, another that is as good, and a worse one."""
        groups = groups or self.groups
        sizes = np.full(groups, self.rows_each)
        if self.uneven:
            sizes = rng.geometric(1 / self.rows_each, groups)
        units = np.repeat(np.arange(groups), sizes)
        shares = np.full(self.classes, (1 - self.prevalence) / (self.classes - 1))
        shares[-1] = self.prevalence
        codes = rng.choice(self.classes, len(units), p=shares)
        codes = codes[np.cumsum(sizes) - 1][units] if self.one_label else codes
        outcome = Classes(codes, np.arange(self.classes), 1 if self.classes == 2 else None)

        def noise() -> np.ndarray:
            own, common = (rng.normal(size=(n, self.classes)) for n in (len(units), groups))
            return np.sqrt(1 - self.shared) * own + np.sqrt(self.shared) * common[units]

        common, models = noise(), []
        for strength in np.array([1, 1, 0.75]) * self.separation / np.sqrt(2):
            marker = strength * np.eye(self.classes)[codes] + 0.9 * common + np.sqrt(0.19) * noise()
            values = softmax(strength * marker + np.log(shares), axis=1)
            models.append(Predictions.of_cohort(outcome, values, values.argmax(axis=1), units))
        return models


class Training(NamedTuple):
    """Normal features, of which the first three bear on the log odds by `effect` each."""

    groups: int
    features: int
    effect: float
    prevalence: float = 0.4
    rows_each: int = 1

    def draw(self, rng: np.random.Generator, groups: int) -> tuple[np.ndarray, Classes, np.ndarray]:
        X = rng.normal(size=(groups, self.features))
        risks = expit(logit(self.prevalence) + self.effect * X[:, :3].sum(axis=1))
        units = np.repeat(np.arange(groups), self.rows_each)
        codes = (rng.random(groups) < risks).astype(np.int64)[units]
        X = X[units] + (self.rows_each > 1) * 0.5 * rng.normal(size=(len(units), self.features))
        return X, Classes(codes, np.arange(2), 1), units


COHORT_CASES = {
    "300 rows": Cohort(300),
    "40 rows": Cohort(40),
    "500 rows, 10 events": Cohort(500, prevalence=0.02),
    "200 rows, 99% predicted correctly": Cohort(200, separation=4.6),
    "6 groups of 33 rows": Cohort(6, 33, shared=0.5),
    "6 groups of 33 rows, one class in each": Cohort(6, 33, 0.5, 2.0, 0.7, one_label=True),
    "The same, 97% predicted correctly": Cohort(6, 33, 0.5, 3.8, 0.7, one_label=True),
    "20 groups of uneven size, one class in each": Cohort(20, 10, 0.4, 1.5, 0.7, True, uneven=True),
    "100 groups of 3 unrelated rows": Cohort(100, 3),
    "200 rows, 4 classes, the rarest 3%": Cohort(200, 1, 0.03, 2.0, classes=4),
}
TRAINING_CASES = {
    "200 rows of noise": Training(200, 10, 0.0),
    "200 rows, 5 features": Training(200, 5, 0.8),
    "100 rows, 40 features": Training(100, 40, 0.8),
    "400 rows, 16 events": Training(400, 5, 0.6, 0.025),
    "12 groups of 10 rows": Training(12, 5, 1.5, 0.5, 10),
}


def plain(estimate: Estimate) -> tuple[float, float]:
    """From an estimate in which every row is a unit."""
    z, value = 1.96, estimate.value
    if isinstance(estimate, Proportion):
        n = estimate.rows
        centre = (n * value + z**2 / 2) / (n + z**2)
        margin = z * np.sqrt(n * value * (1 - value) + z**2 / 4) / (n + z**2)
        return centre - margin, centre + margin
    margin = z * np.sqrt(estimate.least_variance or np.sum(estimate.influence.mean(axis=0) ** 2))
    return value - margin, value + margin


def ungrouped(predictions: Predictions) -> Predictions:
    p = predictions
    return Predictions(p.outcome, p.values, p.calls, p.rows, p.rows, p.splits, p.repeats)


def scorers(outcome: Classes, cut: float) -> dict[str, Callable[[Predictions], Estimate]]:
    chosen: dict = {name: METRICS[name] for name in choice_for(outcome).overall}
    if outcome.positive is not None:
        chosen |= {name: lambda p, name=name: METRICS[name](at_threshold(p, cut)) for name in RATES}
        for ratio in (0.5, 1, 2):
            risk = expit(logit(cut) + np.log(ratio))
            chosen[f"net_benefit {ratio}"] = lambda p, risk=risk: net_benefit(p, risk)
    return chosen


class Tally:
    def __init__(self) -> None:
        self.trials: dict[str, list[tuple[float, ...]]] = defaultdict(list)

    def add(self, name: str, truth: float, ours: tuple, theirs: tuple = (np.nan, np.nan)) -> None:
        if not np.isnan([truth, *ours]).any():
            width = theirs[1] - theirs[0]
            ratio = (ours[1] - ours[0]) / width if width else np.nan
            covered = (low - 1e-9 <= truth <= high + 1e-9 for low, high in (ours, theirs))
            self.trials[name].append((*covered, ratio))

    def score(self, model: Predictions, chosen: dict, truths: dict[str, float]) -> None:
        rows = ungrouped(model)
        for name, scorer in chosen.items():
            self.add(name, truths[name], scorer(model).interval()[1:], plain(scorer(rows)))

    def cells(self) -> dict[str, str]:
        cells = {}
        for name, trials in sorted(self.trials.items(), key=lambda t: -np.mean(t[1], axis=0)[0]):
            ours, theirs, ratios = np.array(trials).T
            cell = f"{100 * ours.mean():.0f}"
            if not np.isnan(ratios).all():
                cell += f" ({100 * theirs.mean():.0f}, {np.nanmedian(ratios):.2f})"
            cells[name.split()[0]] = cell
        return {name: cells[name] for name in dict.fromkeys(n.split()[0] for n in self.trials)}


def rates(verdicts: dict[str, list[tuple[bool, bool]]]) -> dict[str, str]:
    shares = {name: 100 * np.mean(found, axis=0) for name, found in verdicts.items()}
    return {name: f"{ours:.0f} ({theirs:.0f})" for name, (ours, theirs) in shares.items()}


def cohort_case(case: Cohort, cohorts: int = COHORTS) -> tuple[Tally, dict]:
    rng, tally, verdicts = np.random.default_rng(0), Tally(), defaultdict(list)
    everyone, _, worse = case.draw(rng, POPULATION * cohorts // COHORTS // min(case.rows_each, 10))
    chosen = scorers(everyone.outcome, case.prevalence)
    truths = {name: scorer(everyone).value for name, scorer in chosen.items()}
    compared = choice_for(everyone.outcome).compared
    leads = {name: truths[name] - METRICS[name](worse).value for name in compared}
    for _ in range(cohorts):
        models = case.draw(rng)
        tally.score(models[0], chosen, truths)
        if case.classes == 2 and len(curve := calibration_curve(models[0])):
            for point in (5, 20, 34):
                at = curve.iloc[min(point, len(curve) - 1)]
                tally.add(f"calibration_band {point}", at["predicted"], (at["low"], at["high"]))
        for name in compared:
            ours = [METRICS[name](model) for model in models]
            rows = [METRICS[name](ungrouped(model)) for model in models]
            for kind, rival, truth in (("false", 1, 0.0), ("power", 2, leads[name])):
                lead = ours[0].minus(ours[rival])
                influence = rows[0].influence - rows[rival].influence
                theirs = plain(Estimate(lead.mean, influence, 0))
                verdicts[f"{name}, {kind}"].append(tuple(map(excludes_zero, (lead[1:], theirs))))
                if truth:
                    tally.add(f"{name}_difference", truth, lead[1:], theirs)
    return tally, verdicts


def excludes_zero(limits: tuple) -> bool:
    return bool(limits[0] > 0 or limits[1] < 0)


def cross_validate(
    X: np.ndarray, outcome: Classes, units: np.ndarray, folds: list[np.ndarray]
) -> tuple[Predictions, list[np.ndarray]]:
    fits = [fit_linear(outcome.take(~held), X[~held], ridge=5.0).coefficients[0] for held in folds]
    rows = np.concatenate([np.flatnonzero(held) for held in folds])
    splits = np.repeat(np.arange(len(folds)), [held.sum() for held in folds])
    values = np.vstack([predict(fit, X[held]) for fit, held in zip(fits, folds, strict=True)])
    calls, repeats = values.argmax(axis=1), splits // FOLDS
    return Predictions(outcome.take(rows), values, calls, rows, units[rows], splits, repeats), fits


def predict(coefficients: np.ndarray, X: np.ndarray) -> np.ndarray:
    risks = expit(coefficients[0] + X @ coefficients[1:])
    return np.column_stack([1 - risks, risks])


def on_new_rows(fits: list[np.ndarray], X: np.ndarray, outcome: Classes) -> Predictions:
    """Each fit predicts an equal part of the rows."""
    values = np.vstack(list(map(predict, fits, np.split(X, len(fits)))))
    rows = np.arange(len(values))
    fit_of_row = rows * len(fits) // len(rows)
    return Predictions(outcome, values, values.argmax(axis=1), rows, rows, fit_of_row, 0 * rows)


def corrected_t(name: str, first: Predictions, second: Predictions) -> Interval:
    folds = [first.splits == split for split in range(FOLDS * REPEATS)]
    one, other = ([METRICS[name](p.take(fold)).value for fold in folds] for p in (first, second))
    differences = np.subtract(one, other)
    return resampled_interval(differences[~np.isnan(differences)], 1 / FOLDS)


def training_case(case: Training, studies: int = STUDIES) -> tuple[Tally, dict]:
    rng, tally, verdicts = np.random.default_rng(0), Tally(), defaultdict(list)
    for _ in range(studies):
        X, outcome, units = case.draw(rng, case.groups)
        if np.bincount(outcome.codes, minlength=2).min() < 2 * case.rows_each:
            continue
        dealt = [assign_folds(outcome.codes, units, FOLDS, rng) for _ in range(REPEATS)]
        folds = [fold_of_row == fold for fold_of_row in dealt for fold in range(FOLDS)]
        new_X, new_outcome, _ = case._replace(rows_each=min(case.rows_each, 2)).draw(rng, 20_000)
        tested, new = [], []
        for dropped in ([], [0], [1]):
            model, fits = cross_validate(np.delete(X, dropped, 1), outcome, units, folds)
            tested.append(model)
            new.append(on_new_rows(fits, np.delete(new_X, dropped, 1), new_outcome))
        chosen = scorers(outcome, outcome.codes.mean())
        truths = {name: scorer(new[0]).value for name, scorer in chosen.items()}
        tally.score(tested[0], chosen, truths)
        pairs = {
            "better than guessing": (tested[0], tested[0].guessing()),
            "false": (tested[1], tested[2]),
            "power": (tested[0], tested[1]),
        }
        for (name, sign), (kind, pair) in product((("auc", 1), ("log_loss", -1)), pairs.items()):
            leads = METRICS[name](pair[0]).minus(METRICS[name](pair[1])), corrected_t(name, *pair)
            verdicts[f"{name}, {kind}"].append(
                [
                    excludes_zero(one[1:]) and (kind == "false" or sign * one.mean > 0)
                    for one in leads
                ]
            )
            if kind == "power":
                truth = truths[name] - METRICS[name](new[1]).value
                tally.add(f"{name}_difference", truth, leads[0][1:], leads[1][1:])
    return tally, verdicts


def row_label(key: str) -> str:
    name, _, verdict = key.partition(", ")
    metric = name.removesuffix("_difference")
    title = METRICS[metric].title if metric in METRICS else metric.replace("_", " ").capitalize()
    if verdict:
        return f"{title}: {VERDICTS[verdict]}"
    return title if metric == name else f"{title}: difference between two models"


def measure() -> dict[str, pd.DataFrame]:
    tables = {}
    for kind, cases, simulate in (
        ("in an external cohort", COHORT_CASES, cohort_case),
        ("in cross-validation", TRAINING_CASES, training_case),
    ):
        results = {name: simulate(case) for name, case in cases.items()}
        for heading, columns in (
            ("Coverage", {name: tally.cells() for name, (tally, _) in results.items()}),
            ("Verdicts", {name: rates(found) for name, (_, found) in results.items()}),
        ):
            table = pd.DataFrame(columns).rename(row_label)
            tables[f"{heading} {kind}"] = table.reset_index(names="Score")
    return tables
