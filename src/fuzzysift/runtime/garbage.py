"""Keeping Python's garbage collector from costing more than a short command's work."""

import atexit
import gc

OBJECTS_BETWEEN_COLLECTIONS = 20_000  # Python's default is 700, or 2,000 from 3.13.


def collect_seldom() -> None:
    """The libraries hold a million objects, which each full collection walks. So does the exit."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
