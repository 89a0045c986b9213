"""A random forest that is grown only to measure out-of-bag permutation importance."""

from typing import NamedTuple

import numpy as np
from joblib import effective_n_jobs

from fuzzysift.core.compiled import kernel, thread_map
from fuzzysift.selection.losses import Paths, count_losses
from fuzzysift.selection.primitives import draw
from fuzzysift.selection.tree import LEAF, STEPS, ForestRows, Tree, TreeScratch, allocate, grow

# Losses are added up as whole multiples of 1 / RESOLUTION, so the order of trees cannot matter.
RESOLUTION = 2**20


class Importance(NamedTuple):
    """By column: the trees' mean loss in accuracy, and that mean over its standard error."""

    loss: np.ndarray
    z_score: np.ndarray


class Tally(NamedTuple):
    draws: np.ndarray  # By unit
    held_out: np.ndarray  # The rows out of the bag, in random order
    shift: np.ndarray  # By column: how far along `held_out` a row finds its permuted value
    lost: np.ndarray  # By column, for one tree
    sums: np.ndarray
    squares: np.ndarray


def to_steps(places: np.ndarray, features: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Variables × rows: ⌈STEPS × membership⌉, from the features × rows positions."""
    steps = np.zeros((len(features), places.shape[1]), dtype=np.uint8)
    _fill_steps(places, features, numbers, steps)
    return steps


@kernel
def _fill_steps(
    places: np.ndarray, features: np.ndarray, numbers: np.ndarray, steps: np.ndarray
) -> None:
    for variable in range(len(features)):
        for row in range(places.shape[1]):
            degree = 1.0 - abs(places[features[variable], row] - numbers[variable])
            steps[variable, row] = np.ceil(STEPS * degree) if degree > 0 else 0.0


def permutation_importance(
    steps: np.ndarray,
    labels: np.ndarray,
    seeds: np.ndarray,
    *,
    units: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    max_depth: int | None = None,
    n_jobs: int | None = None,
) -> Importance:
    """Grow a tree for each seed, on a bootstrap sample of units, trying √columns at each split."""
    (columns, rows), classes = steps.shape, labels.max() + 1
    data = ForestRows(
        steps,
        *_index_nonzero(steps),
        labels.astype(np.uint32),
        np.ones(rows, dtype=np.int64) if weights is None else weights.astype(np.int64),
        np.arange(rows) if units is None else np.unique(units, return_inverse=True)[1],
        int(np.sqrt(columns)),
        max_depth or rows,
    )

    def measure(share: np.ndarray) -> np.ndarray:
        tally = Tally(
            np.zeros(data.units.max() + 1, dtype=np.int64),
            np.zeros(rows, dtype=np.uint32),
            *np.zeros((4, columns), dtype=np.int64),
        )
        paths = Paths.of(columns, 2 * rows, classes)
        _measure_trees(data, *allocate(columns, rows, classes), paths, tally, share)
        return np.array([tally.sums, tally.squares])

    shares = np.array_split(seeds.astype(np.uint64), effective_n_jobs(n_jobs))
    mean, mean_square = np.sum(thread_map(measure, shares, n_jobs), axis=0) / len(seeds)
    error = np.sqrt(np.maximum(mean_square - mean**2, 0) / len(seeds))
    return Importance(mean / RESOLUTION, mean / np.maximum(error, 1.0))


def _index_nonzero(steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts = np.r_[0, np.cumsum(np.count_nonzero(steps, axis=1))]
    nonzero = np.empty(starts[-1] + 1, dtype=np.uint32)
    _list_nonzero(steps, nonzero)
    return starts, nonzero


@kernel
def _list_nonzero(steps: np.ndarray, nonzero: np.ndarray) -> None:
    count = 0
    for column in range(steps.shape[0]):
        for row in range(steps.shape[1]):
            nonzero[count] = row
            count += steps[column, row] > 0


@kernel
def _bootstrap(data: ForestRows, work: TreeScratch, tally: Tally) -> int:
    """Draw units with replacement, and sort rows into the bag or out. Return the number in it."""
    for unit in range(len(tally.draws)):
        tally.draws[unit] = 0
    for _ in range(len(tally.draws)):
        tally.draws[draw(work.random, len(tally.draws))] += 1
    sampled = 0
    for row in range(len(data.labels)):
        work.weights[row] = data.weights[row] * tally.draws[data.units[row]]
        work.rows[sampled] = tally.held_out[row - sampled] = row
        sampled += work.weights[row] > 0
    for place in range(1, len(data.labels) - sampled):
        other = draw(work.random, place + 1)
        tally.held_out[place], tally.held_out[other] = tally.held_out[other], tally.held_out[place]
    return sampled


@kernel
def _measure_trees(
    data: ForestRows, tree: Tree, work: TreeScratch, paths: Paths, tally: Tally, seeds: np.ndarray
) -> None:
    """Add each tree's losses in out-of-bag accuracy, and their squares, to the tally."""
    for seed in seeds:
        work.random[0] = seed
        sampled = _bootstrap(data, work, tally)
        held_out = tally.held_out[: len(data.labels) - sampled]
        nodes = grow(data, tree, work, sampled)
        for node in range(nodes):
            if tree.column[node] != LEAF:
                tally.shift[tree.column[node]] = draw(work.random, len(held_out))
        count_losses(data, tree, paths, nodes, held_out, tally.shift, tally.lost)
        total = 0
        for row in held_out:
            total += data.weights[row]
        for node in range(nodes):
            column = tree.column[node]
            if column != LEAF:
                loss = round(tally.lost[column] * (RESOLUTION / max(total, 1)))
                tally.lost[column] = 0
                tally.sums[column] += loss
                tally.squares[column] += loss * loss
