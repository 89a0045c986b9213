"""Run by `tests/slurm/run`, which starts the Slurm that these need."""

import subprocess

import pytest
from scenarios import Project, messages, planted_table, tables_without_timings

ON_SLURM = [
    *("--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"),
    *("--retries", "0"),
]


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("local")).add_table("own", planted_table(0))
    project.run()
    return project


def slurm_jobs():
    """Each job's state, cores, memory and time limit."""
    command = ["squeue", "--noheader", "--states=all", "--format=%T %C %m %l"]
    return [line.split() for line in subprocess.check_output(command, text=True).splitlines()]


def test_from_the_checkout(local, tmp_path):
    earlier = len(slurm_jobs())
    project = Project(tmp_path).add_table("own", planted_table(0))
    remote_rules = len(project.pending() - {"report"})
    project.run("--workflow-profile", "slurm", *ON_SLURM)
    assert project.tables() == local.tables()
    jobs = slurm_jobs()
    assert 0 < len(jobs) - earlier < remote_rules, "short rules share jobs"
    assert all(state == "COMPLETED" and limit != "UNLIMITED" for state, _, _, limit in jobs)


def test_from_the_installed_command(local, tmp_path):
    earlier = len(slurm_jobs())
    Project(tmp_path).configure()
    planted_table(0).to_csv(tmp_path / "own.csv", index=False)
    command = "fuzzysift run own.csv --target state --configfile study.yaml --profile slurm"
    subprocess.run([*command.split(), *ON_SLURM], cwd=tmp_path, check=True, timeout=1200)
    assert len(slurm_jobs()) > earlier
    assert tables_without_timings(tmp_path / "fuzzysift-out/reports") == local.tables()


def test_a_jobs_reason_reaches_the_user(local, tmp_path):
    project = local.copy_to(tmp_path / "project")
    with (project.folder / "data/default/own/metrics.parquet").open("r+b") as artifact:
        artifact.seek(30)
        artifact.write(b"x" * 200)
    earlier = len(slurm_jobs())
    flags = "--workflow-profile", "slurm", *ON_SLURM
    (message,) = messages(project.run(*flags, succeeds=False))
    assert "metrics.parquet was damaged" in message
    assert len(slurm_jobs()) > earlier
