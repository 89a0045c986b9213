import re

import numpy as np
import pandas as pd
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
        ("patient", PATIENT),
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


@pytest.fixture
def visits():
    """Forty patients seen twice. Their class changes, but their measurements hardly do."""
    rng, patient = RNG(0), np.arange(80) // 2
    frame = pd.DataFrame(rng.normal(size=(40, 6))[patient] + rng.normal(0, 0.5, (80, 6)))
    return frame.add_prefix("m").assign(diagnosis=rng.choice(["ill", "well"], 80)), patient


@pytest.mark.parametrize("options", [{}, {"ignore": ["k"]}, {"group": "visit day"}])
@pytest.mark.parametrize("spelling", ["{}", "K{}", "Smith {}"])
def test_alike_rows_show_an_id_whatever_its_name(read, visits, spelling, options):
    frame, patient = visits
    ids = [spelling.format(number) for number in 7 * patient]
    frame = frame.assign(**{"k": ids, "visit day": RNG(1).integers(0, 20, 80)})
    with pytest.raises(Refusal, match=r"'k' looks like a patient.*more alike.*--group k"):
        read(frame, **options)
    assert read(frame, group="k").groups.nunique() == 40


def test_a_few_patients_with_many_rows(read, visits):
    frame = visits[0].assign(mouse=np.arange(80) // 16)
    frame.iloc[:, :6] += RNG(1).normal(0, 2, (5, 6))[frame.mouse]
    with pytest.raises(Refusal, match="--group mouse"):
        read(frame)


@pytest.mark.parametrize(
    "spelling", ["P{}_V{}", "P-{}-{}", "P{}v{}", "run {} rep{}.csv", "V{1}_P{0}", "Smith{2}_{1}"]
)
@pytest.mark.parametrize("options", [{}, {"group": "name"}])
def test_the_pattern_offered_for_visit_suffixes_finds_the_patients(read, visits, spelling, options):
    frame, patient = visits
    letters = [chr(97 + n // 26) + chr(97 + n % 26) for n in patient]
    names = [spelling.format(n, row % 2, letters[row]) for row, n in enumerate(patient)]
    others = frame.iloc[:, :6].sample(frac=1, random_state=0).to_numpy() + RNG(1).normal(
        size=(80, 6)
    )
    singles = pd.DataFrame(others, columns=frame.columns[:6]).assign(diagnosis=frame.diagnosis)
    frame = pd.concat([frame.assign(name=names), singles.assign(name=[f"X{n}" for n in range(80)])])
    with pytest.raises(Refusal, match="visits or replicates") as refusal:
        read(frame, **options)
    pattern = re.search("--group-pattern '(.*?)'", str(refusal.value))[1]
    groups = read(frame, group="name", group_pattern=pattern).groups
    assert pd.factorize(groups)[0].tolist() == [*patient, *range(40, 120)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group_pattern": "(.+)_V"}, "needs a column"),
        ({"group": "name", "group_pattern": ".+_V"}, "one pair of parentheses"),
        ({"group": "name", "group_pattern": "(.+"}, "cannot be read"),
        ({"group": "name", "group_pattern": "(.+)_V"}, "matches no whole entry"),
    ],
)
def test_a_pattern_that_cannot_work(read, clinic, options, message):
    with pytest.raises(Refusal, match=message):
        read(clinic.assign(name=[f"P{n}_V1" for n in range(60)]), **options)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        (
            "state",
            lambda rng: [chr(65 + n // 7) + chr(65 + n % 7) for n in rng.integers(0, 49, 240)],
        ),
        ("icd10", lambda rng: [f"C{n // 3}.{n % 3}" for n in rng.integers(30, 110, 240)]),
        ("year", lambda rng: 2000 + np.arange(240) // 12),
        ("PT", lambda rng: rng.integers(10, 25, 240)),
        ("donor", lambda rng: rng.choice(["living related", "living unrelated", "dead"], 240)),
        ("prothrombin time", lambda rng: rng.normal(12, 1, 240).round(1)),
    ],
)
def test_columns_that_only_resemble_an_id_are_features(read, name, values):
    frame = pd.DataFrame(RNG(0).normal(size=(240, 4))).add_prefix("m")
    frame["diagnosis"] = np.where(frame.m0 + RNG(1).normal(size=240) > 0, "case", "control")
    assert name in read(frame.assign(**{name: values(RNG(2))})).features


def test_numbers_without_the_ties_that_chance_would_give_are_no_measurement(read):
    frame = datasets.load_wine(as_frame=True).frame.assign(seqn=RNG(0).permutation(700)[:178])
    assert "seqn" not in read(frame, target="target").features


@pytest.mark.parametrize("name", ["futime", "os_days", "Follow-up (months)", "time", "daysToDeath"])
@pytest.mark.parametrize(("target", "classes"), [("died", [0, 1]), ("survived", ["yes", "no"])])
def test_follow_up_time_beside_an_event(read, name, target, classes):
    rng = RNG(0)
    event, end = rng.exponential(1500, 200), rng.uniform(300, 3000, 200)
    frame = pd.DataFrame({"age": rng.normal(60, 9, 200), name: np.minimum(event, end).round()})
    frame[target] = np.array(classes)[(event < end) * 1]
    with pytest.raises(Refusal, match="looks like follow-up time"):
        read(frame, target=target)
    assert name not in read(frame, target=target, ignore=[name]).features
    assert name in read(frame, target=target, keep=[name]).features


def test_a_column_that_gives_one_class_away(read):
    frame = datasets.load_wine(as_frame=True).frame
    frame["type"] = np.where(frame.target == 2, "QC", "sample")
    with pytest.raises(Refusal, match=r"'type' gives the class '2' away.*--ignore type"):
        read(frame, target="target")


def test_the_best_of_many_good_columns_is_no_leak(read):
    ill = np.arange(38) < 11
    effects = np.r_[np.linspace(4, 1, 30), np.zeros(470)]
    frame = pd.DataFrame(RNG(0).normal(size=(38, 500)) + np.outer(ill, effects)).add_prefix("g")
    assert "predicts almost every row" in read(frame.assign(diagnosis=ill)).notes[-1]
    with pytest.raises(Refusal, match="Column 'later' gives"):
        read(frame.assign(diagnosis=ill, later=ill + RNG(1).normal(0, 0.05, 38)))


def test_every_objection_is_listed_at_once(read, repeated):
    ill = repeated.diagnosis == "tumour"
    frame = repeated.assign(
        patient=PATIENT,
        treated=ill,
        futime=RNG(0).uniform(0, 900, 60) + 500 * ~ill,
        glucose=["high", *RNG(0).normal(size=59)],
    )
    with pytest.raises(Refusal, match="4 things") as refusal:
        read(frame)
    named = [re.search("'(.*?)'", line)[1] for line in str(refusal.value).splitlines()[1:]]
    assert named == ["glucose", "futime", "patient", "treated"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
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
