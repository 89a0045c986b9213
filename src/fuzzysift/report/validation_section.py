"""What only an external cohort has: the rows left out, and the features and ranges then and now."""

import pandas as pd

from fuzzysift.evaluation.measures import METRICS
from fuzzysift.evaluation.names import MODEL
from fuzzysift.report import wording
from fuzzysift.report.document import Block, Points, Table, Text
from fuzzysift.report.estimates import amount, interval, one, percent
from fuzzysift.report.outcome_wording import scored_when
from fuzzysift.report.range_wording import RATES, adjusted_for, condition, with_interval
from fuzzysift.report.results import ANY_OUTCOME, Results, Section, pick

LARGE_SHIFT = 0.5  # A standardised difference. Beyond it, two cohorts are plainly unlike.
LARGE_CHANGE_IN_GAPS = 0.2
ALSO_CHANGE = {
    "classes": "The Brier score, log loss and accuracy also change with how common classes are.",
    "number": "R² also changes with how much the outcome varies.",
    "survival": "The Brier score also changes with how common the event is.",
}
NOT_SAVED = "The model that was applied does not hold {}. A full model from a new run does."


def _rows_findings(results: Results) -> list[str]:
    left_out, scored = results["left_out"], len(results.rows)
    if left_out.empty:
        return [f"All {wording.count(scored, 'row')} of the table were scored."]
    reasons = [f"{n:,} {why}" for why, n in left_out["reason"].value_counts().items()]
    return [
        f"Of {scored + len(left_out):,} rows, {scored:,} were scored and {len(left_out):,} were "
        f"not: {wording.listing(reasons)}. Rows that are left out may be the harder ones."
    ]


def _rows_blocks(results: Results) -> list[Block]:
    blocks: list[Block] = [Text(_rows_findings(results)[0])]
    if len(left_out := results["left_out"]):
        table = left_out.loc[:, (left_out != "").any()].rename(columns=str.capitalize)
        blocks.append(Table("not-scored", "Rows of the file that were not scored.", table, 8))
    if len(unusual := results["unusual"]):
        caption = "Of the rows that were scored, those that are unlike the training data."
        blocks.append(Table("unusual", caption, unusual.rename(columns=str.capitalize), 8))
    return blocks


def _development_blocks(results: Results) -> list[Block]:
    now, then = pick(results["assessment"].metrics, method=MODEL), results["metrics_then"]
    table = pd.DataFrame(
        {
            "Measure": METRICS[row["metric"]].title,
            "Then": interval(one(then, metric=row["metric"])),
            "Now": interval(row),
        }
        for _, row in now.iterrows()
    )
    caption = (
        "Cross-validated on the training table, and in this cohort, with 95% intervals. "
        f"{ALSO_CHANGE[results.kind]}{scored_when(results)}"
    )
    return [Table("then-and-now", caption, table)]


def _development_findings(results: Results) -> list[str]:
    leading = results["metrics_then"].iloc[0]
    title = METRICS[leading["metric"]].title
    return [f"Cross-validated on its training table, the model's {title} was {interval(leading)}."]


def _shift_findings(results: Results) -> list[str]:
    lines = list(results["warnings"])
    if (shift := results["shift"]) is None:
        return lines
    moved = shift[shift["difference"].abs() >= LARGE_SHIFT]
    if len(moved):
        named = [
            f"{row.feature}{f' = {row.level}' * bool(row.level)} ({row.difference:+.2f})"
            for row in moved.itertuples()
        ]
        lines.append(
            f"The cohort differs from the training table by at least {LARGE_SHIFT} standard "
            f"deviations in {wording.listing(named, 4)}."
        )
    else:
        lines.append(f"No feature's mean has moved by {LARGE_SHIFT} standard deviations or more.")
    gaps = shift[(shift["missing_now"] - shift["missing_then"]).abs() >= LARGE_CHANGE_IN_GAPS]
    if len(gaps):
        changes = [
            f"{row.feature} ({percent(row.missing_then)} then, {percent(row.missing_now)} now)"
            for row in gaps.itertuples()
        ]
        lines.append(f"The share of missing values has changed in {wording.listing(changes, 4)}.")
    return lines


def _typical(row: pd.Series, when: str) -> str:
    if pd.notna(row[f"share_{when}"]):
        return f"{percent(row[f'share_{when}'])} “{row['level']}”"
    quartiles = [row[f"{name}_{when}"] for name in ("median", "q1", "q3")]
    return "–" if pd.isna(quartiles[0]) else "{:.5g} ({:.5g} to {:.5g})".format(*quartiles)


def _shift_blocks(results: Results) -> list[Block]:
    blocks: list[Block] = [Points(results["warnings"])] if results["warnings"] else []
    if (shift := results["shift"]) is None:
        return [*blocks, Text(NOT_SAVED.format("a summary of its training table"))]
    table = pd.DataFrame(
        {
            "Feature": row["feature"],
            "Then": _typical(row, "then"),
            "Now": _typical(row, "now"),
            "Standardised difference": row["difference"],
            "Outside the training range": percent(row["outside"]),
            "Missing then": percent(row["missing_then"]),
            "Missing now": percent(row["missing_now"]),
        }
        for _, row in shift.iterrows()
    )
    caption = (
        "Each feature in training and in this cohort: the median (quartiles) of a number, "
        "or the share of the category that changed most. The standardised difference is the change "
        "in the mean or share, in standard deviations. It describes, and is no test."
    )
    return [*blocks, Table("shift", caption, table, numbers=shift)]


def _range_findings(results: Results) -> list[str]:
    if (ranges := results["ranges"]) is None or ranges.empty:
        return []
    parts = {
        "confirmed": "confirmed",
        "reversed": "reversed",
        "unclear": "neither confirmed nor reversed",
        "not measurable": "not measurable here",
    }
    said = []
    for verdict, words in parts.items():
        if named := [condition(row) for row in pick(ranges, verdict=verdict).itertuples()]:
            which = f" ({wording.listing(named, most=3)})" * (verdict != "confirmed")
            said.append(f"{wording.count(len(named), 'is', 'are')} {words}{which}")
    found = wording.count(len(ranges), "range")
    return [
        f"Of the {found} found in training, with edges fixed, {wording.listing(said)}. Ranges are "
        "associations, and show no cause."
    ]


def _effect(row: pd.Series, when: str, kind: str) -> str:
    return with_interval(row.rename(lambda name: name.removesuffix(f"_{when}")), kind)


def _range_blocks(results: Results) -> list[Block]:
    if (ranges := results["ranges"]) is None:
        return [Text(NOT_SAVED.format("ranges"))]
    if ranges.empty:
        return [Text("No range was found in the training table.")]
    kind, effect = results.kind, results.outcome.effect_name.capitalize()
    shown = amount if kind == "number" else percent
    table = pd.DataFrame(
        {
            "Range": condition(row),
            "Favours": row["favours"],
            f"{effect} then": _effect(row, "then", kind),
            f"{effect} now": _effect(row, "now", kind),
            "Rows inside now": row["rows_now"],
            f"{RATES[kind].capitalize()} inside": shown(row["rate_inside_now"]),
            f"{RATES[kind].capitalize()} outside": shown(row["rate_outside_now"]),
            "Verdict": row["verdict"].capitalize(),
        }
        for _, row in ranges.iterrows()
    )
    covariates = adjusted_for(results)
    adjusted = f", adjusted for {wording.listing(covariates)}" if covariates else ""
    rates = {"classes": "rates of the favoured class", "number": "means"}.get(kind)
    caption = (
        f"{effect} inside each range against outside it{adjusted}, with 95% intervals. Those of "
        "the training table are corrected for the search. The "
        f"{rates or f'Kaplan-Meier risks by {results.horizon}'} are this cohort's. A range is "
        "confirmed where its new interval lies wholly on the same side of "
        f"{results.outcome.effect(0):g}, and reversed where it lies on the other. Each range is "
        "judged on its own, so about one in forty that have no effect is confirmed by chance."
    )
    return [Table("ranges", caption, table, numbers=ranges)]


SCORED_ROWS = Section(
    "rows",
    "Rows that were scored",
    ("left_out",),
    _rows_blocks,
    _rows_findings,
    outcomes=ANY_OUTCOME,
)
DEVELOPMENT = Section(
    "then-and-now",
    "Performance then and now",
    ("metrics_then",),
    _development_blocks,
    _development_findings,
    outcomes=ANY_OUTCOME,
)
SHIFT = Section(
    "shift",
    "How the cohort differs",
    ("shift",),
    _shift_blocks,
    _shift_findings,
    outcomes=ANY_OUTCOME,
)
RANGES_AGAIN = Section(
    "ranges",
    "Ranges then and now",
    ("ranges",),
    _range_blocks,
    _range_findings,
    outcomes=ANY_OUTCOME,
)
