import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from platformdirs import user_config_path
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from fuzzysift import F1BoostClassifier, load_model, save_model
from fuzzysift.cli import app
from fuzzysift.commands import run
from fuzzysift.commands.arguments import sort_arguments
from fuzzysift.core.errors import Refusal
from fuzzysift.runtime.bundle import bundle
from fuzzysift.runtime.plan import plan_entries
from fuzzysift.settings import check_config
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.user import read_table

ROLES = ["--target", "diagnosis", "--group", "patient"]


def fuzzysift(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def cohort(seed):
    rng = np.random.default_rng(seed)
    ill = np.repeat(rng.random(40) < 0.5, 3)
    return pd.DataFrame(
        {
            "patient": [f"P{seed}{row // 3:02}" for row in range(120)],
            "crp": (rng.normal(size=120) + 2 * ill).round(4),
            "stage": rng.choice(["1", "2", "x"], 120),
            "diagnosis": np.where(ill, "=ill", "well"),
        }
    )


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cohort(0).to_csv("train.csv", index=False)


@pytest.fixture
def model():
    options = TableOptions(
        path="train.csv",
        target="diagnosis",
        group="patient",
        categorical=["stage"],
        missing=["n.d."],
    )
    table = read_table(options)
    classifier = F1BoostClassifier(random_state=0).fit(table.features, table.labels)
    save_model(classifier, "m.fzs", options, "=ill", table.features)
    return load_model("m.fzs")


def predict(frame, *words, **saving):
    frame.to_csv("new.csv", index=False, **saving)
    return fuzzysift("predict", "m.fzs", "new.csv", *words)


@pytest.fixture
def workflow(monkeypatch):
    """Puts a script in Snakemake's place, and records the arguments that it would have had."""
    follow = run.follow

    def replace(script=""):
        commands = []

        def recording(process, words, log):
            commands.append(words)
            return follow(process, words, log)

        start = "import sys, os; input(); say = lambda line: print(line, file=sys.stderr);"
        monkeypatch.setattr(run, "STANDBY", [sys.executable, "-c", start + script])
        monkeypatch.setattr(run, "follow", recording)
        return commands

    return replace


def test_snakemake_on_standby_ends_quietly_if_it_is_not_needed():
    ended = subprocess.run(run.STANDBY, input="", capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "", "")
    assert list(Path().iterdir()) == [Path("train.csv")]


def test_no_option_of_snakemakes_is_taken_for_a_slip():
    from snakemake.cli import get_argument_parser

    options = set(get_argument_parser()._option_string_actions)
    for option in options - {"--configfile", "--configfiles", "--profile"}:
        assert sort_arguments([option, "a=b"], {}).flags == [option, "a=b"]


def test_check_says_what_was_understood():
    frame = cohort(0)
    frame.loc[0, "crp"] = np.nan
    pd.concat([frame, frame[-1:]]).to_csv("t.csv", index=False)
    result = fuzzysift("check", "t.csv", *ROLES, "--categorical", "stage")
    assert result.exit_code == 0
    for fact in "121 rows", "40 groups of 3 to 4", "3 categories", "'crp' (1)", "1 row that":
        assert fact in result.stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["check", "train.csv"], "--target"),
        (["check", "none.csv", *ROLES], "no file none.csv"),
        (["check", "train.csv", *ROLES, "--savgol", "4"], "odd number"),
        (["predict", "train.csv", "train.csv"], "not a fuzzysift model"),
        (["run", "train.csv"], "--target"),
        (["run", "--target", "diagnosis"], "needs a table"),
        (["run", "train.csv", "--target", "diagnosis", "--ignore", "stage"], "--group patient"),
        (["run", "train.csv", *ROLES, "--ignore", "stage", "--config", "folds=41"], "41 folds"),
        (["run", "train.csv", *ROLES, "--ignore", "crp", "stage"], "another: --ignore stage"),
        (["run", "train.csv", *ROLES, "--ignore", "crp", "paper"], "another: --ignore paper"),
        (["run", "train.csv", "--traget", "diagnosis"], "--traget. Did you mean --target?"),
        (["run", "train.csv", *ROLES[:2], "--groups", "patient"], "Did you mean --group?"),
        (["run", "train.csv", *ROLES, "--treshold=0.2"], "Did you mean --threshold?"),
        (["run", "--out", "."], "did not make"),
        (["run", "--configfile", "none.yaml"], "none.yaml"),
    ],
)
def test_an_error_is_one_line_and_leaves_nothing(workflow, words, message):
    commands, result = workflow(), fuzzysift(*words)
    assert result.exit_code == 1
    assert result.stderr.startswith("fuzzysift: ")
    assert result.stderr.count("\n") == 1
    assert message in result.stderr
    assert not commands
    assert [path.name for path in Path().iterdir()] == ["train.csv"]


def test_predict_writes_and_scores_an_external_cohort(model):
    frame = cohort(1)
    result = predict(frame.assign(extra=1).iloc[:, ::-1], sep=";", decimal=",")
    written, expected = pd.read_csv(io.StringIO(result.stdout)), model.predict_proba(frame)
    np.testing.assert_allclose(written[["probability_=ill", "probability_well"]], expected)
    assert written["row"].tolist() == list(range(2, 122))
    assert written["patient"].equals(frame["patient"])
    assert set(written["predicted"]) == {"'=ill", "well"}
    assert "120 labelled rows, 40 independent" in result.stderr
    assert f"{(model.predict(frame) == frame.diagnosis).mean():.3f} (95%" in result.stderr
    assert f"{roc_auc_score(frame.diagnosis == '=ill', expected[:, 0]):.3f}" in result.stderr


def test_training_rows_are_not_scored(model):
    result = predict(pd.concat([cohort(0), cohort(1)[:30]]))
    assert "120 rows equal rows that the model was trained on" in result.stderr
    assert "30 labelled rows" in result.stderr


def test_an_unknown_class_counts_as_an_error(model):
    table = cohort(1).assign(truth="cyst")
    assert "Nothing is scored" in predict(table, "--target", "truth").stderr
    table.loc[table.index[0], "truth"] = "well"
    result = predict(table, "--target", "truth")
    assert "count as errors" in result.stderr
    assert "Accuracy           0.0" in result.stderr


@pytest.mark.parametrize(("crp", "stage"), [(0.25, "2"), ("n.d.", "1"), (3, "new")])
def test_one_row_is_read_as_in_training(model, crp, stage):
    result = predict(pd.DataFrame({"CRP": [crp], "stage": [stage]}))
    row = pd.DataFrame({"crp": [None if crp == "n.d." else crp], "stage": [stage]})
    written = pd.read_csv(io.StringIO(result.stdout))
    np.testing.assert_allclose(written.iloc[:, -2:], model.predict_proba(row))
    assert ("unseen" in result.stderr) == (stage == "new")


def test_predict_remarks_on_a_change_of_units(model):
    frame = cohort(1)
    assert "training range" not in predict(frame).stderr
    assert "Most values of 'crp' lie outside" in predict(frame.assign(crp=frame.crp * 88)).stderr


def test_predict_names_a_missing_column_and_overwrites_nothing(model):
    assert "'crp'" in predict(cohort(1).drop(columns="crp")).stderr
    before = Path("train.csv").read_bytes()
    assert predict(cohort(1), "--out", "train.csv").exit_code == 1
    assert Path("train.csv").read_bytes() == before
    assert predict(cohort(1), "--out", "p.csv").exit_code == 0
    assert len(pd.read_csv("p.csv")) == 120


def test_run_hands_tables_and_flags_to_snakemake(workflow):
    Path("mine.yaml").write_text("seed: 1")
    Path("bad.csv").touch()
    commands = workflow()
    flags = ["-n", "--profile=slurm", "--configfile", "mine.yaml"]
    result = fuzzysift("run", "bad.csv", *flags, *ROLES, "--ignore", "stage", "train.csv")
    assert "fuzzysift: bad: The file is empty." in result.stderr
    [command] = commands
    mine, ours = command[command.index("--configfile") + 1 :][:2]
    assert mine == str(Path("mine.yaml").absolute())
    assert command[-3:] == ["--workflow-profile", str(bundle() / "workflow/profiles/slurm"), "-n"]
    config = json.loads(Path(ours).read_text())
    assert config["datasets"] == []
    assert list(config["tables"]) == ["bad", "train"]
    assert config["tables"]["train"]["path"] == str(Path("train.csv").absolute())


def test_run_expands_a_glob_and_starts_a_configs_paths_from_here(workflow):
    cohort(1).to_csv("other.csv", index=False)
    Path("mine.yaml").write_text("tables: {all: {path: '*.csv', target: diagnosis}}")
    commands = workflow()
    fuzzysift("run", "*.csv", *ROLES, "--ignore", "stage")
    fuzzysift("run", "--configfile", "mine.yaml")
    given, base = (json.loads(Path(c[c.index("-s") - 1]).read_text()) for c in commands)
    assert list(given["tables"]) == ["other", "train"]
    config = yaml.safe_load((bundle() / "config.yaml").read_text() + Path("mine.yaml").read_text())
    os.chdir("fuzzysift-out")
    planned = plan_entries(check_config(config | base | {"datasets": []}))["default"].values()
    assert [entry.options.path for entry in planned] == ["../other.csv", "../train.csv"]


def test_run_loses_no_model_and_names_only_its_own(workflow):
    workflow(
        "os.chdir('o'); from fuzzysift.runtime.publish import publish;"
        "publish('default', {'models/a.fzs': b'gone', 'models/b.fzs': b'namesake'});"
        "[publish('default', {'models/b.fzs': b'new', 'findings.txt': b''}) for _ in 'ab'];"
        "say('2 of 2 steps (100%) done')"
    )
    printed = fuzzysift("run", "--out", "o").stdout
    assert "Model:  o/reports/models/b.fzs\n" in printed and "o/reports/models/earlier" in printed
    models = Path("o/reports/models")
    assert {path.name: path.read_bytes() for path in models.glob("*.fzs")} == {"b.fzs": b"new"}
    kept = sorted((path.name[0], path.read_bytes()) for path in models.glob("earlier/*"))
    assert kept == [("a", b"gone"), ("b", b"namesake")]


def test_the_users_own_profile_named_slurm_wins(workflow, monkeypatch):
    from snakemake.cli import parse_args

    monkeypatch.setenv("XDG_CONFIG_HOME", str(Path("settings").absolute()))
    Path("slurm").mkdir()  # As for a cluster's logs.
    theirs = user_config_path("snakemake") / "slurm"
    if not theirs.is_relative_to(Path.cwd()):
        pytest.skip("needs a platform on which XDG_CONFIG_HOME moves the user's settings")
    theirs.mkdir(parents=True)
    (theirs / "config.yaml").write_text("cores: 7\nlatency-wait: 99")
    commands = workflow()
    fuzzysift("run", "--profile", "slurm")
    flags = parse_args(commands[0])[1]
    assert (flags.cores, flags.latency_wait, flags.force_use_threads) == (7, 99, True)


def test_on_windows_run_asks_for_wsl_at_once(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(Refusal, match="needs WSL"):
        run.run(["train.csv"], {"target": "diagnosis"}, Path("o"), None)
    assert not Path("o").exists()


def test_run_without_a_table_writes_no_config(workflow):
    commands = workflow()
    for words in [], ["paper"]:
        assert fuzzysift("run", *words).exit_code == 0
    assert commands[0][-2:] == ["--workflow-profile", str(bundle() / "workflow/profiles/default")]
    assert commands[1] == [*commands[0], "paper"]
    assert "--configfile" not in commands[0]


def test_run_shows_findings_and_errors_but_not_the_job_log(workflow):
    workflow(
        "os.makedirs('o/reports'); open('o/reports/findings.txt', 'w').write('CRP matters');"
        "say('rule clean:'); say('2 of 2 steps (100%) done')"
    )
    result = fuzzysift("run", "--out", "o")
    assert "CRP matters" in result.stdout
    assert "rule clean" not in result.output
    assert "rule clean" in next(Path("o/runs").glob("*.log")).read_text()

    workflow("say('1 of 2 steps (50%) done'); say('fuzzysift: The disk is full.'); sys.exit(1)")
    result = fuzzysift("run", "--out", "o")
    assert result.exit_code == 1
    assert result.stderr.endswith("fuzzysift: The disk is full.\n")
    assert "CRP matters" not in result.output
