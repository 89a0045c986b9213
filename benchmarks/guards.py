"""
A [guard](guards.md) stops a run when a table has a fault that would make the results look too good.
Three guards judge by the data. They look for an ID that ties rows of one patient together, for a
follow-up time among the features, and for a *leak*, which is a column that gives the outcome away.

Each line is based on 500 newly simulated tables with two classes. Unless the line says otherwise, a
table has 200 rows and 8 features, and the suspect column's name gives no hint, so only the data can
show what it is. *Likeness* is the share of each feature's variance that is common to the rows with
the same value in that column. SD stands for standard deviation.

The *simple test* is the one that a statistician would try first, at the guards' own level of 0.1%.
For an ID, it is an analysis of variance of each feature by that column, with Bonferroni's
correction. For a follow-up time, it is Mann and Whitney's test between the classes. For a leak, it
is any cut-off that misplaces no more rows than 5% of the smaller class.

### Sound tables, which should not be stopped

The first nine cases have a column that could be mistaken for a patient's ID. The next three have
one that could be mistaken for a follow-up time, and the last two have strong but honest markers.

### Faulty tables, which should be stopped

The first six cases hide repeated patients, the next three hold a follow-up time, and the last three
hold a leak.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import f as f_distribution
from scipy.stats import mannwhitneyu

from fuzzysift.tables.follow_up import find_follow_up
from fuzzysift.tables.leaks import find_leaks
from fuzzysift.tables.repeats import find_repeat

RUNS, LEVEL = 500, 0.001
Verdicts = tuple[bool, bool]  # The guard's and the plain test's.


def frame(matrix):
    return pd.DataFrame(matrix).add_prefix("x")


def as_text(codes, pattern="K{}"):
    return pd.Categorical([pattern.format(code) for code in codes])


def shared(rng, codes, likeness, columns=8, class_by_code=False):
    """Features and labels in which the rows of one code have that much in common."""
    common = rng.normal(size=(codes.max() + 1, columns + 1))[codes]
    noise = rng.normal(size=common.shape)
    matrix = np.sqrt(likeness) * common + np.sqrt(1 - likeness) * noise
    return frame(matrix[:, 1:]), ((common if class_by_code else matrix)[:, 0] > 0).astype(int)


def id_verdicts(column, codes, features, labels) -> Verdicts:
    stopped = find_repeat({"k": column}, features, labels, np.arange(len(labels))) is not None
    count, rows = len(set(codes)), len(codes)
    within = ((features - features.groupby(codes).transform("mean")) ** 2).sum()
    ratio = (features.var() * (rows - 1) / within - 1) * (rows - count) / max(count - 1, 1)
    p_value = f_distribution.sf(ratio.max(), count - 1, rows - count)
    return stopped, p_value < LEVEL / features.shape[1]


def category(rng, levels, likeness, rows=200, lookup=False):
    codes = rng.integers(levels, size=rows)
    features, labels = shared(rng, codes, likeness)
    if lookup:
        features["x0"] = rng.normal(size=levels)[codes]
    return id_verdicts(as_text(codes), codes, features, labels)


def measurement(rng):
    age = rng.integers(20, 90, 200)
    matrix = (age[:, None] - 55) / 20 + rng.normal(size=(200, 9))
    return id_verdicts(age.astype(float), age, frame(matrix[:, 1:]), (matrix[:, 0] > 0) * 1)


def counts(rng, rows):
    """Whole numbers with ties, which all follow one factor, as the probes of an array do."""
    matrix = rng.normal(size=(rows, 1)) + rng.normal(size=(rows, 21))
    features, labels = frame((rows / 4 * matrix[:, 1:]).round()), (matrix[:, 0] > 0) * 1
    columns = {name: column.to_numpy() for name, column in features.items()}
    stopped = find_repeat(columns, features, labels, np.arange(rows)) is not None
    return stopped, id_verdicts(columns["x0"], columns["x0"], features.iloc[:, 1:], labels)[1]


def patients(rng, count, visits, likeness, class_by_code=False, text=True):
    codes = rng.permutation(np.repeat(np.arange(count), visits))
    features, labels = shared(rng, codes, likeness, class_by_code=class_by_code)
    return id_verdicts(as_text(codes) if text else codes.astype(float), codes, features, labels)


def suffixes(rng, likeness):
    codes = np.r_[np.arange(80), np.arange(20)]
    ids = [
        f"K{code}" + (f"_V{1 + row // 80}" if code < 20 else "") for row, code in enumerate(codes)
    ]
    features, labels = shared(rng, codes, likeness, class_by_code=likeness > 0)
    return id_verdicts(pd.Categorical(ids), codes, features, labels)


def time_verdicts(name, times, events) -> Verdicts:
    labels = pd.Categorical(events.astype(int).astype(str))
    stopped = find_follow_up(pd.DataFrame({name: times}), "death", labels, "1")
    return bool(stopped), mannwhitneyu(times[events], times[~events]).pvalue < LEVEL


def follow_up(rng, name, early):
    """Follow-up of 1 to 10 years. Events come early in a fifth of the rows, or at a steady rate."""
    end = rng.uniform(365, 3650, 200)
    event = rng.exponential(3650, 200)
    if early:
        event = np.where(rng.random(200) < 0.2, rng.exponential(365, 200), np.inf)
    return time_verdicts(name, np.minimum(event, end).round(), event < end)


def marker(rng, name, shift):
    """A skewed count that is lower, by `shift` standard deviations of its log, before an event."""
    events = rng.random(200) < 0.3
    return time_verdicts(
        name, np.exp(5 + 0.7 * (rng.normal(size=200) - shift * events)).round(), events
    )


def expression(rng, rows, columns, strongest, leak=False):
    """Effects fall off evenly from the strongest, over the first 5% of the columns."""
    labels = (np.arange(rows) < 0.3 * rows).astype(int)
    effects = np.maximum(0, strongest * (1 - np.arange(columns) / (0.05 * columns)))
    matrix = rng.normal(size=(rows, columns)) + labels[:, None] * effects
    if leak:
        matrix[:, -1] = labels + rng.normal(0, 0.1, rows)
    ordered = labels[np.argsort(matrix, axis=0)]
    wrong = np.cumsum(ordered, axis=0) + (rows - labels.sum()) - np.cumsum(1 - ordered, axis=0)
    plain = min(wrong.min(), rows - wrong.max()) <= 0.05 * labels.sum()
    return bool(find_leaks(frame(matrix), labels, np.arange(rows)).whole), plain


Case = Callable[[np.random.Generator], Verdicts]
SOUND: dict[str, Case] = {
    "A column of 50 regions, no likeness": partial(category, levels=50, likeness=0),
    "A column of 150 codes, no likeness": partial(category, levels=150, likeness=0),
    "15 codes in 40 rows, no likeness": partial(category, levels=15, likeness=0, rows=40),
    "50 regions, likeness 0.05": partial(category, levels=50, likeness=0.05),
    "50 regions in 2,000 rows, likeness 0.1": partial(category, levels=50, likeness=0.1, rows=2000),
    "50 regions, which determine one feature": partial(
        category, levels=50, likeness=0, lookup=True
    ),
    "Age, which explains half of every feature's variance": measurement,
    "20 correlated columns of counts in 40 rows": partial(counts, rows=40),
    "100 rows, 20 pairs of IDs differ only in a suffix, no likeness": partial(suffixes, likeness=0),
    "A count that is 1 SD lower before an event": partial(marker, name="k", shift=1),
    "A count that is 1.5 SD lower before an event": partial(marker, name="k", shift=1.5),
    "A column named `diagtime`, unrelated to the event": partial(marker, name="diagtime", shift=0),
    "38 rows × 2,000 columns, effects up to 2 SD": partial(
        expression, rows=38, columns=2000, strongest=2
    ),
    "38 rows × 2,000 columns, effects up to 3 SD": partial(
        expression, rows=38, columns=2000, strongest=3
    ),
}
FAULTY: dict[str, Case] = {
    "100 patients × 2 rows, likeness 0.3": partial(patients, count=100, visits=2, likeness=0.3),
    "100 patients × 2 rows, likeness 0.5": partial(patients, count=100, visits=2, likeness=0.5),
    "The same, with numbers for IDs": partial(
        patients, count=100, visits=2, likeness=0.5, text=False
    ),
    "15 patients × 3 rows, likeness 0.5": partial(patients, count=15, visits=3, likeness=0.5),
    "20 patients × 3 rows, alike only in their class": partial(
        patients, count=20, visits=3, likeness=0, class_by_code=True
    ),
    "100 rows, 20 pairs of IDs differ only in a suffix, likeness 0.5": partial(
        suffixes, likeness=0.5
    ),
    "Follow-up time named `dtime`, events at a steady rate": partial(
        follow_up, name="dtime", early=False
    ),
    "The same, with a name that gives no hint": partial(follow_up, name="k", early=False),
    "Follow-up time, early events, a name that gives no hint": partial(
        follow_up, name="k", early=True
    ),
    "A leak in 200 rows × 20 columns, effects up to 2 SD": partial(
        expression, rows=200, columns=20, strongest=2, leak=True
    ),
    "A leak in 100 rows × 2,000 columns, effects up to 2 SD": partial(
        expression, rows=100, columns=2000, strongest=2, leak=True
    ),
    "A leak in 38 rows × 2,000 columns, effects up to 2 SD": partial(
        expression, rows=38, columns=2000, strongest=2, leak=True
    ),
}


def rates(case: Case, runs: int = RUNS) -> np.ndarray:
    return np.mean([case(np.random.default_rng(seed)) for seed in range(runs)], axis=0)


def table(cases: dict[str, Case]) -> pd.DataFrame:
    lines = [(name, *(f"{rate:.1%}" for rate in rates(case))) for name, case in cases.items()]
    return pd.DataFrame(
        lines, columns=["Case", "Stopped by the guard", "Stopped by the simple test"]
    )


def measure():
    return {
        "Sound tables, which should not be stopped": table(SOUND),
        "Faulty tables, which should be stopped": table(FAULTY),
    }
