"""Choosing rules: add the best one while any earns its place, then revise or drop each.

A rule's merit is its evidence less its cost, the log prior odds against it. The cost pays for
the search: narrow ramps, further conditions and one column among many all cost more.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from fuzzysift.core.outcome import Outcome
from fuzzysift.rules.candidates import LEAST_ROWS, Family, SearchTable
from fuzzysift.rules.conditions import Condition, Ramp, Rule, rule_degrees
from fuzzysift.rules.evidence import OtherRules, RuleFit, log_bayes_factor, score_tests
from fuzzysift.rules.probes import Probes, Screening

MOST_CONDITIONS = 3
SEARCHED_COLUMNS = 40  # Of a wider table, each step looks closely at this many.
AND_COST = 4.0  # Of each further condition in a rule.
# A further column costs the log odds that it is idle, less this credit: among faint signals,
# leaving out a useful column harms predictions more than an idle one does.
COLUMN_CREDIT = 0.7
# Where a few columns stand clear of the rest, the cost soon rises to about that of a test at 1%.
CLEAR_ODDS, CLEAR_COSTS = (0.5, 1.8), (0.0, 2.6)
LEAST_GAIN = 0.2  # In merit, for a revision to be tried.
SEARCH_OPTIMISM = 0.5  # The χ² that a rule gains by chance, for each unit of its cost.
ROUNDS = 2


class Proposal(NamedTuple):
    rule: Rule
    merit: float


class ChosenRule(NamedTuple):
    rule: Rule
    inflation: float  # Of its variance, by rows that depend on each other.
    optimism: float  # How much of its χ² is owed to chance.


class RuleSearch:
    """On a table that is known to hold a signal, so the first rule is taken on any merit."""

    def __init__(
        self, table: SearchTable, outcome: Outcome, probes: Probes, screening: Screening
    ) -> None:
        self.table, self.outcome, self.probes = table, outcome, probes
        faint = max(screening.idle_odds - COLUMN_CREDIT, 0.0)
        clear = max(np.interp(screening.idle_odds, CLEAR_ODDS, CLEAR_COSTS), faint)
        self.column_cost = float(faint + screening.clarity * (clear - faint))
        self.shape_costs: dict[Condition, float] = {}
        self.families: list[Family] = []
        self.settled: set[int] = set()  # Columns whose next rule would only cancel another.

    def run(self, most: int) -> list[ChosenRule]:
        """The most useful rule comes first."""
        fit = self._fit([], None)
        for _ in range(ROUNDS):
            before = len(fit.rules)
            fit = self._grow(fit, most)
            if len(fit.rules) == before:
                break
            for place in range(len(fit.rules)):
                fit = self._revise(fit, place)
            fit = self._prune(fit)
        rules, freedom = fit.ranking(), max(self.outcome.n_scores - 1, 1)
        costs = [self._cost(rule, rules[:place]) for place, rule in enumerate(rules)]
        return [
            ChosenRule(rule, inflation, inflation * (freedom + SEARCH_OPTIMISM * cost))
            for rule, inflation, cost in zip(rules, fit.inflations(rules), costs, strict=True)
        ]

    def _grow(self, fit: RuleFit, most: int) -> RuleFit:
        self.settled.clear()
        while len(fit.rules) < most:
            others = fit.as_others()
            self._look_at_promising_columns(fit, others)
            stems = [(), *(stem for rule in fit.rules for stem in _stems(rule))]
            best = self._best(fit, others, stems)
            if best.merit <= (0 if fit.rules else -np.inf) or best.rule in fit.rules:
                break
            trial = self._fit([*fit.rules, best.rule], fit)
            if not _at_odds(trial):
                fit = trial
            elif best.rule[-1].column in self.settled:
                break
            else:
                self.settled.add(best.rule[-1].column)
        return fit

    def _revise(self, fit: RuleFit, place: int) -> RuleFit:
        """Try to move a rule's nodes, and to replace, drop or add one of its conditions."""
        rule, others = fit.rules[place], fit.without(place)
        shorter = [stem for size in range(len(rule)) for stem in combinations(rule, size)]
        best, cost = self._best(fit, others, shorter + _stems(rule)), self._cost(rule, others.rules)
        if best.rule in fit.rules or best.merit < fit.evidence()[place] - cost + LEAST_GAIN:
            return fit
        trial = self._fit([*fit.rules[:place], best.rule, *fit.rules[place + 1 :]], fit)
        gain = (fit.loss - trial.loss) / fit.dispersion / fit.inflations([best.rule])[0]
        better = gain > self._cost(best.rule, others.rules) - cost
        return trial if better and not _at_odds(trial) else fit

    def _prune(self, fit: RuleFit) -> RuleFit:
        while len(fit.rules) > 1:
            rests = [fit.rules[:place] + fit.rules[place + 1 :] for place in range(len(fit.rules))]
            merits = fit.evidence() - list(map(self._cost, fit.rules, rests))
            merits[_at_odds(fit)] -= merits.max() + 1
            if merits.min() > 0:
                break
            fit = self._fit(rests[merits.argmin()], fit)
        return fit

    def _fit(self, rules: list[Rule], near: RuleFit | None) -> RuleFit:
        return RuleFit.of(rules, self.table.matrix, self.outcome, self.probes, near)

    def _cost(self, rule: Rule, others: list[Rule]) -> float:
        """A condition that another rule has is free, and so is a column that one uses."""
        known = {condition for other in others for condition in other}
        new = [one for one in rule if one not in known and one.opposite() not in known]
        columns = {one.column for one in new} - {one.column for one in known}
        shapes = sum(self.shape_costs[one] for one in new)
        return AND_COST * (len(rule) - 1) + shapes + self.column_cost * len(columns)

    def _look_at_promising_columns(self, fit: RuleFit, others: OtherRules) -> None:
        if len(self.table.levels) > SEARCHED_COLUMNS:
            promise = self.probes.promise(fit.residuals, fit.curvatures, others.held.mean(axis=0))
            promise /= fit.column_inflation
            promise[_columns(fit.rules)] = np.inf
            kept = np.argsort(-promise, kind="stable")[: SEARCHED_COLUMNS + len(fit.rules)]
            self.families = self.table.families(np.sort(kept))
        elif not self.families:
            self.families = self.table.families(np.arange(len(self.table.levels)))

    def _best(self, fit: RuleFit, others: OtherRules, stems: list[Rule]) -> Proposal:
        """The best rule that is one of the `stems` and one more condition."""
        families, degrees = self.families, rule_degrees(stems, self.table.matrix)
        if not families:
            return Proposal((), -np.inf)
        for family in families:
            family.aim(others.residuals, fit.curvatures)
        columns = np.concatenate([np.repeat(one.columns, one.costs.shape[1]) for one in families])
        shape_costs = np.concatenate([family.costs.ravel() for family in families])
        inflations = np.maximum.outer(fit.column_inflation[columns], fit.inflations(stems))
        ridge, dispersion = others.ridge * inflations, fit.dispersion * inflations
        merits = np.zeros((2, len(columns), len(stems)))
        for series in zip(others.residuals, fit.curvatures, others.held, strict=True):
            merits += log_bayes_factor(*score_tests(families, degrees, *series), ridge, dispersion)
        new = ~np.isin(columns, _columns(others.rules))
        merits -= (shape_costs + self.column_cost * new)[:, None]
        merits -= [self._cost(stem, others.rules) + AND_COST for stem in stems]
        merits -= self._objections(stems, degrees, columns)
        opposite, candidate, place = np.unravel_index(merits.argmax(), merits.shape)
        chosen = _nth_condition(families, int(candidate))
        self.shape_costs[chosen] = self.shape_costs[chosen.opposite()] = shape_costs[candidate]
        rule = (*stems[place], chosen.opposite() if opposite else chosen)
        return Proposal(rule, float(merits.max()))

    def _objections(
        self, stems: list[Rule], degrees: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        """Infinite for a condition that parts off too few rows, or is on a column of its stem.

        Where a condition and its opposite are as good, the card states the exception, and says
        "high" unless that is clearly the rule.
        """
        inside = np.vstack([family.sums(degrees) for family in self.families])
        rows = np.stack([inside, degrees.sum(axis=1) - inside])
        barred = rows.min(axis=0) < LEAST_ROWS - 1e-6
        for place, stem in enumerate(stems):
            barred[:, place] |= np.isin(columns, [] if stem else list(self.settled))
            for condition in stem:
                barred[columns == condition.column, place] = True
        shares = rows / degrees.sum(axis=1).clip(1)
        shares[1] += 0.3
        return np.where(barred, np.inf, 0.1 * (shares - shares.min(axis=0)))


def _at_odds(fit: RuleFit) -> list[int]:
    """Rules of one ramp that mostly overlaps another with the opposite slope.

    Together they bend a curve, but read alone one of them would state the wrong direction.
    """
    ramps = [
        (place, ramp, fit.coefficients[:, place + 1] / (ramp.full - ramp.start))
        for place, (ramp, *more) in enumerate(fit.rules)
        if isinstance(ramp, Ramp) and not more
    ]
    found = set()
    for (place, one, slope), (other_place, other, other_slope) in combinations(ramps, 2):
        ends = np.sort([[one.start, one.full], [other.start, other.full]])
        overlapping = ends[:, 1].min() - ends[:, 0].max() > np.diff(ends).min() / 2
        if one.column == other.column and overlapping and slope @ other_slope < 0:
            found |= {place, other_place}
    return sorted(found)


def _columns(rules: list[Rule]) -> list[int]:
    return [condition.column for rule in rules for condition in rule]


def _stems(rule: Rule) -> list[Rule]:
    """What a rule offers for longer ones to start with."""
    if len(rule) == 1:
        return [rule, (rule[0].opposite(),)]
    return [rule] if len(rule) < MOST_CONDITIONS else []


def _nth_condition(families: list[Family], number: int) -> Condition:
    for family in families:
        if number < family.costs.size:
            break
        number -= family.costs.size
    return family.condition(*divmod(number, family.costs.shape[1]))
