"""Regenerate docs/performance.md: `python -m benchmarks`, or name the sections to renew."""

import os
import platform
import re
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs/performance.md"
RESULTS = Path(__file__).parent / "results"
LONGEST_TABLE = 26  # Rows. A longer list of tables or jobs is written as a CSV file.
SECTIONS = {
    "boosters": "The full model against the strongest peers",
    "boost": "Boosted F¹-transforms",
    "parts": "The parts of the full model",
    "wide": "Wide tables",
    "outcomes": "Numbers and survival times",
    "rules": "The rule card",
    "selection_errors": "Selection: false discoveries and recall",
    "ranges": "Ranges: power, shapes and effects",
    "bands": "Bands in spectra",
    "selection_speed": "Selection: speed",
    "intervals": "Coverage of intervals",
    "outcome_intervals": "Coverage of intervals for numbers and survival times",
    "unusual": "Rows unlike the training data",
    "faulty_spectra": "Faulty spectra",
    "transform": "The F¹-transform",
    "tree": "The C5.0 tree",
    "guards": "Guards: false alarms and power",
    "workflow": "The workflow and the command line",
    "paper": "Regenerating the papers",
    "sweep": "A sweep of 100 tables",
    "scale": "Scale",
}
INTRODUCTION = """# Performance

`python -m benchmarks` regenerates this page, and `python -m benchmarks NAME` one section of it.
Install the `benchmark` extra, set `FUZZYSIFT_MIRROR` or have a network, and leave the machine
idle. R's Boruta, C50 and maxstat take part if an `Rscript` on the PATH has them:
`micromamba create -n peers -c conda-forge r-boruta r-c50 r-maxstat`. The real spectra and omics
tables take part if `FUZZYSIFT_REAL` names their folder.

Each section ends with its command, its machine and the version of fuzzysift that it measured. One
that names 0.1.0 has not been measured again, although the full model and the selector have changed.
"""


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    libraries = ", ".join(
        f"{name} {version(name)}" for name in ("fuzzysift", "scikit-learn", "numba")
    )
    return (
        f"{named[1] if named else platform.processor()}, {os.cpu_count()} cores, {memory:.0f} GiB, "
        f"Python {platform.python_version()}, {libraries}"
    )


def section(name: str) -> str:
    module = import_module(f"benchmarks.{name}")
    parts = [f"## {SECTIONS[name]}", str(module.__doc__).strip()]
    for heading, table in module.measure().items():
        if len(table) > LONGEST_TABLE and table.columns[0] in ("Table", "Job"):
            path = RESULTS / f"{name}-{re.sub(r'[^a-z0-9]+', '-', heading.lower())}.csv"
            table.to_csv(path, index=False)
            parts.append(f"{heading}: see [{path.name}](../benchmarks/results/{path.name}).")
            continue
        shown = table.astype(object).fillna("–").map(lambda cell: str(cell).replace("|", r"\|"))
        lines = [list(map(str, shown.columns)), ["---"] * shown.shape[1], *shown.to_numpy()]
        parts += [f"### {heading}", "\n".join(f"| {' | '.join(line)} |" for line in lines)]
    return "\n\n".join([*parts, f"`python -m benchmarks {name}`, on {machine()}."]) + "\n"


def main(names: list[str]) -> None:
    if unknown := set(names) - set(SECTIONS):
        sys.exit(f"No section {', '.join(unknown)}. Choose from {', '.join(SECTIONS)}.")
    for name in names or SECTIONS:
        measured = section(name)
        print(measured, flush=True)
        earlier = re.split(r"^(?=## )", PAGE.read_text() if PAGE.exists() else "", flags=re.M)
        texts = {text.partition("\n")[0][3:]: text.rstrip() + "\n" for text in earlier}
        texts[SECTIONS[name]] = measured
        kept = [texts[title] for title in SECTIONS.values() if title in texts]
        PAGE.write_text("\n".join([INTRODUCTION, *kept]))


if __name__ == "__main__":
    main(sys.argv[1:])
