"""The bands of a spectrum, which take the place of its points' ranges."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.report import profile_figures as draw
from fuzzysift.report import wording
from fuzzysift.report.canvas import COLOURS
from fuzzysift.report.document import Block, Figure, Figures, Table, Text
from fuzzysift.report.profile_parts import Groups, adjusting, score_figure
from fuzzysift.report.range_wording import comparable_rows, design_notes
from fuzzysift.report.results import ANY_OUTCOME, Results, Section
from fuzzysift.selection.ranges import DIRECTIONS
from fuzzysift.tables.spectra import axis, stretches

BANDS_IN_FINDINGS, MOST_CLASSES_HEARD, BANDS_SHOWN = 3, 6, 20
STEPS = {
    "despike": "despiking",
    "baseline": "baseline correction",
    "snv": "SNV",
    "dilution": "normalising for dilution",
    "log": "taking logarithms",
    "log1p": "taking logarithms",
}
EFFECTS = {
    "classes": (
        "standardised difference",
        "the class's mean signal less the others', in standard deviations",
    ),
    "number": (
        "difference in means",
        "that of the rows with the higher half of the signal, less the others'",
    ),
    "survival": (
        "hazard ratio",
        "that of the rows with the higher half of the signal, against the others",
    ),
}


def has_spectrum(results: Results) -> bool:
    return results.inputs.get("profile_facts", {}).get("kind") == "spectrum"


def _positions(results: Results) -> pd.Series:
    names = results["profile"]["feature"].unique()
    return pd.Series(axis(names), names)


def _steps(results: Results) -> list[str]:
    options = results.inputs.get("options", {})
    named = f"{results.facts['recipe']},{results['profile_facts']['recipe']}".split(",")
    return [step for step in STEPS if step in named or options.get(step)]


def _recipe(results: Results) -> str:
    """All that was done to the spectra in which the bands were found."""
    options = results.inputs.get("options", {})
    steps = [STEPS[step] for step in _steps(results)]
    if options.get("savgol"):
        order = options.get("derivative")
        steps.append(f"a Savitzky-Golay {f'derivative of order {order}' if order else 'filter'}")
    return f"after {wording.listing(steps)}" if steps else "as measured"


def _labeller(results: Results) -> Callable[[float], str]:
    """Positions with just the digits that tell neighbours apart."""
    spacing = np.median(np.abs(np.diff(_positions(results))))
    decimals = max(0, int(np.ceil(-np.log10(spacing) - 0.01)))
    return lambda position: f"{position:.{decimals}f}"


def _in_turns(bands: pd.DataFrame) -> pd.DataFrame:
    """Each class's strongest band, and then the rest by strength."""
    return bands.iloc[np.argsort(bands["favours"].duplicated().to_numpy(), kind="stable")]


def _effect(band: Any, between: str = " (", end: str = ")") -> str:
    if np.isnan(band.effect_low):
        return "–"
    numbers = (band.effect, band.effect_low, band.effect_high)
    decimals = int(np.clip(1 - np.floor(np.log10(max(np.median(np.abs(numbers)), 1e-9))), 0, 9))
    value, low, high = (f"{round(number, decimals) + 0.0:.{decimals}f}" for number in numbers)
    return f"{value}{between}{low} to {high}{end}"


def findings(results: Results) -> list[str]:
    if not has_spectrum(results):
        return []
    bands, given = results["bands"], adjusting(results)
    if not comparable_rows(results).any():
        return [
            f"No band could be tested: the outcome does not vary within any "
            f"{results.facts['site']}, so the two cannot be told apart."
        ]
    if bands.empty:
        tried = len(results["profile_facts"]["recipes"])
        under = f"under any of {tried} recipes of preprocessing" if tried > 1 else _recipe(results)
        return [
            f"No band of the spectrum stands out from what chance would give, {under}{given}. A "
            "signal that is weak, or spread thinly over the axis, is not ruled out."
        ]
    heard = int(np.clip(bands["favours"].nunique(), BANDS_IN_FINDINGS, MOST_CLASSES_HEARD))
    leading = _in_turns(bands).head(heard).sort_index()
    summary = (
        f"In the spectra {_recipe(results)}, {wording.count(len(bands), 'band')} "
        f"{'goes' if len(bands) == 1 else 'go'} with {results.facts['target']}{given}. These are "
        "associations, corrected for the search."
    )
    if len(bands) > 1 and {"baseline", "snv"} & set(_steps(results)):
        summary += " After such a correction, a weaker band may only mirror a strong, opposite one."
    classes = Groups.of(results).names
    silent = [f"“{name}”" for name in classes if name not in set(bands["favours"].astype(str))]
    if len(classes) > 2 and silent:
        summary += f" No band sets {wording.listing(silent, most=3)} apart."
    return [summary, *(_sentence(band, results) for band in leading.itertuples())]


def _sentence(band: Any, results: Results) -> str:
    label, kind = _labeller(results), results.kind
    place = f"From {label(band.start)} to {label(band.stop)}, with its peak at {label(band.peak)}"
    if band.start == band.stop:
        place = f"At {label(band.peak)}"
    rest = " than in the other classes" * (len(Groups.of(results).names) > 2)
    claim = {
        "classes": f"the signal is {band.direction} in “{band.favours}”{rest}",
        "number": f"a higher signal goes with {band.favours} {results.facts['target']}",
        "survival": f"a higher signal goes with {band.favours}",
    }[kind]
    effect = f"{EFFECTS[kind][0]} {_effect(band, ', 95% interval ', '')}; "
    shown = effect * bool(np.isfinite(band.effect_low))
    return f"{place}, {claim} ({shown}corrected {wording.p_value(band.p_value)})."


def blocks(results: Results) -> list[Block]:
    if not has_spectrum(results):
        return []
    bands, facts = results["bands"], results["profile_facts"]
    text = f"The spectra are shown {_recipe(results)}."
    if len(facts["recipes"]) > 1:
        text += (
            f" Bands were sought under {len(facts['recipes'])} recipes of preprocessing, and the "
            "p-values allow for all of them. The lightest that shows them well is reported."
        )
    if facts["recipe"] != "none":
        steps = wording.listing([STEPS[step] for step in facts["recipe"].split(",")])
        text += (
            f" The model does without {steps}. After such a correction, a strong band can also "
            "show as a weaker, opposite one elsewhere."
        )
    shown: list[Block] = [Text(text), Figures([_figure(results)])]
    shown.append(_table(results) if len(bands) else Text(findings(results)[0]))
    shown += map(Text, design_notes(results))
    ranged = _positions(results).index.isin(results["ranges"]["feature"]).sum()
    if ranged:
        shown.append(
            Text(
                f"Tested one by one, as the model takes them, {wording.count(ranged, 'point')} of "
                "the spectrum had a relevant range of values. tables/ranges.csv lists them."
            )
        )
    return [*shown, Figures([score_figure(results, "the spectra")])]


def _table(results: Results) -> Table:
    turns, label = _in_turns(results["bands"]), _labeller(results)
    bands = pd.concat([turns[:BANDS_SHOWN].sort_index(), turns[BANDS_SHOWN:]])
    name, meaning = EFFECTS[results.kind]
    table = {
        "From": bands["start"].map(label),
        "To": bands["stop"].map(label),
        "Peak": bands["peak"].map(label),
        "Signal": bands["direction"],
        "Favours": bands["favours"],
        name.capitalize(): list(map(_effect, bands.itertuples())),
        "z": bands["z"].map("{:.1f}".format),
        "Corrected p": bands["p_value"].map(lambda p: wording.p_value(p)[2:].removeprefix("= ")),
    }
    caption = (
        "Bands found on all rows, strongest first. A "
        "band ends where the evidence falls to half of its peak, or at a valley. The "
        f"{name} at the peak is {meaning}. With its 95% interval it is corrected for the search, "
        "so a band that only just passed may have an interval that includes no effect. p bounds "
        "the chance of any false band. The test goes by the order of the values, so a few extreme "
        "ones can leave a clear band with a small effect."
    )
    return Table(
        "bands", caption, pd.DataFrame(table), most_rows=BANDS_SHOWN, numbers=results["bands"]
    )


def _figure(results: Results) -> Figure:
    groups, positions, bands = Groups.of(results), _positions(results), results["bands"]
    # A point with no position breaks the lines at a gap.
    positions.iloc[[part.start for part in stretches(positions.to_numpy())[1:]]] = np.nan
    profile = results["profile"].assign(position=lambda own: own["feature"].map(positions))
    named = dict(zip(DIRECTIONS.get(results.kind, []), groups.names, strict=False))
    group = bands["favours"].astype(str).replace(named)
    up = (bands["direction"] == "higher") == group.isin(groups.contrasted)
    marks = bands.assign(
        group=group,
        signed_z=bands["z"].where(up, -bands["z"]),
        label=bands["peak"].map(_labeller(results)),
    )
    weights = results["explanation"].set_index("feature")["importance"][positions.index]
    critical = results["profile_facts"]["critical"]
    svg = draw.spectrum(profile, groups.contrasted, marks, critical, weights.to_numpy())
    caption = (
        f"From the top: the mean spectra; the difference, {groups.comparison}, with a pointwise "
        "95% band and no adjustment; the evidence, with a bar for each band in the colour that it "
        "favours; and how much the model uses each point, which is no test."
    )
    if len(groups.names) > len(COLOURS):
        caption += f" The first {len(COLOURS)} classes are drawn."
    return Figure("spectra", caption, svg)


def methods(results: Results) -> list[str]:
    if not has_spectrum(results):
        return []
    facts, group = results["profile_facts"], results.facts["group"]
    tried = [" with ".join(STEPS[s] for s in name.split(",")) for name in facts["recipes"][1:]]
    return [
        "Bands were sought with triangular windows of several widths along the axis, each tested "
        f"for a trend in the spectra's normal scores{adjusting(results)}.",
        *[f"The search also covered the spectra after {wording.listing(tried)}."] * bool(tried),
        *["Baselines were fitted by asymmetric least squares (chemotools)."]
        * ("baseline" in facts["recipes"]),
        f"It was repeated on {facts['draws']:,} null draws of the outcome"
        + (f" by {group}" if group else "")
        + ", whose largest statistic held the chance of any false band at 5% (Westfall and Young). "
        f"Bands are reported for the spectra {_recipe(results)}.",
    ]


def beside_spectrum(section: Section) -> Section:
    """The section on ranges, for the features that are no points of a spectrum."""

    def narrowed(write: Callable[[Results], list[Any]], opening: str = "") -> Any:
        def narrow(results: Results) -> list[Any]:
            if not has_spectrum(results):
                return write(results)
            points = _positions(results).index
            features, ranges = results.features.drop(columns=points), results["ranges"]
            if features.shape[1] == len(results.facts["covariates"]):
                return []
            own = ranges[~ranges["feature"].isin(points) & ~ranges["partner"].isin(points)]
            inputs = results.inputs | {
                "ranges": own.assign(
                    cluster=own["cluster"].mask(own["cluster"].isin(points), own["feature"])
                ),
                "verdicts": results["verdicts"][~results["verdicts"]["feature"].isin(points)],
                "binary": results["binary"].drop(columns=points, errors="ignore"),
            }
            written = write(replace(results, features=features, inputs=inputs))
            if opening and written:
                written[0] = opening + written[0][0].lower() + written[0][1:]
            return written

        return narrow

    return section._replace(
        blocks=narrowed(section.blocks),
        findings=narrowed(section.findings, "Apart from the spectrum, "),
        methods=narrowed(section.methods),
    )


READS = ("profile", "bands", "components", "explanation", "ranges")
BANDS = Section("bands", "Bands of the spectrum", READS, blocks, findings, methods, ANY_OUTCOME)
