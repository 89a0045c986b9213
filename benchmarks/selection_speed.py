"""
This section gives the time and memory that the selector needs on one thread.

### Selection time

The published method, `.paper()`, is timed on Sonar from the raw columns to the ranges. On the way
it turns the features into 1,260 columns of fuzzy memberships, which its peers are given ready-made.
They use the same 500 trees, 99 rounds and significance level of 0.01. The peers are BorutaPy with
scikit-learn's forest and, if it is installed, R's Boruta with the ranger forest.

The default method is timed against BorutaPy with the settings of its README, on the raw columns and
with Adult's categories coded as numbers. BorutaPy is stopped after 90 seconds, and the sign > then
marks a lower bound. The spectra are smooth noise, with three bands that differ between two classes.

### Selection memory

This is the peak of a new process that imports the library, generates the spectra and fits.

### Selection time by rows

The default method is timed on random subsets of Adult's rows.
"""

import resource
import shutil
import signal
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import pandas as pd
from boruta import BorutaPy
from sklearn.ensemble import RandomForestClassifier

from benchmarks.selection_cases import spectra
from benchmarks.timing import seconds
from fuzzysift import FuzzyFeatureSelector, TriangularFuzzifier
from fuzzysift.core.filling import NumericEncoder
from fuzzysift.evaluation.baselines import plain_boruta
from fuzzysift.tables.catalogue import load

PEER_LIMIT = 90
R_BORUTA = """
if (!requireNamespace("Boruta", quietly = TRUE)) quit()
table <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
set.seed(0)
cat(system.time(Boruta::Boruta(table[-1], table[[1]], num.threads = 1))[["elapsed"]])
"""


class OutOfTime(BaseException):
    """Not an Exception, which BorutaPy would catch."""


def limited_seconds(work):
    """The time that `work` takes, or None if it was stopped."""

    def stop(*_):
        raise OutOfTime

    previous = signal.signal(signal.SIGALRM, stop)
    signal.alarm(PEER_LIMIT)
    try:
        return seconds(work)
    except OutOfTime:
        return None
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, previous)


def r_seconds(memberships, labels):
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "memberships.csv"
        pd.DataFrame(memberships, index=labels).to_csv(path)
        command = ["Rscript", "-e", R_BORUTA, str(path)]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return float(output) if output.strip() else None


def row(work, ours, peer, theirs, target):
    bound, theirs = ("> ", PEER_LIMIT) if theirs is None else ("", theirs)
    return {
        "Work": work,
        "Seconds": f"{ours:.2f}",
        "Peer": peer,
        "Peer's seconds": f"{bound}{theirs:.1f}",
        "Times faster": f"{bound}{theirs / ours:.1f}x",
        "Target": target,
    }


def published_rows():
    sonar, work = load("sonar"), "`.paper()` on Sonar"
    X, y = sonar.features, sonar.labels
    ours = seconds(partial(FuzzyFeatureSelector.paper().fit, X, y), repeats=3)
    memberships = TriangularFuzzifier.paper().fit_transform(X, y)
    settings = {"n_estimators": 500, "alpha": 0.01, "two_step": False, "random_state": 0}
    peer = BorutaPy(RandomForestClassifier(), **settings)
    theirs = seconds(partial(peer.fit, memberships, y.factorize()[0]))
    yield row(work, ours, "BorutaPy", theirs, "20x")
    if theirs := r_seconds(memberships, y):
        yield row(work, ours, "R Boruta", theirs, "about 10x")


def default_row(work, X, y):
    ours = seconds(partial(FuzzyFeatureSelector().fit, X, y), repeats=2)
    raw = NumericEncoder(one_hot=False).fit_transform(X)
    theirs = limited_seconds(partial(plain_boruta(0, 1).fit, raw, pd.factorize(y)[0]))
    return row(work, ours, "BorutaPy", theirs, "5x")


def spectra_peak_megabytes():
    case = spectra(0, columns=20_000)
    FuzzyFeatureSelector().fit(case.X, case.y)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def growth_rows(table):
    for share in (1 / 8, 1 / 4, 1 / 2, 1):
        X = table.features.sample(frac=share, random_state=0)
        time = seconds(partial(FuzzyFeatureSelector().fit, X, table.labels[X.index]), repeats=2)
        yield {
            "Rows": f"{len(X):,}",
            "Seconds": f"{time:.2f}",
            "Microseconds per row": round(1e6 * time / len(X)),
            "Target": "no rise per row",
        }


def measure():
    adult, case = load("adult"), spectra(0, columns=20_000)
    speeds = [
        *published_rows(),
        default_row("Default on 500 × 20,000 spectra", case.X, case.y),
        default_row("Default on Adult", adult.features, adult.labels),
    ]
    # A fork server is small, whereas a child of this process would inherit its peak.
    with ProcessPoolExecutor(1, mp_context=get_context("forkserver")) as pool:
        peak = pool.submit(spectra_peak_megabytes).result()
    memory = {
        "Work": "Default on 500 × 20,000 spectra",
        "Peak memory, MB": peak,
        "Target": "under 1,500",
    }
    return {
        "Selection time": pd.DataFrame(speeds),
        "Selection memory": pd.DataFrame([memory]),
        "Selection time by rows": pd.DataFrame(growth_rows(adult)),
    }
