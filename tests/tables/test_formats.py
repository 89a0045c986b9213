"""Workbooks, archives and the files of statistics programs, and the limits on their size."""

import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from fuzzysift.core.errors import Refusal
from fuzzysift.tables import cells, files


@pytest.fixture
def simple(clinic):
    return clinic.set_axis(["age", "crp", "cells", "site", "dx"], axis=1)


def assert_same(table, frame):
    assert table.features.to_dict("list") == frame.drop(columns=table.labels.name).to_dict("list")
    assert table.labels.tolist() == frame[table.labels.name].tolist()


@pytest.mark.parametrize("kind", ["sav", "dta", "xpt"])
def test_statistics_files(read, simple, tmp_path, kind):
    getattr(pyreadstat, f"write_{kind}".replace("xpt", "xport"))(simple, tmp_path / f"t.{kind}")
    assert_same(read(None, f"t.{kind}", target="dx"), simple)
    with pytest.raises(Refusal, match="cannot be read"):
        read(simple, f"t.{kind}", target="dx")


def test_value_labels_and_declared_missing_codes(read, simple, tmp_path):
    coded = simple.assign(dx=(simple.dx == "tumour") + 1.0, age=[999, *simple.age[1:]])
    labels = {"dx": {1: "healthy", 2: "tumour"}, "age": {999: "not asked", 30: "youngest"}}
    pyreadstat.write_sav(
        coded, tmp_path / "t.sav", variable_value_labels=labels, missing_ranges={"age": [999]}
    )
    table = read(None, "t.sav", target="dx")
    assert table.labels.tolist() == simple.dx.tolist()
    np.testing.assert_array_equal(table.features.age, [np.nan, *simple.age[1:]])


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_copy_is_no_rival_sheet(read, clinic, tmp_path, state):
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="openpyxl") as book:
        clinic.to_excel(book, sheet_name="Data", index=False)
        clinic[:30].to_excel(book, sheet_name="Old", index=False)
        book.sheets["Old"].sheet_state = state
    assert_same(read(None, "t.xlsx"), clinic)
    assert len(read(None, "t.xlsx", sheet="Old").labels) == 30


def test_stored_numbers_are_never_thousands(read, simple, tmp_path):
    numbers = [1.204, 2.311, 3.105, *range(100, 670, 10)]
    frame = simple.assign(cells=numbers)
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    assert_same(read(None, "t.xlsx", target="dx", decimal=","), frame)
    frame.assign(text=list(map(str, numbers))).to_excel(tmp_path / "t.xlsx", index=False)
    features = read(None, "t.xlsx", target="dx", decimal=",").features
    assert (features.cells[0], features.text[0]) == (1.204, 1204)


def test_formatting_far_away_and_a_stray_cell_on_another_sheet(read, clinic, tmp_path):
    clinic.to_excel(tmp_path / "t.xlsx", index=False, sheet_name="Data")
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    book["Data"]["ZZ900000"].number_format = "0.00"
    book.create_sheet("Scrap")["ZZ900000"] = 1
    book.save(tmp_path / "t.xlsx")
    assert_same(read(None, "t.xlsx", sheet="Data"), clinic)
    with pytest.raises(Refusal, match="'Scrap' reaches row 900,000 and column ZZ"):
        read(None, "t.xlsx")


def test_an_archive_of_several_files_is_refused(read):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", "x")
        archive.writestr("b.csv", "x")
    with pytest.raises(Refusal, match=r"one file, and holds 'a.csv', 'b.csv'"):
        read(packed.getvalue(), "t.zip")


def test_a_large_archive_is_counted_and_then_read(read, clinic, monkeypatch):
    monkeypatch.setattr(files, "_CHEAP_BYTES", 100)
    assert_same(read(gzip.compress(clinic.to_csv(index=False).encode()), "t.csv.gz"), clinic)


@pytest.mark.parametrize("name", ["t.csv.gz", "t.zip", "t.xlsx", "t.parquet", "plain.parquet"])
def test_a_file_that_expands_past_the_limit(read, clinic, tmp_path, monkeypatch, name):
    frame, path = clinic.assign(note="x" * 30_000), tmp_path / name
    if name.endswith("parquet"):
        pq.write_table(pa.table(frame), path, use_dictionary=name == "t.parquet")
    else:
        frame.to_excel(path) if name == "t.xlsx" else frame.to_csv(path)
    monkeypatch.setattr(cells, "MAX_BYTES", 1_000_000)
    assert path.stat().st_size < 200_000
    with pytest.raises(Refusal, match="over 1,000,000 bytes"):
        read(None, name)


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_the_header_is_no_row(read, clinic, tmp_path, monkeypatch, name):
    getattr(clinic, "to_csv" if name == "t.csv" else "to_excel")(tmp_path / name, index=False)
    monkeypatch.setattr(cells, "MAX_ROWS", 60)
    assert_same(read(None, name), clinic)
    monkeypatch.setattr(cells, "MAX_ROWS", 59)
    with pytest.raises(Refusal, match="has 60 rows and 5 columns"):
        read(None, name)
