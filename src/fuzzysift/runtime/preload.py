"""Imported once by the server that workers are forked from."""

import gc
from importlib import import_module

gc.disable()  # Imports leave nothing to collect.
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
# Compiling and drawing make many small objects, which the default of 700 would keep scanning.
gc.set_threshold(20_000)
gc.enable()
