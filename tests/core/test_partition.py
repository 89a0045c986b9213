import numpy as np
import pytest

from fuzzysift.core.partition import locate, memberships, raised_cosine


@pytest.mark.parametrize("seed", range(5))
def test_memberships_are_triangles_that_add_up_to_one(seed):
    rng = np.random.default_rng(seed)
    nodes = np.sort(rng.normal(size=rng.integers(2, 12)))
    values = np.append(3 * rng.normal(size=50), nodes)
    triangles = np.column_stack([np.interp(values, nodes, peak) for peak in np.eye(len(nodes))])
    np.testing.assert_allclose(memberships(nodes, values), triangles, atol=1e-12)
    np.testing.assert_allclose(triangles.sum(axis=1), 1)


def test_a_missing_value_belongs_nowhere_and_a_lone_set_holds_everything():
    assert memberships(np.array([0.0, 1.0]), np.array([np.nan])).tolist() == [[0, 0]]
    assert memberships(np.array([2.0]), np.array([-5.0, 9.0])).tolist() == [[1], [1]]


@pytest.mark.parametrize(
    ("value", "expected"), [(-np.inf, (0, 0)), (1.0, (1, 0)), (2.0, (1, 0.5)), (9.0, (1, 1))]
)
def test_locate_stays_inside_the_partition(value, expected):
    assert locate(np.array([0.0, 1.0, 3.0]), value) == expected


def test_raised_cosines_of_neighbours_add_up_to_one():
    for rise in np.linspace(0, 1, 9):
        assert raised_cosine(rise) == pytest.approx(np.sin(np.pi * rise / 2) ** 2)
        assert raised_cosine(rise) + raised_cosine(1 - rise) == pytest.approx(1)
