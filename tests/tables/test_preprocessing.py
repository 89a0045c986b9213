import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from fuzzysift import F1BoostClassifier
from fuzzysift.core.errors import Refusal
from fuzzysift.model_archive import load_model, save_model
from fuzzysift.stages import artifacts
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.preprocessing import Preprocessing, spectrum_columns

AXIS = np.arange(600, 1000, 2.0)
PEAK = np.exp(-(((AXIS - 800) / 8) ** 2))


@pytest.fixture
def spectra(clinic):
    rng = np.random.default_rng(0)
    values = rng.uniform(5, 50, (60, 1)) * AXIS / 1000 + 3 * PEAK + rng.normal(0, 0.02, (60, 200))
    return clinic[["diagnosis"]].join(pd.DataFrame(values, columns=AXIS.astype(str)))


@pytest.fixture
def amounts(clinic):
    values = np.random.default_rng(0).lognormal(size=(60, 12))
    return clinic[["diagnosis", "âge {years}"]].join(pd.DataFrame(values).add_prefix("acid "))


def test_stray_spikes_are_removed_and_nothing_else(read, spectra, tmp_path):
    clean = read(spectra)
    assert clean.features.attrs["recipe"] == "none"
    np.testing.assert_allclose(clean.features, spectra.iloc[:, 1:])
    for row, column in (3, 20), (17, 150), (17, 151), (40, 66):
        spectra.iloc[row, column] += 30
    table = read(spectra)
    assert "cosmic rays" in " ".join(table.notes)
    changes = (table.features - clean.features).abs().to_numpy()
    assert changes.max() < 0.3 and np.count_nonzero(changes) <= 10
    fitted, path = F1BoostClassifier().fit(table.features, table.labels), tmp_path / "m.fzs"
    artifacts.write(table.features, tmp_path / "features.parquet")
    stored = artifacts.read(tmp_path / "features.parquet")
    save_model(fitted, path, TableOptions(path="t.csv", target="y"), training_features=stored)
    np.testing.assert_allclose(load_model(path).prepare(spectra), table.features)
    for asked in {"recipe": "none"}, {"savgol": 3}:
        assert read(spectra, **asked).features.iloc[3, 19] > clean.features.iloc[3, 19] + 29


def test_a_narrow_peak_that_recurs_is_no_spike(read, spectra):
    spectra.iloc[:4, 50] += 30
    np.testing.assert_allclose(read(spectra).features, spectra.iloc[:, 1:])


def test_the_baseline_goes_and_the_peak_stays(read, spectra):
    features = read(spectra, recipe="baseline").features.to_numpy()
    assert np.abs(features[:, PEAK < 1e-9]).mean() < 0.06 and features[:, 100].min() > 2.5


@pytest.mark.parametrize("recipe", ["despike,baseline,snv", "dilution,log"])
def test_a_row_is_treated_the_same_among_any_others(spectra, recipe):
    apply = Preprocessing.of(TableOptions(path="t.csv", target="y", recipe=recipe)).apply
    np.testing.assert_allclose(apply(spectra[7:9]).iloc[:, 1:], apply(spectra).iloc[7:9, 1:])


def test_dilution_and_logs_spare_covariates_and_travel_with_the_model(read, amounts, tmp_path):
    asked = {"recipe": "log + dilution", "adjust": ["âge {years}"]}
    table = read(amounts, **asked)
    logs = np.log2(amounts.iloc[:, 2:])
    np.testing.assert_allclose(table.features.iloc[:, 1:], logs.sub(logs.mean(axis=1), axis=0))
    np.testing.assert_array_equal(table.features.iloc[:, 0], amounts.iloc[:, 1])
    fitted = F1BoostClassifier().fit(table.features, table.labels)
    save_model(fitted, tmp_path / "m.fzs", TableOptions(path="t.csv", target="y", **asked))
    amounts.iloc[:, 2:] *= 7
    np.testing.assert_allclose(load_model(tmp_path / "m.fzs").prepare(amounts), table.features)


def test_logs_need_amounts(read, amounts):
    amounts.iloc[3, 4] = 0
    with pytest.raises(Refusal, match="0 that number 5 has at acid 2"):
        read(amounts, recipe="log")
    assert read(amounts, recipe="log1p").features.iloc[3, 3] == 0
    amounts.iloc[3, 4] = -0.5
    with pytest.raises(Refusal, match="number 5 is negative at acid 2"):
        read(amounts, recipe="log1p")
    with pytest.raises(Refusal, match="needs spectra"):
        read(amounts, recipe="baseline")


def test_cropping_comes_before_scaling(read, spectra):
    features = read(spectra, crop=["700-600", "900 to 920"], snv=True).features
    assert list(features) == [str(x) for x in AXIS if x <= 700 or 900 <= x <= 920]
    np.testing.assert_allclose(features.std(axis=1, ddof=0), 1)
    with pytest.raises(Refusal, match=r"holds 0 points.*600.0 to 998.0"):
        read(spectra, crop=["1200-1300"])


@pytest.mark.parametrize(
    "bad", [{"recipe": "msc"}, {"recipe": "none,snv"}, {"recipe": "snv,log"}, {"crop": ["900"]}]
)
def test_bad_options(bad):
    with pytest.raises(ValidationError):
        TableOptions(path="t.csv", target="y", **bad)


def test_numbered_columns_are_a_spectrum_only_if_smooth():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 40))).rename(columns=str)
    assert not spectrum_columns(noise)
    assert spectrum_columns(noise.cumsum(axis=1)) == list(noise)
