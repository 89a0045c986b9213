import re

import pandas as pd
from scenarios import ROOT

from fuzzysift.papers.printed import printed_numbers
from fuzzysift.papers.verdicts import VERDICTS
from fuzzysift.tables.sources import DATASETS

PAPER = ROOT / "reports/paper"


def test_it_is_small_and_its_links_lead_somewhere():
    assert sum(path.stat().st_size for path in PAPER.rglob("*.*")) < 3e6
    links = set(re.findall(r"\]\(([^)#]+)\)", (PAPER / "README.md").read_text()))
    assert [link for link in links if not (PAPER / link).is_file()] == []
    expected = {f"tables/paper1-table{n}.tex" for n in (2, 4, 5, 7, 8)}
    expected |= {f"tables/paper2-table{n}.tex" for n in range(1, 6)}
    expected |= {f"figures/paper1-figure{n}.svg" for n in (3, 4, 5)}
    expected |= {f"figures/paper2-figure{n}.svg" for n in range(1, 16)}
    assert expected <= links


def test_every_dataset_and_printed_number_has_its_rerun():
    metrics = pd.read_csv(PAPER / "tables/metrics.csv")
    assert set(metrics["dataset"]) == set(DATASETS)
    assert set(metrics["protocol"]) == {"printed", "published", "leak-free"}
    numbers = pd.read_csv(PAPER / "tables/side-by-side.csv").dropna(subset="printed")
    assert set(numbers["printed"]) == set(printed_numbers()["value"])
    assert numbers.query("paper == 1")[["published", "leak-free"]].notna().all(axis=None)


def test_the_readme_quotes_its_findings():
    verdicts = pd.read_csv(PAPER / "tables/claims.csv")["Verdict"]
    assert set(verdicts) <= set(VERDICTS)
    readme = " ".join((ROOT / "README.md").read_text().split())
    findings = (PAPER / "README.md").read_text().split("\n\n")[2].splitlines()
    assert len(findings) == 4 and all(finding in readme for finding in findings)
