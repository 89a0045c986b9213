"""Who is in the table: its features by class, what is missing, and its events per predictor."""

import re
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.evaluation.description import ALL
from fuzzysift.report import wording
from fuzzysift.report.document import Block, Points, Table, Text
from fuzzysift.report.estimates import amount, percent
from fuzzysift.report.results import ANY_OUTCOME, Results, Section

# What a manuscript takes from the notes. The rest is advice, or names rows, samples or patients.
FOR_METHODS = re.compile(
    r"(The event is |Left out, as it |Alone, each |The spectrum is cropped |Spikes up to "
    r"|Each spectrum|To allow for dilution|The logarithm |The axis has a gap |The spectra have "
    r"|Points that not every |[\d,]+ of [\d,]+ spectra are interpolated).*"
    r"|[\d,]+ of [\d,]+ (\w+ meet the condition .*?(?=\. The others)|spectra [^:]*)"
    r"|Rows with no .*? are left out|Groups are part of .*?(?=: )"
)
COUNTED = {"classes": " of the rarest class", "number": "", "survival": " with the event"}
FEW_EVENTS_PER_PREDICTOR = 10  # The usual rule of thumb.


def _events(results: Results) -> str:
    size = results["assessment"].size
    ratio = size["events_per_predictor"]
    events = wording.count(size["events"], "group" if "group" in results.rows else "row")
    counted = (
        "Events" if results.kind != "number" else "Groups" if "group" in results.rows else "Rows"
    )
    events += COUNTED[results.kind]
    return (
        f"{counted} per predictor are {_rounded(ratio, 10 * ratio)} ({events} for "
        f"{wording.count(size['predictors'], 'predictor')})"
    )


def findings(results: Results) -> list[str]:
    few = results["assessment"].size["events_per_predictor"] < FEW_EVENTS_PER_PREDICTOR
    if results.external or not few:
        return []
    return [f"{_events(results)}. With so few, another sample may give quite another model."]


def blocks(results: Results) -> list[Block]:
    assessment = results["assessment"]
    text = (
        f"{wording.count(len(results.rows), 'row')} and "
        f"{wording.count(results.features.shape[1], 'feature')}. "
        f"{_outcome(results)}"
    )
    apart = results.rows["group"].nunique() if "group" in results.rows else len(results.rows)
    if "group" in results.rows:
        text += f" There are {wording.count(apart, 'group')} by {results.facts['group']}."
    if assessment.size["units"] < apart:
        text += f" With duplicates joined, {assessment.size['units']:,} are independent."
    if not results.external:
        text += f" {_events(results)}; a category counts once for each level but one."
    if assessment.missing.empty:
        text += " No value is missing."
    shown: list[Block] = [Text(text)]
    if results.facts["notes"]:
        shown.append(Points(results.facts["notes"]))
    if results.facts["own"]:
        shown.append(_cohort(results))
        if len(assessment.missing):
            shown.append(_missing(results))
    return shown


def _outcome(results: Results) -> str:
    target, outcome = results.facts["target"], results.outcome
    if results.kind == "number":
        ends = map(amount, np.quantile(outcome.values, [0, 1, 1 / 3, 2 / 3]))
        return "{} runs from {} to {}, and its thirds meet at {} and {}.".format(target, *ends)
    sizes = results.rows["label"].value_counts().sort_index()
    classes = wording.listing([f"“{name}” ({size:,})" for name, size in sizes.items()], most=12)
    if results.kind == "classes":
        return f"The classes of {target} are {classes}."
    return (
        f"{target} is {classes}. The rows were followed until a median {results.facts['time']} of "
        f"{amount(np.median(outcome.time))}, and at most {amount(outcome.time.max())}."
    )


def _rounded(value: float, spread: float) -> str:
    """With digits enough to show a hundredth of the spread."""
    digits = max(0, 2 - int(np.floor(np.log10(spread)))) if spread > 0 else 3
    return np.format_float_positional(value, digits, trim="-")


def _titles(results: Results) -> dict[str, str]:
    sizes = results["assessment"].cohort.drop_duplicates("class")
    return {
        name: f"{'All rows' if name == ALL else f'“{name}”'} (n = {rows:,})"
        for name, rows in zip(sizes["class"], sizes["rows"], strict=True)
    }


def _summary(cell: dict[str, Any]) -> str:
    if cell["missing"] == cell["rows"]:
        return "–"
    if pd.notna(cell["count"]):
        return f"{cell['count']:,.0f} ({percent(cell['share'])})"
    spread = cell["q3"] - cell["q1"] or abs(cell["median"])
    return "{} ({} to {})".format(*(_rounded(cell[key], spread) for key in ("median", "q1", "q3")))


def _cohort(results: Results) -> Table:
    cohort, titles = results["assessment"].cohort, _titles(results)
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for cell in cohort.to_dict("records"):
        key = cell["feature"], cell["level"]
        row = rows.setdefault(key, dict(zip(("Feature", "Level"), key, strict=True)))
        row[titles[cell["class"]]] = _summary(cell)
    table = pd.DataFrame(rows.values())
    caption = (
        f"The rows by {results.facts['target']}: the median (quartiles) of a number, and the count "
        "(share of known values) of a level."
    )
    if (described := table["Feature"].nunique()) < results.features.shape[1]:
        caption += f" The first {described} features are described."
    return Table("cohort", caption, table if table["Level"].any() else table.drop(columns="Level"))


def _missing(results: Results) -> Table:
    missing, titles = results["assessment"].missing, _titles(results)
    rows: dict[str, dict[str, str]] = {}
    for name, label, count, share in missing.itertuples(index=False):
        rows.setdefault(name, {"Feature": name})[titles[label]] = f"{count:,} ({percent(share)})"
    gaps = results.features.isna()
    caption = (
        f"Missing values by outcome. They are in {wording.count(gaps.any(axis=1).sum(), 'row')} "
        f"and {wording.count(gaps.any().sum(), 'feature')}."
    )
    return Table("missing", caption, pd.DataFrame(rows.values()), 12, missing)


def methods(results: Results) -> list[str]:
    seed = "" if results.external else f" (seed {results['study'].seed})"
    predicted = results.event
    if results.kind == "survival":
        predicted = f"the time to {predicted}, and its risk by {results.horizon}"
    return [
        f"We analysed {wording.count(len(results.rows), 'row')} and "
        f"{wording.count(results.features.shape[1], 'feature')} with fuzzysift "
        f"{version('fuzzysift')}{seed}, to predict {predicted}.",
        *(
            found[0].removesuffix(".") + "."
            for found in map(FOR_METHODS.match, results.facts["notes"])
            if found
        ),
    ]


DATA = Section("data", "The data", ("assessment",), blocks, findings, methods, ANY_OUTCOME)
