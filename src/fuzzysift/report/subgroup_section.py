"""Performance at each site, and in each subgroup."""

from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.evaluation.measures import CHOICES, METRICS
from fuzzysift.report import performance_figures as draw
from fuzzysift.report import wording
from fuzzysift.report.document import Block, Figure, Figures, Heading, Table
from fuzzysift.report.estimates import by_metric, interval
from fuzzysift.report.outcome_wording import scored_when
from fuzzysift.report.performance_section import LACKING, score
from fuzzysift.report.results import ANY_OUTCOME, Results, Section, pick

MOST_LEVELS_DRAWN = 30
RATIO_SPAN = 0, 3
FEW_ROWS = 20  # The best and the worst level are often the smallest, by chance.


def _breakdowns(results: Results) -> list[tuple[str, str, pd.DataFrame]]:
    """Each column with the words for how its levels were scored, and their scores."""
    found = []
    for (kind, column), rows in results["assessment"].subgroups.groupby(
        ["kind", "column"], sort=False
    ):
        left_out = kind == "site" and not results.external
        words = f"With each {column} left out of training" if left_out else f"By {column}"
        found.append((column, words, rows))
    return found


def _miscalibration(rows: pd.DataFrame) -> str:
    """A model can rank well in every level, and still give one of them the wrong risks."""
    ratios = pick(rows, metric="observed_expected").dropna(subset="low")
    off = ratios[(ratios["low"] > 1) | (ratios["high"] < 1)]
    if off.empty:
        return ""
    named = [f"{interval(row)} for “{row['level']}”" for _, row in off.iterrows()]
    return (
        f" Risks seem off in {len(off)} of {len(ratios)} levels, where chance gives 1 in 20: "
        f"observed over expected events are {wording.listing(named, most=2)}."
    )


def findings(results: Results) -> list[str]:
    lines, name = [], results.leading_title
    for _, words, rows in _breakdowns(results):
        levels = pick(rows, metric=results.leading)
        known = levels.dropna(subset="estimate").sort_values("estimate", kind="stable")
        ends = [
            f"{interval(row)} for “{row['level']}”"
            + f" (only {wording.count(int(row['rows']), 'row')})" * int(row["rows"] < FEW_ROWS)
            for _, row in known.iterrows()
        ]
        if not ends:
            lines.append(
                f"{words}, no {name} can be given: the rows of each level {LACKING[results.kind]}."
            )
            continue
        span = f"runs from {ends[0]} to {ends[-1]}" if len(ends) > 2 else f"is {' and '.join(ends)}"
        too_little = "one class only" if results.kind == "classes" else "too few events"
        lacking = wording.count(len(levels) - len(known), "level has", "levels have")
        lines.append(
            f"{words}, the {name} {span}."
            + f" {lacking} {too_little}, and so no {name}." * (len(known) < len(levels))
            + _miscalibration(rows)
        )
    return lines


def blocks(results: Results) -> list[Block]:
    shown: list[Block] = []
    for number, (column, words, rows) in enumerate(_breakdowns(results), start=1):
        name = "sites" if rows["kind"].iloc[0] == "site" else f"subgroups-{number}"
        caption = (
            f"{words}, with 95% intervals. Small levels can differ widely by chance, and no "
            "test compares them. A dash marks a score that the level's rows cannot give."
            + scored_when(results)
        )
        keys = ["level", "rows"]
        if rows["events"].notna().all():
            rows, keys = rows.astype({"events": int}), [*keys, "events"]
        table = Table(name, caption, by_metric(rows, *keys), numbers=rows)
        shown += [Heading(column), Figures(_forests(results, name, words, rows)), table]
    return shown


def _forests(results: Results, name: str, words: str, rows: pd.DataFrame) -> list[Figure]:
    figures = []
    two = results.positive is not None
    for metric in ("auc", "observed_expected") if two else CHOICES[results.kind].by_subgroup[:2]:
        levels = pick(rows, metric=metric)
        drawn = levels.nlargest(MOST_LEVELS_DRAWN, "rows").sort_index()
        if drawn["estimate"].isna().all():
            continue
        title = METRICS[metric].title
        lines: dict[str, Any] = {"Ideal": METRICS[metric].ideal}
        span = (-np.inf, np.inf) if results.kind == "number" else RATIO_SPAN
        if metric == results.leading:
            overall = "All rows" if results.external else "All rows, cross-validated"
            lines = {overall: score(results, metric)["estimate"]}
            if results.kind != "number":
                lines["Guessing"], span = 0.5, (0, 1)
        caption = f"{words}: {title} and its 95% interval. A larger square has more rows."
        if len(drawn) < len(levels):
            caption += f" The {len(drawn)} largest levels are drawn."
        svg = draw.forest(drawn, title, lines, span)
        figures.append(Figure(f"{name}-{metric.replace('_', '-')}", caption, svg))
    return figures


def methods(results: Results) -> list[str]:
    sites = pick(results["assessment"].subgroups, kind="site")
    if sites.empty or results.external:
        return []
    return [f"Each {sites['column'].iloc[0]} was also predicted by a model fitted without it."]


SUBGROUPS = Section(
    "subgroups", "Sites and subgroups", ("assessment",), blocks, findings, methods, ANY_OUTCOME
)
