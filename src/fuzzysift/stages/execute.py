"""Calling a stage, and sorting its failures into those of the table and those of the run."""

import errno
import os
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from fuzzysift.errors import Refusal
from fuzzysift.stages.artifacts import DamagedArtifact, failure_in, write_failure
from fuzzysift.stages.launch import Job

# These serve the whole run. Any other stage's failure is recorded against its dataset.
WHOLE_RUN = ("download", "summary", "paper")


def execute(job: Job) -> str:
    """Run the job with its output in its log. Return why the run must stop, or nothing."""
    try:
        with Path(job.log).open("w") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        _run(job)
    except (Refusal, DamagedArtifact) as error:
        return str(error)
    except MemoryError:
        return (
            f"Out of memory (see {job.log}). Run the same command with fewer cores or more memory."
        )
    except Exception as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return "The disk is full. Free some space and run the same command again."
        return _unexpected(error, job)
    finally:
        with suppress(OSError):
            sys.stdout.flush()
    return ""


def _run(job: Job) -> None:
    module, function = job.params["stage"].partition("@")[0].split(".")
    stage = getattr(import_module(f"fuzzysift.stages.{module}"), function)
    if module in WHOLE_RUN:
        stage(job)
        return
    inputs = [
        p for paths in job.input.values() for p in ([paths] if isinstance(paths, str) else paths)
    ]
    failure = next(filter(None, map(failure_in, inputs)), "")
    if not failure:
        try:
            stage(job)
            return
        except Refusal as error:
            failure = str(error)
        except (ValueError, ArithmeticError, LookupError) as error:
            failure = _unexpected(error, job)
    for path in job.output.values():
        write_failure(failure, path)


def _unexpected(error: Exception, job: Job) -> str:
    with suppress(OSError):
        traceback.print_exc()
    return f"{type(error).__name__}: {' '.join(str(error).split())} (see {job.log})"
