"""Putting a run's report together: the page, the tables that span datasets, and its provenance."""

import json
import platform
from importlib.metadata import version
from typing import Any

import pandas as pd

from fuzzysift.evaluation.subsets import CHOSEN
from fuzzysift.report import document, wording
from fuzzysift.report.document import Block, Heading, Links, Points, Rendered, Table, Text, to_page
from fuzzysift.report.export import to_csv
from fuzzysift.report.overview import comparison_blocks, outcome_tables, overview_findings
from fuzzysift.report.results import pick
from fuzzysift.report.run import Run
from fuzzysift.tables.sources import DATASETS

# Past this, one page would be too heavy for a browser, and each dataset gets its own.
MOST_SECTIONS_ON_A_PAGE = 25
MOST_TABLES_IN_FINDINGS = 5
PACKAGES = ("fuzzysift", "snakemake", "numpy", "pandas", "scipy", "scikit-learn", "numba", "boruta")


def report_files(run: Run) -> dict[str, str]:
    """The default target's files, by path under `reports/`."""
    pages: dict[str, str] = {}
    further: list[str] = []  # For findings.txt. On the page they open each table's own part.
    if len(run.sections) == 1:
        (name,) = run.sections
        topics, target = run.sections[name]["findings"], run.sections[name]["target"]
        title = f"fuzzysift report: {target} in {run.title(name)}"
        findings: list[str] = []
        opening: list[Block] = []
        rest = _section(run, name, alone=True)
    else:
        title, findings, topics = "fuzzysift report", overview_findings(run), {}
        own = {name: in_order(s["findings"]) for name, s in run.sections.items() if s["own"]}
        if len(own) <= MOST_TABLES_IN_FINDINGS:
            findings += [f"{name}: {lines[0]}" for name, lines in own.items()]
            further = [f"{name}: {line}" for name in own for line in own[name][1:]]
        opening, rest = outcome_tables(run), []
        if len((classes := run.of_kind("classes")).sections) > 1:
            rest += comparison_blocks(classes)
        if len(run.sections) <= MOST_SECTIONS_ON_A_PAGE:
            rest += dataset_sections(run)
        else:
            links = {run.title(n): f"datasets/{s['folder']}.html" for n, s in run.sections.items()}
            rest += [Heading("Each dataset", 2, "datasets"), Links(links)]
            for name, section in run.sections.items():
                found, parts = (
                    opening_blocks([], section["findings"]),
                    _section(run, name, alone=True),
                )
                pages[f"datasets/{section['folder']}.html"] = to_page(run.title(name), found, parts)
    if failed := len(run.failures):
        total = failed + len(run.sections)
        findings = [f"{failed} of {total} tables could not be analysed.", *findings]
        table = pd.DataFrame(run.failures.items(), columns=["Table", "Reason"])
        caption = "Tables that could not be analysed. They are in none of the other results."
        shown = wording.collapse(table, "Reason", ["Table"])
        caption += f" {wording.COLLAPSED}" * (len(shown) < failed)
        opening.insert(0, Table("failures", caption, shown, numbers=table))
    opening = [*opening_blocks(findings, topics), *opening]
    rest += provenance_blocks(run)
    return pages | page_files(run, title, findings + in_order(topics) + further, opening, rest)


def single_page(
    title: str, topics: dict[str, list[str]], parts: list[tuple[Heading, list[Block]]]
) -> dict[str, str]:
    """The files of a report that is written in one go, from what `write_sections` gives."""
    rest = [block for heading, blocks in parts for block in (heading, *blocks)]
    return _page(title, in_order(topics), opening_blocks([], topics), rest)


def _page(
    title: str, findings: list[str], opening: list[Block], rest: list[Block]
) -> dict[str, str]:
    return document.loose_files([*opening, *rest]) | {
        "report.html": to_page(title, opening, rest),
        "findings.txt": "".join(f"- {wording.one_line(finding)}\n" for finding in findings),
    }


def page_files(
    run: Run, title: str, findings: list[str], opening: list[Block], rest: list[Block]
) -> dict[str, str]:
    bands = {name: pd.DataFrame(s["bands"]) for name, s in run.sections.items() if s.get("bands")}
    files = _page(title, findings, opening, rest)
    if bands:
        stacked = pd.concat(bands, names=["dataset"]).reset_index(level=0)
        files["tables/bands.csv"] = to_csv(stacked)
    return files | {
        "provenance.json": provenance(run),
        "tables/metrics.csv": to_csv(all_metrics(run)),
        "tables/ranges.csv": to_csv(all_ranges(run)),
        "tables/splits.csv": to_csv(run.scores),
        "tables/sweeps.csv": to_csv(run.subsets.set_index("dataset").reset_index()),
    }


def in_order(topics: dict[str, list[str]]) -> list[str]:
    return [line for lines in topics.values() for line in lines]


def opening_blocks(findings: list[str], topics: dict[str, list[str]] | None = None) -> list[Block]:
    blocks: list[Block] = [Heading("What was found", 2), *[Points(findings)] * bool(findings)]
    for topic, lines in (topics or {}).items():
        blocks += [Heading(topic), Points(lines)]
    return blocks


def dataset_sections(run: Run) -> list[Block]:
    return [block for name in run.sections for block in _section(run, name, alone=False)]


def _section(run: Run, name: str, alone: bool) -> list[Block]:
    """Alone on a page, a section's own headings make the table of contents."""
    section, blocks = run.sections[name], list[Block]()
    if not alone:
        blocks += [
            Heading(run.title(name), 2, f"dataset-{section['folder']}"),
            Points(in_order(section["findings"])),
        ]
    for text, anchor, html in section["parts"]:
        blocks += [Heading(text, 2, anchor) if alone else Heading(text), Rendered(html)]
    return blocks


def all_metrics(run: Run) -> pd.DataFrame:
    """The classifiers, then the subsets as `selection/scorer`, such as `ffs_fos/c50`."""
    subsets = pick(run.subsets, setting=["", CHOSEN])
    variant = subsets["selector"].str.removeprefix("ffs")
    subsets = subsets.assign(method=subsets["method"] + variant + "/" + subsets["scorer"])
    shared = [column for column in subsets if column in run.metrics or column == "features"]
    metrics = pd.concat([run.metrics, subsets[shared]]) if len(subsets) else run.metrics
    return metrics.assign(
        positive=metrics["dataset"].map(lambda name: run.sections[name]["positive"])
    )


def all_ranges(run: Run) -> pd.DataFrame:
    def as_json(levels: Any) -> str | None:
        return None if levels is None else json.dumps(list(levels), ensure_ascii=False)

    lists = ("levels", "partner_levels")
    return run.ranges.assign(**{name: run.ranges[name].map(as_json) for name in lists})


def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in PACKAGES}


def provenance(run: Run) -> str:
    """Versions, and each dataset's hashes and settings, seeds among them."""
    datasets = {
        name: {key: section[key] for key in ("sha256", "options", "study")}
        for name, section in run.sections.items()
    }
    return json.dumps({"versions": _versions(), "datasets": datasets}, indent=1) + "\n"


def provenance_blocks(run: Run) -> list[Block]:
    rows = []
    for name, section in run.sections.items():
        source = None if section["own"] else DATASETS[name]
        row = {"Dataset": run.title(name), "Seed": section["study"]["seed"]}
        row["SHA-256"] = " ".join(digest[:12] for digest in section["sha256"].split())
        if source:
            row |= {"Credit": source.credit, "DOI": source.doi, "Licence": source.licence}
        rows.append(row)
    versions = ", ".join(f"{name} {number}" for name, number in _versions().items())
    return [
        Heading("Provenance", 2, "provenance"),
        Text(f"Made with {versions}. provenance.json holds the full hashes and every setting."),
        Table("sources", "The data.", pd.DataFrame(rows)),
    ]
