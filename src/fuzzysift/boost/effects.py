"""The model regrouped by the features that each piece depends on.

This is the functional ANOVA decomposition. Averaging a term over a feature is a weighted mean of
its components, so each term splits exactly into pieces, and pieces on the same features add up to
one effect. Means are taken over the training columns' quantiles, each column shuffled on its own.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fuzzysift.boost.inputs import encode
from fuzzysift.boost.model import BATCH_ROWS, AdditiveModel
from fuzzysift.boost.terms import MOST_AXES, Sets, Terms, cell_table, from_blocks, sum_terms
from fuzzysift.core.errors import Refusal

NAMED_INTERACTIONS = 200
MOST_CONTRIBUTIONS = 2**29
ROUNDING = 1e-3
AVERAGED_TERMS = 256  # At a time.


class Explanation(NamedTuple):
    """`intercept + contributions.sum(axis=1)` is the score, rows × score columns."""

    intercept: np.ndarray
    contributions: np.ndarray  # Rows × terms × score columns.
    terms: list[str]


class TermEffect(NamedTuple):
    columns: tuple[int, ...]
    terms: Terms
    mean: np.ndarray
    importance: float  # The standard deviation of its contribution.

    def at(self, inputs: np.ndarray, rows: int) -> np.ndarray:
        """Rows × score columns."""
        return from_blocks(sum_terms(inputs, self.terms), rows).T - self.mean


class Effects:
    """Every single feature's effect and the strongest interactions, then all others as one."""

    def __init__(self, model: AdditiveModel, names: list[str]) -> None:
        self.model = model
        reference = np.random.default_rng(0).permuted(model.quantiles, axis=0)
        inputs, rows = encode(np.ascontiguousarray(reference), model.encoding), len(reference)

        def measured(columns: tuple[int, ...], terms: Terms) -> TermEffect:
            values = from_blocks(sum_terms(inputs, terms), rows).astype(float)
            return TermEffect(
                columns, terms, values.mean(axis=1), np.sqrt(values.var(axis=1).mean())
            )

        found = [measured(*group) for group in _regroup(model, inputs, rows)]
        found.sort(key=lambda effect: -effect.importance)
        self.intercept = model.scores(np.ascontiguousarray(reference)).mean(axis=1)
        self.variances = np.zeros(len(names))
        for effect in found:
            self.variances[list(effect.columns)] += effect.importance**2 / len(effect.columns)
        minor = [effect for effect in found if len(effect.columns) > 1][NAMED_INTERACTIONS:]
        unnamed = {effect.columns for effect in minor}
        self.named: dict[str, TermEffect] = {}
        for effect in found:
            if effect.columns not in unnamed:
                self._name(" × ".join(names[column] for column in effect.columns), effect)
        if minor:
            involved = tuple(sorted(set().union(*unnamed)))
            rest = measured(involved, Terms.join([effect.terms for effect in minor]))
            self._name("other interactions", rest)

    def _name(self, name: str, effect: TermEffect) -> None:
        while name in self.named:  # A column may itself be called "a × b".
            name += "′"
        self.named[name] = effect

    def explain(self, matrix: np.ndarray) -> Explanation:
        shape = (len(matrix), len(self.named), len(self.intercept))
        if np.prod(shape) > MOST_CONTRIBUTIONS:
            raise Refusal(
                f"Explaining {len(matrix):,} rows at once would take more than 4 GiB. "
                f"Pass at most {MOST_CONTRIBUTIONS // (shape[1] * shape[2]):,} at a time."
            )
        contributions = np.zeros(shape)
        for start in range(0, len(matrix), BATCH_ROWS):
            batch = matrix[start : start + BATCH_ROWS]
            inputs = encode(batch, self.model.encoding)
            for place, effect in enumerate(self.named.values()):
                contributions[start : start + BATCH_ROWS, place] = effect.at(inputs, len(batch))
        if self.named:
            # The strongest term takes what single precision rounds away, and nothing larger.
            residue = self.model.scores(matrix).T - self.intercept - contributions.sum(axis=1)
            limit = ROUNDING * (np.abs(contributions).sum(axis=1) + np.sqrt(self.variances.sum()))
            contributions[:, 0] += np.clip(residue, -limit, limit)
        return Explanation(self.intercept.copy(), contributions, list(self.named))


def _cell_means(inputs: np.ndarray, rows: int, sets: Sets, depth: int) -> np.ndarray:
    """Terms × cells: the mean memberships of terms of one depth."""
    means = []
    for start in range(0, len(sets.inputs), AVERAGED_TERMS * depth):
        some = sets.take(slice(start, start + AVERAGED_TERMS * depth))
        depths = np.full(len(some.inputs) // depth, depth, np.int32)
        table = cell_table(inputs, depths, some)[:, :rows]
        means.append(table.mean(axis=1, dtype=float).reshape(len(depths), -1))
    upper = np.vstack(means)
    return upper if depth > 1 else np.hstack([1 - upper, upper])


def _sum_along(values: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Sum terms × cells × scores over each term's chosen `axes`, and repeat the sum along them."""
    cells = np.arange(values.shape[1])
    for axis, chosen in enumerate(axes.T):
        values = values + chosen[:, None, None] * values[:, cells ^ (1 << axis)]
    return values


def _pieces(
    model: AdditiveModel, inputs: np.ndarray, rows: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each depth and subset of axes: the sets and components of pieces that vary on it."""
    depths, all_sets, components = model.terms
    first_set, first_cell = np.cumsum(depths) - depths, np.cumsum(1 << depths) - (1 << depths)
    for depth in np.unique(depths).tolist():
        sets, cells = first_set[depths == depth, None] + np.arange(depth), np.arange(1 << depth)
        means = _cell_means(inputs, rows, all_sets.take(sets.ravel()), depth)[:, :, None]
        columns = model.encoding.columns[all_sets.inputs[sets]]
        values = components[first_cell[depths == depth, None] + cells]
        term, varying = np.arange(len(sets)), np.zeros(len(sets), int)
        for axis in range(depth):  # Split each piece into its mean over a feature, and the rest.
            feature = columns == columns[:, [axis]]
            new = np.flatnonzero(feature.argmax(axis=1)[term] == axis)
            weights = _sum_along(means, ~feature).astype(np.float32)[term[new]]
            mean = _sum_along(values[new] * weights, feature[term[new]])
            values = np.concatenate([values, values[new] - mean])
            values[new] = mean
            varying = np.append(
                varying, varying[new] + feature[term[new]] @ (1 << np.arange(depth))
            )
            term = np.append(term, term[new])
        for subset in np.unique(varying[varying > 0]):
            inside, alike = subset >> np.arange(depth) & 1 == 1, varying == subset
            kept = values[alike][:, cells & ~subset == 0]
            yield sets[term[alike]][:, inside], kept.reshape(-1, values.shape[2])


def _regroup(
    model: AdditiveModel, inputs: np.ndarray, rows: int
) -> Iterator[tuple[tuple[int, ...], Terms]]:
    """The pieces that belong to each set of columns."""
    all_sets = model.terms.sets
    if not len(all_sets.inputs):
        return
    chosen, components = zip(*_pieces(model, inputs, rows), strict=True)
    depths = np.concatenate([np.full(len(sets), sets.shape[1], np.int32) for sets in chosen])
    padded = [np.pad(sets, [(0, 0), (0, MOST_AXES - sets.shape[1])], "edge") for sets in chosen]
    columns = np.sort(model.encoding.columns[all_sets.inputs[np.vstack(padded)]], axis=1)
    columns[:, 1:][np.diff(columns, axis=1) == 0] = -1
    keys, group = np.unique(np.sort(columns, axis=1), axis=0, return_inverse=True)
    set_numbers = np.concatenate([sets.ravel() for sets in chosen])

    def grouped(values: np.ndarray, each: np.ndarray | int) -> list[np.ndarray]:
        owners = np.repeat(group, each)
        return np.split(values[np.argsort(owners, kind="stable")], np.cumsum(np.bincount(owners)))

    pieces = grouped(depths, 1), grouped(set_numbers, depths)
    cells = grouped(np.vstack(components), 1 << depths)
    for key, own_depths, own_sets, own_cells in zip(keys, *pieces, cells, strict=False):
        yield tuple(key[key >= 0].tolist()), Terms(own_depths, all_sets.take(own_sets), own_cells)
