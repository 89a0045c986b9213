"""A known table is written in many ways, chosen at random, and read back."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile

import numpy as np
import pandas as pd
import pytest

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.features import sort_columns
from fuzzysift.tables.layout import read_cells
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.values import ValueReader

ROWS = 40
DECIMALS = {"âge": 0, "glucose": 2, "od": 3, "platelets": 0, "change": 1}


def known_table(rng):
    table = pd.DataFrame(
        {
            "âge": rng.integers(20, 76, ROWS),
            "glucose": rng.normal(6, 1.5, ROWS),
            "od": rng.uniform(1, 3, ROWS),  # Every entry has two readings.
            "platelets": rng.integers(200, 3000, ROWS),
            "change": rng.normal(0, 2000, ROWS),
            "site": rng.choice(["Zürich", "left lung", 'a 5" cut; deep, wide'], ROWS),
            "diagnosis": rng.choice(["case", "control"], ROWS),
        }
    ).round(DECIMALS)
    table["glucose"] = table["glucose"].mask(rng.random(ROWS) < 0.2)
    return table.astype({"âge": float, "platelets": float})


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def as_rows(table, rng, mark):
    """The header and the rows, as lists of text."""
    thousands = pick(rng, "", {".": ",", ",": "."}[mark], "\xa0", "'")
    gap, unit = pick(rng, "", "NA", "n/a", ".", "#N/A"), pick(rng, "", "", "%", " mmol/L", " €")
    cells = table.astype(object)
    for name, decimals in DECIMALS.items():
        spelt = table[name].map(f"{{:,.{decimals}f}}".format)
        spelt = spelt.str.translate({ord("."): mark, ord(","): thousands})
        cells[name] = (spelt + unit * (name == "glucose")).where(table[name].notna(), gap)
    return [list(table), *cells.to_numpy().tolist()]


def as_text(rows, delimiter, quoting=csv.QUOTE_MINIMAL):
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows(rows)
    return text.getvalue()


def zipped(content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("data/t.csv", content)
        archive.writestr("__MACOSX/data/._t.csv", b"\0")
    return packed.getvalue()


def read_back(path, **options):
    """The features, the cells and the notes, without the guards."""
    options = TableOptions(path=str(path), target="diagnosis", **options)
    cells = read_cells(options, ["diagnosis"])
    reader = ValueReader(cells, options, aside=["diagnosis", *options.ignore])
    columns = sort_columns(reader, options, {"diagnosis"})
    if columns.objections:
        raise Refusal(" ".join(columns.objections))
    return pd.DataFrame(columns.used), cells


def assert_equal(features, table):
    table = table.drop(columns="diagnosis").astype({"site": "category"})
    pd.testing.assert_frame_equal(features[list(table)], table, check_exact=True)


@pytest.mark.parametrize("seed", range(80))
def test_every_value_comes_back_and_every_line_is_accounted_for(seed, tmp_path):
    rng = np.random.default_rng(seed)
    table = known_table(rng)
    table = table[rng.permutation(table.columns)]
    delimiter, mark = pick(rng, ",.", ";,", ";.", "\t.", "|.")
    header, *body = as_rows(table, rng, mark)
    data = [[*row, *[""] * (rng.random() < 0.2)] for row in body]
    others = [[], ["Checked by the lab"], [""] * len(header), header]
    lines = list(data)
    for extra in others[: rng.integers(5)]:
        lines.insert(rng.integers(1, len(lines)), extra)
    units = [["mg/l" if name in DECIMALS else "" for name in header]] * rng.integers(2)
    titles = pick(rng, [], [["A study of diagnosis"], []], [["Exported", "today"]])
    lines = [*titles, header, *units, *lines]
    text = as_text(lines, delimiter, pick(rng, csv.QUOTE_MINIMAL, csv.QUOTE_ALL))
    text = text.replace("\r\n", pick(rng, "\r\n", "\n", "\r"))
    suffix, pack = pick(
        rng,
        *[(".csv", bytes), (".TXT", bytes), (".zip", zipped), (".csv.gz", gzip.compress)],
        *[(".csv.bz2", bz2.compress), (".csv.xz", lambda data: lzma.compress(data, preset=0))],
    )
    path = tmp_path / f"t{suffix}"
    path.write_bytes(pack(text.encode(pick(rng, "utf-8", "utf-8-sig", "utf-16", "cp1252"))))

    features, cells = read_back(path)
    assert_equal(features, table)
    is_data = [any(line is row for row in data) for line in lines]
    assert cells.rows.tolist() == (np.flatnonzero(is_data) + 1).tolist()
    noted = {int(number) for number in re.findall(r"\d+", " ".join(cells.notes))}
    assert set(range(len(titles) + 2, len(lines) + 1)) <= noted | set(cells.rows)


@pytest.mark.parametrize("seed", range(12))
def test_aligned_text_and_the_tables_of_r(seed, tmp_path):
    rng = np.random.default_rng(seed)
    table = known_table(rng)
    table["site"] = rng.choice(["New York", "Basel", "Rio de Janeiro"], ROWS)
    table = table[rng.permutation(table.columns)]
    quoted = {"quoting": csv.QUOTE_NONNUMERIC, "index_label": False, "na_rep": "NA"}
    named = table.set_axis([str(number) for number in rng.permutation(ROWS)])
    text = [
        table.to_string(index=False),
        "A title\n\n" + table.to_string(na_rep=""),
        table.to_csv(sep=" ", index=False),
        named.to_csv(sep=" ", **quoted),
        named.to_csv(sep="\t", **quoted),
        named.to_csv(**quoted),
    ][seed % 6]
    (tmp_path / "t.txt").write_text(text, encoding="utf-8")
    assert_equal(read_back(tmp_path / "t.txt")[0], table)


@pytest.mark.parametrize("seed", range(40))
def test_a_further_column_never_changes_the_others(seed, tmp_path):
    rng = np.random.default_rng(seed)
    table, (delimiter, mark) = known_table(rng), pick(rng, ",.", ";,", ";.", "\t.")
    other = {".": ",", ",": "."}[mark]
    further = pick(
        rng,
        rng.choice(["1,2", "1,3", "2,3", "4"], ROWS),
        [f"{number:.2f}".replace(".", other) for number in rng.normal(5, 2, ROWS)],
        [f"{number:,.1f}" for number in rng.uniform(1e3, 1e7, ROWS)],
    )
    rows = [
        [*row, cell] for row, cell in zip(as_rows(table, rng, mark), ["z", *further], strict=True)
    ]
    (path := tmp_path / "t.csv").write_text(as_text(rows, delimiter), encoding="utf-8")
    assert_equal(read_back(path, ignore=["z"])[0], table)
    try:
        assert_equal(read_back(path)[0], table)
    except Refusal as question:  # Two decimal marks are in use, and the delimiter favours neither.
        assert delimiter != ","
        assert "--decimal" in str(question)
        assert_equal(read_back(path, decimal=mark)[0], table)


@pytest.mark.parametrize("seed", range(40))
def test_stray_quotes_lose_no_row(seed, tmp_path):
    rng = np.random.default_rng(seed)
    delimiter = pick(rng, ",", ";", "\t", ", ")
    rows = [["x", "diagnosis", "z"], *([f"{n}.5", "ab"[n % 2], "ok"] for n in range(ROWS))]
    column, first = pick(rng, 0, 2), rng.integers(1, ROWS - 3)
    for row in {first, *(first + rng.integers(0, 4, 2))}:
        rows[row][column] = pick(rng, '"', '"approx', '5"')
    (path := tmp_path / "t.csv").write_text("".join(delimiter.join(row) + "\n" for row in rows))
    try:
        cells = read_cells(TableOptions(path=str(path), target="diagnosis"), ["diagnosis"])
    except Refusal as refusal:
        assert first < int(re.match(r"(?:Line|Row) (\d+) ", str(refusal))[1]) <= first + 4
    else:
        assert len(cells.rows) == ROWS


def test_a_quoted_cell_may_hold_lines_of_prose(tmp_path):
    remark = "Tired, pale, thin,\nweak, cold, and slow.\n\nSeen again, twice, in May."
    rows = [["x", "diagnosis", "z"], [1, "a", remark], [2, "b", ""], [3, "a", remark]]
    (path := tmp_path / "t.csv").write_text(as_text(rows, ","))
    cells = read_cells(TableOptions(path=str(path), target="diagnosis"), ["diagnosis"])
    assert cells.columns[2].to_pylist() == [remark, "", remark]
    assert cells.rows.tolist() == [2, 3, 4]
    assert "2 to 5, 7 to 10" in cells.notes[0]
