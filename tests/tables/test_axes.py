"""Spectra in folders, and on axes that differ."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest
import yaml

from fuzzysift import F1BoostClassifier, load_model, save_model
from fuzzysift.commands.predict import predict
from fuzzysift.core.errors import Refusal
from fuzzysift.runtime.bundle import bundle
from fuzzysift.runtime.plan import plan_entries
from fuzzysift.settings import check_config
from fuzzysift.tables.interpolation import interpolate
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.user import read_table

CONFIG = yaml.safe_load((bundle() / "config.yaml").read_text()) | {"datasets": []}
AXIS = 400.25 + 2 * np.arange(60)
LABELS = np.array(["ill", "well"] * 12)
NAMES = [f"s{n:02}" for n in range(24)]


def spectra(positions=AXIS):
    """Smooth, so that their values on any axis are known."""
    heights = np.random.default_rng(0).uniform(1, 2, (24, 3))
    heights[:, 1] += 0.6 * (LABELS == "ill")
    peaks = np.exp(-(((positions - np.array([[420], [460], [500]])) / 25) ** 2))
    return pd.DataFrame((heights @ peaks).round(6), NAMES, [f"{p:g}" for p in positions])


def write(path, spectrum, line="{},{}\n", top="", bottom="", encoding="utf-8"):
    path.parent.mkdir(exist_ok=True, parents=True)
    text = "".join(line.format(*point) for point in spectrum.items())
    text = text.replace(".", ",") if ";" in line else text
    content = (top + text + bottom).encode(encoding)
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)


@pytest.fixture
def folder(tmp_path):
    for name, spectrum in spectra().iterrows():
        write(tmp_path / "scans" / f"{name}.csv", spectrum)
    sheet = pd.DataFrame({"sample": NAMES, "state": LABELS})[::-1]
    sheet.to_csv(tmp_path / "scans" / "sheet.csv", index=False)
    return tmp_path / "scans"


def options(folder):
    return TableOptions(path=str(folder), samples=str(folder / "sheet.csv"), target="state")


def test_files_as_instruments_write_them(folder):
    rows = spectra()
    write(folder / "s00.csv", rows.loc["s00"], top="Wavenumber,Absorbance\n")
    write(folder / "s01.csv", rows.loc["s01"][::-1], "{}\t{}\r\n", "#Wave\t#Intensity\r\n")
    write(folder / "s02.csv", rows.loc["s02"], "{};{}\n", "Größe;Wert\n", encoding="cp1252")
    write(folder / "s03.csv", rows.loc["s03"], "  {}   {:e}\n", "NPOINTS 60\n" * 90, "\nEND\na,b,c")
    write(folder / "s04.csv", rows.loc["s04"], '"{}","{}",\n', encoding="utf-16")
    (folder / "s05.csv").unlink()
    write(folder / "s05.txt.gz", rows.loc["s05"], "{}, {}\n")
    (folder / "README.txt").write_text("Measured in 2020,\n3 times.")
    (folder / "plot.png").write_bytes(b"\x89PNG\0\0\0\x81")
    (folder / ".DS_Store").write_bytes(b"\0")
    table = read_table(options(folder))
    pd.testing.assert_frame_equal(table.features, rows.reset_index(drop=True))
    assert table.labels.tolist() == LABELS.tolist()
    assert "Files that hold no spectrum are skipped: 'README.txt', 'plot.png'." in table.notes


def test_folders_may_be_the_classes(tmp_path):
    for label, (name, spectrum) in zip(LABELS, spectra().iterrows(), strict=True):
        write(tmp_path / label / f"{name}.txt", spectrum)
    table = read_table(TableOptions(path=str(tmp_path), target="folder"))
    assert table.labels.tolist() == sorted(LABELS)
    np.testing.assert_array_equal(table.features[:12], spectra()[LABELS == "ill"])


def test_training_spectra_are_put_on_the_commonest_axis(folder):
    write(folder / "s00.csv", spectra(AXIS + 0.06).loc["s00"])
    write(folder / "s01.csv", spectra(np.arange(403.0, 530, 1.5)).loc["s01"])
    table = read_table(options(folder))
    expected = spectra().iloc[:, 1:].reset_index(drop=True)
    pd.testing.assert_frame_equal(table.features, expected, atol=0.03)
    assert "2 of 24 spectra are interpolated onto one axis." in table.notes
    assert "Points that not every spectrum covers are left out: 400.25." in table.notes


@pytest.mark.parametrize("in_order", [False, True])
def test_stacked_tables_with_different_axes(read, model, tmp_path, in_order):
    stacked = pd.concat([spectra()[:16], spectra(AXIS + 0.06)[16:]])
    stacked = stacked.sort_index(axis=1) if in_order else stacked
    table = read(stacked.assign(diagnosis=LABELS))
    pd.testing.assert_frame_equal(table.features, spectra().reset_index(drop=True), atol=0.01)
    expected = load_model(model).predict_proba(spectra())[:, 0]
    np.testing.assert_allclose(risks(model, path=tmp_path / "table.csv")[0], expected, atol=0.01)


def test_values_that_are_merely_missing_are_not_interpolated(read):
    sparse = spectra().mask(np.random.default_rng(0).random((24, 60)) < 0.3)
    features = read(sparse.assign(diagnosis=LABELS)).features
    pd.testing.assert_frame_equal(features, sparse.reset_index(drop=True))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: s[:40], "axis of 's03.csv' does not cover"),
        (lambda s: s.astype(object).mask(s.index == "420.25", "#OVER"), "'s03.csv'.*row 11"),
        (lambda s: pd.concat([s, s]), "'s03.csv'.*turns or repeats itself in line 61"),
        (lambda s: s.map("{0},{0}".format), "'s03.csv': It has 3 columns"),
        (lambda s: s.map("{},good".format), "'s03.csv': It has 3 columns"),
    ],
)
def test_a_faulty_file_is_named(folder, change, message):
    write(folder / "s03.csv", change(spectra().loc["s03"]))
    with pytest.raises(Refusal, match=message):
        read_table(options(folder))


def test_a_run_depends_on_every_file_and_on_no_place(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    (folder / "sheet.csv").rename("sheet.csv")

    def planned():
        table = {"path": "scans", "samples": "sheet.csv", "target": "state"}
        config = check_config(CONFIG | {"base": str(folder.parent), "tables": {"own": table}})
        return plan_entries(config)["default"]["own"]

    assert planned().options.paths == {"path": "scans", "samples": "sheet.csv"}
    hashes = {planned().content}
    for path in folder.parent / "sheet.csv", folder / "s07.csv":
        path.write_text(path.read_text() + "\n")
        hashes.add(planned().content)
    (folder / "s07.csv").rename(folder / "s07b.csv")
    hashes.add(planned().content)
    (folder / ".DS_Store").write_text("hidden")
    assert planned().content in hashes
    assert len(hashes) == 4


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.fzs"
    given = TableOptions(path="/home/a/scans", samples="/home/a/sheet.csv", target="state")
    save_model(F1BoostClassifier(random_state=0).fit(spectra(), LABELS), path, given)
    return path


def risks(model, **given):
    text, remarks = predict(model, {name: str(value) for name, value in given.items()}, None, None)
    return pd.read_csv(io.StringIO(text))["probability_ill"], " ".join(remarks)


def test_a_model_takes_a_folder_and_its_sheet(model, folder):
    write(folder / "s00.csv", spectra(AXIS - 0.06).loc["s00"])
    found, remarks = risks(model, path=folder, samples=folder / "sheet.csv")
    np.testing.assert_allclose(found, load_model(model).predict_proba(spectra())[:, 0], atol=0.01)
    assert "External cohort: 24 labelled rows" in remarks
    assert load_model(model).options.paths == {"path": "scans", "samples": "sheet.csv"}


@pytest.mark.parametrize("positions", [AXIS + 0.06, np.arange(540.0, 380, -1.3)])
def test_new_spectra_are_interpolated(model, tmp_path, positions):
    expected, new = load_model(model).predict_proba(spectra())[:, 0], spectra(positions)
    np.testing.assert_allclose(load_model(model).predict_proba(new)[:, 0], expected, atol=0.02)
    for layout in new, new.add_prefix("X"), new.T:
        layout.to_csv(tmp_path / "new.csv")
        found, remarks = risks(model, path=tmp_path / "new.csv")
        np.testing.assert_allclose(found, expected, atol=0.02)
        assert "interpolated" in remarks
    write(tmp_path / "one.txt", new.loc["s01"])
    np.testing.assert_allclose(risks(model, path=tmp_path / "one.txt")[0], expected[1], atol=0.02)


@pytest.mark.parametrize(
    "positions",
    [AXIS[:-1] - 0.1, AXIS + 2.5, np.delete(AXIS, range(30, 33)) + 0.1, np.arange(390, 530, 6.0)],
)
def test_an_axis_that_does_not_cover_the_models_is_refused(model, tmp_path, positions):
    spectra(positions).to_csv(tmp_path / "new.csv")
    with pytest.raises(Refusal, match="does not cover the model's"):
        risks(model, path=tmp_path / "new.csv")
    with pytest.raises(Refusal, match="does not cover the model's"):
        load_model(model).predict(spectra(positions))


def test_interpolation_agrees_with_numpy_and_spreads_no_gap_to_a_measured_point():
    rng = np.random.default_rng(0)
    measured, values = np.sort(rng.uniform(0, 9, 30)), rng.normal(size=(3, 30))
    wanted = np.linspace(9, 0, 17)
    expected = [np.interp(wanted, measured, row) for row in values]
    np.testing.assert_allclose(interpolate(values[:, ::-1], measured[::-1], wanted), expected)
    values[0, 5] = np.nan
    np.testing.assert_array_equal(interpolate(values, measured, measured), values)
