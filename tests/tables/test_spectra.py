import numpy as np
import pandas as pd
import pytest
from chemotools.scatter import StandardNormalVariate
from pydantic import ValidationError

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.spectra import axis, axis_columns, stretches

AXIS = np.arange(1800, 1740, -2.0)


@pytest.fixture
def spectra(clinic):
    values = np.random.default_rng(0).normal(size=(60, 30))
    return clinic[["diagnosis", "c.r.p"]].join(pd.DataFrame(values, columns=AXIS.astype(str)))


def test_axis():
    assert axis(AXIS).tolist() == AXIS.tolist()
    assert axis([f"{n},5 nm" for n in range(8)])[-1] == 7.5
    for names in [*AXIS, "age"], [*AXIS, 1790], [1, 2], [f"V{n}" for n in range(9)]:
        assert axis(names) is None


@pytest.mark.parametrize(
    ("form", "positions"),
    [
        ("X{}", 1801.264 - 1.929 * np.arange(40)),
        ("wn_{}", 1801.264 - 1.929 * np.arange(40)),
        ("X{}", np.arange(400, 440)),
        ("X{}", 0.02 + 0.04 * np.arange(40)),
        ("abs{}", np.arange(400, 480, 2)),
        ("Wavelength {} nm", np.arange(40)),
        ("X{}.cm.1", np.arange(40)),
        ("ppm_{}", np.arange(-4, 36) / 10),
    ],
)
def test_an_axis_whose_names_start_with_letters(form, positions):
    names = [form.format(position) for position in positions.round(3)]
    np.testing.assert_allclose(axis(names), positions)
    assert axis_columns(["age", "V1", *names, "CD4"]) == names


@pytest.mark.parametrize(
    "names",
    [
        *(
            [f"{prefix}{n}" for n in range(1, 150)]
            for prefix in ("V", "M", "X", "gene", "f_", "p-")
        ),
        [f"gene{n}" for n in range(1000, 1100)],
        [f"ENSG{n:011}" for n in (3, 5, 419, 457, 460, 938, 971, 1036, 1084, 1167)],
        [f"Q{part}.{n}" for part in (1, 2, 3) for n in range(1, 10)],
        [f"mz{m}" for m in (101.02, 104.1, 104.37, 132.5, 133.1, 180.06, 181.7, 255.2, 301.4)],
    ],
)
def test_numbered_columns_are_no_axis(names):
    assert axis_columns(names) == []


def test_one_spectrum_per_column(read, spectra):
    turned = spectra.set_axis([f"s{n}" for n in range(60)]).T.to_csv(index_label="sample")
    table = read("A title\n" + turned, transposed=True)
    pd.testing.assert_frame_equal(table.features, read(spectra).features)
    assert table.labels.tolist() == spectra.diagnosis.tolist()
    for text in turned, "A title\n" + turned:
        pd.testing.assert_frame_equal(read(text).features, table.features)
    with pytest.raises(Refusal, match="'diagnosis'"):
        read(turned, transposed=False)


def test_snv_changes_the_spectrum_alone(read, spectra):
    features = read(spectra, snv=True).features
    expected = StandardNormalVariate().fit_transform(spectra.iloc[:, 2:].to_numpy())
    np.testing.assert_allclose(features.iloc[:, 1:], expected)
    assert features["c.r.p"].equals(spectra["c.r.p"])


def test_the_derivative_is_per_unit_of_a_falling_axis(read, spectra):
    scale = np.random.default_rng(1).random((60, 1))
    spectra.iloc[:, 2:] = scale * (AXIS - 1700) ** 2
    features = read(spectra, savgol=7, derivative=1).features
    np.testing.assert_allclose(features.iloc[:, 1:], 2 * scale * (AXIS - 1700))


def test_preprocessing_refusals(read, spectra, clinic):
    with pytest.raises(Refusal, match="needs spectra"):
        read(clinic, snv=True)
    with pytest.raises(Refusal, match="wider"):
        read(spectra, savgol=31)
    spectra.iloc[3, 2:] = 1.0
    with pytest.raises(Refusal, match="number 5 is flat"):
        read(spectra, snv=True)
    spectra.iloc[3, 2] = np.nan
    with pytest.raises(Refusal, match="number 5 has no value at 1800"):
        read(spectra, savgol=5)


@pytest.mark.parametrize(
    "bad", [{"savgol": 4}, {"derivative": 1}, {"savgol": 5, "derivative": 3}, {"taget": "y"}]
)
def test_bad_options(bad):
    with pytest.raises(ValidationError):
        TableOptions(path="t.csv", target="y", **bad)


@pytest.mark.parametrize("cut", [range(10, 20), [15], range(3, 9)])
def test_the_filter_never_crosses_a_gap_in_the_axis(read, spectra, cut):
    scale = np.random.default_rng(1).random((60, 1))
    # The sides of the gap lie far apart, and each is a parabola, which the filter keeps.
    spectra.iloc[:, 2:] = scale * (AXIS - 1700) ** 2 + 1000 * (np.arange(30) > cut[0])
    table = read(spectra, savgol=7, derivative=1, ignore=list(AXIS[cut].astype(str)))
    expected = 2 * scale * (np.delete(AXIS, cut) - 1700)
    np.testing.assert_allclose(table.features.iloc[:, 1:], expected, atol=1e-6)
    assert f"a gap after {AXIS[cut[0] - 1]}" in " ".join(table.notes)


def test_uneven_and_rounded_axes_have_no_gaps():
    for positions in 1e7 / np.arange(400, 2500), np.round(np.arange(200) * 1.2):
        assert len(stretches(positions)) == 1
