"""What a column's entries are taken to mean."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.missing import find_codes
from fuzzysift.tables.numerals import read_both_ways

CODES = ["250", "250.0", "250.00", "250.1", "250.10"]


@pytest.mark.parametrize("levels", [CODES, ["1 12", "11 2"], ["AABb", "AaBb"], ["NAT", "Na", "T"]])
def test_declared_categories_never_merge(read, clinic, levels):
    table = read(clinic.assign(icd=np.resize(levels, 60)), categorical=["icd"])
    assert table.features["icd"].tolist() == np.resize(levels, 60).tolist()


def test_groups_never_merge(read, clinic):
    ids = [f"{n // 20}.{n % 20 + 1}" for n in range(58)] + ["7", "07"]
    assert read(clinic.assign(ward=ids), group="ward").groups.tolist() == ids
    with pytest.raises(Refusal, match=r"'7' and '7\.0' could be one or two"):
        read(clinic.assign(ward=[*ids[:-1], "7.0"]), group="ward")


def test_whole_numbers_saved_as_decimals_keep_their_usual_names(read, clinic):
    table = read(clinic.assign(diagnosis=np.resize([0.0, 1.0, 1.0, np.nan], 60)), positive="1.0")
    assert (set(table.labels), table.positive) == ({"0", "1"}, "1")


@pytest.mark.parametrize(
    ("positive", "negative"),
    [
        *[("relapse", "no relapse"), ("Responder", "NonResponder"), ("responder", "non-responder")],
        *[("ER+", "ER-"), ("HPV positive", "HPV negative"), ("Y", "N"), ("TRUE", "FALSE")],
        *[("dead", "alive"), ("not normal", "normal"), ("recurred", "disease-free"), ("4", "0")],
    ],
)
def test_the_positive_class_may_be_the_commoner(read, clinic, positive, negative):
    frame = clinic.assign(diagnosis=np.resize([positive, positive, negative], 60))
    assert read(frame).positive == positive


@pytest.mark.parametrize(
    ("entry", "value", "unit"),
    [
        *[("-$3.20", -3.2, "$"), ("($1,200.50)", -1200.5, "$"), ("4,5 €", 4.5, "€")],
        *[("5 10⁹/L", 5, "10^9/L"), ("37.5 °C", 37.5, "°C"), ("22kg/m²", 22, "kg/m2")],
        *[
            (entry, np.nan, "")
            for entry in ("01/01/2024", "01Jan2024", "7/10", "10³", "3+", "1:40")
        ],
    ],
)
def test_quantities(entry, value, unit):
    readings = read_both_ways(pa.array([entry]))
    np.testing.assert_equal((readings.either[0], readings.units[0]), (value, unit))


def test_many_entries_are_read_as_few_are():
    rng = np.random.default_rng(0)
    entries = ["".join(rng.choice([*"0123456789012.,- 'e%"], rng.integers(9))) for _ in range(900)]
    together = read_both_ways(pa.array(entries))
    alone = [read_both_ways(pa.array([entry])) for entry in entries]
    for position, field in enumerate(together):
        np.testing.assert_array_equal(field, [one[position][0] for one in alone])


@pytest.mark.parametrize(
    ("values", "code", "count", "found"),
    [
        (np.linspace(400, 3000, 50), -999, 3, True),
        (np.linspace(-3, 3, 50), -999, 1, True),
        (np.arange(50) % 11, 99, 4, True),
        (np.linspace(150, 190, 50), -1, 4, True),
        (np.linspace(30, 2000, 50), 999, 9, True),
        (np.linspace(-3000, 3000, 50), -999, 2, False),
        (np.arange(50) + 45, 99, 3, False),
        (np.arange(50) % 2, -1, 20, False),
        (np.linspace(0, 40, 50), 99, 1, False),
    ],
)
def test_codes_for_missing(values, code, count, found):
    assert find_codes(np.append(values, [code] * count).astype(float)) == [code] * found


def test_objections_to_columns_come_together(read, clinic):
    frame = clinic.astype(object)
    frame.iloc[:3, :3] = [[-999, "n.d.", "<5"]] * 3
    with pytest.raises(Refusal, match=r"(?s)'n\.d\.'.*'<5'.*-999"):
        read(frame)


def test_closing_summaries_are_known_by_their_numbers(read, clinic):
    frame = clinic.drop(columns="site").assign(diagnosis=(clinic.diagnosis == "tumour") * 1)
    frame.index = pd.Index([f"S{number}" for number in range(60)], name="sample")
    closed = pd.concat([frame.astype(object), frame.agg(["mean", "std"]).round(3)])
    table = read(closed.to_csv())
    assert table.labels.tolist() == frame.diagnosis.astype(str).tolist()
    assert "summarise the others are skipped: 62, 63" in table.notes[0]
    assert len(read(frame.rename(index={"S59": "Total"}).to_csv()).labels) == 60


@pytest.mark.parametrize(("delimiter", "mark"), [(",", ","), (";", ".")])
def test_neither_a_gap_nor_a_typo_divides_a_column_by_1000(read, clinic, delimiter, mark):
    numbers = np.random.default_rng(0).integers(200, 3000, 59)
    cells = [f"{number:,}".replace(",", mark) for number in numbers]
    frame = clinic[["diagnosis"]].assign(x=[".", *cells])
    assert read(frame.to_csv(sep=delimiter)).features["x"][1:].tolist() == numbers.tolist()
    with pytest.raises(Refusal, match=f"'1{mark}23'"):
        read(frame.assign(x=[f"1{mark}23", *cells]).to_csv(sep=delimiter))
