"""What a stage is given, and what the last stage gives back."""

from typing import Any, NamedTuple


class Job(NamedTuple):
    """A rule's named inputs, outputs and params, as plain values."""

    input: dict[str, Any]
    output: dict[str, str]
    params: dict[str, Any]
    threads: int
    log: str


class Publication(NamedTuple):
    """A target's finished files, by their paths under `reports/`."""

    target: str
    files: dict[str, bytes]
    failures: str  # A line for each table that could not be analysed.
