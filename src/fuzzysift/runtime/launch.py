"""Running a job in a process of its own.

Importing pandas, scikit-learn and numba takes longer than most jobs. So jobs are forked from a
server that has imported them once.
"""

import multiprocessing
import os
import signal
import tempfile
import threading
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, wait
from multiprocessing.util import get_temp_dir
from typing import Any

from fuzzysift.core.errors import STOPPED, Refusal
from fuzzysift.runtime import reasons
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
DIED = "A job was killed, perhaps for lack of memory or time. Run the same command, with more."
# A socket's path may have 103 bytes on macOS, and the server's name takes 32 of them.
LONGEST_TEMP_DIR = 70
SECONDS_TO_TIDY_UP = 1

# Starting a process polls all the others, which must not race with joining one of them.
_processes = threading.Lock()
# The first end becomes readable at Ctrl-C, and stays so.
_interrupted, _interrupt = multiprocessing.Pipe(duplex=False)


def stop_at_interrupt() -> None:
    """Make Ctrl-C end the run and its jobs, whenever it comes.

    Under Python's own handler, asyncio turns it into a cancellation that Snakemake can lose.
    """

    def stop(*_: Any) -> None:
        if not _interrupted.poll():  # A second one would cut short the cancelling of cluster jobs.
            _interrupt.send(True)
            # Said here, since Snakemake skips `onerror` if the interrupt lands between jobs.
            os.write(2, f"\nfuzzysift: {STOPPED}\n".encode())
            raise KeyboardInterrupt

    in_main_thread = threading.current_thread() is threading.main_thread()
    if in_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, stop)


def why_it_ended() -> list[str]:
    return [] if _interrupted.poll() else reasons.recorded()


def launch(input: Any, output: Any, params: Any, threads: int, log: Any) -> None:
    """Run the stage that the params name. A failure becomes a one-line `Refusal`."""
    job = Job(_paths(input), _paths(output), params[0], threads, str(log))
    reasons.record(job.log, DIED)  # It stands if a scheduler kills this process too.
    failure = STOPPED if _interrupted.poll() else _run_forked(job)
    reasons.record(job.log, failure)
    if failure:
        raise Refusal(failure)


def _run_forked(job: Job) -> str:
    context = multiprocessing.get_context("forkserver")
    with _processes:
        os.environ.update(dict.fromkeys(SINGLE_THREADED, "1"))
        context.set_forkserver_preload(["fuzzysift.runtime.preload"])
        _make_socket_folder()
        outcome, sender = context.Pipe(duplex=False)
        process = context.Process(target=_work, args=(job, sender))
        process.start()
        sender.close()
    failure = DIED
    with outcome, suppress(EOFError):
        wait([outcome, _interrupted])
        if not outcome.poll(SECONDS_TO_TIDY_UP):
            process.kill()
        failure = outcome.recv()
    with _processes:
        process.join()
    return STOPPED if failure and _interrupted.poll() else failure


def _make_socket_folder() -> None:
    """multiprocessing keeps the first folder that it makes. Only the socket goes there."""
    chosen = tempfile.gettempdir()
    if len(os.fsencode(chosen)) > LONGEST_TEMP_DIR:
        tempfile.tempdir = "/tmp"
        try:
            get_temp_dir()
        finally:
            tempfile.tempdir = chosen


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
