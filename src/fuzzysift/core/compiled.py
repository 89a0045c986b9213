"""Compiling kernels, caching them on disk and running them on threads."""

import hashlib
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from functools import cache, cached_property, partial, update_wrapper
from pathlib import Path
from typing import Any, TypeVar

import numba
from joblib import effective_n_jobs
from llvmlite import ir
from llvmlite.binding import get_host_cpu_name
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic, typeof_impl
from platformdirs import user_cache_path
from threadpoolctl import ThreadpoolController

from fuzzysift.core import pipeline
from fuzzysift.core.pipeline import KernelPipeline

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def _source_digest(module_name: str) -> str:
    """Digest of a module's source, of the constants it imports and of the kernels it imports."""
    module = sys.modules[module_name]
    callees = {value.__module__ for value in vars(module).values() if isinstance(value, Kernel)}
    files = __file__, pipeline.__file__, str(module.__file__)
    digest = hashlib.sha256(b"".join(Path(file).read_bytes() for file in files))
    # numba compiles the values of globals in.
    constants = [value for name, value in vars(module).items() if name.isupper()]
    digest.update(
        repr([each for each in constants if isinstance(each, float | int | tuple)]).encode()
    )
    for callee in sorted(callees - {module_name}):
        digest.update(_source_digest(callee).encode())
    return digest.hexdigest()[:16]


class Kernel:
    """A function compiled by numba: cached, free of the GIL, with NumPy's division rules.

    Python calls machine code that is cached on disk. Other kernels have its body compiled in.
    """

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
        self._jit = partial(numba.jit, function, pipeline_class=KernelPipeline, **options)
        self._digest = _source_digest(function.__module__)

    def __call__(self, *arguments: Any) -> Any:
        return self.entry(*arguments)

    @cached_property
    def inner(self) -> Any:
        return self._jit(forceinline=True, no_cpython_wrapper=True)

    @cached_property
    def entry(self) -> Any:
        """numba's own cache misses edits to a kernel in another file, and ignores bounds checking.

        So the cache folder is named after both, and after the processor, which keeps the nodes of
        a mixed cluster apart. It lies outside the install, which may be read-only.
        """
        compiled: Any = self._jit()
        config: Any = numba.config
        if config.DISABLE_JIT:
            return compiled
        with global_compiler_lock:
            chosen = config.CACHE_DIR
            build = f"{get_host_cpu_name()}{'-checked' if config.BOUNDSCHECK else ''}"
            root = Path(chosen) if chosen else user_cache_path("fuzzysift")
            config.CACHE_DIR = str(root / build / self._digest)
            with suppress(RuntimeError):  # Nowhere to write: compile in each process.
                compiled.enable_caching()
            config.CACHE_DIR = chosen
        return compiled


@typeof_impl.register(Kernel)
def _type_of_kernel(callee: Kernel, _context: Any) -> Any:
    return numba.typeof(callee.inner)


def kernel(
    function: Callable[..., Any] | None = None, *, fastmath: Any = False, allocates: bool = False
) -> Any:
    """Make a `Kernel`. One that `allocates` arrays is slower to compile, and counts references."""
    if function is None:
        return partial(kernel, fastmath=fastmath, allocates=allocates)
    return Kernel(function, fastmath=fastmath, _nrt=allocates)


def _prefetch(_typing: Any, array: Any, _place: Any) -> Any:
    """In a kernel, start loading the cache line of a flat place in an array. It cannot fail."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        address, word = builder.gep(data, [values[1]]), ir.IntType(32)
        signature = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=signature)
        builder.call(hint, [address, word(0), word(3), word(1)])  # Read, keep near, data.
        return context.get_dummy_value()

    return numba.void(array, numba.int64), generate


prefetch: Any = intrinsic(_prefetch)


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
