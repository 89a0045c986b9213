"""Finding inputs that act only together, which a search one axis at a time cannot see."""

from math import comb

import numpy as np

from fuzzysift.boost.problem import Problem

# By the number of inputs in a product: the table widths and the fewest rows that are screened.
WIDTHS = {2: range(8, 2_001), 3: range(8, 129)}
LEAST_ROWS = {2: 50, 3: 400}
MOST_VALUES, MOST_WORK = 2**23, 4 * 10**9
SCREENED_CLASSES = 3
KEPT = 8
NO_SEEDS = np.zeros((0, 3), np.int64)


def screen_interactions(
    problem: Problem, codes: np.ndarray, additive: np.ndarray
) -> list[np.ndarray]:
    """For each fold, the pairs and triples whose product follows the residuals beyond chance.

    `codes` holds the rows' bins. The residuals are those of the `additive` scores.
    Each fold's sums leave out its own rows.
    """
    rows, width = problem.n_rows, len(codes)
    seeds = [NO_SEEDS] * problem.n_folds
    orders = [order for order in WIDTHS if width in WIDTHS[order] and rows >= LEAST_ROWS[order]]
    if not orders:
        return seeds
    commonest = np.argsort(-problem.baseline, kind="stable")[:SCREENED_CLASSES]
    residuals = problem.loss.outcome.derivatives(additive, problem.weights)[0][commonest]
    sides, residuals = _sides(codes), residuals.astype(np.float32)
    for order in orders:
        found = _screen(sides, residuals, problem, order)
        seeds = [np.vstack(both) for both in zip(seeds, found, strict=True)]
    return seeds


def _sides(codes: np.ndarray) -> np.ndarray:
    """How far each row lies on the low or high side of each input, standardised."""
    sides = codes - codes.mean(axis=1, keepdims=True, dtype=np.float32)
    sides = np.clip(sides / (_spread(sides) / 2 + np.float32(1e-6)), -1, 1)
    sides -= sides.mean(axis=1, keepdims=True)
    return sides / (_spread(sides) + np.float32(1e-6))


def _spread(centred: np.ndarray) -> np.ndarray:
    return np.sqrt(np.vecdot(centred, centred) / centred.shape[1])[:, None]


def _screen(
    sides: np.ndarray, residuals: np.ndarray, problem: Problem, order: int
) -> list[np.ndarray]:
    """z = Σ residual × product / √Σ residual², for all products at once."""
    width = len(sides)
    leading = np.arange(width)[:, None] if order == 2 else np.argwhere(~np.tri(width, dtype=bool))
    rows = min(MOST_VALUES // len(leading), MOST_WORK // (len(leading) * width))
    sums, squares = [], []
    for fold in range(problem.n_folds):
        own = np.flatnonzero(problem.folds[:rows] == fold)
        last, errors = sides.take(own, axis=1), residuals[:, own]
        product = last if order == 2 else last[leading[:, 0]] * last[leading[:, 1]]
        sums.append(product @ (last * errors[:, None]).swapaxes(1, 2))
        squares.append((errors**2).sum(axis=1))
    all_sums, all_squares = sum(sums), sum(squares)
    ascending = leading[:, -1:] < np.arange(width)
    critical = np.sqrt(2 * np.log(comb(width, order) * len(residuals))) + 0.7
    seeds = []
    for own_sums, own_squares in zip(sums, squares, strict=True):
        spread = np.sqrt(np.maximum(all_squares - own_squares, 1e-12))
        z = (np.abs(all_sums - own_sums) / spread[:, None, None]).max(axis=0)
        places = np.flatnonzero((z > critical) & ascending)
        if not len(places):
            seeds.append(NO_SEEDS)
            continue
        first, final = np.divmod(places[np.argsort(-z.take(places), kind="stable")[:KEPT]], width)
        padding = np.full((len(first), 3 - order), -1)
        seeds.append(np.column_stack([leading[first], final, padding]))
    return seeds
