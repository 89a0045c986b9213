"""The default cuts: split where the contrast between classes is sharpest, at any width.

Real columns and their shadows go through this same code.
"""

from typing import NamedTuple

import numpy as np

from fuzzysift.core.compiled import kernel
from fuzzysift.selection.bins import Bins
from fuzzysift.selection.contrast import SECOND_CUT_PENALTY, contrast, sort_by_rate
from fuzzysift.selection.sample import Sample
from fuzzysift.selection.variables import Division, divide_levels

# The contrast that every split after a feature's first must reach. Noise rarely does.
FURTHER_SPLIT = 16.0


class Split(NamedTuple):
    """Places `start` to `stop` become a piece, once levels are sorted by their rate of `label`."""

    score: float
    start: int
    stop: int
    label: int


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


def cut_bins(sample: Sample, bins: Bins, max_cuts: int) -> np.ndarray:
    """Features × bins: the piece that each bin falls in, under the sample's labels."""
    pieces = np.zeros((len(bins.counts), bins.counts.max()), dtype=np.int64)
    _cut_columns(bins, sample.labels, sample.units.weights, len(sample.classes), max_cuts, pieces)
    return pieces


@kernel
def _cut_columns(
    bins: Bins,
    labels: np.ndarray,
    weights: np.ndarray,
    classes: int,
    max_cuts: int,
    pieces: np.ndarray,
) -> None:
    for column in range(len(bins.counts)):
        count = bins.counts[column]
        hits, sizes = np.zeros((classes, count + 1)), np.zeros(count + 1)
        for row in range(len(labels)):
            hits[labels[row], bins.codes[column, row]] += weights[row]
            sizes[bins.codes[column, row]] += weights[row]
        _cut_column(hits, sizes, bins.ordered[column], max_cuts, pieces[column, :count])


@kernel
def _cut_column(
    hits: np.ndarray, sizes: np.ndarray, ordered: bool, budget: int, pieces: np.ndarray
) -> None:
    """Take the best split of any piece, for as long as the budget and the contrasts last."""
    count = len(pieces)
    order, is_cut = np.empty(count, np.int64), np.zeros(count + 1, np.bool_)
    for place in range(count):
        order[place] = place
    is_cut[0] = is_cut[count] = True
    needed = -1.0
    while budget > 0:
        best, first, last, start = Split(needed, 0, 0, 0), 0, 0, 0
        for stop in range(1, count + 1):
            if is_cut[stop]:
                split = _best_split(hits, sizes, order[start:stop], ordered, budget)
                if split.score > best.score:
                    best, first, last = split, start, stop
                start = stop
        if last == 0:
            break
        if not ordered:
            sort_by_rate(order[first:last], hits[best.label], sizes)
        is_cut[first + best.start] = is_cut[first + best.stop] = True
        budget -= 2 if best.start else 1
        needed = FURTHER_SPLIT
    piece = -1
    for place in range(count):
        piece += is_cut[place]
        pieces[order[place]] = piece


@kernel
def _best_split(
    hits: np.ndarray, sizes: np.ndarray, members: np.ndarray, ordered: bool, budget: int
) -> Split:
    """The run of one piece's bins that contrasts most with the rest of that piece."""
    count, best = len(members), Split(-1.0, 0, 0, 0)
    hits_to, size_to = np.zeros(count + 1), np.zeros(count + 1)
    for label in range(len(hits) if len(hits) > 2 else 1):
        if not ordered:
            sort_by_rate(members, hits[label], sizes)
        for place in range(count):
            hits_to[place + 1] = hits_to[place] + hits[label, members[place]]
            size_to[place + 1] = size_to[place] + sizes[members[place]]
        for start in range(count if ordered and budget > 1 else 1):
            for stop in range(start + 1, count):
                inside, size = hits_to[stop] - hits_to[start], size_to[stop] - size_to[start]
                score = contrast(inside, size, hits_to[count], size_to[count])
                score -= SECOND_CUT_PENALTY if start else 0.0
                if score > best.score:
                    best = Split(score, start, stop, label)
    return best
