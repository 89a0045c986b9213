"""Ranges in words."""

from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.core.adjustment import varying_rows
from fuzzysift.report import wording
from fuzzysift.report.estimates import amount, percent
from fuzzysift.report.results import Results
from fuzzysift.selection.extent import plain_number
from fuzzysift.selection.ranges import DIRECTIONS
from fuzzysift.tables.spectra import axis_columns, runs_of

FEATURES_IN_FINDINGS = 3
# With fewer rows or groups on one side, a range is listed but makes no headline.
HEADLINE_ROWS, HEADLINE_GROUPS = 10, 5
EFFECTS = {"classes": "odds ratios", "number": "differences in means", "survival": "hazard ratios"}
RATES = {"classes": "rate", "number": "mean", "survival": "risk"}
UNVARYING = {
    "classes": "holds only one class",
    "number": "has only one value",
    "survival": "has no events to compare",
}


def by_strength(ranges: pd.DataFrame) -> pd.DataFrame:
    """The surest first. Strong ranges all reach the smallest p-value, so z breaks the tie."""
    # A pair's p-value has no such floor, and would otherwise always lead.
    floor = ranges["p_value"][ranges["kind"] != "together"].min()
    return ranges.iloc[np.lexsort((-ranges["z"], np.fmax(ranges["p_value"], floor)))]


def condition(found: Any) -> str:
    """Which rows a range holds, for a row of the workflow's table of ranges."""
    own = f"{found.feature} is {found.extent}"
    paired = found.kind == "together"
    return f"{own} and {found.partner} is {found.partner_extent}" if paired else own


def rises(found: Any, kind: str) -> bool:
    """For a trend: whether the favoured class, or else the number or the risk, rises with it."""
    return bool(found.open_above) == (kind == "classes" or found.favours == DIRECTIONS[kind][1])


def shape(found: Any, kind: str = "classes") -> str:
    """A range's kind, with the 95% interval of each sharp edge."""
    if found.kind == "trend":
        return "rises with it" if rises(found, kind) else "falls with it"
    limits = (found.low_from, found.low_to), (found.high_from, found.high_to)
    edges = [_between(*each) for each in limits if not np.isnan(each[0])]
    if edges:
        whose = "edge" if len(edges) == 1 else "edges"
        return f"{found.kind}, with its {whose} within {' and '.join(edges)}"
    return "window with soft edges" if found.kind == "window" else found.kind


def _between(low: float, high: float) -> str:
    """With enough digits to tell the two apart."""
    digits = max(3, 2 + int(np.log10(max(abs(low), abs(high)) / (high - low) + 1)))
    return f"{plain_number(low, digits)} to {plain_number(high, digits)}"


def ratio(value: float) -> str:
    return "–" if np.isnan(value) else f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def effect(value: float, kind: str) -> str:
    return amount(value, "+") if kind == "number" else ratio(value)


def with_interval(found: Any, kind: str = "classes") -> str:
    if np.isnan(found.effect):
        return "–"
    if np.isnan(found.effect_low):
        return effect(found.effect, kind)
    values = found.effect, found.effect_low, found.effect_high
    return "{} ({} to {})".format(*(effect(value, kind) for value in values))


def rate(value: float, kind: str) -> str:
    return amount(value) if kind == "number" else "unknown" if np.isnan(value) else percent(value)


def uses_fdr(results: Results) -> bool:
    return bool(results.inputs.get("options", {}).get("fdr"))


def adjusted_for(results: Results) -> list[str]:
    site = results.facts.get("site")
    return [*results.facts.get("covariates", []), *([site] if site else [])]


def without_repeats(ranges: pd.DataFrame) -> pd.DataFrame:
    """Each cluster's leader speaks for it, and one row for a pair. `ranges` is in order."""
    paired = ranges["kind"] == "together"
    ends = [frozenset(each) for each in zip(ranges["feature"], ranges["partner"], strict=True)]
    repeated = paired & pd.Series(ends, ranges.index, dtype=object).duplicated()
    return ranges[(paired | (ranges["feature"] == ranges["cluster"])) & ~repeated]


def followers(ranges: pd.DataFrame) -> dict[str, list[str]]:
    """By leader, the other features of its cluster."""
    others = ranges[ranges["feature"] != ranges["cluster"]].drop_duplicates("feature")
    return {str(leader): list(rows["feature"]) for leader, rows in others.groupby("cluster")}


def range_findings(results: Results) -> list[str]:
    """How many features matter, then the best range of the leading ones."""
    ranges, covariates = results["ranges"], results.facts.get("covariates", [])
    if not comparable_rows(results).any():
        return [
            f"No range could be tested: each {results.facts['site']} {UNVARYING[results.kind]}, so "
            "site and outcome cannot be told apart."
        ]
    adjusted = adjusted_for(results)
    given = f", adjusted for {wording.listing(adjusted)}" if adjusted else ""
    if ranges.empty:
        units = results.rows["group"].nunique() if "group" in results.rows else len(results.rows)
        evidence = wording.count(units, "group" if "group" in results.rows else "row")
        return [
            "Nothing is relevant: no range of any feature stands out from what chance would "
            f"give{given}. An effect too weak to show in {evidence} is not ruled out."
        ]
    relevant, total = ranges["feature"].nunique(), results.features.shape[1] - len(covariates)
    opening = "Everything is relevant: a" if relevant == total else "A"
    summary = f"{opening} relevant range was found in {relevant:,} of {total:,} features{given}."
    if uses_fdr(results):
        summary += " Up to 5% of such findings are expected to be false."
    spectrum = pd.Index(axis_columns(results.features.select_dtypes("number").columns))
    bands = runs_of(spectrum.isin(ranges["feature"]))
    band_of = {name: spectrum[start] for start, stop in bands for name in spectrum[start:stop]}
    if len(bands):
        spans = [" to ".join(dict.fromkeys(spectrum[[start, stop - 1]])) for start, stop in bands]
        options = results.inputs.get("options", {})
        treated = " Values are after preprocessing." * any(map(options.get, ("snv", "savgol")))
        summary += f" On the spectrum they lie at {wording.listing(spans, most=4)}.{treated}"
    leading = without_repeats(ranges)
    leading = leading[[_is_headline(found, results) for found in leading.itertuples()]]
    # A band's points say the same thing, so its best one speaks for it.
    leading = leading[~leading["feature"].map(lambda name: band_of.get(name, name)).duplicated()]
    if leading.empty:
        return [f"{summary} Each rests on a handful of rows, so see the table."]
    alike = {} if len(bands) else followers(ranges)
    return [
        f"{summary} These are associations, and their {EFFECTS[results.kind]} are corrected for "
        "the search.",
        *(
            _sentence(found, results, found.feature in band_of, alike.get(found.feature, []))
            for found in leading.head(FEATURES_IN_FINDINGS).itertuples()
        ),
    ]


def _is_headline(found: Any, results: Results) -> bool:
    known = results.features[found.feature].notna() | (found.kind == "missing")
    groups = results.rows["group"].nunique() if "group" in results.rows else 0
    enough_groups = found.groups >= min(HEADLINE_GROUPS, groups // 2)
    return bool(min(found.rows, known.sum() - found.rows) >= HEADLINE_ROWS and enough_groups)


def _sentence(found: Any, results: Results, on_spectrum: bool, alike: list[str]) -> str:
    at, kind = "the value at " * on_spectrum, results.kind
    strength = wording.p_value(found.q_value if uses_fdr(results) else found.p_value)
    evidence = [f"corrected {strength.replace('p', 'q') if uses_fdr(results) else strength}"]
    if not np.isnan(found.effect):
        value, low, high = (
            effect(getattr(found, f"effect{end}"), kind) for end in ("", "_low", "_high")
        )
        name = "adjusted " * bool(adjusted_for(results)) + results.outcome.effect_name
        evidence.insert(0, f"{name} {value}, 95% interval {low} to {high}")
        if found.effect_low < results.outcome.effect(0.0) < found.effect_high:
            evidence.append("the search may have inflated its size, so the interval is wide")
        # The rates are not adjusted, and would seem to contradict it.
        plain = found.effect_unadjusted
        if adjusted_for(results) and (plain < found.effect_low or plain > found.effect_high):
            evidence.insert(1, f"{effect(plain, kind)} before adjusting")
    inside, rows = rate(found.rate_inside, kind), f"{found.rows:,} rows"
    subject, stated = f"The rate of “{found.favours}”", f"{inside} of {rows} are “{found.favours}”"
    if kind == "number":
        subject, stated = f"The mean of {results.event}", f"the mean is {inside} in {rows}"
    elif kind == "survival":
        subject, stated = "The risk", f"the risk by {results.horizon} is {inside} in {rows}"
    rates = f"{stated}, against {rate(found.rate_outside, kind)} elsewhere ({'; '.join(evidence)})."
    sentence = f"Where {at}{condition(found)}, {rates}"
    if found.kind == "trend":
        trend = "rises with {}" if rises(found, kind) else "falls as {} rises"
        sentence = (
            f"{subject} {trend.format(at + found.feature)}, with no clear cut-off. {sentence}"
        )
    elif found.kind == "together":
        sentence += " The two matter together."
    elif found.kind in ("threshold", "window"):
        sure = " (95% limits)" * (found.low_to > -np.inf or found.high_to > -np.inf)
        sentence += f" This is a {shape(found)}{sure}."
    if kind != "classes":
        gap = found.rate_inside - found.rate_outside
        if gap * (1 if found.favours == DIRECTIONS[kind][1] else -1) < 0:
            sentence += " These plain figures go against the test, so see the figure."
    elif found.rate_inside <= found.rate_outside:
        sentence += " The class is favoured there only when like is compared with like."
    if alike:
        sentence += f" This feature is strongly correlated with {wording.listing(alike, most=3)}."
    return sentence


def comparable_rows(results: Results) -> np.ndarray:
    """The rows of the sites that hold more than one class."""
    if "site" not in results.rows:
        return np.ones(len(results.rows), dtype=bool)
    sites = pd.factorize(results.rows["site"])[0]
    return varying_rows(results.outcome, sites)


def design_notes(results: Results) -> list[str]:
    """Which rows the search could not use."""
    notes, covariates = [], results.facts.get("covariates", [])
    if gaps := int(results.features[covariates].isna().any(axis=1).sum()):
        notes.append(
            f"The tests and effects leave out {wording.count(gaps, 'row')} with a gap in "
            f"{wording.listing(covariates)}, which cannot be adjusted."
        )
    if (comparable := comparable_rows(results)).any() and not comparable.all():
        rows = wording.count((~comparable).sum(), "row")
        sites = list(map(str, results.rows["site"][~comparable].unique()))
        notes.append(
            f"Where {results.facts['site']} is {wording.listing(sites)}, it "
            f"{UNVARYING[results.kind]}, so site and outcome cannot be told apart in {rows}."
        )
    return notes


def range_methods(results: Results) -> list[str]:
    group, site = results.facts["group"], results.facts.get("site")
    covariates = results.facts.get("covariates", [])
    error = (
        "the false discovery rate (Benjamini and Hochberg)"
        if uses_fdr(results)
        else "the chance of any false finding (Westfall and Young's step-down test)"
    )
    return [
        "Relevant ranges were found by supervised fuzzy discretization, after Paja (2023). Each "
        "feature was tested for a trend, a threshold, a window, a set of levels and being missing"
        + (f", adjusted for splines of {wording.listing(covariates, 20)}" if covariates else "")
        + ". The whole search was repeated on residuals permuted"
        + (f" by {group}" if group else " at random")
        + (f" within {site}" if site else "")
        + f", to hold {error} at 5%. Pairs of features were screened with Bonferroni's bound and "
        "confirmed by Boruta. A step was called a threshold only where its Bayes factor favoured "
        "it over smooth curves. "
        f"{EFFECTS[results.kind].capitalize()} and their intervals were corrected for selection by "
        "the conditional likelihood (Zhong and Prentice 2008).",
    ]
