"""From a table to a card: test for any signal, choose rules, shrink and round their points."""

from typing import Any

import numpy as np

from fuzzysift.core.columns import Levels
from fuzzysift.core.design import code_groups, independent_units
from fuzzysift.core.errors import Refusal
from fuzzysift.core.outcome import Classes, Number, Outcome, Survival
from fuzzysift.core.regression import fit_linear
from fuzzysift.rules.candidates import LEAST_ROWS, SearchTable
from fuzzysift.rules.card import RuleCard
from fuzzysift.rules.conditions import Rule, rule_degrees, written
from fuzzysift.rules.evidence import prior_ridge
from fuzzysift.rules.probes import Probes
from fuzzysift.rules.search import ChosenRule, RuleSearch

NOISE_LEVEL = 0.05  # The share of tables of pure noise that get any rule.
# Rules are chosen on a sample of a long table. Their points are fitted to all of it.
MOST_SEARCHED_ROWS, FEWEST_SEARCHED_ROWS, SEARCHED_CELLS = 20_000, 2_000, 10_000_000
MOST_CLASSES = 30
PRIOR_STEPS = 3  # Refits, each with the ridge that the last one's slopes call for.
LEAST_SHRINKAGE_FACTOR = 0.3


class CardTraining:
    """One search for rules, from which the card and each shorter one can be made."""

    def __init__(
        self,
        matrix: np.ndarray,
        levels: Levels,
        outcome: Outcome,
        weights: np.ndarray,
        groups: np.ndarray | None,
    ) -> None:
        if isinstance(outcome, Classes) and len(outcome.classes) > MOST_CLASSES:
            raise Refusal(
                f"A card has room for {MOST_CLASSES} classes, not {len(outcome.classes):,}. "
                "Merge classes, or use the full model."
            )
        groups = None if groups is None else code_groups(groups, len(matrix))
        if not (kept := weights > 0).all():
            matrix, outcome, weights = matrix[kept], outcome.take(kept), weights[kept]
            groups = None if groups is None else groups[kept]
        self.matrix, self.levels, self.groups = matrix, levels, groups
        self.weights, self.centre, self.spread = _as_effective_rows(weights), 0.0, 1.0
        if isinstance(outcome, Number):  # Standardised, so that the prior suits any unit.
            self.centre = float(outcome.baseline(weights)[0])
            deviations = outcome.values - self.centre
            self.spread = np.sqrt(np.average(deviations**2, weights=weights)) or 1.0
            self.spread = max(self.spread, 1e-10 * abs(self.centre))
            outcome = Number(deviations / self.spread)
        self.outcome: Any = outcome

    def choose(self, most: int, rng: np.random.Generator) -> list[ChosenRule]:
        """Up to `most` rules, the most useful first. None unless the table shows a signal."""
        if len(self.matrix) < 2 * LEAST_ROWS or not self.matrix.shape[1]:
            return []
        rows = self._searched_rows(rng)
        table, outcome = SearchTable(self.matrix[rows], self.levels), self.outcome.take(rows)
        units = independent_units(table.matrix, None if self.groups is None else self.groups[rows])
        units = np.unique(units, return_inverse=True)[1]
        probes = Probes(table, _as_effective_rows(self.weights[rows]), units)
        screening = probes.screen(outcome, rng)
        if screening.p_value > NOISE_LEVEL:
            return []
        return RuleSearch(table, outcome, probes, screening).run(most)

    def card(self, chosen: list[ChosenRule]) -> RuleCard:
        """Give the rules whole points, and then refit the start."""
        outcome, weights = self.outcome, self.weights
        degrees = rule_degrees([one.rule for one in chosen], self.matrix)
        slopes, dispersion = self._shrunken_slopes(chosen, degrees)
        if len(slopes) > 1:  # Only differences between classes matter, so most can be 0.
            slopes = slopes - np.quantile(slopes, 0.5, axis=0, method="lower")
        # A point is a power of ten, at most a tenth of the typical error: 0.1 in log odds.
        error = self.spread * max(np.sqrt(dispersion), 0.1)
        unit = float(f"1e{np.floor(np.log10(error)) - 1:.0f}")
        scale = unit / self.spread
        points = np.round(slopes / scale).astype(np.int64)
        offset = points @ degrees * scale
        guess = (outcome.baseline(weights) - np.average(offset, 1, weights))[:, None]
        constant = np.empty((len(outcome), 0))
        start = fit_linear(outcome, constant, weights, offset=offset, start=guess).coefficients[
            :, 0
        ]
        if len(start) > 1 or isinstance(outcome, Survival):  # These losses ignore a constant.
            start = start - start.max()
        counted = points.any(axis=0)
        rules = [one.rule for one, counts in zip(chosen, counted, strict=True) if counts]
        return RuleCard(
            rules,
            points[:, counted],
            np.array([float(written(round(one / scale + self.centre / unit, 1))) for one in start]),
            unit,
            np.average(degrees[counted], 1, weights) if rules else np.zeros(0),
            self._extremes(rules),
        )

    def _shrunken_slopes(
        self, chosen: list[ChosenRule], degrees: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """Score columns × rules, and the dispersion that they leave.

        Rules that were chosen for fitting well fit new rows less well. So all slopes are
        multiplied by 1 - optimism / χ², after van Houwelingen and le Cessie.
        """
        outcome, weights = self.outcome, self.weights
        inflations = np.array([one.inflation for one in chosen])
        baseline = np.repeat(outcome.baseline(weights)[:, None], len(outcome), axis=1)
        if not chosen:
            return np.zeros((len(baseline), 0)), outcome.dispersion(baseline, weights)
        ridge, start = prior_ridge(np.zeros((1, len(chosen)))), None
        for _ in range(PRIOR_STEPS):
            fit = fit_linear(outcome, degrees.T, weights, ridge * inflations, start=start)
            dispersion = max(outcome.dispersion(fit.scores, weights), 1e-12)
            start = fit.coefficients
            ridge = prior_ridge(start[:, 1:] / np.sqrt(dispersion))
        explained = 2 * (outcome.loss(baseline, weights) * weights.sum() - fit.loss) / dispersion
        optimism = sum(one.optimism for one in chosen)
        factor = max(1 - optimism / max(explained, 1e-9), LEAST_SHRINKAGE_FACTOR)
        return factor * fit.coefficients[:, 1:], dispersion

    def _searched_rows(self, rng: np.random.Generator) -> np.ndarray:
        """A sample is spread evenly over the kinds of row, so that it keeps the rare ones."""
        rows, columns = self.matrix.shape
        most = np.clip(SEARCHED_CELLS // columns, FEWEST_SEARCHED_ROWS, MOST_SEARCHED_ROWS)
        if rows <= most:
            return np.arange(rows)
        strata = self.outcome.strata
        return np.sort(np.argpartition(rng.random(rows) * np.bincount(strata)[strata], most)[:most])

    def _extremes(self, rules: list[Rule]) -> np.ndarray:
        extremes = np.full((2, self.matrix.shape[1]), np.nan)
        for column in {condition.column for rule in rules for condition in rule}:
            values = self.matrix[:, column]
            extremes[:, column] = np.nanmin(values), np.nanmax(values)
        return extremes


def _as_effective_rows(weights: np.ndarray) -> np.ndarray:
    """Weights that add up to Kish's number of equally weighted rows with as much information."""
    return weights * (weights.sum() / (weights @ weights))
