"""Telling rows that are copies of one case from rows that are equal by chance."""

import numpy as np

# Columns are coarse if two rows agree by chance more often than this ...
CHANCE_AGREEMENT = 0.005
# ... or if the distinct rows fill more than this share of the combinations of values.
SATURATION = 0.5
# Equal rows join two named groups only if fewer coincidences than this are expected in all.
COINCIDENCES = 0.05


def duplicate_sets(matrix: np.ndarray) -> np.ndarray:
    """Number the distinct rows of a float matrix. The numbers do not depend on row order."""
    # Equal values must have equal bytes: adding 0.0 turns -0.0 into 0.0, and NaNs differ.
    canonical = np.ascontiguousarray(np.where(np.isnan(matrix), np.inf, matrix + 0.0))
    # Sorting by the first value's bytes is much quicker, and enough if those all differ.
    leading, numbers = np.unique(
        canonical[:, :1].view(">u8").astype(np.uint64), return_inverse=True
    )
    if len(leading) == len(matrix):
        return numbers.ravel().astype(np.int64)
    as_bytes = canonical.view(np.dtype((np.void, canonical.itemsize * canonical.shape[1])))
    return np.unique(as_bytes.ravel(), return_inverse=True)[1].astype(np.int64)


def is_coarse(matrix: np.ndarray, copies: np.ndarray) -> bool:
    """Whether the columns take so few values that different cases have equal rows by chance.

    `copies` are the matrix's `duplicate_sets`.
    """
    first_rows = np.unique(copies, return_index=True)[1]
    least = min(CHANCE_AGREEMENT, SATURATION / len(first_rows))
    if matrix.shape[1] == 1:  # Every value is a distinct row, so only their spacing can tell.
        return _finest_step(matrix) >= least
    agreement = 1.0
    for column in matrix.T:
        agreement *= _shares(column[first_rows]).mean()
        if agreement < least:
            return False
    return True


def copied_rows(matrix: np.ndarray, copies: np.ndarray, grouped: bool = False) -> np.ndarray:
    """Which rows have an equal that chance does not explain.

    Among named groups the evidence must be stronger, since one coincidence would merge two.
    """
    repeated = np.bincount(copies)[copies] > 1
    if not repeated.any() or is_coarse(matrix, copies):
        return np.zeros(len(matrix), dtype=bool)
    if not grouped:
        return repeated
    distinct = matrix[np.unique(copies, return_index=True)[1]]
    return repeated & (_coincidences(distinct) < COINCIDENCES)[copies]


def _coincidences(distinct: np.ndarray) -> np.ndarray:
    """How many equal pairs chance would give, if every row were as ordinary as each one is."""
    if distinct.shape[1] == 1:
        chances = np.where(np.isnan(distinct[:, 0]), 1.0, _finest_step(distinct))
        return len(distinct) ** 2 * chances / 2
    chances, agreements = np.ones(len(distinct)), []
    for column in distinct.T:
        known = ~np.isnan(column)  # Gaps come together, so they are no evidence.
        shares = _shares(column[known])
        # A row is no evidence of its own value recurring, as far as the column's values are unique.
        shares -= np.count_nonzero(shares * len(shares) < 1.5) / max(len(shares), 1) ** 2
        chances[known] *= np.maximum(shares, 0)
        agreements.append(shares.mean() if known.any() else 1.0)
    # Correlated columns agree more often than that. Rows that differ only in the finest column
    # show how much more.
    finest = int(np.argmin(agreements))
    near = np.bincount(duplicate_sets(np.delete(distinct, finest, axis=1)))
    return np.maximum(len(distinct) ** 2 * chances, near @ (near - 1) * agreements[finest]) / 2


def _finest_step(column: np.ndarray) -> float:
    """The smallest difference between two values, as a share of their range."""
    steps = np.diff(np.unique(column[~np.isnan(column)]))
    return float(steps.min() / steps.sum()) if len(steps) else 1.0


def _shares(column: np.ndarray) -> np.ndarray:
    """For each row, the share of rows that have its value."""
    _, values, counts = np.unique(column, return_inverse=True, return_counts=True)
    return counts[values] / len(column)
