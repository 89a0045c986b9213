"""What each part of `F1BoostClassifier` adds, and how often the band around a curve is right.

The ablation fits all parts once on each of five folds, and blends them again without one. It uses
the papers' datasets apart from Adult and Bank. A part's weight is its median over those fits.

The bands are measured on 100 simulated tables for each size, with a line, a curve, a step and three
columns of noise, all correlated at 0.3. Coverage is the share of the drawn points at which the band
holds the true effect, over the terms of the three columns that matter.
"""

import numpy as np
import pandas as pd

from benchmarks.boost_scores import test_rows
from benchmarks.boost_tables import PAPERS, load
from fuzzysift import F1BoostClassifier
from fuzzysift.boost.boosted import BoostSettings
from fuzzysift.boost.loss import Loss
from fuzzysift.boost.training import PARTS, BlendTraining, blend
from fuzzysift.core.columns import as_matrix, find_levels
from fuzzysift.core.outcome import log_probabilities, read_outcome

EFFECTS = [lambda x: 0.7 * x, lambda x: np.abs(x), lambda x: 1.0 * (x > 0.3)]


def ablate(table: str, fold: int) -> list[dict]:
    X, y = load(table)
    matrix, outcome = np.ascontiguousarray(as_matrix(X)), read_outcome(y, "classes")
    test, settings = test_rows(table, fold), BoostSettings(0.2, 600, np.random.default_rng(fold), 1)
    loss, weights = Loss(outcome.take(~test)), np.ones(np.count_nonzero(~test))
    training = BlendTraining(matrix[~test], find_levels(X), loss, weights, None, settings)
    shares, held_out = (
        training.part_weights(),
        np.array([p.held_out for p in training.parts.values()]),
    )
    rows = []
    for dropped in ["nothing", *PARTS]:
        kept = np.array([name != dropped for name in training.parts])
        training.shares = np.zeros(len(kept))
        training.shares[kept] = blend(training.sample, held_out[kept])
        scores, truth = training.model().scores(matrix[test]), outcome.take(test)
        accuracy = 100 * np.mean(log_probabilities(scores).argmax(axis=0) == truth.codes)
        found = {"Accuracy": accuracy, "Log loss": truth.loss(scores)}
        rows.append({"Left out": dropped, "Its weight": shares.get(dropped, np.nan)} | found)
    return rows


def band_coverage(rows: int, runs: int = 100) -> dict:
    covered: list[list[float]] = [[] for _ in EFFECTS]
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        X = 0.7**0.5 * rng.normal(size=(rows, 6)) + 0.3**0.5 * rng.normal(size=(rows, 1))
        y = rng.logistic(size=rows) < sum(f(x) for f, x in zip(EFFECTS, X.T, strict=False)) - 1.5
        model = F1BoostClassifier(random_state=seed).fit(X, y)
        for column, effect in enumerate(EFFECTS):
            curve = model.term_surface(f"V{column + 1}", X, y)
            truth = effect(curve["x"]) - effect(X[:, column]).mean()
            covered[column].append(truth.between(curve["low"], curve["high"]).mean())
    return {"Rows": rows} | dict(zip(["Line", "Curve", "Step"], np.mean(covered, 1), strict=True))


def measure() -> dict[str, pd.DataFrame]:
    tables = [table for table in PAPERS if table not in ("adult", "bank")]
    fits = pd.DataFrame(row for table in tables for fold in range(5) for row in ablate(table, fold))
    measures = {"Its weight": "median", "Accuracy": "mean", "Log loss": "mean"}
    ablation = fits.groupby("Left out", sort=False).agg(measures)
    return {
        "The model without each part": ablation.round(3).round({"Accuracy": 1}).reset_index(),
        "Coverage of the 95% band": pd.DataFrame(map(band_coverage, (200, 1000, 4000))).round(2),
    }
