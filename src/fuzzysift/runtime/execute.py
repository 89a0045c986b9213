"""Calling a stage, and sorting its failures into those of the table and those of the run."""

import os
import sys
import time
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import pandas as pd

from fuzzysift.core.errors import DISK_FULL, Refusal, disk_is_full
from fuzzysift.runtime.publish import OTHERS_PUBLISHED, publish
from fuzzysift.runtime.resources import peak_megabytes
from fuzzysift.stages.artifacts import DamagedArtifact, failure_in, write, write_failure
from fuzzysift.stages.job import Job, Publication

# These serve the whole run. Any other stage's `Refusal` is a fact about its dataset, and is stored.
# No other error is: it may be a fault of the code or the machine, and so it stops the run.
WHOLE_RUN = ("download", "kernels", "summary", "paper")


def execute(job: Job) -> str:
    """Run the job with its output in its log. Return why the run must stop, or nothing."""
    try:
        with Path(job.log).open("w") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        start, spent = time.perf_counter(), time.process_time()
        _run(job)
        taken, busy = time.perf_counter() - start, time.process_time() - spent
        print(
            f"Took {taken:.2f} s and at most {peak_megabytes():.0f} MB, with {busy:.2f} s of CPU."
        )
    except (Refusal, DamagedArtifact) as error:
        return str(error)
    except MemoryError:
        return (
            f"Out of memory (see {job.log}). Run the same command with fewer cores or more memory."
        )
    except Exception as error:
        return DISK_FULL if disk_is_full(error) else _unexpected(error, job)
    finally:
        with suppress(OSError):
            sys.stdout.flush()
    return ""


def _run(job: Job) -> None:
    module, function = job.params["stage"].partition("@")[0].split(".")
    stage = getattr(import_module(f"fuzzysift.stages.{module}"), function)
    if module in WHOLE_RUN:
        if publication := stage(job):
            _publish(publication, job)
        return
    named = [paths for name, paths in job.input.items() if name != "kernels"]
    inputs = [p for paths in named for p in ([paths] if isinstance(paths, str) else paths)]
    failure = next(filter(None, map(failure_in, inputs)), "")
    if not failure:
        try:
            stage(job)
            return
        except Refusal as error:
            failure = str(error)
    for path in job.output.values():
        write_failure(failure, path)


def _publish(publication: Publication, job: Job) -> None:
    publish(publication.target, publication.files)
    if publication.failures:
        raise Refusal(f"{publication.failures}\n{OTHERS_PUBLISHED}")
    write(pd.DataFrame({"file": list(publication.files)}), job.output["stamp"])


def _unexpected(error: Exception, job: Job) -> str:
    with suppress(OSError):
        traceback.print_exc()
    return f"{type(error).__name__}: {' '.join(str(error).split())} (see {job.log})"
