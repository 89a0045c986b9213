"""Handing jobs to workers without delay, and stopping at Ctrl-C."""

import multiprocessing
import os
import signal
import threading
from typing import Any

from fuzzysift.core.errors import STOPPED, Refusal
from fuzzysift.runtime import reasons
from fuzzysift.runtime.workers import DIED, work_on
from fuzzysift.stages.job import Job

DEFAULT_RATE_LIMIT = 100, 1  # Jobs, and seconds.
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


def lift_default_rate_limit(scheduling: Any) -> None:
    """Under any limit, each finished job leaves a timer that wakes the scheduler every second.

    In a long run they take a whole core. Snakemake has no option for no limit.
    """
    limit = scheduling and scheduling.max_jobs_per_timespan
    if limit and (limit.max_jobs, limit.timespan) == DEFAULT_RATE_LIMIT:
        scheduling.max_jobs_per_timespan = None


def why_it_ended() -> list[str]:
    return [] if _interrupted.poll() else reasons.recorded()


def launch(input: Any, output: Any, params: Any, threads: int, log: Any) -> None:
    """Run the stage that the params name. A failure becomes a one-line `Refusal`."""
    job = Job(_paths(input), _paths(output), params[0], threads, str(log))
    reasons.record(job.log, DIED)  # It stands if a scheduler kills this process too.
    failure = STOPPED if _interrupted.poll() else work_on(job, _interrupted)
    failure = STOPPED if failure and _interrupted.poll() else failure
    reasons.record(job.log, failure)
    if failure:
        raise Refusal(failure)


def _paths(files: Any) -> dict[str, Any]:
    return {
        name: str(paths) if isinstance(paths, str) else [str(path) for path in paths]
        for name, paths in files.items()
    }
