"""The default cuts: split where the residuals differ most sharply, at any width.

Real columns and their shadows go through this same code.
"""

from typing import NamedTuple

import numpy as np

from fuzzysift.core.compiled import kernel
from fuzzysift.selection.bins import ColumnBins, sort_by_rate
from fuzzysift.selection.sample import Sample
from fuzzysift.selection.statistics import tail_scales
from fuzzysift.selection.variables import Division, divide_levels

# The z² that every split after a feature's first must reach. Noise rarely does.
FURTHER_SPLIT = 16.0
# A piece with two cuts is picked from more rivals than one that runs to an end.
SECOND_CUT_PENALTY = 4.0


class BestPiece(NamedTuple):
    """Places `start` to `stop` become a piece, once levels are sorted by `contrast`."""

    score: float
    start: int
    stop: int
    contrast: int


class BinMoments(NamedTuple):
    sums: np.ndarray  # Contrasts × bins: Σ r
    squares: np.ndarray  # Σ r²
    sizes: np.ndarray  # By bin: the weight of its rows
    rows: np.ndarray
    skews: np.ndarray  # By contrast


class CutScratch(NamedTuple):
    """By place among one column's bins."""

    order: np.ndarray
    is_cut: np.ndarray
    sum_to: np.ndarray
    size_to: np.ndarray


def divide_by_contrast(sample: Sample, max_cuts: int) -> list[Division]:
    bins = sample.bins
    pieces = cut_bins(sample, bins, max_cuts)
    divisions = []
    for column, count in enumerate(bins.counts):
        if bins.ordered[column]:
            divisions.append(Division(piece_edges(bins.edges[column], pieces[column, :count])))
        else:
            present = bins.codes[column] < count
            piece_of_level = np.zeros(len(sample.level_names(column)), dtype=np.int64)
            levels = sample.matrix[present, column].astype(int)
            piece_of_level[levels] = pieces[column, bins.codes[column, present]]
            divisions.append(divide_levels(sample, column, piece_of_level))
    return divisions


def piece_edges(bin_edges: np.ndarray, piece_of_bin: np.ndarray) -> np.ndarray:
    return bin_edges[np.flatnonzero(np.diff(piece_of_bin, prepend=-1, append=-1))]


def cut_bins(sample: Sample, bins: ColumnBins, max_cuts: int) -> np.ndarray:
    """Features × bins: the piece that each bin falls in, under the sample's residuals."""
    pieces = np.zeros((len(bins.counts), bins.counts.max()), dtype=np.int64)
    nulls = map(sample.null, range(sample.outcome.n_scores))
    residuals, skews = map(np.array, zip(*((n.residuals, n.skew) for n in nulls), strict=True))
    width, weights = pieces.shape[1] + 1, sample.null(0).row_weights
    (sums, squares), (sizes, rows) = np.zeros((2, len(skews), width)), np.zeros((2, width))
    moments = BinMoments(sums, squares, sizes, rows, skews)
    work = CutScratch(np.zeros(width, np.int64), np.zeros(width, bool), *np.zeros((2, width)))
    _cut_columns(bins, residuals, weights, moments, work, max_cuts, pieces)
    return pieces


@kernel
def _cut_columns(
    bins: ColumnBins,
    residuals: np.ndarray,
    weights: np.ndarray,
    moments: BinMoments,
    work: CutScratch,
    max_cuts: int,
    pieces: np.ndarray,
) -> None:
    sums, squares, sizes, rows, skews = moments
    for column in range(len(bins.counts)):
        count, codes = bins.counts[column], bins.codes[column]
        for code in range(count + 1):
            sizes[code] = rows[code] = 0.0
            for contrast in range(len(skews)):
                sums[contrast, code] = squares[contrast, code] = 0.0
        for row in range(len(codes)):
            code = codes[row]
            sizes[code] += weights[row]
            rows[code] += 1
            for contrast in range(len(skews)):
                residual = residuals[contrast, row]
                sums[contrast, code] += residual
                squares[contrast, code] += residual**2
        _cut_column(moments, work, bins.ordered[column], max_cuts, pieces[column, :count])


@kernel
def _cut_column(
    moments: BinMoments, work: CutScratch, ordered: bool, budget: int, pieces: np.ndarray
) -> None:
    """Take the best split of any piece, for as long as the budget and the contrasts last."""
    count, order, is_cut = len(pieces), work.order, work.is_cut
    for place in range(count):
        order[place], is_cut[place] = place, place == 0
    is_cut[count] = True
    needed = -1.0
    while budget > 0:
        best, first, last, start = BestPiece(needed, 0, 0, 0), 0, 0, 0
        for stop in range(1, count + 1):
            if is_cut[stop]:
                split = _best_piece(moments, work, order[start:stop], ordered, budget)
                if split.score > best.score:
                    best, first, last = split, start, stop
                start = stop
        if last == 0:
            break
        if not ordered:
            sort_by_rate(order[first:last], moments.sums[best.contrast], moments.sizes)
        is_cut[first + best.start] = is_cut[first + best.stop] = True
        budget -= 2 if best.start else 1
        needed = FURTHER_SPLIT
    piece = -1
    for place in range(count):
        piece += is_cut[place]
        pieces[order[place]] = piece


@kernel
def _best_piece(
    moments: BinMoments, work: CutScratch, members: np.ndarray, ordered: bool, budget: int
) -> BestPiece:
    """The run of one piece's bins that contrasts most with the rest of that piece."""
    count, best = len(members), BestPiece(-1.0, 0, 0, 0)
    sum_to, size_to = work.sum_to, work.size_to
    for contrast in range(len(moments.skews)):
        if not ordered:
            sort_by_rate(members, moments.sums[contrast], moments.sizes)
        squares = rows = 0.0
        for place in range(count):
            sum_to[place + 1] = sum_to[place] + moments.sums[contrast, members[place]]
            size_to[place + 1] = size_to[place] + moments.sizes[members[place]]
            squares += moments.squares[contrast, members[place]]
            rows += moments.rows[members[place]]
        spread = max(squares - sum_to[count] ** 2 / rows, 1e-9)
        for start in range(count if ordered and budget > 1 else 1):
            for stop in range(start + 1, count):
                share = (size_to[stop] - size_to[start]) / size_to[count]
                excess = sum_to[stop] - sum_to[start] - share * sum_to[count]
                up, down = tail_scales(spread * share * (1 - share), share, moments.skews[contrast])
                score = max(excess * up, excess * down) ** 2 - SECOND_CUT_PENALTY * (start > 0)
                if score > best.score:
                    best = BestPiece(score, start, stop, contrast)
    return best
