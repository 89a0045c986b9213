"""Imported once by the server that workers are forked from."""

import gc
from importlib import import_module

from fuzzysift.runtime.garbage import collect_seldom

collect_seldom()
for library in (
    "boruta",
    "matplotlib.backends.backend_svg",
    "matplotlib.figure",
    "pandas",
    "pyarrow.dataset",
    "pyarrow.parquet",
    "sklearn.cross_decomposition",
    "sklearn.ensemble",
    "sklearn.feature_selection",
    "sklearn.neural_network",
    "fuzzysift.core.compiled",
    "fuzzysift.runtime.execute",
):
    import_module(library)

# Otherwise each worker does this on its first kernel call.
import_module("numba.core.registry").cpu_target.target_context.refresh()
gc.freeze()
