"""Habits of people and of their programs that must neither change a number nor make up a class."""

import numpy as np
import pandas as pd
import pytest

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.missing import are_codes, find_codes
from fuzzysift.tables.new_rows import Training, read_new_rows


def test_shares_beside_percentages_stop_the_run(clinic, read):
    ages = clinic["âge {years}"]
    mixed = [f"{value}%" if at % 2 else value / 100 for at, value in enumerate(ages)]
    with pytest.raises(Refusal, match="as percentages, or none"):
        read(clinic.assign(ejection=mixed))
    left_off = [f"{value}%" if at % 2 else value for at, value in enumerate(ages)]
    assert read(clinic.assign(ejection=left_off)).features["ejection"].tolist() == ages.tolist()


@pytest.mark.parametrize("form", ['="{}"', "'{}"])
def test_numbers_kept_as_text_are_numbers(clinic, read, form):
    table = read(clinic.assign(**{"c.r.p": clinic["c.r.p"].map(form.format)}))
    assert table.features["c.r.p"].tolist() == clinic["c.r.p"].tolist()


def test_lakhs_are_numbers(clinic, read):
    ages = clinic["âge {years}"]
    table = read(clinic.assign(platelets=[f"2,{age},000" for age in ages]))
    assert table.features["platelets"].tolist() == (200_000 + 1000 * ages).tolist()


@pytest.mark.parametrize("form", ["({})", "{}-", "{}*"])
def test_marked_numbers_are_not_dropped_as_free_text(clinic, read, form):
    marked = [form.format(v) if at % 3 else v for at, v in enumerate(clinic["platelets"])]
    with pytest.raises(Refusal, match="'platelets' should hold numbers"):
        read(clinic.assign(platelets=marked))


def test_blood_pressures_and_compact_dates_are_named_for_what_they_are(clinic, read):
    days = pd.date_range("2021-01-03", periods=60, freq="5D").strftime("%Y%m%d")
    table = read(clinic.assign(bp=[f"{110 + at}/80" for at in range(60)], admitted=days))
    notes = " ".join(table.notes)
    assert "each needs a column of its own: 'bp'" in notes
    assert "holds dates or times: 'admitted'" in notes


def test_summary_rows_labelled_in_the_target_are_no_classes(clinic, read):
    numbers = clinic.select_dtypes("number")
    closing = pd.DataFrame([numbers.mean(), numbers.std()]).assign(diagnosis=["Mean", "SD"])
    table = read(pd.concat([clinic, closing]))
    assert len(table.features) == 60
    assert any("summarise the others are skipped: 62, 63" in note for note in table.notes)


@pytest.mark.parametrize(
    ("others", "code", "found"),
    [
        (range(30, 85), -1, True),
        (range(21), -7, True),
        (range(21), -1, False),
        ([1, 2], 9, True),
        (range(1, 6), 9, True),
        (range(9), 9, False),
        ([1, 3], 9, False),
    ],
)
def test_small_codes_are_found_where_no_value_could_be(others, code, found):
    assert find_codes(np.array([*others, *[code] * 3], float)) == [code] * found


def test_minus_one_is_a_code_for_an_age_but_not_for_a_change():
    assert are_codes(np.array([-1.0, 5.0]), 30, 85).tolist() == [True, False]
    assert not are_codes(np.array([-1.0]), 0, 20).any()


@pytest.mark.parametrize("code", [9, 99, -999])
def test_a_code_in_the_target_is_no_class(clinic, read, code):
    coded = clinic.assign(diagnosis=np.resize([0, 1, 1, 0, code], 60))
    with pytest.raises(Refusal, match=f"--missing diagnosis={code}"):
        read(coded)
    assert len(read(coded, missing=[f"diagnosis={code}"]).features) == 48
    assert len(read(coded, not_missing=[f"diagnosis={code}"]).features) == 60


def test_a_class_and_its_short_form_raise_a_question(clinic, read):
    with pytest.raises(Refusal, match="'Y', 'Yes' could be one class"):
        read(clinic.assign(diagnosis=np.resize(["Yes", "No", "Y"], 60)))


@pytest.mark.parametrize(
    ("rarer", "commoner", "positive"),
    [
        ("2", "1", "2"),
        ("1", "2", "1"),
        ("F", "T", "T"),
        ("low risk", "high risk", "high risk"),
        ("asymptomatic", "symptomatic", "symptomatic"),
        ("wild type", "mutant", "mutant"),
    ],
)
def test_the_positive_class(clinic, read, rarer, commoner, positive):
    labels = np.resize([rarer, commoner, commoner], 60)
    assert read(clinic.assign(diagnosis=labels)).positive == positive


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_text_exported_as_xls_is_read(clinic, read, encoding):
    table = read(clinic.to_csv(sep="\t", index=False).encode(encoding), "export.xls")
    pd.testing.assert_frame_equal(table.features, read(clinic).features)


def test_a_web_page_exported_as_xls_is_named(clinic, read):
    with pytest.raises(Refusal, match="web page"):
        read(clinic.to_html(), "export.xls")


def test_stime_is_follow_up(clinic, read):
    table = clinic.rename(columns={"diagnosis": "status"}).assign(stime=np.arange(60) ** 2 % 997)
    with pytest.raises(Refusal, match="'stime' looks like follow-up"):
        read(table, target="status")


def test_new_shares_and_codes_get_no_prediction(tmp_path):
    seen = np.array([[30, 0], [70, 1]], float)
    training = Training({"ef": None, "smoker": None}, seen, {"ef": "%"}, ["0", "1"], None)
    (tmp_path / "new.csv").write_text("ef,smoker\n55,Y\n0.55,0\n0.55%,N\n55%,9\n55,99\n")
    new = read_new_rows({"path": str(tmp_path / "new.csv")}, training, None)
    assert new.usable.tolist() == [True, False, True, False, False]
