"""A dataset's relevant ranges."""

import pandas as pd

from fuzzysift.report import selection_figures as draw
from fuzzysift.report.document import Block, Figure, Figures, Table, Text
from fuzzysift.report.range_wording import range_findings, range_methods
from fuzzysift.report.results import Results, Section, pick
from fuzzysift.tables.spectra import axis, axis_columns

FEATURES_DRAWN = {"own": 9, "catalogue": 4}


def range_blocks(results: Results) -> list[Block]:
    # A feature that only the forest kept has a row too, but its range is no finding.
    ranges = pick(results["ranges"], evidence="range")
    blocks: list[Block] = []
    if ranges.empty:
        blocks.append(Text(" ".join(range_findings(results))))
    else:
        table = {
            "Feature": ranges["feature"],
            "Range": ranges["extent"],
            "Favours": ranges["favours"],
            "Rows": ranges["rows"],
            **({"Groups": ranges["groups"]} if "group" in results.rows else {}),
            "Rate inside": ranges["rate_inside"],
            "Rate outside": ranges["rate_outside"],
            "Adjusted p": ranges["p_value"],
            "Found again": [f"{r.folds_found} of {r.folds} folds" for r in ranges.itertuples()],
        }
        caption = (
            "Ranges found on all rows. The p-value allows for the whole search. The rates come "
            "from the rows that chose the range, so expect a smaller gap in new data."
        )
        blocks.append(Table("ranges", caption, pd.DataFrame(table), most_rows=20))
    drawn = FEATURES_DRAWN["own" if results.facts["own"] else "catalogue"]
    if ranges["feature"].nunique() > drawn:
        blocks.append(Text(f"The {drawn} features with the strongest ranges are drawn."))
    return [*blocks, Figures(_figures(results, ranges, drawn))]


def _figures(results: Results, ranges: pd.DataFrame, drawn: int) -> list[Figure]:
    labels, figures = results.labels, []
    spectra = results.features[axis_columns(results.features.select_dtypes("number").columns)]
    if (positions := axis(spectra.columns)) is not None:
        svg = draw.spectra(spectra, labels, positions, spectra.columns.isin(ranges["feature"]))
        figures.append(
            Figure("spectra", "Mean spectrum of each class, and the selected bands.", svg)
        )
    variables = results["variables"].assign(kept=results["verdicts"]["kept"].to_numpy())
    for number, name in enumerate(ranges["feature"].unique()[:drawn], start=1):
        values, found = results.features[name], pick(ranges, feature=name)
        if values.dtype.kind == "f":
            spans = found.dropna(subset="low")
            svg = draw.memberships(values, labels, pick(variables, feature=name), spans)
            caption = (
                f"{name}: fuzzy sets over each class's histogram. A shaded range favours the "
                "class of its colour."
            )
        else:
            svg = draw.level_shares(values, labels, found)
            caption = (
                f"{name}: each class's commonest levels. A shaded level favours the class of its "
                "colour."
            )
        figures.append(Figure(f"feature-{number}", caption, svg))
    if results["verdicts"]["importance"].notna().any():
        best = results["verdicts"].sort_values("importance", ascending=False, kind="stable")
        best = best.drop_duplicates("feature")
        svg = draw.importance(best.assign(kept=best["feature"].isin(results["ranges"]["feature"])))
        caption = (
            "The leading features' best linguistic variables (LV, a fuzzy set) in Boruta's "
            "forest: median and quartiles. Ranges have a test of their own, so a feature may be "
            "kept although the forest rarely needs it."
        )
        figures.append(Figure("importance", caption, svg))
    if (binary := results["binary"]).any(axis=None):
        caption = "The binary table: which values lie in a relevant range."
        figures.append(Figure("binary-table", caption, draw.binary_table(binary, labels)))
    return figures


READS = ("ranges", "variables", "verdicts", "binary")
RANGES = Section("ranges", "Relevant ranges", READS, range_blocks, range_findings, range_methods)
