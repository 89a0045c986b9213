"""The model regrouped by the features that each piece depends on.

A term is a polynomial in its centred memberships, Σ_S c_S Π_{s in S} (A_s - mean A_s), over the
subsets S of its axes. Products over the same features add up to one effect. Means and variances
are taken over the training columns' quantiles, each column shuffled on its own.
"""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from fuzzysift.boost.inputs import encode
from fuzzysift.boost.model import BATCH_ROWS, Model
from fuzzysift.boost.terms import MOST_AXES, Terms, cell_table, from_blocks, sum_terms
from fuzzysift.core.errors import Refusal

NAMED_INTERACTIONS = 200
MOST_CONTRIBUTIONS = 2**29


class Explanation(NamedTuple):
    """`intercept + contributions.sum(axis=1)` is the score, rows × score columns."""

    intercept: np.ndarray
    contributions: np.ndarray  # Rows × terms × score columns.
    terms: list[str]


class Effect(NamedTuple):
    columns: tuple[int, ...]
    terms: Terms
    mean: np.ndarray
    importance: float  # The standard deviation of its contribution.

    def at(self, inputs: np.ndarray, rows: int) -> np.ndarray:
        """Rows × score columns."""
        return from_blocks(sum_terms(inputs, self.terms), rows).T - self.mean


class Effects:
    """Every single feature's effect and the strongest interactions, then all others as one."""

    def __init__(self, model: Model, names: list[str]) -> None:
        self.model = model
        reference = np.random.default_rng(0).permuted(model.quantiles, axis=0)
        inputs, rows = encode(np.ascontiguousarray(reference), model.encoding), len(reference)

        def measured(columns: tuple[int, ...], terms: Terms) -> Effect:
            values = from_blocks(sum_terms(inputs, terms), rows).astype(float)
            return Effect(columns, terms, values.mean(axis=1), np.sqrt(values.var(axis=1).mean()))

        found = [measured(*group) for group in _regroup(model, inputs, rows)]
        found.sort(key=lambda effect: -effect.importance)
        self.intercept = model.scores(np.ascontiguousarray(reference)).mean(axis=1)
        self.variances = np.zeros(len(names))
        for effect in found:
            self.variances[list(effect.columns)] += effect.importance**2 / len(effect.columns)
        minor = [effect for effect in found if len(effect.columns) > 1][NAMED_INTERACTIONS:]
        unnamed = {effect.columns for effect in minor}
        self.named: dict[str, Effect] = {}
        for effect in found:
            if effect.columns not in unnamed:
                self._name(" × ".join(names[column] for column in effect.columns), effect)
        if minor:
            involved = tuple(sorted(set().union(*unnamed)))
            rest = measured(involved, Terms.join([effect.terms for effect in minor]))
            self._name("other interactions", rest)

    def _name(self, name: str, effect: Effect) -> None:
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
            for place, effect in enumerate(list(self.named.values())[:-1]):
                contributions[start : start + BATCH_ROWS, place] = effect.at(inputs, len(batch))
        if self.named:
            # By difference, so the last term also takes the others' single-precision rounding.
            scores = self.model.scores(matrix).T
            contributions[:, -1] = scores - self.intercept - contributions.sum(axis=1)
        return Explanation(self.intercept.copy(), contributions, list(self.named))


def _products(terms: Terms, means: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each depth and subset of axes: the products' sets, and their components by cell."""
    first_set = np.cumsum(terms.depths) - terms.depths
    first_cell = np.cumsum(1 << terms.depths) - (1 << terms.depths)
    for depth in np.unique(terms.depths):
        alike = terms.depths == depth
        sets = first_set[alike, None] + np.arange(depth)
        components = terms.components[first_cell[alike, None] + np.arange(1 << depth)]
        centred = np.stack([-means[sets], 1 - means[sets]], axis=2)
        averaging = np.abs(centred[:, :, ::-1])
        for subset in range(1, 1 << depth):
            inside = (subset >> np.arange(depth) & 1).astype(bool)
            contrast = _cell_products(np.where(inside[:, None], [-1.0, 1.0], averaging))
            coefficients = np.einsum("tc,tck->tk", contrast, components)
            by_cell = _cell_products(centred[:, inside])[:, :, None] * coefficients[:, None]
            yield sets[:, inside], by_cell.reshape(-1, by_cell.shape[2]).astype(np.float32)


def _cell_products(ends: np.ndarray) -> np.ndarray:
    """From terms × axes × 2 to terms × cells: the product of each axis's value at the cell."""
    return reduce(
        lambda cells, axis: (axis[:, :, None] * cells[:, None]).reshape(len(ends), -1),
        ends.swapaxes(0, 1),
    )


def _regroup(
    model: Model, inputs: np.ndarray, rows: int
) -> Iterator[tuple[tuple[int, ...], Terms]]:
    """The products that belong to each set of columns."""
    all_sets = model.terms.sets
    if not len(all_sets.inputs):
        return
    singly = np.ones(len(all_sets.inputs), np.int32)
    means = cell_table(inputs, singly, all_sets, 0)[:, :rows].mean(axis=1, dtype=float)
    chosen, components = zip(*_products(model.terms, means), strict=True)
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
