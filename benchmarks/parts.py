"""
The full model is a weighted blend of [four parts](classifiers.md#how-the-model-works). This section
shows what each part adds, and how far the band that is drawn around a feature's curve can be
trusted.

### The model without each part

All parts are fitted once for each of five folds, and are then blended again with one part left out.
The tables are the papers' datasets apart from Adult and Bank. A part's weight is its median weight
in the whole blend over those fits. Accuracy is the share of the rows put in the right class.

### How often the 95% band holds the true curve

For each number of rows, 100 tables are simulated. In each table, the effect of one column is a
straight line, that of a second is a curve and that of a third is a step. Three more columns are
*noise*, which means that they have no effect. All six are correlated at 0.3. Each figure is the
share of the drawn points at which the band holds the column's true effect.
"""

import numpy as np
import pandas as pd

from benchmarks.boost_tables import PAPERS, load
from fuzzysift import F1BoostClassifier
from fuzzysift.boost.boosted import BoostSettings
from fuzzysift.boost.loss import Loss
from fuzzysift.boost.training import PARTS, BlendTraining, blend
from fuzzysift.core.columns import as_matrix, code_levels, find_levels
from fuzzysift.core.copies import duplicate_sets
from fuzzysift.core.design import assign_folds
from fuzzysift.core.outcome import log_probabilities, read_outcome

EFFECTS = [lambda x: 0.7 * x, lambda x: np.abs(x), lambda x: 1.0 * (x > 0.3)]


def test_rows(table: str, fold: int) -> np.ndarray:
    """One of five folds that keep duplicate rows together."""
    X, y = load(table)
    units = duplicate_sets(np.asarray(code_levels(X, find_levels(X)), dtype=float))
    return assign_folds(pd.factorize(y, sort=True)[0], units, 5, np.random.default_rng(0)) == fold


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
        found = {"Accuracy, %": accuracy, "Log loss": truth.loss(scores)}
        rows.append(
            {"Part left out": dropped, "That part's weight": shares.get(dropped, np.nan)} | found
        )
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
    return {"Rows": rows} | dict(
        zip(["Straight line", "Curve", "Step"], np.mean(covered, 1), strict=True)
    )


def measure() -> dict[str, pd.DataFrame]:
    tables = [table for table in PAPERS if table not in ("adult", "bank")]
    fits = pd.DataFrame(row for table in tables for fold in range(5) for row in ablate(table, fold))
    measures = {"That part's weight": "median", "Accuracy, %": "mean", "Log loss": "mean"}
    ablation = fits.groupby("Part left out", sort=False).agg(measures)
    return {
        "The model without each part": ablation.round(3).round({"Accuracy, %": 1}).reset_index(),
        "How often the 95% band holds the true curve": pd.DataFrame(
            map(band_coverage, (200, 1000, 4000))
        ).round(2),
    }
