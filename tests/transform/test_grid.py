from itertools import product

import numpy as np
import pytest

from fuzzysift.core.errors import Refusal
from fuzzysift.transform.grid import FuzzyTransform


def naive_inverse(points, values, queries, n_nodes, slopes, shape):
    """The paper's Equations 16 to 19 on the unit cube, cell by cell."""

    def membership(x, node):
        triangle = np.maximum(1 - np.abs(x - node) * (n_nodes - 1), 0)
        return (triangle if shape == "triangular" else np.sin(np.pi * triangle / 2) ** 2).prod(1)

    total, cover = np.zeros(len(queries)), np.zeros(len(queries))
    for node in product(np.linspace(0, 1, n_nodes), repeat=points.shape[1]):
        A, u = membership(points, node), points - node
        if A.sum() > 0:
            c0 = A @ values / A.sum()
            c1 = (A * (values - c0 * (slopes == "repaired"))) @ u / (A @ u**2)
            total += membership(queries, node) * (c0 + (queries - node) @ c1 * bool(slopes))
            cover += membership(queries, node)
    return total / np.where(cover > 0, cover, np.nan)


def unit_cube(n_axes, *arguments):
    return FuzzyTransform(np.zeros(n_axes), np.ones(n_axes), *arguments)


@pytest.mark.parametrize("shape", ["triangular", "cosine"])
@pytest.mark.parametrize("slopes", [None, "printed", "repaired"])
@pytest.mark.parametrize(("n_axes", "n_nodes"), [(1, 7), (2, 9), (3, 5)])
def test_matches_the_equations(n_axes, n_nodes, slopes, shape):
    rng = np.random.default_rng(n_axes)
    points, queries, values = rng.random((30, n_axes)), rng.random((40, n_axes)), rng.random(30)
    transform = unit_cube(n_axes, n_nodes, slopes, shape).partial_fit(points, values[:, None])
    expected = naive_inverse(points, values, queries, n_nodes, slopes, shape)
    np.testing.assert_allclose(transform.inverse(queries)[:, 0], expected, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("shape", ["triangular", "cosine"])
def test_exact_slopes_recover_linear_functions(shape):
    rng = np.random.default_rng(0)
    points, queries = rng.uniform(-2, 5, (2, 900, 3))
    planes = rng.normal(size=(3, 2))
    transform = FuzzyTransform([-2] * 3, [5] * 3, 4, "exact", shape)
    transform.partial_fit(points, points @ planes + 7)
    np.testing.assert_allclose(transform.inverse(queries), queries @ planes + 7, atol=1e-7)


@pytest.mark.parametrize("slopes", ["repaired", "shrunk", "exact"])
def test_batches_give_the_same_transform(slopes):
    rng = np.random.default_rng(0)
    points, values = rng.random((2, 600, 2))
    whole, batched = unit_cube(2, 6, slopes).partial_fit(points, values), unit_cube(2, 6, slopes)
    for rows in np.array_split(np.argsort(points[:, 0]), 7):
        batched.partial_fit(points[rows], values[rows]).inverse(points)
    np.testing.assert_allclose(batched.inverse(points), whole.inverse(points), atol=1e-9)


def test_density_counts_cells_that_no_point_belongs_to():
    transform = unit_cube(2, 3).partial_fit([[0.0, 0.0]], [[1.0]])
    assert transform.empty_share == 8 / 9
    assert np.isnan(transform.inverse([[1.0, 1.0]])).all()
    assert (
        transform.partial_fit(list(product([0.3, 0.7], repeat=2)), np.ones((4, 1))).empty_share == 0
    )


def test_a_sparse_grid_is_cheap_and_a_huge_one_is_refused():
    points = np.random.default_rng(0).random((20_000, 15))
    sparse = unit_cube(6, 1000, None).partial_fit(points[:50, :6], points[:50, :1])
    np.testing.assert_allclose(sparse.inverse(points[:50, :6]), points[:50, :1])
    with pytest.raises(Refusal, match=r"too large.*GiB"):
        unit_cube(15, 5).partial_fit(points, points[:, :1])
    with pytest.raises(Refusal, match=r"too large.*16 axes"):
        unit_cube(40, 2)


def test_input_that_does_not_fit_the_grid_is_refused():
    transform = unit_cube(2, 3).partial_fit([[0.5, 0.5]], [[1.0]])
    for points, values in [([[0.5]], [[1]]), ([[0, np.nan]], [[1]]), ([[0, 0]], [[1, 2]])]:
        with pytest.raises(Refusal):
            transform.partial_fit(points, values)
    with pytest.raises(Refusal, match="n_nodes"):
        unit_cube(2, 1)
