"""A dataset's relevant ranges, and what selecting by them does to accuracy."""

import numpy as np
import pandas as pd

from fuzzysift.evaluation.fold_selection import ROWS_TO_TRAIN_SCORERS
from fuzzysift.evaluation.names import LEAK_FREE, PUBLISHED, TITLES
from fuzzysift.evaluation.scoring import fold_difference, pool_subsets
from fuzzysift.evaluation.subsets import CHOSEN
from fuzzysift.report import selection_figures as draw
from fuzzysift.report import wording
from fuzzysift.report.document import Block, Figure, Figures, Heading, Table, Text
from fuzzysift.report.results import Results, pick
from fuzzysift.tables.spectra import axis, axis_columns, runs_of

FEATURES_IN_FINDINGS = 3
FEATURES_DRAWN = {"own": 9, "catalogue": 4}
SWEEP_TITLES = {
    ("ffs", LEAK_FREE): "Default, leak-free",
    ("ffs_paper", LEAK_FREE): "Paper, leak-free",
    ("ffs_paper", PUBLISHED): "Paper, published",
}


def by_strength(ranges: pd.DataFrame, rows: int) -> pd.DataFrame:
    """The surest first. Strong ranges all reach the smallest p-value, so φ² breaks the tie."""
    share, inside, outside = ranges["rows"] / rows, ranges["rate_inside"], ranges["rate_outside"]
    overall = share * inside + (1 - share) * outside
    phi_squared = (inside - outside) ** 2 * share * (1 - share) / (overall * (1 - overall))
    return ranges.iloc[np.lexsort((-phi_squared, ranges["p_value"]))]


def range_findings(results: Results) -> list[str]:
    """How many features matter, then the best range of the leading ones."""
    ranges, total = results.ranges, results.features.shape[1]
    if ranges.empty:
        units = results.rows["group"].nunique() if "group" in results.rows else len(results.rows)
        evidence = wording.count(units, "group" if "group" in results.rows else "row")
        return [
            "Nothing is relevant: no range of any feature stands out from what chance would give. "
            f"An effect too weak to show in {evidence} is not ruled out."
        ]
    tested = pick(ranges, evidence="range")
    relevant = tested["feature"].nunique()
    if relevant == total:
        findings = [
            f"Everything is relevant: a relevant range was found in {total:,} of {total:,} "
            "features."
        ]
    else:
        findings = [f"A relevant range was found in {relevant:,} of {total:,} features."]
    spectrum = pd.Index(axis_columns(results.features.select_dtypes("number").columns))
    bands = runs_of(spectrum.isin(tested["feature"]))
    band_of = {name: spectrum[start] for start, stop in bands for name in spectrum[start:stop]}
    if len(bands):
        spans = [" to ".join(dict.fromkeys(spectrum[[start, stop - 1]])) for start, stop in bands]
        options = results.options or {}
        treated = (
            " Values are after preprocessing."
            if options.get("snv") or options.get("savgol")
            else ""
        )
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


def range_blocks(results: Results) -> list[Block]:
    # A feature that only the forest kept has a row too, but its range is no finding.
    ranges = pick(results.ranges, evidence="range")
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
    drawn = FEATURES_DRAWN["own" if results.options else "catalogue"]
    if ranges["feature"].nunique() > drawn:
        blocks.append(Text(f"The {drawn} features with the strongest ranges are drawn."))
    return [
        Heading("Relevant ranges", anchor="ranges"),
        *blocks,
        Figures(_figures(results, ranges, drawn)),
    ]


def _figures(results: Results, ranges: pd.DataFrame, drawn: int) -> list[Figure]:
    labels, figures = results.labels, []
    spectra = results.features[axis_columns(results.features.select_dtypes("number").columns)]
    if (positions := axis(spectra.columns)) is not None:
        svg = draw.spectra(spectra, labels, positions, spectra.columns.isin(ranges["feature"]))
        figures.append(
            Figure("spectra", "Mean spectrum of each class, and the selected bands.", svg)
        )
    variables = results.variables.assign(kept=results.verdicts["kept"].to_numpy())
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
    if results.verdicts["importance"].notna().any():
        best = results.verdicts.sort_values("importance", ascending=False, kind="stable")
        best = best.drop_duplicates("feature")
        svg = draw.importance(best.assign(kept=best["feature"].isin(results.ranges["feature"])))
        caption = (
            "The leading features' best linguistic variables (LV, a fuzzy set) in Boruta's "
            "forest: median and quartiles. Ranges have a test of their own, so a feature may be "
            "kept although the forest rarely needs it."
        )
        figures.append(Figure("importance", caption, svg))
    if results.binary.any(axis=None):
        caption = "The binary table: which values lie in a relevant range."
        figures.append(Figure("binary-table", caption, draw.binary_table(results.binary, labels)))
    return figures


def selection_blocks(results: Results) -> list[Block]:
    pooled = pool_subsets(results.selection)
    caption = (
        "Fuzzy feature selection (FFS) keeps the features, and fuzzy object selection (FOS) the "
        "rows, with more than a share EPS of their values in relevant ranges. C5.0 is a decision "
        "tree. The table gives test accuracy after selecting on each fold's training rows, EPS "
        "included. The filters keep as many features as FFS did in that fold. FOS drops training "
        "rows only. The last column is C5.0's gain over all features, in points, with its 95% "
        "interval."
    )
    if pooled["objects"].max() > ROWS_TO_TRAIN_SCORERS:
        caption += (
            f" Both classifiers train on a sample of {ROWS_TO_TRAIN_SCORERS:,} of those rows."
        )
    caption += "".join(f" {note}" for note in set(pick(pooled, protocol=PUBLISHED)["note"]) if note)
    figures = []
    for method, counted in (("ffs", "features"), ("fos", "objects")):
        swept = pick(pooled, method=method, scorer="c50").query("setting != @CHOSEN")
        curves = {SWEEP_TITLES[key]: c for key, c in swept.groupby(["selector", "protocol"])}
        svg = draw.sweep(curves, {"accuracy": "Accuracy"}, counted)
        text = f"{TITLES[method]} over EPS: mean and standard deviation over folds or seeds."
        if PUBLISHED in swept["protocol"].to_numpy():
            text += " The published protocol selects on the rows that it then scores."
        figures.append(Figure(f"sweep-{method}", text, svg))
    return [
        Heading("Selecting features and objects", anchor="selection"),
        Table("selection", caption, _comparison(results, pooled)),
        Figures(figures),
    ]


def _comparison(results: Results, pooled: pd.DataFrame) -> pd.DataFrame:
    compared = {"protocol": LEAK_FREE, "setting": ["", CHOSEN]}
    folds = pick(results.selection, scorer="c50", **compared)
    everything = pick(folds, selector="ffs", method="all_features")
    rows = []
    for (selector, method), scores in pick(pooled, **compared).groupby(
        ["selector", "method"], sort=False
    ):
        if method == "fos" or (selector == "ffs_paper" and method not in ("ffs", "ffs_fos")):
            continue
        accuracy, first = scores.set_index("scorer")["accuracy"], scores.iloc[0]
        gain = fold_difference(
            pick(folds, selector=selector, method=method), everything, results.study.folds
        )
        rows.append(
            {
                "Subset": TITLES[method] + (" (paper)" if selector == "ffs_paper" else ""),
                "Features": wording.with_spread(first["features"], first["features_sd"], 1),
                "Training rows": wording.with_spread(first["objects"], 0, 0),
                "C5.0": accuracy.get("c50"),
                "F¹-transform": accuracy.get("f1"),
                "Gain": first["note"] or ("" if method == "all_features" else wording.points(gain)),
            }
        )
    return pd.DataFrame(rows)
