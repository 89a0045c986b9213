"""Regenerate docs/performance.md: `python -m benchmarks`, or name the sections to renew."""

import os
import platform
import re
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import pandas as pd

PAGE = Path(__file__).parents[1] / "docs/performance.md"
RESULTS = Path(__file__).parent / "results"
LISTS = ("Table", "Job")  # A matrix with one of these as its first column goes in a CSV file.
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
    "features": "Each kind of study, at two sizes",
    "paper": "Regenerating the papers",
    "sweep": "A sweep of 100 tables",
    "scale": "Scale",
}
INSTRUCTIONS = """## Measuring it yourself

`python -m benchmarks` measures everything again and rewrites this page, and
`python -m benchmarks NAME` does so for one section. Each section ends with its command, the machine
and the version of fuzzysift that it measured. The figures for single tables and jobs are written to
CSV files in [`benchmarks/results`](../benchmarks/results).

Install the `benchmark` extra, and leave the machine idle. The datasets are downloaded unless
`FUZZYSIFT_MIRROR` names [a copy of them](datasets.md#getting-the-files). Some comparisons need
more:

| To include | Do this |
| --- | --- |
| Release 0.1.0, measured beside today's version | Install it in an environment of its own, and set `RELEASED_PYTHON` to that environment's Python. |
| The rule card's peers, which that section requires | Run `pip install fasterrisk imodels` in an environment of its own, and set `PEERS_PYTHON` to that environment's Python. |
| R's Boruta, C50 and maxstat | Put an `Rscript` that has them on the PATH. `micromamba create -n peers -c conda-forge r-boruta r-c50 r-maxstat` installs one. |
| The real spectra and omics tables | Set `FUZZYSIFT_REAL` to their folder. `benchmarks/wide_tables.py` names the files. |
"""  # noqa: E501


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


def shown(name: str, heading: str, table: pd.DataFrame) -> str:
    """The table in Markdown, or a link to the CSV file that it is written to."""
    if table.columns[0] in LISTS:
        path = RESULTS / f"{name}-{re.sub(r'[^a-z0-9]+', '-', heading.lower())}.csv"
        table.to_csv(path, index=False)
        return f"The figures are in [{path.name}](../benchmarks/results/{path.name})."
    cells = table.astype(object).fillna("–").map(lambda cell: str(cell).replace("|", r"\|"))
    lines = [list(map(str, cells.columns)), ["---"] * cells.shape[1], *cells.to_numpy()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def section(name: str, text: str, tables: dict[str, pd.DataFrame], measured_on: str) -> str:
    """The part of `text` under a line `### Heading` goes above the table with that heading."""
    opening, *rest = map(str.strip, re.split(r"^### (.*)", text, flags=re.M))
    notes = dict(zip(rest[::2], rest[1::2], strict=True))
    for outdated in RESULTS.glob(f"{name}-*.csv"):
        outdated.unlink()
    parts = [f"## {SECTIONS[name]}", opening]
    for heading, table in tables.items():
        parts += [f"### {heading}", notes.get(heading, ""), shown(name, heading, table)]
    parts.append(f"`python -m benchmarks {name}`, on {measured_on}.")
    return "\n\n".join(filter(None, parts)) + "\n"


def link(title: str) -> str:
    anchor = re.sub(r"[^a-z0-9 -]", "", title.lower()).replace(" ", "-")
    return f"- [{title}](#{anchor})\n"


def publish(name: str, measured: str) -> None:
    """Replace one section of the page. The list of sections follows the first one."""
    earlier = re.split(r"^(?=## )", PAGE.read_text() if PAGE.exists() else "", flags=re.M)
    texts = {text.partition("\n")[0][3:]: text.rstrip() + "\n" for text in earlier}
    texts[SECTIONS[name]] = measured
    first, *others = (title for title in SECTIONS.values() if title in texts)
    contents = "## The other sections\n\n" + "".join(map(link, [*others, "Measuring it yourself"]))
    parts = ["# Performance\n", texts[first], contents, *map(texts.get, others), INSTRUCTIONS]
    PAGE.write_text("\n".join(parts))


def main(names: list[str]) -> None:
    if unknown := set(names) - set(SECTIONS):
        sys.exit(f"No section {', '.join(unknown)}. Choose from {', '.join(SECTIONS)}.")
    for name in names or SECTIONS:
        module = import_module(f"benchmarks.{name}")
        measured = section(name, str(module.__doc__), module.measure(), machine())
        print(measured, flush=True)
        publish(name, measured)


if __name__ == "__main__":
    main(sys.argv[1:])
