"""The sections on performance, written straight from predictions as for an external cohort."""

import io

import numpy as np
import pandas as pd
import pytest
from scenarios import AWKWARD
from scipy.special import expit, softmax
from sklearn.metrics import roc_auc_score

from fuzzysift.core.outcome import Classes, call
from fuzzysift.evaluation.assessment import Breakdown, assess
from fuzzysift.evaluation.names import MODEL
from fuzzysift.evaluation.predictions import Predictions
from fuzzysift.report import model_figures, model_section
from fuzzysift.report.contents import PERFORMANCE_SECTIONS, write_sections
from fuzzysift.report.data_section import DATA
from fuzzysift.report.pages import single_page
from fuzzysift.report.results import Results, Section
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.user import read_table


def cohort(codes, probabilities, classes=("died", "lived"), groups=None, others=None, **options):
    """With two classes, the first is the positive one."""
    codes, classes = np.asarray(codes, dtype=np.int64), np.array(classes)
    outcome = Classes(codes, classes, 0 if len(classes) == 2 else None)
    units = np.arange(len(codes)) if groups is None else groups

    def predictions(values):
        values = np.column_stack([values, 1 - values]) if values.ndim == 1 else values
        return Predictions.of_cohort(outcome, values, call(values, None, None), units)

    methods = {name: predictions(p) for name, p in {MODEL: probabilities, **(others or {})}.items()}
    features = pd.DataFrame({AWKWARD: np.where(np.arange(len(codes)) % 4, codes, np.nan)})
    ward = pd.Series(np.where(units % 2, "=east", "west"), name="ward")
    assessment = assess(
        methods,
        features,
        outcome,
        units,
        groups=groups,
        breakdowns=[Breakdown("subgroup", ward, methods[MODEL])],
        **options,
    )
    facts = {"own": True, "target": "state", "positive": classes[0], "notes": []}
    facts |= {"group": None if groups is None else "patient", "covariates": ["age"]}
    rows = pd.DataFrame({"label": classes[codes]} | ({} if groups is None else {"group": groups}))
    return Results(facts, features, rows, {"assessment": assessment})


def findings(results):
    return " ".join(line for section in PERFORMANCE_SECTIONS for line in section.findings(results))


def files(results):
    return single_page("", *write_sections(results, (*PERFORMANCE_SECTIONS, DATA)))


def table(written, name):
    return pd.read_csv(io.StringIO(written[f"tables/{name}.csv"]))


@pytest.fixture(scope="module")
def rare():
    """True log odds of a rare event, and the codes that they gave."""
    rng = np.random.default_rng(0)
    odds = rng.normal(-3, 1.5, 3000)
    return odds, rng.random(len(odds)) > expit(odds)


def test_a_rare_outcome_is_judged_by_its_auc_and_at_a_stated_threshold(rare):
    odds, codes = rare
    written = files(cohort(codes, expit(odds), prevalence=0.09, threshold=0.1))
    said, died = written["findings.txt"], ~codes
    assert f"state = “died”, in {died.sum()} ({died.mean():.1%}) of 3,000 rows" in said
    assert f"AUC is {roc_auc_score(died, odds):.3f} (95% interval" in said
    assert "is better than guessing" in said and "no clear departure" in said
    found = (expit(odds[died]) >= 0.1).mean()
    assert f"your threshold of 10% for “died”, sensitivity is {found:.1%}" in said
    assert table(written, "confusion").iloc[0, 1] == round(found * died.sum())
    assert "ross-validat" not in written["report.html"]


@pytest.mark.parametrize(
    ("scale", "shift", "words"),
    [
        (2, 3, "too extreme"),
        (0.5, -1.5, "too cautious"),
        (1, 1, "are too high on average"),
        (1, -1, "are too low on average"),
        (-1, -6, "worse than guessing"),
    ],
)
def test_a_fault_is_named_the_right_way_round(rare, scale, shift, words):
    odds, codes = rare
    assert words in findings(cohort(codes, expit(scale * odds + shift)))


def test_noise_is_not_called_better_than_guessing(rare):
    odds, codes = rare
    said = findings(cohort(codes, expit(np.random.default_rng(1).permutation(odds))))
    assert "not clearly different from guessing" in said and "better" not in said


def test_what_the_features_add_follows_the_paired_interval(rare):
    odds, codes = rare
    noise = np.random.default_rng(2).normal(size=len(odds))
    for blur, words in ((2, "is better than that"), (0.01, "not clearly different from that")):
        said = findings(
            cohort(codes, expit(odds), others={"covariates": expit(odds + blur * noise)})
        )
        assert (
            f"With age alone, the AUC is {roc_auc_score(~codes, odds + blur * noise):.3f}" in said
        )
        assert words in said


def test_several_classes_in_groups_get_one_call_each_and_names_stay_text():
    rng = np.random.default_rng(3)
    groups = np.arange(120) // 2
    codes = groups % 3
    scores = rng.normal(size=(120, 3)) + 2 * np.eye(3)[codes]
    written = files(cohort(codes, softmax(scores, axis=1), ("=1+1", AWKWARD, "c"), groups))
    assert "with 3 classes in 120 rows from 60 groups by patient" in written["findings.txt"]
    assert "one call for each patient (60 in all)" in written["findings.txt"]
    assert "tables/thresholds.csv" not in written
    assert set(table(written, "classes")["class"]) == {"'=1+1", AWKWARD, "c"}
    assert table(written, "missing")["missing"].tolist() == [30, 10, 10, 10]
    assert not any(
        "<script>" in text for name, text in written.items() if name.endswith(("html", "svg"))
    )


@pytest.mark.parametrize(
    ("codes", "risks", "words"),
    [
        ([1, 1, 1, 1], [0.1, 0.2, 0.3, 0.4], "No AUC can be given"),
        ([0, 1, 1, 1], [0.9, 0.2, 0.3, 0.4], "AUC is 1.000"),
        ([0, 0, 1, 1], [0.3, 0.3, 0.3, 0.3], "AUC is 0.500"),
    ],
    ids=["one class", "one event", "constant"],
)
def test_a_tiny_cohort_claims_nothing(codes, risks, words):
    written = files(cohort(codes, np.array(risks), prevalence=0.2))
    said = written["findings.txt"]
    assert words in said and "which is better" not in said
    assert "nan" not in said and "–" not in said and ">nan" not in written["report.html"]


def test_a_section_applies_only_where_it_can(rare):
    results = cohort(rare[1][:50], expit(rare[0][:50]))
    section = Section("x", "X", ("assessment",), blocks=list)
    assert section.applies(results)
    assert not section._replace(reads=("assessment", "bands")).applies(results)
    assert not section._replace(outcomes=("survival",)).applies(results)


def test_a_term_is_drawn_for_the_positive_class(rare, monkeypatch):
    monkeypatch.setattr(model_figures, "term_levels", lambda points, *_: points)
    points = pd.DataFrame({"x": [0.0, 1.0], "class": "lived", "score": [-1.0, 2.0]})
    points = points.assign(missing=False, low=points["score"] - 1, high=points["score"] + 1)
    results = cohort(rare[1][:50], expit(rare[0][:50]))
    _, drawn = model_section.term_figure(results, [AWKWARD], points)
    assert drawn[["low", "score", "high"]].to_numpy().tolist() == [[0, 1, 2], [-3, -2, -1]]


def test_the_methods_name_no_sample(rare, tmp_path):
    rng = np.random.default_rng(0)
    ids = [f"MRN{number}" for number in range(60)]
    spectra = pd.DataFrame(rng.normal(size=(60, 40)).cumsum(axis=1), columns=range(900, 980, 2))
    spectra.iloc[9] = 1
    spectra.assign(id=ids).to_csv(tmp_path / "spectra.csv", index=False)
    sheet = pd.DataFrame({"id": [*ids[1:], "MRN99"], "y": ["QC", "", *"ab" * 29]})
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    paths = {"path": str(tmp_path / "spectra.csv"), "samples": str(tmp_path / "sheet.csv")}
    notes = read_table(TableOptions(**paths, target="y", where=["y != QC"])).notes
    results = cohort(rare[1][:300], expit(rare[0][:300]))
    results.facts["notes"] = notes
    said = " ".join(DATA.methods(results))
    assert "MRN" in " ".join(notes) and "MRN" not in said and "--" not in said
    assert "59 of 60 rows meet the condition 'y != QC'. Rows with no 'y' are left out." in said
    assert "1 of 57 spectra is flat" in said


def test_a_tiny_subgroup_is_called_so_among_the_findings():
    rng = np.random.default_rng(0)
    groups = 2 * np.arange(60) + (np.arange(60) < 4)
    said = findings(cohort(np.arange(60) % 2, rng.uniform(0.1, 0.9, 60), groups=groups))
    assert "for “=east” (only 4 rows)" in said and "“west” (only" not in said


def test_a_subgroup_that_is_ranked_well_but_given_wrong_risks_is_named(rare):
    odds, codes = rare
    east = np.arange(len(odds)) % 2
    assert "Risks seem off" not in findings(cohort(codes, expit(odds)))
    said = findings(cohort(codes, expit(odds - east)))
    assert "Risks seem off in 1 of 2 levels" in said and said.endswith("for “=east”.")


def test_cautions_stand_apart_from_the_scores_and_last(rare):
    results = cohort(rare[1][:50], expit(rare[0][:50]))
    leaning = Section("model", "The model", (), lambda _: [], lambda _: ["It leans."])
    topics, parts = write_sections(results, (leaning, *PERFORMANCE_SECTIONS))
    assert list(topics) == ["How well it predicts", "Cautions"]
    written = single_page("", topics, parts)
    assert "<h3>Cautions</h3>\n<ul><li>It leans.</li></ul>" in written["report.html"]
    assert written["findings.txt"].startswith("- The outcome is")
    assert written["findings.txt"].endswith("- It leans.\n")
