import numpy as np
import pandas as pd
import pytest

from fuzzysift.core.errors import Refusal

IDS = [f"{n:02}-A" for n in range(40)]


@pytest.fixture
def genes():
    values = np.random.default_rng(0).normal(size=(40, 12)).round(4)
    return pd.DataFrame(values, pd.Index(IDS, name="array"), [f"gene{n}" for n in range(1, 13)])


@pytest.fixture
def sheet():
    rng = np.random.default_rng(1)
    columns = {"order": rng.permutation(40) + 1, "sample": IDS, "age": rng.integers(30, 50, 40)}
    return pd.DataFrame(columns | {"diagnosis": rng.choice(["ill", "well"], 40)})


@pytest.fixture
def joined(read, tmp_path):
    def joined(table, sheet, sep=",", **options):
        sheet.sample(frac=1, random_state=0).to_csv(tmp_path / "sheet.csv", index=False, sep=sep)
        return read(table.to_csv(), samples=str(tmp_path / "sheet.csv"), **options)

    return joined


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(
    ("in_table", "in_sheet"),
    [
        (IDS, IDS),
        (["X" + name.replace("-", ".") for name in IDS], IDS),
        ([f"raw/{name}.CEL.gz" for name in IDS], [name.lower() for name in IDS]),
        (range(1, 41), range(1, 41)),
        ([f"{n:03}" for n in range(1, 41)], range(1, 41)),
    ],
)
def test_samples_are_joined_by_id(joined, genes, sheet, in_table, in_sheet, turned):
    genes = genes.set_axis(pd.Index(in_table, name="array"))
    table = joined(genes.T if turned else genes, sheet.assign(sample=in_sheet))
    pd.testing.assert_frame_equal(table.features, genes.reset_index(drop=True))
    assert table.labels.tolist() == sheet.diagnosis.tolist()


def test_mismatches_are_named(joined, genes, sheet):
    sheet.loc[3, "sample"] = "03-B"
    table = joined(genes.T, sheet)
    assert table.labels.tolist() == sheet.diagnosis.drop(3).tolist()
    assert "Not in the sample sheet: '03-A'." in table.notes
    assert "In the sample sheet, but not in the table: '03-B'." in table.notes


def test_the_sheets_columns_are_features_only_by_name(joined, genes, sheet):
    sheet["dose"] = [f"1,{n}" for n in range(101, 141)]
    table = joined(genes, sheet, sep=";", adjust=["age"], keep=["dose"])
    assert list(table.features) == [*genes, "age", "dose"]
    assert table.features.dose[0] == 1.101  # As the sheet writes numbers, and not as the table.


def test_a_sheet_of_patients_serves_their_replicates(joined, genes, sheet):
    twice = pd.concat([genes, genes + 0.01])
    with pytest.raises(Refusal, match="--group"):
        joined(twice, sheet)
    table = joined(twice.T, sheet, group="sample")
    assert table.groups.tolist() == IDS * 2
    assert table.labels.tolist() == sheet.diagnosis.tolist() * 2


def test_doubtful_joins_are_refused(joined, genes, sheet):
    with pytest.raises(Refusal, match=r"share too few IDs.*'sample' has"):
        joined(genes, sheet.assign(sample=[f"P{n}" for n in range(40)]))
    with pytest.raises(Refusal, match="several rows that differ for '00-A'"):
        joined(genes, pd.concat([sheet, sheet[:1].assign(diagnosis="other")]))
    with pytest.raises(Refusal, match="two ways that disagree"):
        joined(genes, sheet.assign(partner=np.roll(IDS, 1)))
    with pytest.raises(Refusal, match="column 'diagnosis', and they differ"):
        joined(genes.assign(diagnosis="ill"), sheet)
    with pytest.raises(Refusal, match="the first must name the rows"):
        joined(genes.T.set_index("00-A"), sheet)
    assert len(joined(genes, pd.concat([sheet, sheet[:1]])).labels) == 40


def test_saved_row_numbers_are_no_ids(read, genes, sheet, tmp_path):
    shuffled = sheet.sample(frac=1, random_state=0, ignore_index=True).drop(columns="order")
    options = {"samples": str(tmp_path / "sheet.csv")}
    shuffled.to_csv(options["samples"])
    assert read(genes.reset_index().to_csv(), **options).labels.tolist() == sheet.diagnosis.tolist()
    with pytest.raises(Refusal, match="share too few IDs"):
        read(genes.reset_index(drop=True).to_csv(), **options)


def test_faults_of_the_sheet_say_which_file(read, genes):
    with pytest.raises(Refusal, match=r"--samples.*There is no file absent.csv"):
        read(genes, samples="absent.csv")
