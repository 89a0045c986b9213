"""The multidimensional F⁰- and F¹-transforms, direct and inverse, over occupied cells only."""

from collections.abc import Iterator
from functools import cache
from typing import Any, Self

import numpy as np

from fuzzysift.core.errors import Refusal
from fuzzysift.transform.cells import CellIndex, Corners, gather, place, scatter

SHAPES = ("triangular", "cosine")
SLOPES = (None, "printed", "repaired", "shrunk", "exact")
MOST_AXES = 16
MOST_VALUES = 2**27  # Numbers held for the cells: 1 GiB.
MOST_WORK = 10**12  # Multiplications in one call: minutes.
_BATCH_VALUES = 2**21
_CACHED_VALUES = 2**15
_LOOKUP_VALUES = 3  # Numbers held for each corner of a box while its cell is looked up.
# Shrunk slopes act as if each cell also held this many rows that show no slope.
_FLAT_ROWS = 3.0


class GridTooLarge(Refusal):
    """The grid would take more memory or time than the stated limits."""


class FuzzyTransform:
    """A transform of one or more functions on a uniform grid of `n_nodes` nodes an axis.

    With A the product of a cell's basic functions and u = x - node, the cell's component is
    c0 + Σ_s c1_s u_s, and c0 = ΣAf / ΣA. `slopes` chooses c1:

    - None: 0, which is the F⁰-transform.
    - "printed": ΣAfu / ΣAu².
    - "repaired": ΣA(f - c0)u / ΣAu².
    - "shrunk": a ridge slope for each axis, around the cell's centre of mass.
    - "exact": the weighted least-squares plane, which recovers a linear function.

    Points outside [low, high] count as lying on its edge.
    """

    def __init__(
        self,
        low: np.ndarray,
        high: np.ndarray,
        n_nodes: int,
        slopes: str | None = "exact",
        shape: str = "triangular",
    ) -> None:
        self.low, self.high = np.array(low, float, ndmin=1), np.array(high, float, ndmin=1)
        self.n_nodes, self.slopes, self.shape = n_nodes, slopes, shape
        self.n_axes = len(self.low)
        if slopes not in SLOPES or shape not in SHAPES:
            raise Refusal(f"slopes must be one of {SLOPES}, and shape one of {SHAPES}.")
        if not isinstance(n_nodes, int | np.integer) or not 2 <= n_nodes <= 10_000:
            raise Refusal(f"n_nodes must be a whole number from 2 to 10,000, not {n_nodes!r}.")
        if not np.all(np.isfinite(self.high - self.low) & (self.low <= self.high)):
            raise Refusal("Each axis needs finite ends, with low at most high.")
        self.n_cells = int(n_nodes) ** self.n_axes
        if self.n_axes > MOST_AXES or self.n_cells >= 2**63:
            raise self._too_large(f"the limits are {MOST_AXES} axes and 2^63 cells")
        self._cells = np.empty(0, dtype=np.int64)
        self._sums = np.empty((0, 0))
        self._solved: tuple[np.ndarray, CellIndex] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_solved": None}

    @property
    def _corners(self) -> np.ndarray:
        return _corner_keys(self.n_axes, int(self.n_nodes))

    @property
    def empty_share(self) -> float:
        """The share of cells that no point belongs to. Sufficiently dense data leave none."""
        return (self.n_cells - int(np.count_nonzero(self._sums[:, :1]))) / self.n_cells

    def with_nodes(self, n_nodes: int) -> "FuzzyTransform":
        """An empty transform like this one, with another partition size."""
        return FuzzyTransform(self.low, self.high, n_nodes, self.slopes, self.shape)

    def cost(self, points: np.ndarray, n_functions: int) -> tuple[int, int]:
        """Bounds on the numbers held and on the multiplications, if `points` were added."""
        n_boxes = len(_runs(np.sort(self._place(self._scaled(points))[0]))[1])
        width, corners = self._width(n_functions), len(self._corners)
        cells = min(self.n_cells, len(self._cells) + n_boxes * corners)
        return cells * width + _LOOKUP_VALUES * n_boxes * corners, len(points) * corners * width

    def partial_fit(self, points: np.ndarray, values: np.ndarray) -> Self:
        """Add points to the direct transform. `values` has a column for each function."""
        scaled = self._scaled(points)
        values = np.asarray(values, dtype=float)
        if values.ndim != 2 or len(values) != len(scaled) or not np.isfinite(values).all():
            raise Refusal("values must be a finite matrix with one row for each point.")
        if values.shape[1] != (self.n_functions if len(self._cells) else values.shape[1]):
            raise Refusal(f"values must have {self.n_functions} columns, as in the first batch.")
        self.n_functions: int = values.shape[1]
        keys, rises = self._place(scaled)
        work = len(scaled) * len(self._corners) * self._width(self.n_functions)
        if work > MOST_WORK:
            raise self._too_large(f"it needs {work:.1e} steps, and the limit is {MOST_WORK:.0e}")
        # Rows of neighbouring boxes go together, so that their cells stay in the processor's cache.
        order = keys.argsort(kind="stable")
        boxes, distinct = _runs(keys[order])
        slots = self._occupy(distinct)
        for batch in _batches(len(order), self._sums.shape[1]):
            rows = order[batch]
            around = Corners(slots, boxes[batch], rises[rows], np.empty(slots.shape[1]))
            scatter(around, self._moments(scaled[rows], values[rows]), self._sums)
        self._solved = None
        return self

    def inverse(self, points: np.ndarray) -> np.ndarray:
        """ΣA·component / ΣA over the occupied cells. NaN where none covers a point."""
        sums, cover = self.blend(points)
        return sums / np.where(cover > 0, cover, np.nan)

    def blend(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inverse transform's numerator and its denominator, which lies in [0, 1].

        With shrunk slopes a cell counts for less the fewer rows it holds.
        """
        if not len(self._cells):
            raise Refusal("The transform has no points yet. Call partial_fit first.")
        if self._solved is None:
            self._solved = self._solve(), CellIndex(self._cells, len(self._cells))
        table, index = self._solved
        scaled = self._scaled(points)
        keys, rises = self._place(scaled)
        sums, cover = np.empty((len(keys), self.n_functions)), np.empty((len(keys), 1))
        order = keys.argsort(kind="stable")
        for batch in _batches(len(order), max(len(self._corners), table.shape[1])):
            rows = order[batch]
            boxes, distinct = _runs(keys[rows])
            slots = index.slots(distinct, self._corners)
            mixed = np.zeros((len(rows), table.shape[1]))
            gather(Corners(slots, boxes, rises[rows], np.empty(slots.shape[1])), table, mixed)
            planes = mixed[:, 1:].reshape(len(rows), -1, self.n_functions)
            sums[rows] = np.einsum("rs,rsf->rf", self._basis(scaled[rows]), planes)
            cover[rows] = mixed[:, :1]
        return sums, cover

    def _too_large(self, reason: str) -> GridTooLarge:
        return GridTooLarge(
            f"A grid of {self.n_axes} axes with {self.n_nodes} nodes each is too large: each row "
            f"belongs to 2^{self.n_axes} cells, and {reason}. Use fewer components or nodes."
        )

    def _scaled(self, points: np.ndarray) -> np.ndarray:
        """Coordinates in which the nodes are 0, 1, ..., n - 1."""
        points = np.asarray(points, dtype=float)
        if points.ndim != 2 or points.shape[1] != self.n_axes or np.isnan(points).any():
            raise Refusal(f"points must be a matrix of {self.n_axes} columns without gaps.")
        span = np.where(self.high > self.low, self.high - self.low, 1.0)
        inside = np.minimum(np.maximum(points, self.low), self.high)
        return np.ascontiguousarray((inside - self.low) / span * (self.n_nodes - 1))

    def _place(self, scaled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        keys, rises = np.empty(len(scaled), dtype=np.int64), np.empty_like(scaled)
        place(scaled, int(self.n_nodes), self.shape == "cosine", keys, rises)
        return keys, rises

    def _width(self, n_functions: int) -> int:
        """The number of sums that a cell needs: the columns of `_moments`."""
        if self.slopes is None:
            return 1 + n_functions
        squares = self.n_axes**2 if self.slopes == "exact" else self.n_axes
        return (1 + self.n_axes) * (1 + n_functions) + squares

    def _hold(self, values: int) -> None:
        if values > MOST_VALUES:
            raise self._too_large(f"it needs {values / 2**27:,.1f} GiB, where the limit is 1 GiB")

    def _occupy(self, boxes: np.ndarray) -> np.ndarray:
        """Make room for the cells around `boxes`, and return their slots, boxes × corners."""
        known = len(self._cells)
        self._hold(_LOOKUP_VALUES * len(boxes) * len(self._corners))
        index = CellIndex(self._cells, min(self.n_cells, known + len(boxes) * len(self._corners)))
        slots, cells = index.slots(boxes, self._corners), index.cells
        self._hold(len(cells) * self._width(self.n_functions))
        if len(cells) > known:
            sums = np.zeros((len(cells), self._width(self.n_functions)))
            sums[:known, : self._sums.shape[1]] = self._sums
            self._cells, self._sums = cells.copy(), sums
        else:
            self._sums = np.require(self._sums, requirements="W")  # It may be memory-mapped.
        return slots

    def _basis(self, scaled: np.ndarray) -> np.ndarray:
        ones = np.ones((len(scaled), 1))
        return ones if self.slopes is None else np.concatenate([ones, scaled], axis=1)

    def _moments(self, scaled: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The columns 1, x; then f, x f; then x², or every product of two axes."""
        basis = self._basis(scaled)
        parts = [basis, _products(basis, values)]
        if self.slopes is not None:
            parts.append(_products(scaled, scaled) if self.slopes == "exact" else scaled**2)
        return np.concatenate(parts, axis=1)

    def _solve(self) -> np.ndarray:
        """Each cell's plane. A few cells at a time, so that the work stays in the cache."""
        terms = 1 if self.slopes is None else 1 + self.n_axes
        planes = np.empty((len(self._cells), 1 + terms * self.n_functions))
        size = max(1, _CACHED_VALUES // self._sums.shape[1])
        for start in range(0, len(planes), size):
            planes[start : start + size] = self._solve_cells(slice(start, start + size)).T
        return planes

    def _solve_cells(self, cells: slice) -> np.ndarray:
        """A column for each cell: its weight, then its intercepts and slopes times that weight."""
        sums = np.ascontiguousarray(self._sums[cells].T)
        mass, count = sums[:1], sums.shape[1]
        means = sums / np.where(mass > 0, mass, 1.0)
        weight = mass / (mass + 0.5) if self.slopes == "shrunk" else (mass > 0).astype(float)
        if self.slopes is None:
            return np.concatenate([weight, means[1:]])
        terms = 1 + self.n_axes
        centre, squares = means[1:terms], means[terms * (1 + self.n_functions) :]
        products = means[terms : -len(squares)].reshape(terms, self.n_functions, count)
        level, cross = products[0], products[1:]
        covariance = cross - centre[:, None] * level
        if self.slopes == "exact":
            spread = squares.reshape(self.n_axes, self.n_axes, count) - centre[:, None] * centre
            # The tiny ridge gives slope 0 along directions in which a cell's points do not vary.
            spread = spread.T + 1e-12 * self.n_nodes * np.eye(self.n_axes)
            slopes = np.linalg.solve(spread, covariance.transpose(2, 0, 1)).transpose(1, 2, 0)
        elif self.slopes == "shrunk":
            # 1/6 is the variance of evenly spread points under a triangular basic function.
            spread = squares - centre**2 + _FLAT_ROWS / 6 / (mass + 1e-12)
            slopes = covariance / spread[:, None]
        else:
            powers = self.n_nodes ** np.arange(self.n_axes)
            node = self._cells[cells] // powers[:, None] % self.n_nodes
            if self.slopes == "printed":
                covariance = cross - node[:, None] * level
            spread = squares - centre**2 + (centre - node) ** 2
            slopes = covariance / np.where(spread > 1e-10, spread, np.inf)[:, None]
            centre = node
        intercept = level - (centre[:, None] * slopes).sum(axis=0)
        return np.concatenate([weight, weight * intercept, weight * slopes.reshape(-1, count)])


def _products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), -1)


@cache
def _corner_keys(n_axes: int, n_nodes: int) -> np.ndarray:
    """What each corner of a box adds to the key of its lowest cell."""
    keys = np.zeros(1, dtype=np.int64)
    for axis in range(n_axes):
        keys = np.append(keys, keys + n_nodes**axis)
    return keys


def _runs(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value's place among the distinct ones, and those."""
    first = np.ones(len(ordered), dtype=bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return first.cumsum() - 1, ordered[first]


def _batches(rows: int, width: int) -> Iterator[slice]:
    size = max(1, _BATCH_VALUES // max(width, 1))
    return (slice(start, start + size) for start in range(0, rows, size))
