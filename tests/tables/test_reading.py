import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest

from fuzzysift.core.errors import Refusal
from fuzzysift.tables import cells


def csv(frame, **options):
    return frame.to_csv(index=False, **options)


def assert_same(table, frame):
    expected = frame.drop(columns="diagnosis").astype({"âge {years}": float, "site": "category"})
    pd.testing.assert_frame_equal(table.features, expected, check_exact=True)
    assert table.labels.tolist() == frame["diagnosis"].tolist()


def with_cells(frame, column, *entries):
    changed = frame.astype({column: object})
    changed.loc[: len(entries) - 1, column] = list(entries)
    return changed


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


AS_SAVED = {
    "clean": csv,
    "tabs": lambda f: csv(f, sep="\t"),
    "decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: csv(f, decimal=","),
    "thousands points": lambda f: csv(
        f.assign(platelets=f.platelets.map(german)), sep=";", decimal=","
    ),
    "thousands commas": lambda f: csv(f.assign(platelets=f.platelets.map("{:,}".format))),
    "minus signs": lambda f: csv(f).replace("-", "−"),
    "BOM and CRLF": lambda f: csv(f, lineterminator="\r\n").encode("utf-8-sig"),
    "CR": lambda f: csv(f, lineterminator="\r"),
    "Unicode text": lambda f: csv(f, sep="\t").encode("utf-16"),
    "title": lambda f: "Study 7, spring\n\ntarget,diagnosis\n" + csv(f),
    "sep line": lambda f: "sep=;\n" + csv(f, sep=";"),
    "empty rows": lambda f: csv(f).replace("\n", "\n\n,,,,\n  \n", 3),
    "empty columns": lambda f: "".join(f",{line},\n" for line in csv(f).splitlines()),
    "padding": lambda f: (
        csv(f, sep="|").replace("|", " , ").replace("liver, upper", '"liver, upper"')
    ),
    "footer": lambda f: csv(f) + "Total,1,2,,\nExported by the lab\n",
    "units row": lambda f: csv(f).replace("\n", "\nyears,mg/l,1/nl,,\n", 1),
    "label spellings": lambda f: (
        csv(f).replace("tumour", " TUMOUR", 2).replace("thy\n", "thy.\n", 1)
    ),
    "decomposed accents": lambda f: csv(f).replace("â", "a\u0302"),
    "index": lambda f: f.to_csv(),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_people_save_it_equals_the_clean_one(read, clinic, form):
    assert_same(read(AS_SAVED[form](clinic)), clinic)


def test_gzip_parquet_and_workbook(read, clinic, tmp_path):
    assert_same(read(gzip.compress(csv(clinic, sep="\t").encode()), "t.tsv.gz"), clinic)
    assert_same(read(clinic.astype({"site": "category"}).to_parquet(), "t.parquet"), clinic)
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"About": ["A study"]}).to_excel(book, sheet_name="Read me")
        clinic.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    table = read(None, "t.xlsx")
    assert_same(table, clinic)
    assert table.source_rows[0] == 4


def test_two_possible_sheets_need_the_option(read, clinic, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        clinic[:30].to_excel(book, sheet_name="2023", index=False)
        clinic.to_excel(book, sheet_name="2024", index=False)
    with pytest.raises(Refusal, match="--sheet"):
        read(None, "t.xlsx")
    assert_same(read(None, "t.xlsx", sheet=2024), clinic)


def test_a_merged_cell_belongs_to_each_of_its_rows(read, clinic, tmp_path):
    clinic.assign(patient=np.arange(60) // 3).to_excel(tmp_path / "t.xlsx", index=False)
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    book.active.merge_cells("F2:F4")
    book.save(tmp_path / "t.xlsx")
    assert read(None, "t.xlsx", group="patient").groups[:4].tolist() == ["0", "0", "0", "1"]


def test_rows_keep_their_numbers_in_the_file(read, clinic):
    table = read("Title\n\n" + csv(with_cells(clinic, "diagnosis", "tumour", "n/a")))
    assert table.source_rows[:2].tolist() == [4, 6]
    assert "Rows with no 'diagnosis' are left out: 5." in " ".join(table.notes)


def test_another_encoding_needs_the_option(read, clinic):
    frame = clinic.assign(site=np.resize(["печень", "почка"], 60)).rename(
        columns={"âge {years}": "a"}
    )
    content = csv(frame).encode("cp1251")
    assert "--encoding" in read(content).notes[0]
    assert read(content, encoding="cp1251").features["site"].tolist() == frame["site"].tolist()
    with pytest.raises(Refusal, match="Line 2 is not utf-8"):
        read(content, encoding="utf-8")


def test_spellings_of_missing(read, clinic):
    gaps = ["", "NA", "n/a", "NaN", "?", "-", "#DIV/0!", "null", "None", "n.d.", "-999.0"]
    table = read(with_cells(clinic, "c.r.p", *gaps), missing=["N.D.", "-999"])
    assert table.features["c.r.p"].isna().tolist() == [True] * 11 + [False] * 49


@pytest.mark.parametrize(
    "levels", [["+", "-"], ["AA", "Aa", "aa"], ["None", "mild"], ["0-4", "5-9"]]
)
def test_levels_that_only_look_missing_or_alike(read, clinic, levels):
    table = read(clinic.assign(site=np.resize(levels, 60)))
    assert table.features["site"].cat.categories.tolist() == levels


def test_case_can_be_made_to_count(read, clinic):
    frame = clinic.assign(site=np.resize(["m", "m", "M"], 60))
    assert set(read(frame).features["site"]) == {"m"}
    assert set(read(frame, match_case=True).features["site"]) == {"m", "M"}


@pytest.mark.parametrize("count", [1, 50])
def test_a_detection_limit_never_becomes_a_category(read, clinic, count):
    frame = with_cells(clinic, "c.r.p", *["<0.5"] * count)
    with pytest.raises(Refusal, match=r"'c.r.p'.*'<0.5'.*row 2.*--missing.*--at-limit"):
        read(frame)
    assert read(frame, at_limit=True).features["c.r.p"][0] == 0.5


def test_codes_among_numbers_can_be_declared_categories(read, clinic):
    frame = clinic.assign(stage=["x", *np.resize(["1", "2", "3"], 59)])
    with pytest.raises(Refusal, match="--categorical stage"):
        read(frame)
    assert len(read(frame, categorical=["stage"]).features["stage"].cat.categories) == 4


@pytest.mark.parametrize(("entry", "decimal"), [("1,234", ","), ("1.234", ".")])
def test_a_doubtful_mark_needs_the_option(read, clinic, entry, decimal):
    frame = clinic[["diagnosis"]].assign(count=[entry, *range(100, 690, 10)])
    with pytest.raises(Refusal, match="--decimal"):
        read(csv(frame, sep=";"))
    assert read(csv(frame, sep=";"), decimal=decimal).features["count"][0] == 1.234
    other = ",.".replace(decimal, "")
    assert read(csv(frame, sep=";"), decimal=other).features["count"][0] == 1234


@pytest.mark.parametrize(("mark", "typo"), [(".", "1,5"), (",", "1.5")])
def test_one_typo_does_not_multiply_a_column_by_1000(read, clinic, mark, typo):
    frame = clinic[["diagnosis"]].assign(x=[typo, *(f"2{mark}{n}" for n in range(101, 160))])
    with pytest.raises(Refusal, match="'x'"):
        read(csv(frame, sep=";"))


def test_dates_text_and_ids_are_left_out_with_a_note(read, clinic):
    days = pd.date_range("2024-01-01", periods=60)
    extras = {
        "seen": days.strftime("%d/%m/%Y")[np.arange(60) // 20],
        "visit date": np.arange(60) * 7 + 45000,
        "remark": [f"seen by doctor {n} at the clinic" for n in range(60)],
        "code": [f"S{n}" for n in range(60)],
        "SampleID": np.arange(60) ** 2,
        "n": np.arange(60),
    }
    table = read(clinic.assign(**extras))
    assert_same(table, clinic)
    assert all(repr(name) in " ".join(table.notes) for name in extras)
    assert "n" in read(clinic.assign(**extras), keep=["n"]).features


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: "", "empty"),
        (lambda f: " \n\n", "empty"),
        (lambda f: f[:0], "no rows"),
        (lambda f: f.rename(columns={"site": "diagnosis"}), "duplicate names: 'diagnosis'"),
        (lambda f: f.rename(columns={"diagnosis": "diagnoses"}), "Did you mean 'diagnoses'"),
        (lambda f: with_cells(f, "c.r.p", 1, "-inf"), "infinite.*row 3.*--missing -inf"),
        (lambda f: with_cells(f, "c.r.p", "n.d."), "--missing n.d."),
        (lambda f: f.assign(platelets=f.platelets.astype(str) + ["g", "mg"] * 30), "units"),
        (lambda f: csv(f) + "50,1,5,2000,liver,healthy\n", "Row 62 has 6 cells"),
        (lambda f: csv(f) + "50,1.5", "Row 62 has 2 cells"),
        (lambda f: "x,diagnosis\n" + "".join(f"{n}0,5,a\n" for n in range(9)), "Row 1 has 2 cells"),
        (lambda f: csv(f) + "\0\0", "NUL"),
        (lambda f: csv(f[["c.r.p", "diagnosis"]], sep=":"), "--delimiter"),
    ],
)
def test_a_bad_file_gets_its_cause(read, clinic, damage, message):
    with pytest.raises(Refusal, match=message):
        read(damage(clinic))


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.csv.gz"])
def test_a_file_of_another_kind_is_refused(read, clinic, name):
    with pytest.raises(Refusal, match="cannot be read"):
        read(clinic, name)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_size_limits(read, clinic, monkeypatch, limit):
    monkeypatch.setattr(cells, limit, 4)
    with pytest.raises(Refusal, match="limit"):
        read(clinic)
