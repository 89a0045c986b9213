"""Linguistic variables as a table, and rows' memberships in them.

A row belongs to at most two neighbouring variables of a feature, so one number holds all its
memberships: at position k + t it has 1 - t in variable k and t in variable k + 1.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from fuzzysift.core.compiled import kernel
from fuzzysift.core.partition import locate
from fuzzysift.selection.bins import commonest_apart
from fuzzysift.selection.cuts import discernibility_cuts
from fuzzysift.selection.sample import Columns, Sample


class Division(NamedTuple):
    """One feature's pieces: the minimum, cuts and maximum, or else sets of levels."""

    edges: np.ndarray
    level_sets: list[list[str]] | None = None


def divide_levels(columns: Columns, column: int, piece_of_level: np.ndarray) -> Division:
    level_sets: list[list[str]] = [[] for _ in range(piece_of_level.max(initial=0) + 1)]
    for name, piece in zip(columns.level_names(column), piece_of_level, strict=True):
        level_sets[piece].append(name)
    return Division(np.full(len(level_sets) + 1, np.nan), level_sets)


def divide_by_discernibility(sample: Sample, max_cuts: int, order_free: bool) -> list[Division]:
    """The paper's pieces. Each level is a piece, but the rarest share one if cuts run out."""
    divisions = []
    for column, levels in enumerate(sample.levels):
        values = np.ascontiguousarray(sample.matrix[:, column])
        if levels is None:
            cuts = discernibility_cuts(values, sample.labels, max_cuts, order_free)
            divisions.append(Division(np.r_[np.fmin.reduce(values), cuts, np.fmax.reduce(values)]))
        else:
            counts = np.bincount(values[~np.isnan(values)].astype(int), minlength=len(levels))
            divisions.append(divide_levels(sample, column, commonest_apart(counts, max_cuts + 1)))
    return divisions


def centres(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    return starts / 2 + stops / 2


def tabulate(names: list[str], divisions: list[Division], scale: int) -> pd.DataFrame:
    """One row per variable. `start` and `stop` bound its piece, `low` and `high` its support."""
    pieces = np.array([len(division.edges) - 1 for division in divisions])
    column = np.repeat(np.arange(len(names)), pieces)
    number = places_within(pieces)
    start = np.concatenate([division.edges[:-1] for division in divisions])
    stop = np.concatenate([division.edges[1:] for division in divisions])
    peak = centres(start, stop)
    levels: list[list[str] | None] = []
    for division, count in zip(divisions, pieces, strict=True):
        levels += division.level_sets if division.level_sets else [None] * count
    features = [names[position] for position in column]
    return pd.DataFrame(
        {
            "variable": variable_names(features, number),
            "feature": features,
            "low": np.where(number == 0, start, np.roll(peak, 1)),
            "peak": peak,
            "high": np.where(number == pieces[column] - 1, stop, np.roll(peak, -1)),
            "levels": pd.Series(levels, dtype=object),
            "scale": scale,
            "start": start,
            "stop": stop,
            "column": column,
            "number": number,
        }
    )


def variable_names(features: Iterable[str], numbers: Iterable[int]) -> list[str]:
    return [f"{name}.LV{number + 1}" for name, number in zip(features, numbers, strict=True)]


def places_within(sizes: np.ndarray) -> np.ndarray:
    """0, 1, ... within each of consecutive blocks of the given sizes."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def blocks(variables: pd.DataFrame) -> list[slice]:
    """Each feature's rows in the table of variables."""
    starts = np.flatnonzero(variables["number"].to_numpy() == 0).tolist()
    return [slice(*ends) for ends in zip(starts, [*starts[1:], len(variables)], strict=True)]


def positions(variables: pd.DataFrame, columns: Columns) -> np.ndarray:
    """Features × rows. NaN for a missing value or an unknown level."""
    peaks, level_sets = variables["peak"].to_numpy(copy=True), variables["levels"].to_numpy()
    places = np.full(columns.matrix.shape[::-1], np.nan)
    for column, block in enumerate(blocks(variables)):
        if level_sets[block.start] is None:
            place_on(peaks[block], columns.matrix[:, column].copy(), places[column])
        else:
            for number, level_set in enumerate(level_sets[block]):
                places[column, columns.among(column, level_set)] = number
    return places


@kernel
def place_on(nodes: np.ndarray, values: np.ndarray, places: np.ndarray) -> None:
    """Write each value's position among the nodes. Missing values are passed over."""
    for row in range(len(values)):
        if not np.isnan(values[row]):
            left, rise = locate(nodes, values[row]) if len(nodes) > 1 else (0, 0.0)
            places[row] = left + rise


def degrees(variables: pd.DataFrame, places: np.ndarray) -> np.ndarray:
    """Rows × variables: max(0, 1 - |position - k|) for the feature's variable k (Eq. 4-6)."""
    distance = np.abs(places[variables["column"].to_numpy()].T - variables["number"].to_numpy())
    return np.fmax(0.0, 1.0 - distance)
