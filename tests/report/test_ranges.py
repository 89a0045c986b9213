import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp

from fuzzysift import FuzzyFeatureSelector
from fuzzysift.report.document import Figures, Table, Text
from fuzzysift.report.range_figures import means, rates
from fuzzysift.report.range_section import RANGES
from fuzzysift.report.range_wording import by_strength
from fuzzysift.report.results import Results
from fuzzysift.selection.extent import with_extents


def results_of(X, ill, covariates=(), sites=None, fdr=False):
    y, adjust = np.where(ill, "sick", "fit"), list(covariates)
    selector = FuzzyFeatureSelector(error="fdr" if fdr else "fwer")
    selector.fit(X, y, covariates=X[adjust] if adjust else None, sites=sites)
    site = None if sites is None else "centre"
    facts = {"own": True, "group": None, "site": site, "covariates": adjust}
    facts |= {"target": "state", "positive": "sick"}
    inputs = {
        "ranges": by_strength(with_extents(selector.ranges_, X)),
        "verdicts": selector.verdicts_,
        "binary": selector.binarize(X),
        "options": {"fdr": fdr},
    }
    return Results(facts, X, pd.DataFrame({"label": y} | ({"site": sites} if site else {})), inputs)


def every_kind(rows=1500):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, 6)), columns=["age", "dose", "salt", "lab", "a", "b"])
    X["smoker"], X["ward"] = 1.0 * (rng.random(rows) < 0.3), rng.choice(list("uvwx"), rows)
    X["lab"] = X["lab"].mask(rng.random(rows) < 0.2)
    X["twin"] = X["age"] + rng.normal(0, 0.6, rows)
    risk = 1.1 * X["age"] + 2.2 * (X["dose"] > 0.7) + 2 * (X["salt"].abs() < 0.3) - 3.4
    risk += 1.3 * (X["smoker"] + (X["ward"] == "v") + X["lab"].isna()) + 2 * (X["a"] * X["b"] > 0)
    return X.assign(dose=np.exp(2 * X["dose"])), rng.logistic(size=rows) < risk


def test_every_kind_of_finding_is_worded_and_drawn_once():
    results = results_of(*every_kind())
    table, *_, figures = RANGES.blocks(results)
    assert isinstance(table, Table) and isinstance(figures, Figures)
    shown = table.frame.set_index("Feature")
    assert len(shown) == sum(figure.name.startswith("feature") for figure in figures.items) == 7
    assert shown["Shape"].str.split("[ ,]").str[0].drop(["a", "b"], errors="ignore").to_dict() == {
        "age": "rises",
        "dose": "threshold",
        "salt": "window",
        "smoker": "levels",
        "ward": "levels",
        "lab": "missing",
    }
    assert shown["Range"][["smoker", "ward", "lab"]].tolist() == ["1", "v", "missing"]
    assert shown.loc["age", "Stands for"] == "twin"
    findings = RANGES.findings(results)
    assert "found in 9 of 9 features" in findings[0]
    assert "“sick” rises with age" in findings[1]
    assert "adjusted" not in " ".join(findings)


def test_adjusting_shows_the_effect_before_and_after_and_the_rows_left_out():
    X, ill = every_kind(800)
    X = X[["age", "dose", "twin"]].assign(age=X["age"].mask(X.index < 40))
    results = results_of(X, ill, ["age"], fdr=True)
    table, note, _ = RANGES.blocks(results)
    assert table.frame["Feature"].tolist() == ["dose"]
    assert {"Unadjusted odds ratio", "Adjusted odds ratio"} <= set(table.frame)
    assert isinstance(note, Text) and "40 rows with a gap in age" in note.text
    summary, first = RANGES.findings(results)
    assert "1 of 2 features, adjusted for age" in summary
    assert "corrected q" in first


def test_a_site_that_gives_the_class_away_is_named():
    X, ill = every_kind(200)
    with pytest.warns(UserWarning, match="cannot be told apart"):
        results = results_of(X, ill, sites=np.where(ill, "north", "south"))
    assert results["ranges"].empty
    assert "cannot be told apart" in RANGES.findings(results)[0]


def test_a_handful_of_rows_makes_no_headline():
    X = pd.DataFrame({"x": np.arange(400.0)})
    results = results_of(X, X["x"] >= 394)
    assert results["ranges"]["rows"].tolist() == [6]
    (finding,) = RANGES.findings(results)
    assert "handful" in finding


@pytest.mark.parametrize("size", [1, 5])
def test_the_band_covers_the_rate(size):
    rng = np.random.default_rng(0)
    units, degrees = np.arange(300) // size, rng.random((300, 1)) ** 3
    limits = [
        rates(degrees, (rng.random(300) < 0.2)[units] * 1.0, units)[1:, 0] for _ in range(200)
    ]
    assert 0.91 <= np.mean([low <= 0.2 <= high for low, high in limits]) <= 0.99


def test_the_band_of_a_mean_is_students_on_the_groups():
    values = np.random.default_rng(0).normal(size=12)
    copied = means(np.ones((36, 1)), values.repeat(3), np.arange(12).repeat(3))
    assert copied[1:, 0] == pytest.approx(ttest_1samp(values, 0).confidence_interval())


def test_a_rare_outcome_that_falls_with_a_skewed_marker_can_be_read():
    rng = np.random.default_rng(0)
    level = rng.normal(3, 2, 2000)
    X = pd.DataFrame({"receptor": np.floor(np.exp(level))})
    results = results_of(X, rng.logistic(size=len(X)) < -1.5 - 0.6 * level)
    said, found = RANGES.findings(results)[1], results["ranges"].iloc[0]
    assert "falls as receptor rises" in said and "Where receptor is up to" in said
    assert f"against {found.rate_outside:.1%} elsewhere" in said
    table, *_, figures = RANGES.blocks(results)
    assert table.frame["Rate outside"].iloc[0] == f"{found.rate_outside:.1%}"
    assert all(f">{tick}<" in figures.items[0].svg for tick in (0, 1, 10, 100))


def test_equal_rates_beside_an_adjusted_effect_are_explained():
    rng = np.random.default_rng(0)
    male = 1.0 * (rng.random(1500) < 0.5)
    X = pd.DataFrame({"male": male, "age": rng.normal(size=1500) - 0.6 * male})
    results = results_of(X, rng.logistic(size=1500) < 2 * X["age"] + 1.2 * male, ["age"])
    plain = results["ranges"]["effect_unadjusted"].iloc[0]
    assert plain < 1.3 and f"; {plain:.2f} before adjusting;" in RANGES.findings(results)[1]
