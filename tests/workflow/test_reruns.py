import os
import shutil
from base64 import urlsafe_b64encode

import pytest
import yaml
from scenarios import ROOT, planted_table

OWN_MODELS = {"fit_boost own f1_boost", "fit_boost own without_dominant"}
OWN_FITS = {*OWN_MODELS, "fit_card own rule_card", "fit_f1 own f1"} | {
    f"fit_baseline own {method}" for method in ("logistic", "majority")
}
OWN_CHAIN = {f"{rule} own ffs" for rule in ("discretize", "fuzzify", "boruta", "binarize")}
AFTER_OWN_SPLIT = OWN_FITS | {
    "split own",
    "pca own default",
    "partition_sizes own f1",
    "sweep_in_folds own ffs",
    "final_model own",
    "evaluate own",
    "section own",
    "report",
}
ALL_OF_OWN = {"clean own", "profile own"} | OWN_CHAIN | AFTER_OWN_SPLIT
SECTIONS = {"section own", "section pima", "report"}
RESCORED = {"evaluate own", "evaluate pima"} | SECTIONS


@pytest.fixture
def project(study, tmp_path):
    return study.copy_to(tmp_path / "project")


@pytest.fixture
def edit(project, tmp_path):
    """Add or replace text in a copy of the library, which the project then uses."""
    library = shutil.copytree(ROOT / "src", tmp_path / "src")
    project.env["PYTHONPATH"] = str(library)

    def change(module, text, replaced=""):
        path = library / "fuzzysift" / module
        source = path.read_text()
        assert replaced in source
        path.write_text(source.replace(replaced, text) if replaced else source + text)

    return change


def test_nothing_reruns_after_touching_data_or_editing_comments_and_docstrings(project, edit):
    (project.folder / "own.csv").touch()
    edit("core/partition.py", "# A comment.\n")
    edit("core/errors.py", '"""In other words. Input that', '"""Input that')
    assert "Nothing to be done" in project.run()


def test_titles_and_help_texts_refit_nothing(project, edit):
    edit("evaluation/methods.py", 'title="Forest"', 'title="Random forest"')
    edit("evaluation/titles.py", '"Gini index"', '"Gini"')
    edit("tables/sources.toml", 'title = "Census"', 'title = "Adult"')
    edit("tables/options.py", 'description="Help. ', 'description="')
    assert project.pending() == SECTIONS


def test_later_options_refit_only_what_uses_them(project):
    own = project.config["tables"]["own"] | {"threshold": 0.2, "subgroup": ["site"]}
    project.configure(tables={"own": own})
    described = {"subgroups own", "evaluate own", "final_model own", "section own", "report"}
    assert project.pending() == described


def test_one_datasets_settings(project):
    project.configure(overrides={"own": {"repeats": 2}})
    assert project.pending() == AFTER_OWN_SPLIT


def test_a_setting_that_takes_the_value_of_another(project):
    project.configure(overrides={"own": {"seed": project.config["folds"]}})
    assert project.pending() >= AFTER_OWN_SPLIT


def test_what_was_made_from_a_failed_jobs_outputs(project):
    for name in ("features", "published", "rows"):
        (project.folder / f"data/default/own/{name}.parquet").unlink()
    assert project.pending() == ALL_OF_OWN


def test_all_that_snakemake_has_no_record_of_but_no_table_of_the_users(project):
    theirs = [project.folder / f"data/{folder}/mine.parquet" for folder in (".", "raw", "default")]
    for path in theirs:
        path.touch()
    shutil.rmtree(project.folder / ".snakemake")
    assert project.pending() >= ALL_OF_OWN | {"clean pima"}
    assert all(path.exists() for path in theirs)


def test_an_unfinished_kernel_job_hides_no_other(project):
    stamp = urlsafe_b64encode(b"data/kernels/F1BoostClassifier.parquet").decode()
    (project.folder / ".snakemake/incomplete" / stamp).write_text('{"external_jobid": null}')
    project.configure(
        methods=project.config["methods"] | {"f1_boost": {"class_weight": "balanced"}}
    )
    assert project.pending() >= {"fit_boost own f1_boost", "report"}


def test_one_methods_settings(project):
    project.configure(methods=project.config["methods"] | {"logistic": {"C": 0.5}})
    fits = {"fit_baseline own logistic", "fit_baseline pima logistic"}
    # A model file holds the scores that `evaluate` writes.
    assert project.pending() == fits | RESCORED | {"final_model own", "final_model pima"}


def test_new_content_with_an_old_date(project):
    planted_table(5).to_csv(project.folder / "own.csv", index=False)
    os.utime(project.folder / "own.csv", (0, 0))
    assert project.pending() == ALL_OF_OWN


def test_code_that_a_stage_imports_indirectly(project, edit):
    edit("boost/classifier.py", "CHANGED = True\n")
    refits = {"final_model own", "final_model pima"}
    fits = {*OWN_MODELS, "fit_boost pima f1_boost"}
    assert project.pending() == fits | refits | RESCORED


def test_the_page_template(project, edit):
    edit("report/document.html", "\n")
    assert project.pending() == SECTIONS


def test_adding_a_table_runs_that_table_and_the_summary(project):
    project.add_table("new", planted_table(2))
    assert project.pending() == {job.replace("own", "new") for job in ALL_OF_OWN}


def test_a_deleted_report_is_published_again(project):
    (project.folder / "reports/report.html").unlink()
    assert project.pending() == {"report"}


def test_a_command_that_only_looks_changes_nothing(project):
    def files():
        folders = (project.folder / name for name in ("data", "reports"))
        return {p: p.read_bytes() for folder in folders for p in folder.rglob("*") if p.is_file()}

    shutil.rmtree(project.folder / ".snakemake")
    before = files()
    project.run("--dry-run", "--persistence-backend", "db")
    project.run("--summary")
    assert files() == before


def test_touch_adopts_a_run_in_another_store_of_records(single, tmp_path):
    project = single.copy_to(tmp_path / "project")
    shutil.rmtree(project.folder / ".snakemake")
    project.run("--touch", "--persistence-backend", "db")
    assert "Nothing to be done" in project.run("--persistence-backend", "db")
    assert project.tables() == single.tables()


def test_the_slurm_profiles_groups_can_be_submitted(project):
    """A group may not wait for an outside job that waits for the group."""
    groups = yaml.safe_load((ROOT / "workflow/profiles/slurm/config.yaml").read_text())["groups"]
    assert "Group job" in project.run("--dry-run", "--forceall", "--groups", *groups)
