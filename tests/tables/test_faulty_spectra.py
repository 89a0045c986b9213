import io

import numpy as np
import pandas as pd
import pytest

from fuzzysift import F1BoostClassifier, save_model
from fuzzysift.commands.predict import predict
from fuzzysift.tables.faulty_spectra import Shapes, recording_faults
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.preprocessing import Preprocessing

POINTS = np.arange(600, 900, 2)


def spectra(seed, rows=80):
    """Their heights vary so much that a reversed one has no unusual value at any point."""
    rng = np.random.default_rng(seed)
    peaks = np.exp(-(((POINTS - np.array([[640], [700], [830]])) / 15) ** 2))
    heights = rng.normal([3, 1, 2], 0.2, (rows, 3)) + np.outer(np.arange(rows) % 2, [0, 0.5, 0])
    values = heights @ peaks + rng.uniform(0, 50, (rows, 1)) + rng.normal(0, 0.02, (rows, 150))
    return pd.DataFrame(values.round(4), columns=POINTS.astype(str))


def spoilt(table):
    table = table.copy()
    table.iloc[0] = table.iloc[0].clip(upper=table.iloc[0].max() - 1)
    table.iloc[1] = 20.0
    table.iloc[2:5] = table.iloc[2:5].to_numpy()[:, ::-1]
    return table


def labelled(table):
    return table.assign(diagnosis=np.where(np.arange(len(table)) % 2, "ill", "well"))


def test_faulty_training_spectra_are_named(read):
    assert not [note for note in read(labelled(spectra(0))).notes if "spectra" in note]
    table = read(labelled(spoilt(spectra(0))))
    flat, saturated, outlying = (note for note in table.notes if "of 80 spectra" in note)
    assert "is flat" in flat and flat.endswith("row 3.")
    assert "is saturated" in saturated and saturated.endswith("row 2.")
    assert "are outlying" in outlying and "rows 4, 5, 6." in outlying
    assert len(table.features) == 80


@pytest.mark.parametrize("steps", [{}, {"savgol": 7, "derivative": 1}])
def test_predict_flags_faulty_spectra(tmp_path, steps):
    options = TableOptions(path="t.csv", target="diagnosis", **steps)
    features = Preprocessing.of(options).apply(spectra(0))
    estimator = F1BoostClassifier(random_state=0).fit(features, labelled(features).diagnosis)
    save_model(estimator, tmp_path / "m.fzs", options, training_features=features)
    spoilt(spectra(1)).to_csv(tmp_path / "new.csv", index=False)
    text, remarks = predict(tmp_path / "m.fzs", {"path": str(tmp_path / "new.csv")}, None, None)
    faults = pd.read_csv(io.StringIO(text)).unusual.str.extract(r"the spectrum is (\w+)")[0]
    assert faults.dropna().tolist() == ["saturated", "flat", *["outlying"] * 3]
    assert "because of 'outlying spectra'" in " ".join(remarks)


def test_a_top_that_is_level_by_rounding_is_not_saturated():
    widths = np.geomspace(3, 300, 200)[:, None]
    peaks = np.exp(-(((POINTS - 741) / widths) ** 2))
    for digits in 1, 2, 3:
        assert not recording_faults(peaks.round(digits)).any()
    assert (recording_faults(peaks[60:180].clip(max=0.9).round(5)) == "saturated").all()


def test_neither_a_small_class_nor_a_gap_nor_a_spike_is_outlying():
    table = pd.concat([spectra(0), spectra(1).iloc[:10].set_axis(POINTS[::-1].astype(str), axis=1)])
    table.iloc[5, 40:42] = np.nan
    assert not Shapes.learn(table, np.arange(90))[1].any()
    fine = pd.DataFrame(np.repeat(spectra(0).to_numpy(), 5, axis=1)).rename(columns=str)
    fine.iloc[3, 400] += 100
    assert not Shapes.learn(fine, np.arange(80))[1].any()
