"""The whole account, written from one small dataset's artifacts under every dataset's name."""

import io
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scenarios import ROOT, Project

from fuzzysift.evaluation.names import LEAK_FREE
from fuzzysift.evaluation.statistics import Interval
from fuzzysift.papers import verdicts
from fuzzysift.papers.claims import RIVALS
from fuzzysift.stages import artifacts, leaks, paper
from fuzzysift.stages.job import Job


def rewrite(path, change):
    artifacts.write(change(artifacts.read(path)), path, **artifacts.facts(path))


def with_rivals(frame):
    """The quick run has only two of paper 1's methods."""
    known = frame[frame["method"] == "f1_paper"]
    return pd.concat([frame, *(known.assign(method=m) for m in [*RIVALS, "f1_literal_waived"])])


def as_sonar(frame):
    return frame.rename(columns={"glucose": "V9"}).replace(r"^glucose(?=\.|$)", "V9", regex=True)


def stand_in(source, folder):
    """Pima's artifacts, with what only the papers' own datasets and settings would give."""
    shutil.copytree(source, folder)
    for name in "metrics", "scores":
        rewrite(folder / f"{name}.parquet", with_rivals)
    rewrite(
        folder / "selection.parquet", lambda frame: frame.replace({"setting": {"0.30": "0.04"}})
    )
    table = {n: folder / f"{n}.parquet" for n in ("features", "published", "rows", "splits")}
    rewrite(table["published"], lambda frame: frame.assign(later=np.arange(len(frame))))
    params = {"seed": 0, "settings": {"n_estimators": 5, "max_rows": 1000}}
    leaks.leaks(Job(table, {"leaks": folder / "leaks.parquet"}, params, 1, ""))
    for path in [table["features"], *(folder / "ffs_paper").glob("[vb]*.parquet")]:
        rewrite(path, as_sonar)


def account_from(source, scratch):
    """Run the last stage on the inputs that its rule asks for."""
    stand_in(source, scratch / "stand-in")
    plan = Project(scratch / "plan").configure().run("paper", "--dry-run")
    paths = re.search(r"rule paper_report:\n +input: (.*)", plan)[1].split(", ")
    inputs, names = {}, {}
    for path in map(Path, paths):
        _, _, name, *rest = path.parts
        inputs.setdefault(path.stem, []).append(scratch.joinpath("stand-in", *rest))
        names[name] = None
    inputs = {key: found if len(found) > 1 else found[0] for key, found in inputs.items()}
    files = paper.report(Job(inputs, {}, {"names": list(names)}, 1, "")).files
    return {name[6:]: text.decode() for name, text in files.items() if name.startswith("paper/")}


@pytest.fixture(scope="module")
def account(study, tmp_path_factory):
    return account_from(study.folder / "data/default/pima", tmp_path_factory.mktemp("account"))


def test_the_whole_account_is_written(account):
    committed = ROOT / "reports/paper"
    assert {str(path.relative_to(committed)) for path in committed.glob("*/paper*")} <= set(account)
    assert set(re.findall(r"\]\(([^)#]+)\)", account["README.md"])) <= set(account)
    findings = account["README.md"].split("\n\n")[2].splitlines()
    assert len(findings) == 4
    assert "changes a tree's accuracy by" in findings[2]

    claims = pd.read_csv(io.StringIO(account["tables/claims.csv"])).set_index("Claim")
    assert claims["Paper"].value_counts().to_dict() == {1: 10, 2: 10}
    assert claims["Where"].str.match("Section").all()
    assert claims["Verdict"].isin(verdicts.VERDICTS).all()
    assert not claims["Evidence"].str.contains(r"\bnan\b|–").any()
    # The stand-in rivals are copies of the F¹-transform, so these results are known.
    assert claims["Evidence"]["Its CPU time is comparable with MFC's."].startswith("1.00 times")
    assert claims["Verdict"]["It is more accurate than MFC."] == verdicts.NOT_REPRODUCED


@pytest.mark.parametrize(
    ("printed", "published", "leak_free", "verdict"),
    [
        (10, (8.6, 4.1, 13), (8.2, 1, 15), verdicts.REPRODUCED),
        (10, (8.6, 4.1, 13), (8.2, -4.3, 20.7), verdicts.UNCERTAIN),
        (10, (10, 5.6, 14.5), (-1.4, -8.2, 5.3), verdicts.LEAKY),
        (4, (0.4, -0.6, 1.4), (0.5, -0.7, 1.8), verdicts.NOT_REPRODUCED),
        (4, (np.nan,) * 3, (np.nan,) * 3, verdicts.NOT_REPRODUCED),
    ],
)
def test_the_verdict_on_a_gain(printed, published, leak_free, verdict):
    def gain(protocol):
        return Interval(*np.divide(leak_free if protocol == LEAK_FREE else published, 100))

    assert verdicts.on_gain(printed / 100, gain).verdict == verdict


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (-1.6, 2.1, verdicts.REPRODUCED),
        (-3, 1, verdicts.UNCERTAIN),
        (-5, -1, verdicts.NOT_REPRODUCED),
    ],
)
def test_the_verdict_on_no_loss(low, high, verdict):
    gain = Interval((low + high) / 200, low / 100, high / 100)
    assert verdicts.on_gain(0.022, lambda _: gain, no_loss=True).verdict == verdict


@pytest.mark.parametrize(
    ("published", "leak_free", "verdict"),
    [
        (0.7, (0.82, 0.8, 0.84), verdicts.REPRODUCED),
        (0.82, (0.76, 0.63, 0.89), verdicts.UNCERTAIN),
        (0.82, (0.76, 0.74, 0.78), verdicts.LEAKY),
        (0.7, (0.76, 0.74, 0.78), verdicts.NOT_REPRODUCED),
    ],
)
def test_the_verdict_on_an_accuracy(published, leak_free, verdict):
    assert verdicts.on_accuracy(0.83, published, Interval(*leak_free)).verdict == verdict
