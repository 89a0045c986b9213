"""Each kernel of the boosted model against a plain NumPy version of its equation."""

import numba
import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from fuzzysift.boost import histograms, rounds, search
from fuzzysift.boost import loss as losses
from fuzzysift.boost.bins import BinnedInputs
from fuzzysift.boost.cell_matrix import CellMatrix, fill_scores, fill_sums
from fuzzysift.boost.inputs import Encoding, encode
from fuzzysift.boost.layouts import Layout
from fuzzysift.boost.loss import (
    MULTINOMIAL,
    CoxLoss,
    Loss,
    SquaredLoss,
    derivatives,
)
from fuzzysift.boost.problem import Problem
from fuzzysift.boost.ridge import fit_ridge
from fuzzysift.boost.terms import (
    BLOCK,
    Sets,
    Terms,
    cell_table,
    from_blocks,
    sum_terms,
    to_blocks,
)
from fuzzysift.boost.training import blend
from fuzzysift.core.outcome import Number, Survival, read_outcome
from fuzzysift.core.partition import memberships
from fuzzysift.transform.grid import FuzzyTransform


def normal(rng, *shape):
    return rng.normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("depth", range(1, 7))
def test_a_term_is_the_inverse_transform_over_the_shared_partition(depth):
    rng = np.random.default_rng(depth)
    columns = np.vstack([normal(rng, 5, 300), rng.integers(256, size=300)])
    low, admitted = normal(rng, 5), rng.random((1, 256)) < 0.5
    sets = Sets.join(
        [Sets.of_levels(np.array([5]), admitted), Sets.ramps(np.arange(5), low, low + 1)]
    )
    sets = sets.take(np.roll(np.arange(depth), 1))
    cells = np.ones((1, 300))
    for column, low, high in zip(sets.inputs, sets.low, sets.high, strict=True):
        values = admitted[0, columns[5].astype(int)] if column == 5 else columns[column]
        nodes = np.array([0, 1] if column == 5 else [low, high], dtype=float)
        cells = np.vstack([cells * side for side in memberships(nodes, values.astype(float)).T])
    term = Terms(np.array([depth], np.int32), sets, normal(rng, 2**depth, 3))
    scores = from_blocks(sum_terms(to_blocks(columns), Terms.join([term, term])), 300)
    np.testing.assert_allclose(scores, 2 * term.components.T @ cells, atol=1e-4)
    table = cell_table(to_blocks(columns), term.depths, sets)
    np.testing.assert_allclose(table[:, :300], cells[depth == 1 :], atol=1e-5)


@pytest.mark.parametrize("n_scores", [1, 3, 11])
def test_derivatives(n_scores):
    rng = np.random.default_rng(0)
    scores, weights = 8 * normal(rng, n_scores, BLOCK), np.abs(normal(rng, 1, BLOCK))
    targets = (scores > 0).astype(np.float32)
    residuals, curvatures = np.empty((2, *scores.shape), np.float32)
    derivatives(MULTINOMIAL, scores, targets, weights, residuals, curvatures)
    chances = expit(scores) if n_scores == 1 else softmax(scores, axis=0)
    np.testing.assert_allclose(residuals, weights * (targets - chances), atol=1e-4)
    np.testing.assert_allclose(curvatures, weights * chances * (1 - chances), atol=1e-4)


@pytest.mark.parametrize("loss", [SquaredLoss, CoxLoss])
def test_derivatives_of_a_number_and_a_time_are_the_outcomes_own(loss):
    rng = np.random.default_rng(0)
    scores, weights, times = (
        2 * normal(rng, 1, BLOCK),
        np.abs(normal(rng, BLOCK)),
        rng.random(BLOCK),
    )
    outcome = Number(times) if loss is SquaredLoss else Survival(rng.random(BLOCK) < 0.7, times)
    targets, aimed = map(np.float32, loss(outcome).targets(scores, weights))
    found = np.empty((2, 1, BLOCK), np.float32)
    derivatives(loss.family, scores, targets, aimed[None], *found)
    np.testing.assert_allclose(found, outcome.derivatives(scores, weights), rtol=1e-3, atol=1e-3)
    change = normal(rng, 1, BLOCK)
    along = losses.curvature_along(loss.family, change, found[0], targets, aimed, 0 * aimed)
    assert along == pytest.approx((found[1] * change**2).sum(), rel=1e-3)


def test_a_round_without_ridge_is_the_exact_f1_transform_of_the_residuals():
    rng = np.random.default_rng(0)
    add_direct, solve_components = rounds.add_direct, rounds.solve_components
    x, u = rng.random((2, BLOCK), np.float32)
    residuals = 0.3 * normal(rng, 1, BLOCK)
    sums, components = np.zeros((2, 1, 5)), np.zeros((4, 1), np.float32)
    add_direct(np.array([1 - x, x]), u, residuals, np.ones_like(residuals), sums)
    solve_components(sums, 1.0, 0.0, components, 0)
    for cell, member in enumerate([1 - x, x]):
        slope, level = np.polyfit(u, residuals[0], 1, w=np.sqrt(member))
        np.testing.assert_allclose(components[cell::2, 0], [level, level + slope], atol=1e-4)
    # With u the same in every row, only the constants are left: the shared F⁰-transform.
    add_direct(np.array([1 - x, x]), 0 * u, residuals, np.ones_like(residuals), sums)
    solve_components(sums, 1.0, 1e-9, components, 0)
    shared = FuzzyTransform([0], [1], 2, None).partial_fit(x[:, None], residuals.T)
    np.testing.assert_allclose(components[:2], shared.inverse([[0], [1]]), atol=1e-5)


@numba.njit
def searched_by_histogram(g, h, cells, codes, categorical, shape, sums, order):
    packed = np.array([histograms.pack(g[row] * 2**20, h[row] * 2**20) for row in range(len(g))])
    below, work = np.zeros_like(sums[0]), np.zeros(256, np.float32)
    histograms.add_rows(packed, cells * np.uint32(shape.stride), codes, codes, sums)
    histograms.order_bins(sums[0], categorical, shape, order, work)
    cut = histograms.best_cut(sums[0], order, shape, below, work)
    return cut, histograms.ramp_gain(below, 2, 6, shape)


@pytest.mark.parametrize("categorical", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_histogram_and_gains(seed, categorical):
    rng, ridge, unit = np.random.default_rng(seed), np.float32(2), np.float32(2**-20)
    codes, cells = rng.integers(9, size=200, dtype=np.uint8), rng.integers(4, size=200)
    g, h = normal(rng, 200), rng.random(200, np.float32)
    shape = histograms.HistogramShape(4, 9, 11, unit, unit, ridge)
    sums, order = np.zeros((2, 44), np.int64), np.zeros(9, np.uint8)
    cut, ramp = searched_by_histogram(
        g, h, np.uint32(cells), codes, categorical, shape, sums, order
    )
    steps = np.bincount(codes, g) / (np.bincount(codes, h) + ridge)
    assert order.tolist() == (np.argsort(steps) if categorical else np.arange(9)).tolist()
    assert not sums[0].any()

    def fit(leaves):
        return np.sum(np.bincount(leaves, g) ** 2 / (np.bincount(leaves, h) + ridge))

    gains = [fit(2 * cells + np.isin(codes, order[:cut])) - fit(cells) for cut in range(1, 9)]
    assert cut == (np.argmax(gains), pytest.approx(max(gains), 1e-3))
    u = np.clip((np.argsort(order)[codes] - 2.0) / 4, 0, 1)
    u -= (np.bincount(cells, h * u) / np.bincount(cells, h))[cells]
    expected = np.sum(np.bincount(cells, g * u) ** 2 / (np.bincount(cells, h * u * u) + ridge / 4))
    assert ramp == pytest.approx(expected, 1e-3)


def test_four_histograms_at_once():
    rng = np.random.default_rng(0)
    packed, places = rng.integers(99, size=150), 9 * rng.integers(2, size=150, dtype=np.uint32)
    codes, inputs = rng.integers(9, size=(5, 200), dtype=np.uint8), np.array([3, 0, 4, 3])
    sums = np.zeros((4, 18), np.int64)
    histograms.add_rows_to_four(packed, places, codes, inputs, 20, sums)
    expected = [np.bincount(places + own, packed, 18) for own in codes[inputs, 20:170]]
    np.testing.assert_array_equal(sums, expected)


def test_encoding_and_bins():
    rng = np.random.default_rng(0)
    spiky = np.where(rng.random(2000) < 0.95, 0, rng.integers(1, 12, size=2000))
    matrix = np.column_stack([1e12 + rng.normal(size=2000), spiky, rng.integers(300, size=2000)])
    matrix[:5, [0, 2]] = np.nan
    encoding = Encoding.learn(matrix, np.sort(matrix.T), [None, None, list(range(300))])
    blocks = encode(matrix, encoding)
    inputs = from_blocks(blocks, 2000)
    restored = inputs[0] * encoding.unit[0] + encoding.origin[0]
    np.testing.assert_allclose(restored[5:] - 1e12, matrix[5:, 0] - 1e12, atol=1e-3)
    assert inputs[3].tolist() == [1] * 5 + [0] * 1995
    assert inputs[2].max() == inputs[2, 0] == 255
    bins = BinnedInputs.learn(blocks, np.ascontiguousarray(np.sort(inputs)), encoding, 16)
    assert bins.counts.tolist() == [16, 12, 256, 2]
    for index in (0, 1, 3):
        codes = bins.codes[index, :2000]
        assert np.all(bins.least[index, codes] <= inputs[index])
        assert np.all(inputs[index] <= bins.most[index, codes])


@pytest.mark.parametrize("depth", [1, 4])
def test_the_cell_matrix_multiplies_as_its_table_of_cells_would(depth):
    rng, rows = np.random.default_rng(0), 1100
    blocks, low = to_blocks(normal(rng, 12, rows)), normal(rng, 12)
    sets = Sets.ramps(np.arange(12), low - 1, low + 1)
    depths = np.full(12 // depth, depth, np.int32)
    table = cell_table(blocks, depths, sets)[:, :rows]
    problem = Problem(blocks, None, np.ones(rows), None, None, 5, None)
    layout = Layout(depth, sets, np.ones(len(table)))
    cells = CellMatrix.of(problem, layout)
    # Lines are padded to 16, and the cells of grids are held cell by cell.
    table = table[np.arange(16) % 12 if depth == 1 else np.arange(48).reshape(3, 16).T.ravel()]
    table = (table - table.mean(axis=1, keepdims=True)) * cells.scales[:, None]
    assert table.var(axis=1).sum() == pytest.approx(1, abs=0.15)
    table = np.vstack([table, np.full(rows, 0.3)])
    vectors, coefficients = normal(rng, 3, rows), normal(rng, 3, len(table))
    padded = np.pad(vectors, [(0, 0), (0, -rows % BLOCK)])
    sums, scores = np.ones_like(coefficients), np.ones_like(padded)
    fill_sums(cells, padded, sums)
    np.testing.assert_allclose(sums, vectors @ table.T, atol=1e-3)
    fill_scores(cells, coefficients, sums, scores)
    np.testing.assert_allclose(scores[:, :rows], coefficients @ table, atol=1e-4)
    terms, intercepts = cells.terms(layout, coefficients)
    stored = from_blocks(sum_terms(blocks, terms), rows) + intercepts[:, None]
    np.testing.assert_allclose(stored, coefficients @ table, atol=1e-4)


def test_the_ridge_path_reaches_the_logistic_regression():
    rng = np.random.default_rng(0)
    columns = rng.random((4, 4000))
    labels = (rng.logistic(size=4000) < [6, -4, 2, 0] @ columns - 2).astype(int)
    weights, prior = np.ones(4000, np.float32), np.zeros(1, np.float32)
    problem = Problem(
        to_blocks(columns),
        Loss(read_outcome(labels, "classes")),
        weights,
        None,
        np.arange(4000) % 5,
        5,
        prior,
    )
    layout = Layout(1, Sets.ramps(np.arange(4), np.zeros(4), np.ones(4)), np.ones(4))
    part = fit_ridge(problem, layout, patience=20)
    peer = LogisticRegression(C=1e6).fit(columns.T, labels)
    np.testing.assert_allclose(part.terms.components[1::2].T, peer.coef_, atol=0.3)
    np.testing.assert_allclose(part.intercept, peer.intercept_, atol=0.15)


def test_choose_axes_finds_a_threshold_and_then_a_level_that_matters_above_it():
    rng = np.random.default_rng(0)
    matrix = np.column_stack([rng.random((2000, 4)), rng.integers(5, size=2000)])
    encoding = Encoding.learn(matrix, np.sort(matrix.T), [None] * 4 + [list("abcde")])
    blocks = encode(matrix, encoding)
    bins = BinnedInputs.learn(blocks, np.sort(from_blocks(blocks, 2000)).copy(), encoding, 50)
    residuals = (matrix[:, 2] > 0.7) * (3 + 2.0 * (matrix[:, 4] == 1)) + rng.normal(size=2000) / 2
    rows = to_blocks(np.array([residuals - residuals.mean(), np.ones(2000)]))
    memory, sets, run = rounds.RoundMemory.of(1, 2048), Sets.blank(2), (0, 2000)
    memory.searched[:] = from_blocks(rows, 2048)
    state = search.Search.of(bins, np.zeros((0, 3), np.int64), np.arange(2048) < 2000, 2048, rng)
    shape, noise = rounds.pack_rows(memory, 0, run, state, 1.0)
    search.choose_axes(state, bins, run, shape, noise, sets, 0, 2)
    assert sets.inputs.tolist() == [2, 4]
    np.testing.assert_allclose(
        np.array([sets.low[0], sets.high[0]]) * encoding.unit[2], 0.7, atol=0.05
    )
    assert sets.levels[1, 0] == 1 << int(encoding.level_codes[1])


@pytest.mark.parametrize("size", [3 * BLOCK, 8 * BLOCK])
def test_a_search_sees_each_training_row_of_its_run_once(size):
    rng = np.random.default_rng(0)
    training = rng.random(8 * BLOCK) < 0.8
    marks = to_blocks(training[None] * np.arange(1.0, len(training) + 1))
    codes = rng.integers(9, size=(2, len(training)), dtype=np.uint8)
    bins = BinnedInputs(codes, np.full(2, 9), None, None, None)
    state = search.Search.of(bins, np.zeros((0, 3), np.int64), training, size, rng)
    searched = np.zeros((2, size), np.float32)
    for _ in range(20):
        first, run = rounds.draw_rows(rounds.FoldState(*[marks] * 5), searched, state)
        rows = state.rows[slice(*run)]
        assert sorted(rows) == (first + np.flatnonzero(searched[0])).tolist()
        np.testing.assert_array_equal(searched[0, rows - first], rows + 1)
        np.testing.assert_array_equal(state.codes[:, slice(*run)], codes[:, rows])


def test_blend_recovers_the_weights_behind_the_outcome():
    rng = np.random.default_rng(0)
    parts = 2 * normal(rng, 3, 1, 20_000)
    labels = rng.logistic(size=20_000) < 0.7 * parts[0, 0] + 0.4 * parts[1, 0] - 0.2 * parts[2, 0]
    loss, ones = Loss(read_outcome(labels, "classes")), np.ones(20_000, np.float32)
    problem = Problem(None, loss, ones, None, None, 5, np.zeros(1, np.float32))
    np.testing.assert_allclose(blend(problem, parts), [0.7, 0.4, 0.0], atol=0.04)
