"""Spectra and omics files as they are published, and small made-up ones in the same layouts."""

import os
import shlex
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

from fuzzysift.cli import app

OILS = "FTIR_Spectra_olive_oils.csv --target Wavenumbers --group 'Sample Number:' "
OILS += "--ignore 'Group Code:'"
GOLUB = "golub_expression.tsv.gz --samples golub_samples.csv --target cancer"
GASTRIC = "GastricCancer_NMR.xlsx --target Class --where 'Class != QC'"
CACHEXIA = "human_cachexia.csv --target 'Muscle loss' --group 'Patient ID' "
CACHEXIA += "--group-pattern '(.*[0-9])[-_. ].+'"


def check(command):
    result = CliRunner().invoke(app, ["check", *shlex.split(command)], catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (OILS, ["120 rows, 570 features", "60 groups of 2", "'Greece' (20), 'Italy' (34)"]),
        (GOLUB, ["72 rows, 7,129 features", "'ALL' (47), 'AML' (25)"]),
        (GASTRIC, ["123 rows, 149 features", "'BN' (40), 'GC' (43), 'HE' (40)"]),
        (CACHEXIA, ["77 rows, 63 features", "groups of 1 to 2 rows"]),
        ("ftir_strawberry.csv.gz --target class", ["983 rows", "235 points of a spectrum"]),
        (
            "raman_covid_saliva.csv.gz --target class --group group",
            ["101 groups of 5", "55 of 505 spectra are saturated"],
        ),
        ("metab_MTBLS90.csv.gz --target class", ["968 rows, 189 features"]),
        ("metab_MTBLS404.csv.gz --target class", ["184 rows, 120 features"]),
    ],
    ids=lambda value: value.split(".")[0] if isinstance(value, str) else "",
)
def test_published_files(monkeypatch, command, expected):
    folder = Path(os.environ.get("FUZZYSIFT_REAL", ""))
    if not (folder / (name := command.split()[0])).is_file():
        pytest.skip(f"FUZZYSIFT_REAL names no folder with {name}")
    monkeypatch.chdir(folder)
    shown = check(command)
    assert [part for part in expected if part not in shown] == []


@pytest.fixture
def values(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return np.random.default_rng(0).normal(size=(48, 40)).round(4)


@pytest.mark.parametrize("target", ["Wavenumbers", "Group Code:"])
def test_spectra_in_columns_under_rows_of_labels(read, values, target):
    table = pd.DataFrame(values, columns=(798.892 + 1.9295 * np.arange(40)).round(4))
    labels = {
        "Sample Number:": np.arange(48) // 2 + 1,
        "Group Code:": np.repeat([1, 2, 3], 16),
        "Wavenumbers": np.repeat(["Greece", "Italy", "Spain"], 16),
    }
    text = pd.DataFrame(labels).join(table).T.to_csv(header=False)
    others = list({"Wavenumbers", "Group Code:"} - {target})
    for roles in {"group": "Sample Number:"}, {"independent_rows": True}:
        found = read(text, target=target, ignore=others, **roles)
        np.testing.assert_array_equal(found.features, values)
        assert found.labels.tolist() == labels[target].astype(str).tolist()
    Path("FTIR_Spectra_olive_oils.csv").write_text(text)
    assert "24 groups of 2" in check(OILS)


def test_probes_in_rows_and_a_sheet_in_another_order(values):
    samples = [f"S{n:02}" for n in range(48)]
    probes = pd.Index([f"AFFX-{n}_at" for n in range(40)], name="probe")
    counts = pd.DataFrame((values.T * 1000).astype(int), probes, samples)
    counts.to_csv("golub_expression.tsv.gz", sep="\t")
    sheet = {"sample": samples, "cancer": ["ALL", "ALL", "AML"] * 16, "set": ["train", "test"] * 24}
    pd.DataFrame(sheet)[::-1].to_csv("golub_samples.csv", index=False)
    assert "48 rows, 40 features" in check(GOLUB)
    assert "'ALL' (16), 'AML' (8)" in check(GOLUB + " --where 'set = train'")


def test_a_workbook_with_two_sheets_and_quality_controls(values):
    book = openpyxl.Workbook()
    book.active.append(["Idx", "Name", "Label"])
    data = book.create_sheet("Data")
    data.append(["Idx", "SampleID", "SampleType", "Class", *(f"M{n + 1}" for n in range(40))])
    for n, (label, row) in enumerate(zip(["QC", "GC", "BN", "HE"] * 12, values, strict=True)):
        data.append([n + 1, f"sample_{n + 1}", "QC" if label == "QC" else "Sample", label, *row])
    book.save("GastricCancer_NMR.xlsx")
    assert "36 rows, 40 features" in check(GASTRIC)


@pytest.mark.parametrize(
    ("types", "roles"),
    [
        (["continuous"] * 40 + ["1 2", "ill well", "string", "continuous"], ["", "class", "meta"]),
        (["c"] * 40 + ["d", "d", "s", "c"], ["unit=none", "c", "m"]),
    ],
)
@pytest.mark.parametrize("form", ["tab", "title", "workbook"])
def test_the_three_header_rows_of_orange(read, values, types, roles, form):
    names = [*(f"{1800 - 2 * n}.5" for n in range(40)), "stage", "class", "note", "map_x"]
    rows = [
        [*row, n // 24 + 1, ["ill", "well"][n % 2], "abc"[n % 3], row[0] + 0.1]
        for n, row in enumerate(values)
    ]
    lines = [names, types, [""] * 40 + roles + roles[-1:], *rows]
    if form == "workbook":
        pd.DataFrame(lines).to_excel("o.xlsx", header=False, index=False)
        table = read(None, "o.xlsx", target="class")
    else:
        text = "".join("\t".join(map(str, line)) + "\n" for line in lines)
        table = read("Our spectra\n\n" * (form == "title") + text, "o.tab", target="class")
    assert table.labels.tolist() == ["ill", "well"] * 24
    assert list(table.features) == names[:41]
    assert table.features.stage.dtype == "category"
    np.testing.assert_array_equal(table.features.iloc[:, :40], values)


def test_letters_in_the_first_rows_are_not_taken_for_orange(read):
    rows = ["cap,gill,diagnosis", "c,d,t", "m,i,w", *["c,i,t", "m,d,w", "x,d,w", "s,s,t"] * 3]
    assert len(read("\n".join(rows), folds=2, keep=["cap", "gill"]).labels) == 14
