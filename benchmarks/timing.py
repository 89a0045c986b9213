"""Timing that gives every contestant the same threads."""

import os
import time
from collections.abc import Callable

from threadpoolctl import threadpool_limits

# The Python of an install of release 0.1.0. Run it with -I, so that it cannot import this checkout.
RELEASED_PYTHON = os.environ.get("RELEASED_PYTHON")


def seconds(work: Callable[[], object], threads: int = 1, repeats: int = 1) -> float:
    """The shortest wall time of `repeats` calls, with BLAS and OpenMP held to `threads`."""
    times = []
    with threadpool_limits(threads):
        for _ in range(repeats):
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
    return min(times)
