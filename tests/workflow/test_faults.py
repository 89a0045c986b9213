import os
import random
import re
import resource
import shutil
import signal
import socket
import subprocess
import sys
import time

import pandas as pd
import pytest
from scenarios import ROOT, Project, messages, planted_table

from fuzzysift.runtime import reasons
from fuzzysift.runtime.workers import DIED


@pytest.fixture
def project(single, tmp_path):
    return single.copy_to(tmp_path / "project")


def kept_files(project):
    return [
        (project.folder / "reports" / f).read_bytes() for f in ("report.html", "models/own.fzs")
    ]


def wait_for(process, text):
    return any(text in line for line in process.stdout)


def test_killed_at_twenty_random_moments(single, project):
    shutil.rmtree(project.folder / "data")
    rng = random.Random(0)
    for _ in range(20):
        process = project.start("--cores", "1", start_new_session=True)
        if wait_for(process, "Finished job"):
            time.sleep(rng.uniform(0, 0.2))
            os.killpg(process.pid, signal.SIGKILL)
        assert process.wait() in (0, -signal.SIGKILL)
        process.stdout.close()
        assert (project.folder / "reports/report.html").read_text().rstrip().endswith("</html>")
    project.run("--cores", "1")
    assert project.tables() == single.tables()


def test_ctrl_c_as_a_job_ends_stops_the_run(project):
    def hear_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    for _ in range(2):
        process = project.start("--forcerun", "clean", "--cores", "1", preexec_fn=hear_interrupts)
        assert wait_for(process, "Finished job")
        process.send_signal(signal.SIGINT)
        output = process.stdout.read()
        assert process.wait() != 0 and output.count("Finished job") <= 1
        assert messages(output) == ["Stopped. The same command goes on from here."]
        process.stdout.close()


def test_a_fault_of_the_code_stops_the_run_and_is_not_stored(project, tmp_path):
    library = shutil.copytree(ROOT / "src", tmp_path / "src")
    with (library / "fuzzysift/stages/split.py").open("a") as source:
        source.write("def split(job):\n    raise KeyError('slip')\n")
    project.env["PYTHONPATH"] = str(library)
    (message,) = messages(project.run(succeeds=False))
    assert message.startswith("KeyError: 'slip' (see data/logs/")
    assert not (project.folder / "data/default/own/splits.parquet").exists()


def test_a_killed_worker_stops_the_run_and_the_same_command_goes_on(single, project, tmp_path):
    library = shutil.copytree(ROOT / "src", tmp_path / "src")
    with (library / "fuzzysift/stages/section.py").open("a") as source:
        source.write("import os\ndef section(job):\n    os.kill(os.getpid(), 9)\n")
    healthy = dict(project.env)
    project.env["PYTHONPATH"] = str(library)
    assert messages(project.run(succeeds=False)) == [DIED]
    project.env = healthy
    project.run()
    assert project.tables() == single.tables()


def test_a_damaged_or_unwritable_cache_leaves_the_digest_as_it_is(tmp_path):
    def digest(cache):
        script = "from fuzzysift.runtime.digest import *; print(code_digest('fuzzysift.settings'))"
        env = os.environ | {"XDG_CACHE_HOME": str(cache)}
        return subprocess.check_output([sys.executable, "-c", script], env=env)

    first = digest(tmp_path)
    assert digest(tmp_path) == first
    kept = list(tmp_path.glob("fuzzysift/digests/*"))
    for path in kept:
        os.truncate(path, 20)
    assert digest(tmp_path) == digest(kept[0] / "cache") == first


def test_a_long_temporary_folder(project):
    project.env["TMPDIR"] = str(project.folder / ("t" * 100))
    (project.folder / ("t" * 100)).mkdir()
    assert "Finished job" in project.run("--forcerun", "report")


def test_a_full_disk(single, project):
    def cap_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    before = kept_files(project)
    (project.folder / "reports/tables/metrics.csv").unlink()
    output = project.run(succeeds=False, preexec_fn=cap_file_size)
    assert messages(output) == ["The disk is full. Free some space and run the same command again."]
    assert kept_files(project) == before
    assert not list(project.folder.rglob("*.part"))
    project.run()
    assert project.tables() == single.tables()


def test_a_truncated_artifact_and_model(single, project):
    for name in ("data/default/own/predictions/logistic.parquet", "reports/models/own.fzs"):
        os.truncate(project.folder / name, 100)
    project.run()
    assert project.tables() == single.tables()
    assert kept_files(project)[1] == kept_files(single)[1]


def test_an_artifact_damaged_within(single, project):
    with (project.folder / "data/default/own/metrics.parquet").open("r+b") as artifact:
        artifact.seek(30)
        artifact.write(b"x" * 200)
    (message,) = messages(project.run("--forcerun", "report", succeeds=False))
    assert "metrics.parquet was damaged" in message and "same command again" in message
    project.run()
    assert project.tables() == single.tables()


def test_a_home_folder_that_cannot_be_written_to(project):
    project.env["XDG_CACHE_HOME"] = str(project.folder / "own.csv/cache")
    assert "Nothing to be done" in project.run()


def test_two_runs_in_one_folder(single, project):
    first = project.start("--forcerun", "section", start_new_session=True)
    assert wait_for(first, "rule section")
    os.killpg(first.pid, signal.SIGSTOP)
    try:
        second = project.run("--forcerun", "section", succeeds=False)
    finally:
        os.killpg(first.pid, signal.SIGCONT)
    assert "Another run is using this folder" in messages(second)[0]
    first.communicate()
    assert first.returncode == 0
    assert project.tables() == single.tables()


def test_the_last_report_and_model_survive_a_bad_table(project):
    before = kept_files(project)
    (project.folder / "own.csv").write_text("")
    (message,) = messages(project.run(succeeds=False))
    assert message.startswith("own could not be analysed")
    assert kept_files(project) == before


def test_a_sweep_lists_its_bad_table_and_finishes_the_others(tmp_path):
    project = Project(tmp_path).configure(tables={"set": {"path": "*.csv", "target": "state"}})
    planted_table(3).to_csv(tmp_path / "good {1}.csv", index=False)
    half = planted_table(4, rows=60)  # Every row gets a near twin in the other class.
    noise = pd.concat([half.assign(state="ill"), half.assign(state="well", age=half["age"] + 1e-5)])
    noise.to_csv(tmp_path / "nóise.csv", index=False)
    planted_table(6).assign(state="well").to_csv(tmp_path / "bad.csv", index=False)

    assert messages(project.run(succeeds=False))[0].startswith("set/bad.csv could not be analysed")
    tables = tmp_path / "reports/tables"
    assert list(pd.read_csv(tables / "failures.csv")["Table"]) == ["set/bad.csv"]
    metrics = pd.read_csv(tables / "metrics.csv")
    assert set(metrics["dataset"]) == {"set/good {1}.csv", "set/nóise.csv"}
    assert set(pd.read_csv(tables / "ranges.csv")["dataset"]) == {"set/good {1}.csv"}
    page = (tmp_path / "reports/report.html").read_text()
    assert "1 of 3 tables could not be analysed" in page and "Nothing is relevant" in page


def test_a_bad_config_stops_the_run_before_any_job(tmp_path):
    output = Project(tmp_path).configure(repeat=3).run(succeeds=False)
    assert messages(output) == ["Bad config: repeat is not a setting. Did you mean repeats?"]
    assert not (tmp_path / "data").exists()


def test_with_no_network_and_no_mirror_it_says_which_file_to_put_where(tmp_path):
    library = shutil.copytree(ROOT / "src", tmp_path / "src")
    sources = library / "fuzzysift/tables/sources.toml"
    project = Project(tmp_path / "project").configure(datasets=["sonar"])
    project.env["PYTHONPATH"] = str(library)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        local = f"http://127.0.0.1:{closed.getsockname()[1]}"
        sources.write_text(re.sub(r"https://[^/]+", local, sources.read_text()))
        output = project.run("--cores", "1", succeeds=False)
    assert "data/raw/sonar/sonar.all-data" in " ".join(messages(output))
    assert "Finished job" not in output


def test_reasons_from_other_processes_reach_the_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(reasons, "_here", {})
    attempts = [("a", "Too big."), ("b", "Too big."), ("c", "Killed."), ("c", "")]
    script = f"from fuzzysift.runtime.reasons import record; [record(*a) for a in {attempts}]"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert reasons.recorded() == ["Too big."]
    reasons.forget()
    assert reasons.recorded() == []
