import numpy as np
import pandas as pd
import pytest

from fuzzysift import FuzzyFeatureSelector
from fuzzysift.core.amounts import autoscaled
from fuzzysift.evaluation.profiles import group_profile
from fuzzysift.report.band_section import BANDS, beside_spectrum
from fuzzysift.report.document import Figures, Table
from fuzzysift.report.omics_section import OMICS
from fuzzysift.report.range_section import RANGES
from fuzzysift.report.results import Results
from fuzzysift.selection.extent import with_extents
from fuzzysift.stages import artifacts
from fuzzysift.stages.clean import clean
from fuzzysift.stages.dataset import Dataset
from fuzzysift.stages.job import Job
from fuzzysift.stages.profile import profile

AXIS = np.arange(1800, 1600, -2)
LABELS = np.tile(["healthy", "ill"], 40)


@pytest.fixture
def results_of(tmp_path):
    """Clean and profile a table, and find its ranges."""

    def run(table, **options):
        table.to_csv(tmp_path / "t.csv", index=False)
        options |= {"path": str(tmp_path / "t.csv"), "target": "y"}
        params = {"name": "t", "options": options, "folds": 5, "content": "", "seed": 0}
        cleaned, made = (
            {name: str(tmp_path / f"{name}.parquet") for name in names}
            for names in (("features", "published", "rows"), ("profile", "bands", "components"))
        )
        clean(Job({}, cleaned, params, 1, ""))
        profile(job := Job(cleaned, made, params, 1, ""))
        data = Dataset(job)
        selector = FuzzyFeatureSelector(outcome=data.outcome.kind).fit(data.features, data.outcome)
        inputs = {
            "options": options,
            "ranges": with_extents(selector.ranges_, data.features),
            "verdicts": selector.verdicts_,
            "binary": selector.binarize(data.features),
            "explanation": pd.DataFrame({"feature": data.features.columns, "importance": 1.0}),
        }
        for name, path in made.items():
            inputs |= {name: artifacts.read(path), f"{name}_facts": artifacts.facts(path)}
        return Results(data.facts, data.features, data.rows, inputs)

    return run


def spectra(height):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(80, 100)) + rng.normal(0, 40, (80, 1)) * AXIS / 1700
    values += height * np.outer(LABELS == "ill", np.exp(-(((AXIS - 1700) / 8) ** 2)))
    return pd.DataFrame(values, columns=AXIS).assign(y=LABELS)


def test_a_band_under_a_background_replaces_the_ranges(results_of):
    results = results_of(spectra(3))
    summary, band = BANDS.findings(results)
    assert "after baseline correction, 1 band goes with y" in summary
    assert "peak at 1700, the signal is higher in “ill”" in band
    names = [f.name for b in BANDS.blocks(results) if isinstance(b, Figures) for f in b.items]
    assert names == ["spectra", "score-plot"] and not OMICS.blocks(results)
    assert "asymmetric least squares" in " ".join(BANDS.methods(results))
    assert not beside_spectrum(RANGES).findings(results)
    results.inputs["bands"] = pd.concat([results["bands"]] * 2, ignore_index=True)
    assert "may only mirror" in BANDS.findings(results)[0] and "mirror" not in summary


@pytest.mark.parametrize("kind", ["number", "survival"])
def test_bands_of_other_outcomes_are_worded_and_drawn(results_of, kind):
    sizes = np.random.default_rng(1).lognormal(3 - 2 * (LABELS == "ill"), 0.5)
    if kind == "number":
        results, words = results_of(spectra(4).assign(y=sizes)), "lower y (difference in means -"
    else:
        table = spectra(4).assign(y=1 * (np.arange(80) % 5 > 0), months=sizes)
        results, words = results_of(table, time="months"), "higher risk (hazard ratio"
    assert f"a higher signal goes with {words}" in BANDS.findings(results)[1]
    assert ">1700<" in BANDS.blocks(results)[1].items[0].svg


def test_a_named_recipe_is_the_only_one_and_other_features_keep_their_ranges(results_of):
    results = results_of(spectra(3).assign(age=np.arange(80) * 7 % 23), recipe="none")
    assert "stands out from what chance would give, as measured" in BANDS.findings(results)[0]
    (finding,) = beside_spectrum(RANGES).findings(results)
    assert finding.startswith("Apart from the spectrum, nothing is relevant")


def test_classes_from_separate_batches_give_no_verdict(results_of):
    results = results_of(spectra(3).assign(batch=np.arange(80) % 4), site="batch")
    assert results["bands"].empty and BANDS.findings(results)[0].startswith("No band could be")


def test_the_volcano_plot_has_fold_changes(results_of):
    values = np.random.default_rng(0).lognormal(0, 0.7, (80, 60))
    values[LABELS == "ill", 7] *= 4
    results = results_of(pd.DataFrame(values).add_prefix("acid ").assign(y=LABELS), positive="ill")
    figures, table = OMICS.blocks(results)
    assert isinstance(table, Table) and "acid 7" in figures.items[0].svg
    logs = np.log2(values[:, 7])
    best = table.frame.iloc[0]
    assert best["log2_fold_change"] == pytest.approx(logs[1::2].mean() - logs[::2].mean())
    assert best["relevant"] and not BANDS.blocks(results)


def test_a_difference_has_welchs_error_over_patients():
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)))
    groups, units = pd.Categorical(np.repeat(["a", "b"], [32, 48])), np.arange(80) // 4
    means = values.groupby(units).mean()
    found = group_profile(values, groups, units, np.zeros((1, 3)))[:3]
    np.testing.assert_allclose(found["difference"], means[:8].mean() - means[8:].mean())
    np.testing.assert_allclose(found["error"], np.hypot(means[:8].sem(), means[8:].sem()))


def test_autoscaling_learns_from_training_rows_alone():
    table, train = pd.DataFrame(np.random.default_rng(0).lognormal(size=(90, 5))), np.arange(80)
    table.iloc[80:] *= [0, -1, 1e-6, 1e6, np.nan]
    logs = np.log(table[:80])
    np.testing.assert_allclose(autoscaled(table, train)[:80], logs / logs.std())
