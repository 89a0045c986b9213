import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import savgol_filter

from fuzzysift import F1BoostClassifier, load_model, save_model
from fuzzysift.core.errors import Refusal
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.preprocessing import Preprocessing

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(120, 10)), columns=[str(n) for n in range(900, 800, -10)])
    X["site"] = rng.choice(["Liver", "Lung"], 120)
    return X, np.where(X["900"] + (X["site"] == "Lung") * 2 > 1, "ill", "well")


@pytest.fixture(scope="module")
def fitted(rows):
    return F1BoostClassifier(random_state=0).fit(*rows)


@pytest.fixture
def path(fitted, tmp_path):
    save_model(fitted, tmp_path / "model.fzs")
    return tmp_path / "model.fzs"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, change(name, content))


def test_a_loaded_model_predicts_the_same_and_saves_the_same(rows, fitted, path, tmp_path):
    model = load_model(path)
    np.testing.assert_array_equal(model.predict_proba(rows[0]), fitted.predict_proba(rows[0]))
    assert model.predict(rows[0]).tolist() == fitted.predict(rows[0]).tolist()
    save_model(model.classifier, tmp_path / "again.fzs")
    assert (tmp_path / "again.fzs").read_bytes() == path.read_bytes()


def test_columns_and_levels_are_matched_by_name(rows, fitted, path):
    X, model = rows[0], load_model(path)
    other = X.assign(site=X.site.str.upper(), extra="x").iloc[:, ::-1]
    other = other.rename(columns={"site": " Site", "900": 900.0})
    np.testing.assert_array_equal(model.predict_proba(other), fitted.predict_proba(X))
    np.testing.assert_array_equal(
        model.predict_proba(X.assign(site="Bone")), model.predict_proba(X.assign(site=None))
    )
    with pytest.raises(Refusal, match="'890', 'site'"):
        model.predict(X.drop(columns=["890", "site"]))
    with pytest.raises(Refusal, match="'890' should hold numbers"):
        model.predict(X.assign(**{"890": "<1"}))


def test_a_model_of_an_array_with_integer_labels(rows, tmp_path):
    X, y = rows[0].iloc[:, :3].to_numpy(), (rows[1] == "ill").astype(int)
    fitted = F1BoostClassifier(random_state=0).fit(X, y)
    save_model(fitted, tmp_path / "m.fzs")
    np.testing.assert_array_equal(load_model(tmp_path / "m.fzs").predict(X), fitted.predict(X))


def test_preprocessing_and_training_rows_are_saved(rows, tmp_path):
    X, y = rows
    options = TableOptions(path="/private/t.csv", target="y", snv=True, savgol=5, derivative=1)
    prepared = Preprocessing.of(options).apply(X)
    fitted = F1BoostClassifier(random_state=0).fit(prepared[:100], y[:100])
    save_model(fitted, tmp_path / "m.fzs", options, "ill", prepared[:100])
    model = load_model(tmp_path / "m.fzs")
    np.testing.assert_allclose(model.predict_proba(X), fitted.predict_proba(prepared))
    assert model.was_trained_on(model.prepare(X[98:102])).tolist() == [True, True, False, False]
    assert model.positive == "ill"
    assert b"private" not in (tmp_path / "m.fzs").read_bytes()


def test_damage_is_refused_or_harmless(rows, fitted, path):
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    for cut in 0, 10, len(whole) // 2, len(whole) - 1:
        path.write_bytes(whole[:cut])
        with pytest.raises(Refusal, match="damaged"):
            load_model(path)
    for position in rng.integers(len(whole), size=100):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 255]) + whole[position + 1 :])
        try:
            model = load_model(path)
        except Refusal:
            continue
        np.testing.assert_array_equal(model.predict_proba(rows[0]), fitted.predict_proba(rows[0]))


@pytest.mark.parametrize("array", [np.array([{}], dtype=object), np.array([10**9])])
def test_pickled_and_misshapen_arrays_are_refused(path, array):
    np.save(buffer := io.BytesIO(), array)
    rewrite(path, lambda name, content: buffer.getvalue() if name.endswith("npy") else content)
    with pytest.raises(Refusal, match="damaged"):
        load_model(path)


def test_a_newer_format_is_refused(path):
    newer = json.dumps({"format": "fuzzysift-model", "version": 3})
    rewrite(path, lambda name, content: newer if name == "model.json" else content)
    with pytest.raises(Refusal, match=r"newer.*Upgrade"):
        load_model(path)


def test_a_model_of_format_1_still_predicts_the_same():
    expected = pd.read_csv(FIXTURES / "format-1-rows.csv")
    model = load_model(FIXTURES / "format-1.fzs")
    probabilities = expected[[f"probability_{label}" for label in model.classes_]]
    np.testing.assert_allclose(model.predict_proba(expected), probabilities, atol=1e-5)


def test_only_a_model_of_format_1_filters_across_gaps(rows, tmp_path):
    X = rows[0].rename(columns={"900": "1000", "890": "990", "880": "980"})
    options, path = TableOptions(path="t.csv", target="y", savgol=5), tmp_path / "m.fzs"
    save_model(F1BoostClassifier(random_state=0).fit(X, rows[1]), path, options)
    np.testing.assert_allclose(load_model(path).prepare(X).iloc[:, :3], X.iloc[:, :3])
    rewrite(path, lambda name, content: content.replace(b'"version": 2', b'"version": 1'))
    across = savgol_filter(X.iloc[:, :10], 5, 2, axis=1)
    np.testing.assert_allclose(load_model(path).prepare(X).iloc[:, :10], across)
