"""What a job asks of a scheduler, from the number of cells in its table, and what it took."""

import resource
import sys
from math import ceil

CELLS_PER_THREAD = 1_000_000
MOST_THREADS = 8
# Paper 1's grids grow with the components that the elbow keeps, however small the table.
GRID_MB = 4_000


def thread_count(cells: int) -> int:
    """Small tables are quickest as many single-threaded jobs."""
    return min(1 + cells // CELLS_PER_THREAD, MOST_THREADS)


def memory_mb(cells: int) -> int:
    """The libraries, a compiler run, and some 25 copies of the table as float64."""
    return 1_500 + ceil(cells * 200 / 1e6)


def minutes(cells: int, weight: int) -> int:
    return 5 + weight + ceil(weight * cells / 2e6)


def peak_megabytes() -> float:
    """The most memory that this process has held."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
