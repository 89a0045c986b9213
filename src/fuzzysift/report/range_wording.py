"""Ranges in words."""

import numpy as np
import pandas as pd

from fuzzysift.report import wording
from fuzzysift.report.results import Results, pick
from fuzzysift.tables.spectra import axis_columns, runs_of

FEATURES_IN_FINDINGS = 3


def by_strength(ranges: pd.DataFrame, rows: int) -> pd.DataFrame:
    """The surest first. Strong ranges all reach the smallest p-value, so φ² breaks the tie."""
    share, inside, outside = ranges["rows"] / rows, ranges["rate_inside"], ranges["rate_outside"]
    overall = share * inside + (1 - share) * outside
    phi_squared = (inside - outside) ** 2 * share * (1 - share) / (overall * (1 - overall))
    return ranges.iloc[np.lexsort((-phi_squared, ranges["p_value"]))]


def range_findings(results: Results) -> list[str]:
    """How many features matter, then the best range of the leading ones."""
    ranges, total = results["ranges"], results.features.shape[1]
    if ranges.empty:
        units = results.rows["group"].nunique() if "group" in results.rows else len(results.rows)
        evidence = wording.count(units, "group" if "group" in results.rows else "row")
        return [
            "Nothing is relevant: no range of any feature stands out from what chance would give. "
            f"An effect too weak to show in {evidence} is not ruled out."
        ]
    tested = pick(ranges, evidence="range")
    relevant = tested["feature"].nunique()
    opening = "Everything is relevant: a" if relevant == total else "A"
    findings = [f"{opening} relevant range was found in {relevant:,} of {total:,} features."]
    spectrum = pd.Index(axis_columns(results.features.select_dtypes("number").columns))
    bands = runs_of(spectrum.isin(tested["feature"]))
    band_of = {name: spectrum[start] for start, stop in bands for name in spectrum[start:stop]}
    if len(bands):
        spans = [" to ".join(dict.fromkeys(spectrum[[start, stop - 1]])) for start, stop in bands]
        options = results.inputs.get("options", {})
        treated = " Values are after preprocessing." * any(map(options.get, ("snv", "savgol")))
        findings[0] += f" On the spectrum they lie at {wording.listing(spans, most=4)}.{treated}"
    # A band's points say the same thing, so its best one speaks for it.
    leading = tested[~tested["feature"].map(lambda name: band_of.get(name, name)).duplicated()]
    findings += [
        f"Where {'the value at ' * (found.feature in band_of)}{found.feature} is {found.extent}, "
        f"{found.rate_inside:.0%} of {found.rows:,} rows are “{found.favours}”, against "
        f"{found.rate_outside:.0%} elsewhere (adjusted {wording.p_value(found.p_value)}; found "
        f"again in {found.folds_found} of {found.folds} folds)."
        for found in leading.head(FEATURES_IN_FINDINGS).itertuples()
    ]
    if jointly := list(ranges["feature"][~ranges["feature"].isin(tested["feature"])].unique()):
        findings.append(
            "Relevant only together with other features, with no range of their own: "
            f"{wording.listing(jointly)}."
        )
    return findings


def range_methods(results: Results) -> list[str]:
    group = results.facts["group"]
    return [
        "Relevant ranges were found by supervised fuzzy discretization, after Paja (2023). The "
        "whole search was repeated on labels permuted"
        + (f" by {group}" if group else " at random")
        + ", which gave step-down adjusted p-values (Westfall and Young). Boruta, with shadows cut "
        "like the real features, looked for interactions. Together they aim at a 5% chance of any "
        "false discovery.",
    ]
