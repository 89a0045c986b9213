import os
from pathlib import Path

import pytest
from filelock import FileLock
from scenarios import AWKWARD, Project, planted_table


@pytest.fixture(scope="session")
def mirror():
    folder = os.environ.get("FUZZYSIFT_MIRROR")
    if not folder:
        pytest.skip("needs the UCI files: set FUZZYSIFT_MIRROR to a folder that holds them")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def built(tmp_path_factory, worker_id):
    """Run the workflow once for a named project, and share it between test processes."""
    base = tmp_path_factory.getbasetemp()
    shared = base if worker_id == "master" else base.parent

    def build(name, prepare):
        with FileLock(shared / f"{name}.lock"):
            project = Project(shared / name)
            if not (project.folder / "reports/report.html").exists():
                prepare(project).run()
        return project

    return build


@pytest.fixture(scope="session")
def study(built):
    """A finished run on one catalogue dataset and one table. Copy it before changing it."""
    return built(
        "study",
        lambda project: project.configure(datasets=["pima"]).add_table("own", planted_table(0)),
    )


@pytest.fixture(scope="session")
def single(built):
    """A finished run on one table with every role, whose names and labels look like code."""
    table = planted_table(1).rename(columns={"dose": AWKWARD})
    table["state"] = table["state"].replace("ill", "=1+1")
    table["patient"] = [f"P{row // 2}" for row in range(len(table))]
    roles = {"group": "patient", "site": "site", "adjust": ["age"], "subgroup": ["site"]}
    return built("single", lambda project: project.add_table("own", table, **roles))
