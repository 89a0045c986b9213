"""
This section measures how often the report's 95% intervals hold the true value when the outcome is a
number or the time to an event. The target is at least 92%. Each case simulates 300 tables with
fixed random seeds, and takes the true value from one large table. In the cross-validated cases, a
linear or Cox model is fitted on five folds, twice over, and the true value is the mean score of
those fits on new rows.

Under a score, a cell such as "97 (1.2)" says that the interval held the true value in 97% of the
tables. It also says that the interval was on average 1.2 times as wide as an exact one, which would
just match the real spread of the estimates.

The last two columns compare two finished models by the first score in the table. Two equally good
models should be told apart in at most 5% of the tables, and a better one should be recognised as
often as possible. Our rate is in per cent. The rate in brackets is that of the usual paired z test,
which treats all rows as independent.

### A number

The MAE is the mean absolute error.

### A time to an event

The *hazard* is the rate of events for an average patient, per the span of time over which risks are
predicted. Follow-up ends at evenly spread random times, which censors up to 40% of the rows within
that span.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fuzzysift.core.design import assign_folds
from fuzzysift.core.outcome import Number, Survival
from fuzzysift.core.regression import fit_linear
from fuzzysift.core.survival import BaselineHazard
from fuzzysift.evaluation.measures import METRICS, metrics_of
from fuzzysift.evaluation.predictions import Predictions

TABLES, POPULATION, NEW_ROWS, FOLDS, REPEATS = 300, 200_000, 1_000, 5, 2
EFFECTS = np.array([0.6, 0.6, 0.6, 0, 0])
# A model, another that is as good, and a worse one.
MODELS = np.array([[0.6, 0.6, 0.3, 0.1, 0], [0.3, 0.6, 0.6, 0, 0.1], [0.6, 0.4, 0, 0.3, 0]])
NOISES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "heavy-tailed": lambda rng, size: rng.standard_t(5, size) / 1.29,
    "skewed": lambda rng, size: rng.lognormal(0, 0.7, size) - 1.28,
}


class Case(NamedTuple):
    groups: int
    rows_each: int = 1
    noise: str = ""  # Of a number.
    hazard: float = 0.0  # Or else that of a row with a score of 0. The horizon is 1.
    folded: bool = False

    @property
    def name(self) -> str:
        size = f"{self.groups} groups of {self.rows_each}"
        kind = f"{self.noise} errors" if self.noise else f"hazard {self.hazard}"
        rows = size if self.rows_each > 1 else f"{self.groups} rows"
        return f"{rows}, {kind}" + ", cross-validated" * self.folded

    def draw(self, rng: np.random.Generator, groups: int) -> tuple[np.ndarray, Any, np.ndarray]:
        units = np.repeat(np.arange(groups), self.rows_each)
        own, shared = (rng.normal(size=(n, len(EFFECTS))) for n in (len(units), groups))
        X = (own + shared[units]) / np.sqrt(2)
        if self.noise:
            errors = NOISES[self.noise](rng, groups)[units]
            if self.rows_each > 1:
                errors = (errors + NOISES[self.noise](rng, len(units))) / np.sqrt(2)
            return X, Number(X @ EFFECTS + errors), units
        frailty = rng.gamma(2, 0.5, groups)[units] if self.rows_each > 1 else 1.0
        event = rng.exponential(np.exp(-X @ EFFECTS) / (self.hazard * frailty))
        end = rng.uniform(0, 2.5, len(units))
        return X, Survival(event < end, np.ceil(np.minimum(event, end) * 50) / 50, 1.0), units

    def predicted(
        self, scores: np.ndarray, y: Any, units: np.ndarray, hazard: float
    ) -> Predictions:
        values = (
            scores[:, None] + [-1.7, 1.7] if self.noise else -np.expm1(-hazard * np.exp(scores))
        )
        return Predictions.of_cohort(y, values.reshape(len(y), -1), scores, units)

    def fixed(self, rng: np.random.Generator, groups: int) -> list[Predictions]:
        X, y, units = self.draw(rng, groups)
        return [self.predicted(X @ model, y, units, self.hazard) for model in MODELS]

    def cross_validated(self, rng: np.random.Generator) -> tuple[Predictions, list[float]]:
        (X, y, units), frames, on_new = self.draw(rng, self.groups), [], []
        for repeat in range(REPEATS):
            folds = assign_folds(y.strata, units, FOLDS, rng)
            for fold in range(FOLDS):
                fit = fit_linear(known := y.take(folds != fold), X[folds != fold], ridge=1.0)
                start, slopes = fit.coefficients[0, 0], fit.coefficients[0, 1:]
                hazard = 0.0
                if isinstance(known, Survival):
                    hazard = -np.log1p(-BaselineHazard.learn(known, fit.scores).risks(0, 1.0))
                own = self.predicted(start + X @ slopes, y, units, hazard)
                frame = pd.DataFrame(own.values).add_prefix("p")
                frame = frame.assign(predicted=own.calls, row=own.rows, split=FOLDS * repeat + fold)
                frames.append(frame[folds == fold])
                new, *rest = self.draw(rng, NEW_ROWS)
                later = self.predicted(start + new @ slopes, *rest, hazard)
                on_new.append([METRICS[name](later).value for name in metrics_of(y)])
        return Predictions.of_splits(pd.concat(frames), y, units), np.mean(on_new, axis=0).tolist()


CASES = {
    "A number": [
        *(Case(*size, noise) for noise in NOISES for size in ((300, 1), (40, 1), (8, 10))),
        Case(150, noise="normal", folded=True),
        Case(150, noise="skewed", folded=True),
    ],
    "A time to an event": [
        *(Case(*size, hazard=h) for h in (0.7, 0.1) for size in ((300, 1), (40, 1), (8, 10))),
        Case(150, hazard=0.7, folded=True),
    ],
}


def _verdicts(first: Predictions, second: Predictions) -> tuple[bool, bool]:
    metric = METRICS[metrics_of(first.outcome)[0]]
    lead = metric(first).minus(metric(second))
    one, other = (metric(replace(each, units=each.rows)) for each in (first, second))
    error = np.sqrt(np.sum((one.influence - other.influence) ** 2))
    return lead.low > 0 or lead.high < 0, abs(lead.mean) > 1.96 * error


def _measure(case: Case) -> dict[str, str]:
    rng = np.random.default_rng(0)
    large = case.fixed(rng, POPULATION // case.rows_each)[0]
    names, trials, verdicts = metrics_of(large.outcome), [], []
    truths = [METRICS[name](large).value for name in names]
    for _ in range(TABLES):
        if case.folded:
            own, truths = case.cross_validated(rng)
        else:
            own, equal, worse = case.fixed(rng, case.groups)
            verdicts.append([*_verdicts(own, equal), *_verdicts(own, worse)])
        trials.append(np.array([METRICS[name](own).interval() for name in names]).T - truths)
    row = {"Case": case.name}
    for name, errors in zip(names, np.transpose(trials), strict=True):
        value, low, high = errors[:, ~np.isnan(errors[1])]
        width = np.mean(high - low) / (3.92 * value.std())
        row[METRICS[name].title] = f"{100 * np.mean((low <= 0) & (high >= 0)):.0f} ({width:.1f})"
    if verdicts:
        rates = 100 * np.mean(verdicts, axis=0)
        row |= {
            "Equal models told apart": "{:.0f} ({:.0f})".format(*rates),
            "Better model recognised": "{2:.0f} ({3:.0f})".format(*rates),
        }
    return row


def measure() -> dict[str, pd.DataFrame]:
    return {heading: pd.DataFrame(map(_measure, cases)) for heading, cases in CASES.items()}
