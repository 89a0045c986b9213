"""The processes that run jobs.

Importing the libraries and loading the kernels take longer than most jobs. So workers are forked
from a server that has imported the libraries once, and each takes one small job after another.
"""

import atexit
import multiprocessing
import os
import sys
import tempfile
import threading
from contextlib import suppress
from importlib import import_module
from multiprocessing import forkserver
from multiprocessing.connection import Connection, wait
from multiprocessing.util import get_temp_dir
from typing import Any, NamedTuple

from fuzzysift.runtime.resources import peak_megabytes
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
DIED = (
    "A job was killed, perhaps for lack of memory or time. Run the same command again, with fewer "
    "--cores or more memory if it happens twice."
)
# A socket's path may have 103 bytes on macOS, and the server's name takes 32 of them.
LONGEST_TEMP_DIR = 70
SECONDS_TO_TIDY_UP = 1
# A worker that has grown past this ends with its job, and so gives the memory back.
MOST_MEGABYTES_KEPT = 700


class Worker(NamedTuple):
    process: Any
    line: Connection


# Starting a process polls all the others, which must not race with joining one of them.
_processes = threading.RLock()
_idle: list[Worker] = []


def start_server() -> None:
    """It imports in the background, and returns at once."""
    with _processes:
        os.environ.update(dict.fromkeys(SINGLE_THREADED, "1"))
        # A worker imports the script that started the run, which may be Snakemake's.
        script = {"snakemake.cli"} & sys.modules.keys()
        forkserver.set_forkserver_preload([*script, "fuzzysift.runtime.preload"])
        _make_socket_folder()
        forkserver.ensure_running()


def work_on(job: Job, interrupted: Connection) -> str:
    """Run a job until it ends or `interrupted` is readable. Return why it failed, or nothing."""
    worker, failure, stays = _hire(), DIED, False
    with suppress(EOFError, OSError):
        worker.line.send(job)
        wait([worker.line, interrupted])
        if not worker.line.poll(SECONDS_TO_TIDY_UP):
            worker.process.kill()
        failure, stays = worker.line.recv()
    with _processes:
        if stays:
            _idle.append(worker)
        else:
            worker.line.close()
            worker.process.join()
    return failure


def _hire() -> Worker:
    with _processes:
        if _idle:
            return _idle.pop()
        start_server()
        line, far_end = multiprocessing.Pipe()
        process = multiprocessing.get_context("forkserver").Process(target=_serve, args=[far_end])
        process.start()
        far_end.close()
        return Worker(process, line)


@atexit.register
def _dismiss() -> None:
    """Python waits for its child processes before it ends."""
    for worker in _idle:
        worker.line.close()


def _make_socket_folder() -> None:
    """multiprocessing keeps the first folder that it makes. Only the socket goes there."""
    chosen = tempfile.gettempdir()
    if len(os.fsencode(chosen)) > LONGEST_TEMP_DIR:
        tempfile.tempdir = "/tmp"
        try:
            get_temp_dir()
        finally:
            tempfile.tempdir = chosen


def _serve(line: Connection) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    execute, stays = import_module("fuzzysift.runtime.execute").execute, True
    with suppress(EOFError, KeyboardInterrupt):
        while stays:
            failure = execute(line.recv())
            stays = not failure and peak_megabytes() < MOST_MEGABYTES_KEPT
            line.send((failure, stays))
    os._exit(0)  # Everything is written, and tearing the libraries down takes time.


def _end_with_parent() -> None:
    """A job that outlived a killed run could write over the next run's results."""
    parent: Any = multiprocessing.parent_process()
    parent.join()
    os._exit(1)
