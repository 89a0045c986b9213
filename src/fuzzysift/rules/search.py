"""Choosing rules: add the best one, then revise or drop each, until none has evidence to spare.

A rule's evidence is its log Bayes factor given the other rules, less the cost of having searched
for it. With U the score of its coefficient, V that score's variance once the other rules are
allowed for, and λ the ridge, the log Bayes factor is U² / 2(V + λ) - ½ log(1 + V / λ).
"""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fuzzysift.core.outcome import Outcome
from fuzzysift.core.regression import fit_linear
from fuzzysift.rules.candidates import LEAST_ROWS, Family, SearchTable
from fuzzysift.rules.conditions import Condition, Rule, rule_degrees
from fuzzysift.rules.probes import Probes

MOST_CONDITIONS = 3
SEARCHED_COLUMNS = 40  # Of a wider table, each step looks closely at this many.
# The prior of a coefficient is Student's t, so that a strong rule is hardly shrunk.
PRIOR_SCALE, PRIOR_DEGREES = 1.0, 3
AND_COST = 4.0  # The log prior odds against each further condition in a rule.
COLUMN_CREDIT = 0.7  # Leaving out a useful column harms predictions more than a useless one does.
LEAST_GAIN = 0.2  # Of evidence, for a revision to be tried.
SEARCH_OPTIMISM = 0.5  # χ² that a rule gains by chance, for each unit of its cost.
ROUNDS = 2


def prior_ridge(coefficients: np.ndarray) -> np.ndarray:
    """For each rule, the ridge that acts as the prior does near score columns × rules of these."""
    squares = (coefficients**2).mean(axis=0)
    return (PRIOR_DEGREES + 1) / (PRIOR_DEGREES * PRIOR_SCALE**2 + squares)


@dataclass(frozen=True, eq=False)
class RuleFit:
    rules: list[Rule]
    design: np.ndarray  # A constant, then each rule's degrees, × rows.
    coefficients: np.ndarray  # Score columns × `design`'s series.
    ridge: np.ndarray  # One for each rule.
    residuals: np.ndarray
    curvatures: np.ndarray
    dispersion: float
    loss: float  # With the prior's penalty.
    inflation: np.ndarray  # See `Probes.inflation`.


class Rest(NamedTuple):
    """The rules that a candidate would join, in the quadratic approximation of the loss."""

    rules: list[Rule]
    residuals: np.ndarray
    held: np.ndarray  # Score columns × series × rows: their span, orthonormal under the curvature.
    ridge: float  # The candidate's.


class Proposal(NamedTuple):
    rule: Rule
    evidence: float


class ChosenRule(NamedTuple):
    rule: Rule
    inflation: float  # Of its variance, by rows that depend on each other.
    optimism: float  # How much of its χ² is owed to chance.


class RuleSearch:
    """`weights` add up to the effective number of rows."""

    def __init__(
        self, table: SearchTable, outcome: Outcome, probes: Probes, relevant_share: float
    ) -> None:
        self.table, self.outcome, self.weights, self.probes = table, outcome, probes.weights, probes
        # The fewer of the columns are relevant, the more a further one has to show.
        self.column_cost = max(np.log(1 / relevant_share - 1) - COLUMN_CREDIT, 0.0)
        self.n_columns = table.matrix.shape[1]
        self.shape_costs: dict[Condition, float] = {}
        self.families: list[Family] = []

    def run(self, most: int) -> list[ChosenRule]:
        """The table is known to hold a signal, so the first rule is taken on any evidence."""
        fit = self._fit([], np.zeros((self.outcome.n_scores, 0)), None)
        for _ in range(ROUNDS):
            before = len(fit.rules)
            fit = self._grow(fit, most)
            if len(fit.rules) == before:
                break
            for rule in list(fit.rules):
                fit = self._revise(fit, fit.rules.index(rule))
            fit = self._prune(fit)
        return self._ranked(fit)

    def _ranked(self, fit: RuleFit) -> list[ChosenRule]:
        """Last comes the rule that the others miss least, and so on, by Wald's statistic."""
        gram, left = _gram(fit.design, fit.curvatures, fit.ridge), list(range(len(fit.design)))
        pull, ranked = np.einsum("kij,kj->ki", gram, fit.coefficients), []
        while len(left) > 1:
            covariance = np.linalg.inv(gram[:, left][:, :, left])
            slopes = np.einsum("kij,kj->ki", covariance, pull[:, left])
            statistics = (slopes**2 / covariance.diagonal(0, 1, 2)).sum(axis=0)
            rule = fit.rules[left.pop(1 + statistics[1:].argmin()) - 1]
            inflation = _inflation(rule, fit.inflation)
            searched = self.cost(rule, [fit.rules[place - 1] for place in left[1:]])
            optimism = (max(len(gram) - 1, 1) + SEARCH_OPTIMISM * searched) * inflation
            ranked.append(ChosenRule(rule, inflation, optimism))
        return ranked[::-1]

    def cost(self, rule: Rule, others: list[Rule]) -> float:
        """A condition that another rule has is free, and so is a column that one uses."""
        known = {condition for other in others for condition in other}
        new = [one for one in rule if one not in known and one.opposite() not in known]
        columns = self._column_costs(others)
        each = sum(self.shape_costs[one] + columns[one.column] for one in new)
        return AND_COST * (len(rule) - 1) + each

    def _column_costs(self, others: list[Rule]) -> np.ndarray:
        costs = np.full(self.n_columns, self.column_cost)
        costs[[condition.column for other in others for condition in other]] = 0.0
        return costs

    def _grow(self, fit: RuleFit, most: int) -> RuleFit:
        while len(fit.rules) < most:
            rest = self._rest(fit)
            self._look_at_promising_columns(fit, rest)
            stems = [(), *(stem for rule in fit.rules for stem in _extensible(rule))]
            best = self._best(fit, rest, stems)
            if best.evidence <= (0 if fit.rules else -np.inf):
                break
            start = np.pad(fit.coefficients[:, 1:], [(0, 0), (0, 1)])
            fit = self._fit([*fit.rules, best.rule], start, fit)
        return fit

    def _revise(self, fit: RuleFit, place: int) -> RuleFit:
        """Try to move a rule's nodes, and to replace, drop or add one of its conditions."""
        rule, rest = fit.rules[place], self._rest(fit, place)
        shorter = [stem for size in range(len(rule)) for stem in combinations(rule, size)]
        best = self._best(fit, rest, shorter + _extensible(rule))
        if best.rule in fit.rules or best.evidence < self._evidence(fit)[place] + LEAST_GAIN:
            return fit
        rules = [*fit.rules[:place], best.rule, *fit.rules[place + 1 :]]
        trial = self._fit(rules, fit.coefficients[:, 1:], fit)
        gain = (fit.loss - trial.loss) / fit.dispersion / _inflation(best.rule, fit.inflation)
        dearer = self.cost(best.rule, rest.rules) - self.cost(rule, rest.rules)
        return trial if gain > dearer else fit

    def _prune(self, fit: RuleFit) -> RuleFit:
        while len(fit.rules) > 1:
            evidence = self._evidence(fit)
            if evidence.min() > 0:
                break
            weakest = int(evidence.argmin())
            rules = fit.rules[:weakest] + fit.rules[weakest + 1 :]
            fit = self._fit(rules, np.delete(fit.coefficients[:, 1:], weakest, axis=1), fit)
        return fit

    def _fit(self, rules: list[Rule], guess: np.ndarray, previous: RuleFit | None) -> RuleFit:
        """`guess` holds coefficients near which the prior is taken, score columns × rules."""
        outcome, weights = self.outcome, self.weights
        design = rule_degrees([(), *rules], self.table.matrix)
        start, dispersion, inflations = None, 1.0, np.ones(0)
        if previous:
            dispersion = previous.dispersion
            inflations = np.array([_inflation(rule, previous.inflation) for rule in rules])
            # One Newton step from the previous scores, so that few more are needed.
            curvatures, target = previous.curvatures, previous.coefficients @ previous.design
            ridge = prior_ridge(guess / np.sqrt(dispersion)) * inflations
            pull = (previous.residuals + curvatures * target) @ design.T
            start = np.linalg.solve(_gram(design, curvatures, ridge), pull[:, :, None])[:, :, 0]
            guess = start[:, 1:]
        ridge = prior_ridge(guess / np.sqrt(dispersion)) * inflations
        found = fit_linear(outcome, design[1:].T, weights, ridge, start=start)
        residuals, curvatures = outcome.derivatives(found.scores, weights)
        if len(curvatures) > 1:  # Classes are treated one by one, though their scores are tied.
            curvatures = curvatures * len(curvatures) / (len(curvatures) - 1)
        ridges = prior_ridge(found.coefficients[:, 1:] / np.sqrt(dispersion))
        penalty = -(PRIOR_DEGREES + 1) / 2 * len(curvatures) * np.log(ridges) @ inflations
        return RuleFit(
            rules,
            design,
            found.coefficients,
            ridge,
            residuals,
            curvatures,
            max(outcome.dispersion(found.scores, weights), 1e-6),
            found.loss + dispersion * penalty,
            self.probes.inflation(residuals / weights),
        )

    def _rest(self, fit: RuleFit, without: int | None = None) -> Rest:
        gram = _gram(fit.design, fit.curvatures, fit.ridge)
        rules, design, residuals = fit.rules, fit.design, fit.residuals
        ridge = float(prior_ridge(np.full((1, 1), PRIOR_SCALE))[0])
        if without is not None:
            own, kept = without + 1, np.arange(len(design)) != without + 1
            shift = np.linalg.inv(gram)[:, own]
            shift *= (fit.coefficients[:, own] / shift[:, own])[:, None]
            residuals = residuals + fit.curvatures * (shift @ design)
            ridge = fit.ridge[without] / _inflation(rules[without], fit.inflation)
            rules = rules[:without] + rules[without + 1 :]
            design, gram = design[kept], gram[:, kept][:, :, kept]
        held = np.linalg.inv(np.linalg.cholesky(gram)) @ design
        if without is None:  # What shrinkage leaves of a rule is no reason to add its like.
            left = np.einsum("kjr,kr->kj", held, residuals)
            residuals = residuals - fit.curvatures * np.einsum("kj,kjr->kr", left, held)
        return Rest(rules, residuals, held, ridge)

    def _evidence(self, fit: RuleFit) -> np.ndarray:
        """Of each rule, given the others."""
        precisions = 1 / np.linalg.inv(_gram(fit.design, fit.curvatures, fit.ridge)).diagonal(
            0, 1, 2
        )
        precisions = precisions[:, 1:]
        inflations = np.array([_inflation(rule, fit.inflation) for rule in fit.rules])
        scores, variances = fit.coefficients[:, 1:] * precisions, precisions - fit.ridge
        factors = _log_bayes_factor(scores, variances, fit.ridge, fit.dispersion * inflations)
        costs = [self.cost(rule, [one for one in fit.rules if one != rule]) for rule in fit.rules]
        return factors.sum(axis=0) - costs

    def _look_at_promising_columns(self, fit: RuleFit, rest: Rest) -> None:
        if self.n_columns > SEARCHED_COLUMNS:
            promise = self.probes.promise(fit.residuals, fit.curvatures, rest.held.mean(axis=0))
            promise /= fit.inflation
            promise[[condition.column for rule in fit.rules for condition in rule]] = np.inf
            kept = np.argsort(-promise, kind="stable")[: SEARCHED_COLUMNS + len(fit.rules)]
            self.families = self.table.families(np.sort(kept))
        elif not self.families:
            self.families = self.table.families(np.arange(self.n_columns))

    def _best(self, fit: RuleFit, rest: Rest, stems: list[Rule]) -> Proposal:
        """The best rule that is one of the `stems` and one more condition."""
        families, degrees = self.families, rule_degrees(stems, self.table.matrix)
        if not families:
            return Proposal((), -np.inf)
        for family in families:
            family.aim(rest.residuals, fit.curvatures)
        columns = np.concatenate([np.repeat(one.columns, one.costs.shape[1]) for one in families])
        shape_costs = np.concatenate([family.costs.ravel() for family in families])
        of_stems = [_inflation(stem, fit.inflation) for stem in stems]
        inflations = np.maximum.outer(fit.inflation[columns], of_stems)
        evidence = np.zeros((2, len(columns), len(stems)))
        for residuals, curvatures, held in zip(
            rest.residuals, fit.curvatures, rest.held, strict=True
        ):
            scores, variances = score_tests(families, degrees, residuals, curvatures, held)
            ridge, dispersion = rest.ridge * inflations, fit.dispersion * inflations
            evidence += _log_bayes_factor(scores, variances, ridge, dispersion)
        evidence -= (shape_costs + self._column_costs(rest.rules)[columns])[:, None]
        evidence -= [self.cost(stem, rest.rules) + AND_COST for stem in stems]
        inside = np.vstack([family.sums(degrees) for family in families])
        rows = np.stack([inside, degrees.sum(axis=1) - inside])
        barred = rows.min(axis=0) < LEAST_ROWS - 1e-6
        for place, stem in enumerate(stems):
            for condition in stem:
                barred[columns == condition.column, place] = True
        # Where a condition and its opposite say the same, the card states the exception.
        evidence -= 0.1 * (rows / rows.sum(axis=0).clip(1) - [[[0.2]], [[0]]])
        evidence[:, barred] = -np.inf
        opposite, candidate, stem = np.unravel_index(evidence.argmax(), evidence.shape)
        chosen = _nth_condition(families, int(candidate))
        self.shape_costs[chosen] = self.shape_costs[chosen.opposite()] = shape_costs[candidate]
        rule = (*stems[stem], chosen.opposite() if opposite else chosen)
        return Proposal(rule, float(evidence.max()))


def score_tests(
    families: list[Family],
    stems: np.ndarray,
    residuals: np.ndarray,
    curvatures: np.ndarray,
    held: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """U and V of each stem × condition: (the condition, its opposite) × conditions × stems.

    With z a product's degrees, U = Σ z r and V = Σ h z² - Σ_j (Σ h z q_j)², for residuals r,
    curvatures h and the `held` series q. `stems` are degrees, stems × rows.
    """
    series = np.empty((len(held) + 2, *stems.shape))
    np.multiply(stems, np.vstack([residuals, curvatures, held * curvatures])[:, None], out=series)
    series[1] *= stems
    flat = series.reshape(-1, stems.shape[1])
    inside = np.vstack([family.sums(flat) for family in families]).reshape(-1, *series.shape[:2])
    sums = np.stack([inside, series.sum(axis=2) - inside])
    squares = sums[:, :, 1] - np.vstack([family.blur(series[1]) for family in families])
    explained = np.einsum("ocjs,ocjs->ocs", sums[:, :, 2:], sums[:, :, 2:])
    return sums[:, :, 0], np.maximum(squares - explained, 0)


def _log_bayes_factor(
    scores: np.ndarray, variances: np.ndarray, ridge: np.ndarray, dispersion: np.ndarray
) -> np.ndarray:
    return (scores**2 / (variances + ridge) / dispersion - np.log1p(variances / ridge)) / 2


def _gram(design: np.ndarray, curvatures: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    """Each score column's penalised information."""
    return (design * curvatures[:, None]) @ design.T + np.diag(np.append(1e-8, ridge))


def _inflation(rule: Rule, by_column: np.ndarray) -> float:
    return max((by_column[condition.column] for condition in rule), default=1.0)


def _extensible(rule: Rule) -> list[Rule]:
    """The stems that a rule offers to longer ones."""
    if len(rule) == 1:
        return [rule, (rule[0].opposite(),)]
    return [rule] if len(rule) < MOST_CONDITIONS else []


def _nth_condition(families: list[Family], number: int) -> Condition:
    for family in families:
        if number < family.costs.size:
            break
        number -= family.costs.size
    return family.condition(*divmod(number, family.costs.shape[1]))
