"""A dataset's relevant ranges."""

from functools import partial

import numpy as np
import pandas as pd

from fuzzysift.evaluation import range_risks
from fuzzysift.evaluation.censoring import survival_curves
from fuzzysift.report import outcome_figures, range_figures, range_wording, wording
from fuzzysift.report import selection_figures as draw
from fuzzysift.report.document import Block, Figure, Figures, Table, Text
from fuzzysift.report.range_wording import RATES, range_findings, range_methods
from fuzzysift.report.results import ANY_OUTCOME, Results, Section
from fuzzysift.tables.spectra import axis, axis_columns

FINDINGS_DRAWN = {"own": 9, "catalogue": 4}


def range_blocks(results: Results) -> list[Block]:
    leading = range_wording.without_repeats(results["ranges"])
    blocks: list[Block] = [
        Text(" ".join(range_findings(results))) if leading.empty else _table(results, leading),
        *map(Text, range_wording.design_notes(results)),
    ]
    drawn = FINDINGS_DRAWN["own" if results.facts["own"] else "catalogue"]
    # Ranges of one feature that favour one class share a figure.
    apart = leading["kind"].where(leading["kind"].isin(["missing", "together"]), "")
    findings = [rows for _, rows in leading.groupby(["feature", "favours", apart], sort=False)]
    if results.kind == "survival":
        findings = [leading.iloc[[at]] for at in range(len(leading))]
    if len(findings) > drawn:
        blocks.append(Text(f"The {drawn} strongest findings are drawn."))
    figures = [_finding(results, rows, number) for number, rows in enumerate(findings[:drawn], 1)]
    return [*blocks, Figures([*_spectra(results), *figures, *_chain_figures(results)])]


def _table(results: Results, ranges: pd.DataFrame) -> Table:
    rows, adjusted = list(ranges.itertuples()), range_wording.adjusted_for(results)
    alike, kind = range_wording.followers(results["ranges"]), results.kind
    name, rate = results.outcome.effect_name, RATES[kind]
    effect = partial(range_wording.effect, kind=kind)
    inside, outside = (
        ranges[side].map(partial(range_wording.rate, kind=kind))
        for side in ("rate_inside", "rate_outside")
    )
    table = {
        "Feature": ranges["feature"],
        "Range": [range_wording.condition(r).removeprefix(f"{r.feature} is ") for r in rows],
        "Shape": [range_wording.shape(row, kind) for row in rows],
        "Favours": ranges["favours"],
        "Rows": ranges["rows"],
        **({"Groups": ranges["groups"]} if "group" in results.rows else {}),
        f"{rate.capitalize()} inside": inside,
        f"{rate.capitalize()} outside": outside,
    }
    caption = (
        "Ranges found on all rows, strongest first. A threshold or window has the 95% interval "
        f"of each edge. Where the {rate} only rises or falls with a feature, the range just "
        f"divides that slope, and its edge is no cut-off. The {name} compares inside with outside. "
        "With its 95% interval, p and q, it is corrected for the search that picked the range, "
        "so a finding that only just passed may have an interval that reaches "
        f"{results.outcome.effect(0):g}. The {rate}s are "
        "not corrected. p bounds the chance of any false finding, and q their expected share. "
        "They come from permutations, which set a floor that the strongest findings share."
    )
    if kind == "survival":
        caption += f" Risks are Kaplan-Meier's, by {results.horizon}."
    if adjusted:
        table[f"Unadjusted {name}"] = ranges["effect_unadjusted"].map(effect)
        table[f"Adjusted {name}"] = ranges["effect_observed"].map(effect)
        caption += (
            f" The corrected {name} is also adjusted for {wording.listing(adjusted)}. The two "
            "before it show what adjusting alone changes."
        )
    table[f"Corrected {name}"] = [range_wording.with_interval(row, kind) for row in rows]
    table |= {"Corrected p": ranges["p_value"], "q": ranges["q_value"]}
    if alike:
        table["Stands for"] = [wording.listing(alike.get(r.feature, []), most=3) for r in rows]
        caption += (
            " A feature stands for the relevant ones that are strongly correlated with it. "
            "tables/ranges.csv lists them all."
        )
    shown = pd.DataFrame(table)
    rates = {
        f"{rate.capitalize()} {side}": ranges[f"rate_{side}"] for side in ("inside", "outside")
    }
    return Table("ranges", caption, shown, 20, shown.assign(**rates))


def _finding(results: Results, ranges: pd.DataFrame, number: int) -> Figure:
    found = next(ranges.itertuples())
    units = np.asarray(results.rows.get("unit", np.arange(len(results.rows))))
    column, caption = results.features[found.feature], f"The rate of “{found.favours}”"
    hits = range_figures.Hits((results.labels == found.favours).to_numpy(float), found.favours)
    if results.kind == "number":
        hits = range_figures.Hits(results.outcome.values, results.event, is_rate=False)
        caption = f"The mean of {results.event}"
    if results.kind == "survival":
        [sides] = range_risks.sides(ranges, results.features)
        curves = survival_curves(results.outcome, sides, units)
        svg = outcome_figures.kaplan_meier(
            curves,
            results.facts["time"],
            results.facts["horizon"],
            f"Inside: {range_wording.condition(found)}",
        )
        caption = (
            f"Kaplan-Meier curves where {range_wording.condition(found)} (inside), and elsewhere, "
            "with 95% bands. They are not corrected for the search."
        )
    elif found.kind == "together":
        svg = range_figures.pair_rates(results.features, hits, units, ranges)
        caption += f" against {found.feature}, on either side of {found.partner}'s edge."
    elif found.kind in ("levels", "missing"):
        svg = range_figures.level_rates(column, hits, units, ranges)
        caption += f" by {found.feature}."
    else:
        svg = range_figures.rate_curve(column, hits, units, ranges)
        caption += f" against {found.feature}, with the fuzzy range and the density of the rows."
    caption += f" {RATES[results.kind].capitalize()}s are not adjusted." * bool(
        range_wording.adjusted_for(results)
    )
    return Figure(f"feature-{number}", caption, svg)


def _spectra(results: Results) -> list[Figure]:
    spectra = results.features[axis_columns(results.features.select_dtypes("number").columns)]
    if (positions := axis(spectra.columns)) is None:
        return []
    selected = spectra.columns.isin(results["ranges"]["feature"])
    svg = draw.spectra(spectra, results.labels, positions, selected)
    return [Figure("spectra", "Mean spectra by outcome, and the selected bands.", svg)]


def _chain_figures(results: Results) -> list[Figure]:
    figures, played = [], results["verdicts"].dropna(subset="importance")
    if played["feature"].nunique() > 1:
        best = played.sort_values("importance", ascending=False, kind="stable")
        best = best.drop_duplicates("feature")
        svg = draw.importance(best.assign(kept=best["feature"].isin(results["ranges"]["feature"])))
        caption = (
            "The leading features' best linguistic variables (LV, a fuzzy set) in Boruta's "
            "forest: median and quartiles. Ranges have a test of their own, so a feature may be "
            "kept although the forest, which has the others, rarely needs it."
        )
        figures.append(Figure("importance", caption, svg))
    if (binary := results["binary"]).any(axis=None):
        caption = "The binary table: which values lie in a relevant range."
        figures.append(Figure("binary-table", caption, draw.binary_table(binary, results.labels)))
    return figures


READS = ("ranges", "verdicts", "binary")
RANGES = Section(
    "ranges", "Relevant ranges", READS, range_blocks, range_findings, range_methods, ANY_OUTCOME
)
