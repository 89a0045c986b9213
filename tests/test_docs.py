import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from scenarios import ROOT

from fuzzysift.settings import check_config

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return re.findall(rf"^```({language})\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def runnable(page):
    """Python blocks, and shell blocks that call the installed command."""
    blocks = examples(page, "python|bash")
    return [
        (kind, code) for kind, code in blocks if kind == "python" or code.startswith("fuzzysift ")
    ]


@pytest.mark.parametrize("page", [p for p in PAGES if runnable(p)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for kind, code in runnable(page):
        if kind == "python":
            exec(code, names)
        else:
            done = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr


def test_config_examples_are_valid():
    shipped = yaml.safe_load((ROOT / "config.yaml").read_text())
    blocks = [code for page in PAGES for _, code in examples(page, "yaml")]
    assert [check_config(shipped | yaml.safe_load(code)) for code in blocks]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
