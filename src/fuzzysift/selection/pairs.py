"""Pairs of features that matter only together: which to put before Boruta, and their region.

A forest seldom draws both features of a pair from among many. So all pairs are first screened by
Σ a b r, for the features' centred ranks a and b, which is one matrix product.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, chdtri, ndtr

from fuzzysift.core.adjustment import orthonormal
from fuzzysift.core.null_draws import NullDistribution, deviance
from fuzzysift.selection.ranges import Range
from fuzzysift.selection.sample import Sample

PAIRS_SHARE = 0.05  # Of alpha
MOST_FEATURES, WORK = 2000, 4e9
MOST_PAIRS = 12
LEAST_Z = 3.0


class FeaturePair(NamedTuple):
    columns: tuple[int, int]
    contrast: int
    score: float  # z²
    critical: float
    p_value: float


def ranks(sample: Sample, columns: np.ndarray) -> np.ndarray:
    """Columns × rows: membership in "high", from 0 to 1. Levels go from common to rare."""
    return ndtr(sample.bins.scores[columns])


def screen_pairs(
    sample: Sample, has_range: np.ndarray, strengths: np.ndarray, alpha: float
) -> list[FeaturePair]:
    """The strongest pairs that pass Bonferroni's bound. One of each has no range of its own."""
    contrasts, rows = sample.outcome.n_scores, len(sample.outcome)
    most = min(MOST_FEATURES, int(np.sqrt(WORK / rows / contrasts)))
    columns = np.argsort(-strengths, kind="stable")
    columns = columns[sample.bins.counts[columns] > 1][:most]
    free, settled = np.flatnonzero(~has_range[columns]), int(has_range[columns].sum())
    tests = contrasts * len(free) * (settled + (len(free) - 1) / 2) / PAIRS_SHARE
    if not tests:
        return []
    known, pairs = ~sample.bins.missing[columns], []
    for contrast in range(contrasts):
        null = sample.null(contrast)
        sets = null.centred(ranks(sample, columns), known)
        sets /= np.sqrt(np.mean(sets**2, axis=1, keepdims=True)) + np.float32(1e-9)
        z = np.abs((sets[free] * null.residuals.astype(np.float32)) @ sets.T)
        z[np.arange(len(free)), free] = 0
        partners, best = z.argmax(axis=1), z.max(axis=1)
        leading = np.argsort(-best, kind="stable")[: 2 * MOST_PAIRS]
        leading = leading[best[leading] > LEAST_Z * np.sqrt(null.weights.sum())]
        for ends in np.unique(np.sort(np.c_[free[leading], partners[leading]]), axis=0):
            score = _interaction(null, sets[ends].astype(float), known[ends].all(axis=0))
            if (p_value := float(tests * chdtrc(1, score))) <= alpha:
                one, other = sorted(columns[ends].tolist())
                critical = float(chdtri(1, alpha / tests))
                pairs.append(FeaturePair((one, other), contrast, score, critical, p_value))
    return sorted(pairs, key=lambda pair: -pair.score)[:MOST_PAIRS]


def _interaction(null: NullDistribution, sets: np.ndarray, known: np.ndarray) -> float:
    """z² of the product, beyond what a smooth curve in each feature explains."""
    powers = [each**power for each in sets for power in range(1, 5)]
    root = np.sqrt(null.weights) * known
    curves = orthonormal(np.column_stack([root, *(root * power for power in powers)]))
    product = root * sets.prod(axis=0)
    product = (product - curves @ (curves.T @ product)) / np.where(root > 0, root, 1)
    terms = np.bincount(null.units, product * null.residuals)
    variance, skew = null.moments(product[None])
    # A feature with an effect of its own makes residuals larger in some rows than draws do.
    return float(deviance(terms.sum(), np.maximum(variance, terms @ terms), skew)[0])


def region(sample: Sample, column: int, partner: int, contrast: int) -> Range:
    """A corner of the two features' plane, at the cuts where they interact most.

    Where opposite corners stand out alike, each feature of the pair gets one of them.
    """
    bins, null, ends = sample.bins, sample.null(contrast), sorted((column, partner))
    known = ~(bins.missing[column] | bins.missing[partner])
    # Each feature's rows below each cut.
    below = [np.tri(bins.counts[end])[:-1] for end in ends]
    shape = tuple(bins.counts[ends])
    cells = np.ravel_multi_index(tuple(bins.codes[ends][:, known]), shape)
    sums, sizes = (
        np.bincount(cells, by[known], int(np.prod(shape))).reshape(shape)
        for by in (null.residuals, null.weights)
    )
    first, second = (
        sets - (sets @ sizes.sum(axis=axis) / sizes.sum())[:, None]
        for sets, axis in zip(below, (1, 0), strict=True)
    )
    scores = (first @ sums @ second.T) ** 2 / (first**2 @ sizes @ second.T**2 + 1e-9 * sizes.sum())
    cuts = np.array(np.unravel_index(scores.argmax(), scores.shape)) + 1
    above = bins.codes[ends] >= cuts[:, None]
    corners = np.array([(False, False), (False, True), (True, False), (True, True)])
    z = null.z_scores((above == corners[:, :, None]).all(axis=1), known)
    corner = int((z if sample.outcome.n_scores > 1 else np.abs(z)).argmax())
    if column == ends[1] and z[3 - corner] * np.sign(z[corner]) > LEAST_Z:
        corner = 3 - corner
    sides = {
        end: _side(sample, end, cut, upper)
        for end, cut, upper in zip(ends, cuts, corners[corner], strict=True)
    }
    own, other = sides[column], sides[partner]
    return own._replace(
        kind="together",
        partner=other.feature,
        partner_low=np.nan if other.open_below else other.low,
        partner_high=np.nan if other.open_above else other.high,
        partner_levels=other.levels,
    )


def _side(sample: Sample, column: int, cut: int, upper: bool) -> Range:
    name, bins = sample.names[column], sample.bins
    if bins.ordered[column]:
        edges = bins.edges[column]
        low, high = (edges[cut], edges[bins.counts[column]]) if upper else (edges[0], edges[cut])
        return Range(name, low, high, None, not upper, upper)
    rows = ~bins.missing[column] & ((bins.codes[column] >= cut) == upper)
    names = sample.level_names(column)
    return Range(name, levels=sorted(names[int(c)] for c in np.unique(sample.matrix[rows, column])))
