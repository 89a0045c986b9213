"""One call for each group, where a group's rows all have one label."""

import pandas as pd

from fuzzysift.evaluation.measures import METRICS
from fuzzysift.report.document import Block, Table
from fuzzysift.report.estimates import interval, one
from fuzzysift.report.results import ANY_OUTCOME, Results, Section


def findings(results: Results) -> list[str]:
    patients = results["assessment"].patients
    if patients.empty:
        return []
    scores = f"the {results.leading_title} is {interval(one(patients, metric=results.leading))}"
    if results.kind == "classes":
        scores += f" and accuracy {interval(one(patients, metric='accuracy'))}"
    return [
        f"With one call for each {results.facts['group']} ({results['assessment'].n_patients:,} "
        f"in all), {scores}."
    ]


def blocks(results: Results) -> list[Block]:
    patients = results["assessment"].patients
    if patients.empty:
        return []
    table = pd.DataFrame(
        {"Measure": METRICS[row["metric"]].title, "Estimate (95% interval)": interval(row)}
        for _, row in patients.iterrows()
    )
    caption = f"Each {results.facts['group']} counts once, with the mean of its rows' predictions."
    caption += " It is called by the same rule as a row." * (results.kind == "classes")
    caption += (
        " If its rows are visits, that uses the later ones, so it is no forecast from the first."
    )
    return [Table("per-group", caption, table, len(table), patients)]


PATIENTS = Section(
    "per-group", "One call for each group", ("assessment",), blocks, findings, outcomes=ANY_OUTCOME
)
