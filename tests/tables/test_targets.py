"""Numbers and times to an event, from the file to the guards."""

import numpy as np
import pandas as pd
import pytest

from fuzzysift.commands.check import check
from fuzzysift.core.errors import Refusal
from fuzzysift.tables.options import TableOptions

ROWS = 300
SURVIVAL = {"target": "died", "time": "months"}


@pytest.fixture
def cohort():
    rng = np.random.default_rng(0)
    age, marker = rng.integers(30, 90, ROWS), rng.normal(size=ROWS).round(3)
    death, end = rng.exponential(60 * np.exp(-marker)), rng.uniform(20, 120, ROWS)
    months = np.minimum(death, end).round(1)
    return pd.DataFrame({"age": age, "marker": marker, "died": 1 * (death < end), "months": months})


@pytest.mark.parametrize(
    ("values", "options", "kind"),
    [
        (np.arange(ROWS) / 7, {}, "number"),
        (np.arange(ROWS) * 3, {}, "number"),
        (np.arange(ROWS) % 60 + 25, {}, "number"),
        (np.arange(ROWS) % 7, {}, "classes"),
        (np.arange(ROWS) % 7 / 2, {}, "classes"),
        (np.arange(ROWS) % 18, {}, None),
        (np.arange(ROWS) % 7, {"number": True}, "number"),
        (np.arange(ROWS) % 26, {"number": True}, "number"),
        (np.arange(ROWS) % 26, {"categorical": ["y"]}, "classes"),
        (np.arange(ROWS) % 26, {}, None),
        (np.arange(ROWS) % 100 + 1, {}, None),
    ],
)
def test_a_target_of_numbers(read, cohort, values, options, kind):
    table = cohort[["age", "marker"]].assign(y=values)
    if kind is None:
        with pytest.raises(Refusal, match=r"--number.*--categorical y"):
            read(table, target="y", **options)
    else:
        assert read(table, target="y", **options).outcome.kind == kind


def test_a_number_is_read_as_any_other_column_is(read, cohort):
    text = cohort.assign(marker=cohort["marker"].mask(cohort.index == 4))
    table = read(text.to_csv(sep=";", decimal=",", index=False), target="marker")
    assert list(table.outcome.values) == list(cohort["marker"].drop(4))
    assert "Rows with no 'marker' are left out: 6." in table.notes
    for entry, message in ("<0.1", "--at-limit"), (-999, "code for missing"):
        with pytest.raises(Refusal, match=message):
            read(cohort.assign(marker=[entry] * 2 + [*cohort["marker"][2:]]), target="marker")


@pytest.mark.parametrize(
    ("name", "censored", "event", "asks"),
    [
        ("status", 0, 1, False),
        ("status", False, True, False),
        ("status", "alive", "dead", False),
        ("status", "0:LIVING", "1:DECEASED", False),
        ("status", "no", "yes", False),
        ("status", 1, 2, True),
        ("status", "A", "B", True),
        ("status", "survived", "not survived", True),
        ("censored", 1, 0, True),
        ("alive", "yes", "no", True),
        ("CNSR", 1, 0, True),
        ("event_free", 1, 0, True),
        ("NoRelapse", "yes", "no", True),
    ],
)
def test_the_event_is_never_guessed(read, cohort, name, censored, event, asks):
    table = cohort.drop(columns="died").assign(**{name: np.where(cohort["died"], event, censored)})
    options = {"target": name, "time": "months"}
    if asks:
        with pytest.raises(Refusal, match=r"Which entry.*--positive"):
            read(table, **options)
        options["positive"] = str(event)
    outcome = read(table, **options).outcome
    assert (outcome.event == cohort["died"]).all()
    assert (outcome.time == cohort["months"]).all()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"months": lambda t: t["months"] - 3}, {}, "cannot be negative"),
        ({"months": pd.date_range("2020-01-01", periods=ROWS)}, {}, "holds dates"),
        ({"months": 20200101 + np.arange(ROWS) % 28}, {}, "holds dates"),
        ({"months": lambda t: t["months"].where(t["died"] == 1)}, {}, "Every row needs a time"),
        ({"months": 42005 + np.arange(ROWS)}, {}, "hold dates or years"),
        ({"months": 2005 + np.arange(ROWS) % 12}, {}, "hold dates or years"),
        ({"died": lambda t: t["died"].where(t["died"] == 1)}, {}, "write 0 there"),
        ({}, {"target": "months", "time": None}, "--target died.*--time months"),
        ({"months": 12}, {}, "the same"),
        ({"died": 0}, {}, "no events"),
        ({"died": [1] * 3 + [0] * (ROWS - 3)}, {}, "The event is in 3"),
        ({"died": np.arange(ROWS) % 3}, {}, "competing events"),
        ({}, {"target": "months", "time": "died"}, "wrong way round"),
        ({}, {"horizon": 1826}, "in the unit of 'months'"),
        ({}, {"adjust": ["months"]}, "both name"),
        ({}, {"time": None}, "follow-up time.*--time months"),
        ({"x": lambda t: t["months"] * 30.4}, {}, "'x' gives the target away"),
        ({"x": lambda t: t["age"].where(t["died"] == 1)}, {}, "'x' gives the target away"),
        ({"x": lambda t: t["months"].where(t["age"] > 60, t["age"])}, {}, "'x' gives the target"),
        ({"x": lambda t: t["months"] > 24}, {}, "'x' gives the target away"),
    ],
)
def test_times_that_cannot_be_used(read, cohort, change, options, message):
    with pytest.raises(Refusal, match=message):
        read(cohort.assign(**change), **SURVIVAL | options)


def test_all_events_and_one_of_several_events(read, cohort):
    assert read(cohort.assign(died=1), **SURVIVAL).outcome.event.all()
    table = read(cohort.assign(died=np.arange(ROWS) % 3), **SURVIVAL, positive="2")
    assert table.outcome.event.sum() == ROWS / 3


@pytest.mark.parametrize("version", [np.exp, lambda x: -2 * x, lambda x: pd.cut(x, [-9, 0, 1, 9])])
def test_a_column_that_gives_the_number_away(read, cohort, version):
    table = cohort.assign(x=version(cohort["marker"]))
    with pytest.raises(Refusal, match="'x' gives the target away"):
        read(table, target="marker")
    assert "x" in read(table, target="marker", keep=["x"]).features


def test_a_close_measurement_and_the_day_of_entry_are_no_leaks(read, cohort):
    assert read(cohort.assign(x=cohort["marker"] + cohort["age"] / 70), target="marker")
    entry = np.where(cohort["died"], cohort["age"], 120 - cohort["months"]) + 0.5
    assert read(cohort.assign(x=entry), **SURVIVAL)


def test_check_describes_the_outcome(cohort, tmp_path):
    cohort.to_csv(path := tmp_path / "cohort.csv", index=False)
    text = check(TableOptions(path=str(path), **SURVIVAL), 5)
    assert f"'1' in {cohort['died'].sum()} rows" in text
    assert 0.8 <= float(text.split("Horizon")[1].split()[0]) / cohort["months"].median() <= 1
    assert "'marker', a number" in check(TableOptions(path=str(path), target="marker"), 5)
