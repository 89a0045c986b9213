"""A small project folder in which the real workflow runs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

ROOT = Path(__file__).parents[1]
AWKWARD = "<script>$d{ó}se_%$</script>"
QUICK = {
    "datasets": [],
    "folds": 3,
    "repeats": 1,
    "classifiers": ["f1_boost", "f1", "logistic", "majority"],
    "partition_sizes": [3, 4],
    "eps": [0.01, 0.3],
    "published": {"classifiers": ["f1_literal", "f1_paper"], "seeds": 1},
    "methods": {"ffs_paper": {"n_trees": 50}, "borutapy": {"max_rows": 100}},
}


def planted_table(seed, rows=150):
    """`dose` above 0.6 means ill. The other columns are noise."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.random((rows, 3)).round(4), columns=["dose", "age", "noise"])
    table["site"] = rng.choice(["north", "south", "east"], rows)
    ill = rng.random(rows) < np.where(table["dose"] > 0.6, 0.9, 0.1)
    return table.assign(state=np.where(ill, "ill", "well"))


class Project:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.env = {k: v for k, v in os.environ.items() if k != "FUZZYSIFT_MIRROR"}

    @property
    def config(self):
        return yaml.safe_load((self.folder / "study.yaml").read_text())

    def configure(self, **changes):
        earlier = self.config if (self.folder / "study.yaml").exists() else QUICK
        (self.folder / "study.yaml").write_text(yaml.safe_dump(earlier | changes))
        return self

    def add_table(self, name, table, **options):
        table.to_csv(self.folder / f"{name}.csv", index=False)
        entry = {"path": f"{name}.csv", "target": "state"} | options
        return self.configure(tables=self.configure().config.get("tables", {}) | {name: entry})

    def copy_to(self, folder):
        return Project(shutil.copytree(self.folder, folder))

    def start(self, *flags, **options):
        command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", *flags]
        return subprocess.Popen(
            [*command, "--configfile", "study.yaml"],
            cwd=self.folder,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def run(self, *flags, succeeds=True, **options):
        process = self.start(*flags, **options)
        output = process.communicate(timeout=1200)[0]
        assert (process.returncode == 0) == succeeds, output[-4000:]
        return output

    def pending(self):
        """The jobs that would run, as `rule` or `rule dataset [method, variant or selector]`."""
        jobs = set()
        for rule, body in re.findall(r"rule (\w+):\n((?: {4}.*\n)+)", self.run("--dry-run")):
            wildcards = re.search(r"wildcards: (.*)", body)
            values = re.findall(r"(?<!target)=([\w-]+)", wildcards[1]) if wildcards else []
            jobs.add(" ".join([rule, *values]))
        return jobs - {"all"}

    def tables(self):
        return tables_without_timings(self.folder / "reports")


def tables_without_timings(reports):
    paths = sorted((reports / "tables").rglob("*.csv"))
    assert paths
    frames = {str(path.relative_to(reports)): pd.read_csv(path, dtype=str) for path in paths}
    if "tables/claims.csv" in frames:
        frames["tables/claims.csv"].query("~Claim.str.contains('CPU')", inplace=True)
    return {
        name: frame.loc[:, ~frame.columns.str.contains("cpu", case=False)].to_csv()
        for name, frame in frames.items()
    }


def messages(output):
    return re.findall(r"^fuzzysift: (.*)", output, re.MULTILINE)
