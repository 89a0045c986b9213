import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter1d

from fuzzysift.core.design import Design
from fuzzysift.core.outcome import Number, Survival, read_outcome
from fuzzysift.selection.bands import find_bands
from fuzzysift.selection.windows import Windows

AXIS, WHOLE = np.arange(1200, 1000, -1.0), [slice(0, 200)]
PATIENTS = np.repeat(np.arange(60), 2)
ILL = PATIENTS % 2


def noise(seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(60, 200))[PATIENTS] + rng.normal(size=(120, 200)) / 2
    return gaussian_filter1d(values, 3, mode="wrap") * 3


def band(centre, heights):
    return np.outer(heights, np.exp(-(((AXIS - centre) / 5) ** 2) / 2))


def search(spectra, outcome=ILL, parts=WHOLE, **design):
    outcome = read_outcome(outcome, "classes")
    return find_bands({"none": spectra}, AXIS, parts, outcome, Design(PATIENTS, **design)).table


def test_planted_bands_with_their_limits_direction_and_size():
    table = search(noise() + band(1150, 4 * ILL) - band(1050, 2.5 * ILL))
    assert table["favours"].tolist() == [1, 0] and (table["p_value"] < 0.01).all()
    np.testing.assert_allclose(table["peak"], [1150, 1050], atol=3)
    np.testing.assert_allclose(table[["start", "stop"]], [[1142, 1158], [1043, 1057]], atol=4)
    assert (table["effect_low"] < [4, 2.5]).all() and (table["effect_high"] > [4, 2.5]).all()


def test_where_everything_differs_the_valleys_divide_it():
    table = search(noise() + (2.6 + 1.6 * np.cos(2 * np.pi * (AXIS - 1150) / 100)) * ILL[:, None])
    np.testing.assert_allclose(sorted(table["peak"]), [1050, 1150], atol=20)
    assert table["start"].max() > table["stop"].min()


def test_a_band_of_one_class_has_no_echo_in_the_others():
    classes = PATIENTS % 3
    table = search(
        noise() + band(1150, 9 * (classes == 2)) - band(1050, 9 * (classes == 0)), classes
    )
    assert sorted(zip(table["favours"], table["direction"], strict=True)) == [
        (0, "lower"),
        (2, "higher"),
    ]


@pytest.mark.parametrize("kind", ["number", "survival"])
def test_numbers_and_survival(kind):
    rng = np.random.default_rng(1)
    score, luck = rng.normal(size=60)[PATIENTS], rng.exponential(size=60)[PATIENTS]
    outcome = (
        Number(-np.exp(2 * score))
        if kind == "number"
        else Survival(PATIENTS % 5 > 0, luck * np.exp(-3 * score))
    )
    (found,) = search(noise() + band(1100, 2 * score), outcome).itertuples()
    assert found.start < 1100 < found.stop
    assert (found.favours, found.effect > (kind == "survival")) == {
        "number": ("lower", False),
        "survival": ("higher risk", True),
    }[kind]


def test_a_band_that_a_covariate_or_site_explains_is_none():
    site = np.where(PATIENTS < 8, 1 - ILL, ILL)
    spectra = noise() + band(1100, 6 * site)
    assert len(search(spectra)) == 1
    assert search(spectra, sites=site).empty
    assert search(spectra, covariates=pd.DataFrame({"site": site})).empty


def test_gaps_in_the_axis_and_in_the_spectra():
    parts, spectra = (
        [slice(0, 100), slice(100, 101), slice(101, 200)],
        noise() + band(1100, 4 * ILL),
    )
    weights = Windows.over(parts).weights.toarray()
    assert not (weights[:, :100].any(axis=1) & weights[:, 100:].any(axis=1)).any()
    spectra[:5, 90:110], spectra[:, 7], spectra[:, 20] = np.nan, np.nan, 1.0
    table = search(spectra, parts=parts)
    assert len(table) == 3 and table.notna().all(axis=None)


def test_every_recipe_is_paid_for_and_false_bands_are_rare():
    outcome, design = read_outcome(ILL, "classes"), Design(PATIENTS)
    runs = [
        find_bands(
            {str(k): noise(10 * seed + k) for k in range(count)}, AXIS, WHOLE, outcome, design
        )
        for seed, count in enumerate([1] + [4] * 15)
    ]
    assert runs[1].critical > runs[0].critical + 0.2
    assert sum(len(run.table) > 0 for run in runs) <= 2
