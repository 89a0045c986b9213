"""Timing that gives every contestant the same threads."""

import time
from collections.abc import Callable

from threadpoolctl import threadpool_limits


def seconds(work: Callable[[], object], threads: int = 1, repeats: int = 1) -> float:
    """The shortest wall time of `repeats` calls, with BLAS and OpenMP held to `threads`."""
    times = []
    with threadpool_limits(threads):
        for _ in range(repeats):
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
    return min(times)
