"""Running a job in a process of its own.

Importing pandas, scikit-learn and numba takes longer than most jobs. So jobs are forked from a
server that has imported them once.
"""

import multiprocessing
import os
import threading
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

from fuzzysift.core.errors import Refusal
from fuzzysift.stages.job import Job

# Threads come from the estimators' `n_jobs` alone. BLAS would round differently at each count.
SINGLE_THREADED = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "ARROW_IO_THREADS",
)
DIED = "The job was killed, perhaps for lack of memory. Run the same command again, with more."

# Starting a process polls all the others, which must not race with joining one of them.
_processes = threading.Lock()


def launch(input: Any, output: Any, params: Any, threads: int, log: Any) -> None:
    """Run the stage that the params name. A failure becomes a one-line `Refusal`."""
    job = Job(_paths(input), _paths(output), params[0], threads, str(log))
    context = multiprocessing.get_context("forkserver")
    with _processes:
        os.environ.update(dict.fromkeys(SINGLE_THREADED, "1"))
        context.set_forkserver_preload(["fuzzysift.runtime.preload"])
        outcome, sender = context.Pipe(duplex=False)
        process = context.Process(target=_work, args=(job, sender))
        process.start()
        sender.close()
    failure = DIED
    with outcome, suppress(EOFError):
        failure = outcome.recv()
    with _processes:
        process.join()
    if failure:
        raise Refusal(failure)


def _paths(files: Any) -> dict[str, Any]:
    return {
        name: str(paths) if isinstance(paths, str) else [str(path) for path in paths]
        for name, paths in files.items()
    }


def _work(job: Job, outcome: Connection) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    outcome.send(import_module("fuzzysift.runtime.execute").execute(job))
    os._exit(0)  # Everything is written, and tearing the libraries down takes time.


def _end_with_parent() -> None:
    """A job that outlived a killed run could write over the next run's results."""
    parent: Any = multiprocessing.parent_process()
    parent.join()
    os._exit(1)
