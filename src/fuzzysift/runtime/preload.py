"""Imported once by the server that jobs are forked from."""

import gc
from importlib import import_module

from numba.core.registry import cpu_target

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
    "snakemake.cli",  # Each job imports the script that started the run.
    "fuzzysift.core.compiled",
    "fuzzysift.runtime.execute",
):
    import_module(library)

cpu_target.target_context.refresh()  # Otherwise each job does this on its first kernel call.
gc.freeze()
