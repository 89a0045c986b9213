"""Compiling kernels, caching them on disk and running them on threads."""

import hashlib
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numba
from joblib import effective_n_jobs
from llvmlite.binding import get_host_cpu_name
from numba.extending import is_jitted
from platformdirs import user_cache_path
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def _source_digest(module_name: str) -> str:
    """Digest of a module's source, of the constants it imports and of the kernels it imports."""
    module = sys.modules[module_name]
    callees = {value.__module__ for value in vars(module).values() if is_jitted(value)}
    digest = hashlib.sha256(Path(__file__).read_bytes() + Path(str(module.__file__)).read_bytes())
    # numba compiles the values of globals in.
    constants = [value for name, value in vars(module).items() if name.isupper()]
    digest.update(
        repr([each for each in constants if isinstance(each, float | int | tuple)]).encode()
    )
    for callee in sorted(callees - {module_name}):
        digest.update(_source_digest(callee).encode())
    return digest.hexdigest()[:16]


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function with numba: cached, free of the GIL, with NumPy's division rules.

    numba's own cache misses edits to a kernel that is called from another file, and ignores
    bounds checking. So the cache folder is named after both, and after the processor, which
    keeps the nodes of a mixed cluster apart. It lies outside the install, which may be read-only.
    """
    if function is None:
        return partial(kernel, **options)
    if options.get("fastmath"):
        # A callee would round one way in the process that compiled it, and another once cached.
        options["forceinline"] = True
    options["no_cfunc_wrapper"] = True
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    config: Any = numba.config
    if config.DISABLE_JIT or options.get("no_cpython_wrapper"):  # Its caller's cache holds it.
        return compiled
    chosen = config.CACHE_DIR
    build = f"{get_host_cpu_name()}{'-checked' if config.BOUNDSCHECK else ''}"
    root = Path(chosen) if chosen else user_cache_path("fuzzysift")
    config.CACHE_DIR = str(root / build / _source_digest(function.__module__))
    with suppress(RuntimeError):  # Nowhere to write: compile in each process.
        compiled.enable_caching()
    config.CACHE_DIR = chosen
    return compiled


# For kernels that make no arrays. Counting references would cost more than their work.
borrowing_kernel = partial(kernel, _nrt=False)
# For those that only kernels may call. Entry points for Python would double the compile time.
inner_kernel = partial(borrowing_kernel, forceinline=True, no_cpython_wrapper=True)


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None
) -> list[Result]:
    """Apply `function` to each item on `n_jobs` threads, keeping the order."""
    threads = effective_n_jobs(n_jobs)
    if threads == 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


def one_blas_thread() -> AbstractContextManager:
    """On more threads, BLAS may sum in another order, and is slower on small matrices."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
