import numpy as np
import pytest

from fuzzysift.selection.forest import (
    RESOLUTION,
    Tally,
    _index_nonzero,
    _measure_trees,
    permutation_importance,
    to_steps,
)
from fuzzysift.selection.losses import BLOCK, Paths
from fuzzysift.selection.tree import LEAF, STEPS, ForestRows, allocate

ROWS, COLUMNS = 90, 6


def one_tree(seed, rows=ROWS):
    """A tree that may try every column, on columns from sparse to dense, in units of three."""
    rng = np.random.default_rng(seed)
    classes = 2 + seed % 3
    present = rng.random((COLUMNS, rows)) < np.linspace(0.1, 1, COLUMNS)[:, None]
    steps = (rng.integers(1, STEPS + 1, present.shape) * present).astype(np.uint8)
    labels = rng.integers(classes, size=rows, dtype=np.uint32)
    weights, units = rng.integers(1, 9, rows), np.arange(rows) // 3
    data = ForestRows(steps, *_index_nonzero(steps), labels, weights, units, COLUMNS, rows)
    tree, work = allocate(COLUMNS, rows, classes)
    by_row, by_column = np.zeros(rows, np.uint32), np.zeros((4, COLUMNS), np.int64)
    tally = Tally(np.zeros(rows // 3, np.int64), by_row, *by_column)
    paths = Paths.of(COLUMNS, 2 * rows, classes)
    _measure_trees(data, tree, work, paths, tally, np.array([seed], dtype=np.uint64))
    return data, tree, tally


def purity(labels, weights, *sides):
    totals = [np.bincount(labels[side], weights[side]) for side in sides]
    return sum((side**2).sum() / side.sum() for side in totals)


def predict(tree, values):
    node = 0
    while tree.column[node] != LEAF:
        node = tree.child[node] + (values[tree.column[node]] > tree.threshold[node])
    return tree.label[node]


@pytest.mark.parametrize("seed", range(9))
def test_every_split_has_the_best_gini_gain(seed):
    data, tree, tally = one_tree(seed)
    weights = data.weights * tally.draws[data.units]
    assert tally.draws.sum() == ROWS // 3
    pending = [(0, weights > 0)]
    while pending:
        node, rows = pending.pop()
        if tree.column[node] == LEAF:
            assert set(data.labels[rows]) == {tree.label[node]}
            continue
        splits = [values > step for values in data.steps for step in np.unique(values[rows])[:-1]]
        best = max(purity(data.labels, weights, rows & up, rows & ~up) for up in splits)
        values = data.steps[tree.column[node]].astype(int)
        up = values > tree.threshold[node]
        assert purity(data.labels, weights, rows & up, rows & ~up) == pytest.approx(best)
        assert tree.threshold[node] == (values[rows & up].min() + values[rows & ~up].max()) // 2
        pending += [(tree.child[node], rows & ~up), (tree.child[node] + 1, rows & up)]


@pytest.mark.parametrize("seed", range(9))
def test_loss_equals_predicting_again_with_the_column_permuted(seed):
    data, tree, tally = one_tree(seed, ROWS if seed < 6 else 6 * BLOCK)
    out_of_bag = np.flatnonzero(tally.draws[data.units] == 0)
    rows = tally.held_out[: len(out_of_bag)]
    assert sorted(rows) == out_of_bag.tolist()

    def accuracy(steps):
        right = [predict(tree, values) for values in steps.T] == data.labels[rows]
        return np.average(right, weights=data.weights[rows])

    for column in range(COLUMNS):
        permuted = data.steps[:, rows]
        permuted[column] = np.roll(permuted[column], -tally.shift[column])
        loss = accuracy(data.steps[:, rows]) - accuracy(permuted)
        assert tally.sums[column] / RESOLUTION == pytest.approx(loss, abs=1e-6)


def test_z_score_is_the_mean_loss_over_its_standard_error_at_any_thread_count():
    rng = np.random.default_rng(0)
    steps = rng.integers(STEPS + 1, size=(9, 120), dtype=np.uint8)
    labels, seeds = steps[4].astype(int) // 22, rng.integers(2**63, size=30)
    losses = np.array([permutation_importance(steps, labels, one).loss for one in seeds[:, None]])
    z_scores = permutation_importance(steps, labels, seeds).z_score
    np.testing.assert_allclose(z_scores, losses.mean(axis=0) / losses.std(axis=0) * 30**0.5)
    assert z_scores.argmax() == 4
    assert (permutation_importance(steps, labels, seeds, n_jobs=4).z_score == z_scores).all()


def test_steps_round_memberships_up():
    places = np.array([[0.0, 0.001, 0.5, 1.0, np.nan]])
    steps = to_steps(places, np.array([0, 0]), np.array([0, 1]))
    assert steps.tolist() == [[63, 63, 32, 0, 0], [0, 1, 32, 63, 0]]
