import numpy as np
import pytest
from chemotools.datasets import load_coffee
from sklearn import datasets

from fuzzysift.core.errors import Refusal

PATIENT = np.arange(60) // 3
RNG = np.random.default_rng


@pytest.fixture
def repeated(clinic):
    return clinic.assign(diagnosis=RNG(1).choice(["healthy", "tumour"], 20)[PATIENT])


@pytest.mark.parametrize("loader", ["iris", "wine", "breast_cancer", "digits"])
def test_honest_tables_pass(read, loader):
    data = getattr(datasets, f"load_{loader}")(as_frame=True)
    assert read(data.frame, target="target").features.shape == data.data.shape


def test_a_single_categorical_feature_passes(read, clinic):
    table = read(clinic, ignore=["âge {years}", "c.r.p", "platelets"])
    assert table.features.shape == (len(clinic), 1)


def test_easy_classes_are_no_leak(read):
    assert read(datasets.load_iris(as_frame=True).frame[:100], target="target").notes
    spectra, origins = load_coffee()
    assert read(origins.join(spectra)[:40], target="labels").features.shape == (40, 1841)


def test_measurements_that_resemble_ids_pass(read, clinic):
    extras = {
        "patient age": RNG(0).integers(40, 60, 60),
        "node number": RNG(1).integers(0, 15, 60),
        "sorted weight": np.sort(RNG(2).integers(60, 80, 60)),
    }
    assert set(extras) < set(read(clinic.assign(**extras)).features)


LEAKS = {
    "copy": lambda ill: np.where(ill, "treated", "sent home"),
    "code with a slip": lambda ill: ill ^ (np.arange(60) == 0),
    "score": lambda ill: ill + RNG(0).normal(0, 0.1, 60),
    "measured in one class": lambda ill: np.where(ill, RNG(0).normal(size=60), np.nan),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_column_that_gives_the_target_away(read, clinic, kind):
    frame = clinic.assign(later=LEAKS[kind](clinic.diagnosis == "tumour"))
    with pytest.raises(Refusal, match=r"'later' gives the target away.*--ignore later.*--keep"):
        read(frame)
    assert "later" not in read(frame, ignore=["later"]).features
    assert "predicts almost every row" in read(frame, keep=["later"]).notes[-1]


def test_a_leak_among_many_classes(read):
    frame = datasets.load_wine(as_frame=True).frame
    frame["later"] = np.array([5, 1, 3])[frame.target] + RNG(0).random(len(frame))
    with pytest.raises(Refusal, match="'later' gives"):
        read(frame, target="target")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("patient", PATIENT // 4),
        ("Subject ID", np.minimum(np.arange(60), 57)),
        ("who", [f"P{n:02}" for n in PATIENT]),
        ("who", [chr(65 + n) * 3 for n in PATIENT]),
        ("who", PATIENT),
        ("who", RNG(0).permutation(900)[PATIENT]),
    ],
)
def test_a_repeated_id_needs_a_group(read, repeated, name, values):
    frame = repeated.assign(**{name: values})
    with pytest.raises(Refusal, match=f"--group '?{name}"):
        read(frame)
    table = read(frame, group=name)
    assert name not in table.features
    assert table.groups.tolist() == list(map(str, values))
    assert read(frame, independent_rows=True, ignore=[name]).groups is None


@pytest.mark.parametrize("options", [{"ignore": ["patient"]}, {"group": "scan"}])
def test_hiding_the_patient_does_not_pass(read, repeated, options):
    with pytest.raises(Refusal, match="--group patient"):
        read(repeated.assign(patient=PATIENT, scan=np.arange(60)), **options)


def test_replicates_in_sample_names(read, repeated):
    frame = repeated.assign(name=[f"P{n // 3}_{n % 3}" for n in range(60)])
    with pytest.raises(Refusal, match="replicates"):
        read(frame)
    assert "name" not in read(frame, independent_rows=True).features


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"target": "c.r.p"}, "continuous"),
        ({}, {"target": "âge {years}"}, "continuous"),
        ({"diagnosis": "ill"}, {}, "only one class"),
        ({"diagnosis": ["a"] * 58 + ["b"] * 2}, {}, "Class 'b' has too few distinct rows"),
        ({"diagnosis": [f"c{n}" for n in range(60)]}, {}, "60 classes"),
        ({"diagnosis": ""}, {}, "is empty"),
        ({"ward": PATIENT // 5}, {"group": "ward"}, "4 independent groups.*5 folds"),
        ({"ward": ["", *PATIENT[1:]]}, {"group": "ward"}, "missing entries, the first in row 2"),
        ({}, {"group": "sight"}, "Did you mean 'site'"),
        ({}, {"group": "diagnosis"}, "cannot also be the group"),
        ({}, {"positive": "tumor"}, "Did you mean 'tumour'"),
    ],
)
def test_tables_that_cannot_be_evaluated(read, clinic, change, options, message):
    with pytest.raises(Refusal, match=message):
        read(clinic.assign(**change), **options)


def test_a_rare_third_class_is_kept_with_a_note(read, clinic):
    clinic.loc[0, "diagnosis"] = "cyst"
    table = read(clinic)
    assert table.labels.nunique() == 3
    assert "'cyst'" in table.notes[0]


@pytest.mark.parametrize(
    ("common", "rare", "named", "positive"),
    [
        ("1", "0", None, "1"),
        ("ill", "control", None, "ill"),
        ("a", "b", None, "b"),
        ("a", "b", "A", "a"),
    ],
)
def test_the_positive_class(read, clinic, common, rare, named, positive):
    frame = clinic.assign(diagnosis=np.resize([common, common, rare], 60))
    assert read(frame, positive=named).positive == positive
