"""Small files that were once misread, refused or too costly, each with its right result."""

from pathlib import Path

import pandas as pd
import pytest

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.user import read_table

CASES = Path(__file__).parents[1] / "fixtures" / "cases"
SIX = ["age", "glucose", "platelets", "sex", "smoker", "site"]


def case(name, **options):
    return read_table(TableOptions(path=str(CASES / name), **{"target": "diagnosis"} | options))


def text_of(name):
    return pd.read_csv(CASES / name, dtype=str, keep_default_na=False)


@pytest.mark.parametrize(
    "name",
    [
        *("cp1252.csv", "r_write_table.tsv", "aligned.txt", "trailing_some.csv"),
        *("units_row_label.csv", "t.dta", "two_header_merged.xlsx"),
    ],
)
def test_one_table_in_many_forms(name):
    table, plain = case(name), pd.read_csv(CASES / "percent.csv")
    if name == "cp1252.csv":
        plain = plain.rename(columns={"glucose": "glucose µmol"}).replace("Zurich", "Zürich")
    assert table.features.to_dict("list") == plain.iloc[:, :6].to_dict("list")
    assert table.labels.tolist() == plain["diagnosis"].tolist()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("unclosed.csv", "Line 32 opens a quotation mark"),
        ("ditto.tsv", "Line 12 opens a quotation mark"),
        ("labels_01.csv", "'0', '0.0', '00' could be one class or several"),
        ("minus999.csv", "-999 in 40 of 200 rows.*--missing glucose=-999"),
        ("stray_cell.xlsx", "row 1,048,576 and column CQ"),
        ("text_3gb.parquet", "over 2,000,000,000 bytes"),
    ],
)
def test_refusals(name, message):
    with pytest.raises(Refusal, match=message):
        case(name)


@pytest.mark.parametrize(
    ("name", "column", "convert"),
    [
        ("multiselect.csv", "od", float),
        ("multiselect.csv", "symptoms", str),
        ("currency_neg.csv", "cost", lambda cell: float(cell.replace("$", ""))),
        ("percent.csv", "hba1c", lambda cell: float(cell[:-1])),
        ("ratio.csv", "titre", str),
        ("stage.csv", "stage", str),
    ],
)
def test_a_column_has_its_values(name, column, convert):
    assert case(name).features[column].tolist() == list(map(convert, text_of(name)[column]))


@pytest.mark.parametrize("ignore", [[], ["glucose"]])
def test_thousands_points(ignore):
    expected = pd.read_csv(CASES / "eu_train.csv", sep=";", decimal=",", thousands=".")
    assert case("eu_train.csv", ignore=ignore).features.platelets.tolist() == [*expected.platelets]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("class_1000.csv", {"keep": ["age"]}),  # Its classes are bands of age.
        ("class_minus.csv", {}),
        ("labels_01.csv", {"categorical": ["diagnosis"]}),
        ("region_NA.csv", {"not_missing": ["diagnosis=NA"]}),
        ("region_NA.csv", {"not_missing": ["NA"]}),
    ],
)
def test_classes_are_text(name, options):
    assert case(name, **options).labels.tolist() == text_of(name)["diagnosis"].tolist()


def test_the_note_on_dropped_rows_names_the_option():
    assert "--not-missing diagnosis=NA" in case("region_NA.csv").notes[0]


@pytest.mark.parametrize(
    ("name", "positive"), [("positive_cancer.csv", "cancer"), ("labels_pm1.csv", "+1")]
)
def test_the_positive_class_is_named(name, positive):
    table = case(name)
    assert table.positive == positive
    assert f"The positive class is {positive!r}" in " ".join(table.notes)


def test_a_missing_code_holds_for_its_column():
    glucose = pd.read_csv(CASES / "minus999.csv", na_values=[-999])["glucose"]
    assert case("minus999.csv", missing=["Glucose=-999"]).features["glucose"].equals(glucose)
    assert case("minus999.csv", not_missing=["glucose=-999"]).features["glucose"].min() == -999
    with pytest.raises(Refusal, match="code for missing"):
        case("minus999.csv", missing=["age=-999"])
    with pytest.raises(Refusal, match="Did you mean 'glucose'"):
        case("minus999.csv", missing=["glucos=-999"])


@pytest.mark.parametrize("options", [{}, {"ignore": ["Unnamed: 0"]}])
def test_a_saved_index_is_left_out(options):
    assert list(case("unnamed0_feature.csv", **options).features) == SIX


def test_a_class_may_be_spelt_like_its_column():
    table = case("header_is_class.csv", target="tumour")
    assert list(table.features) == SIX
    assert table.labels.tolist() == text_of("header_is_class.csv")["tumour"].tolist()


def test_a_repeated_name_gets_a_number():
    table = case("redcap_labels.csv")
    assert list(table.features) == [*SIX, "Complete?", "Complete? (2)"]
    assert "'Complete? (2)'" in table.notes[0]
