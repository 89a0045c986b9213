"""A fit of some rules, and the evidence for each of them and for any that might join them.

Evidence is a log Bayes factor given the other rules. With U the score of a rule's coefficient, V
that score's variance once the others are allowed for, and λ the ridge that stands for the prior,
it is U² / 2(V + λ) - ½ log(1 + V / λ).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from fuzzysift.core.outcome import Outcome
from fuzzysift.core.regression import fit_linear
from fuzzysift.rules.candidates import Family
from fuzzysift.rules.conditions import Rule, rule_degrees
from fuzzysift.rules.probes import Probes

# The prior of a coefficient is Student's t, so that a strong rule is hardly shrunk.
PRIOR_SCALE, PRIOR_DEGREES = 1.0, 3
# Real features have small effects more often than none, so only this share of the log term counts.
OCCAM = 0.7
LEAST_PRICE = 1.0  # Else a near copy of a rule, which has next to no V, would be free.


def prior_ridge(slopes: np.ndarray) -> np.ndarray:
    """For each rule, the ridge that acts as the prior does near score columns × rules of slopes."""
    return (PRIOR_DEGREES + 1) / (PRIOR_DEGREES * PRIOR_SCALE**2 + (slopes**2).mean(axis=0))


def log_bayes_factor(
    scores: np.ndarray, variances: np.ndarray, ridge: np.ndarray, dispersion: np.ndarray
) -> np.ndarray:
    price = np.maximum(OCCAM * np.log1p(variances / ridge), LEAST_PRICE)
    return (scores**2 / (variances + ridge) / dispersion - price) / 2


class OtherRules(NamedTuple):
    """Those that a candidate would join, in the quadratic approximation of the loss."""

    rules: list[Rule]
    residuals: np.ndarray
    held: np.ndarray  # Score columns × series × rows: their span, orthonormal under the curvature.
    ridge: float  # The candidate's.


@dataclass(frozen=True, eq=False)
class RuleFit:
    rules: list[Rule]
    design: np.ndarray  # A constant and then each rule's degrees, × rows.
    coefficients: np.ndarray  # Score columns × the series of `design`.
    ridge: np.ndarray  # One for each rule.
    residuals: np.ndarray
    curvatures: np.ndarray
    dispersion: float
    loss: float  # With the prior's penalty.
    column_inflation: np.ndarray  # See `Probes.inflation`.

    @classmethod
    def of(
        cls,
        rules: list[Rule],
        matrix: np.ndarray,
        outcome: Outcome,
        probes: Probes,
        near: Self | None = None,
    ) -> Self:
        """Any rules but none need a fit `near` to theirs, around which the prior is taken."""
        design, weights = rule_degrees([(), *rules], matrix), probes.weights
        start, dispersion, ridge, inflations = None, 1.0, np.ones(0), np.ones(0)
        if near:
            dispersion, inflations = near.dispersion, near.inflations(rules)
            moments = (
                near.residuals + near.curvatures * (near.coefficients @ near.design)
            ) @ design.T
            gram = (design * near.curvatures[:, None]) @ design.T
            start = np.zeros(moments.shape)
            for _ in range(3):  # The ridge and the slopes settle in the quadratic approximation.
                ridge = prior_ridge(start[:, 1:] / np.sqrt(dispersion)) * inflations
                start = np.linalg.solve(gram + _penalty(ridge), moments[:, :, None])[:, :, 0]
        found = fit_linear(outcome, design[1:].T, weights, ridge, start=start)
        residuals, curvatures = outcome.derivatives(found.scores, weights)
        if len(curvatures) > 1:  # Classes are treated one by one, though their scores are tied.
            curvatures = curvatures * len(curvatures) / (len(curvatures) - 1)
        closeness = np.log(prior_ridge(found.coefficients[:, 1:] / np.sqrt(dispersion)))
        penalty = -(PRIOR_DEGREES + 1) / 2 * len(curvatures) * closeness @ inflations
        return cls(
            rules,
            design,
            found.coefficients,
            ridge,
            residuals,
            curvatures,
            max(outcome.dispersion(found.scores, weights), 1e-6),
            found.loss + dispersion * penalty,
            probes.inflation(residuals / weights),
        )

    @cached_property
    def gram(self) -> np.ndarray:
        """Each score column's penalised information."""
        return (self.design * self.curvatures[:, None]) @ self.design.T + _penalty(self.ridge)

    def inflations(self, rules: list[Rule]) -> np.ndarray:
        """Of each rule's variance, by rows that depend on each other."""
        by_column = self.column_inflation
        return np.array([max([1.0, *(by_column[one.column] for one in rule)]) for rule in rules])

    def evidence(self) -> np.ndarray:
        """For each rule, given the others."""
        precisions = 1 / np.linalg.inv(self.gram).diagonal(0, 1, 2)[:, 1:]
        scores, variances = self.coefficients[:, 1:] * precisions, precisions - self.ridge
        dispersions = self.dispersion * self.inflations(self.rules)
        return log_bayes_factor(scores, variances, self.ridge, dispersions).sum(axis=0)

    def ranking(self) -> list[Rule]:
        """Last is the rule that the others would miss least, and so on, by Wald's statistic."""
        moments = np.einsum("kij,kj->ki", self.gram, self.coefficients)
        left, dropped = list(range(len(self.design))), []
        while len(left) > 1:
            covariance = np.linalg.inv(self.gram[:, left][:, :, left])
            slopes = np.einsum("kij,kj->ki", covariance, moments[:, left])
            statistics = (slopes**2 / covariance.diagonal(0, 1, 2)).sum(axis=0)
            dropped.append(self.rules[left.pop(1 + statistics[1:].argmin()) - 1])
        return dropped[::-1]

    def as_others(self) -> OtherRules:
        """For a candidate that is to be added."""
        held = _orthonormal(self.design, self.gram)
        # What shrinkage leaves of a rule in the residuals is no reason to add its like.
        left = np.einsum("kjr,kr->kj", held, self.residuals)
        residuals = self.residuals - self.curvatures * np.einsum("kj,kjr->kr", left, held)
        return OtherRules(self.rules, residuals, held, prior_ridge(np.array([[PRIOR_SCALE]]))[0])

    def without(self, place: int) -> OtherRules:
        """For a candidate that is to replace a rule."""
        kept = np.arange(len(self.design)) != place + 1
        shift = np.linalg.inv(self.gram)[:, place + 1]
        shift *= (self.coefficients[:, place + 1] / shift[:, place + 1])[:, None]
        return OtherRules(
            self.rules[:place] + self.rules[place + 1 :],
            self.residuals + self.curvatures * (shift @ self.design),
            _orthonormal(self.design[kept], self.gram[:, kept][:, :, kept]),
            self.ridge[place] / self.inflations(self.rules)[place],
        )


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
    series = stems * np.vstack([residuals, curvatures, held * curvatures])[:, None]
    series[1] *= stems
    flat = series.reshape(-1, stems.shape[1])
    inside = np.vstack([family.sums(flat) for family in families]).reshape(-1, *series.shape[:2])
    sums = np.stack([inside, series.sum(axis=2) - inside])
    squares = sums[:, :, 1] - np.vstack([family.blur(series[1]) for family in families])
    explained = np.einsum("ocjs,ocjs->ocs", sums[:, :, 2:], sums[:, :, 2:])
    return sums[:, :, 0], np.maximum(squares - explained, 0)


def _penalty(ridge: np.ndarray) -> np.ndarray:
    return np.diag(np.append(1e-8, ridge))


def _orthonormal(design: np.ndarray, gram: np.ndarray) -> np.ndarray:
    return np.linalg.inv(np.linalg.cholesky(gram)) @ design
