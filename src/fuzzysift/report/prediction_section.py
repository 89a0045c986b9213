"""A user's table, row by row and group by group."""

import numpy as np
import pandas as pd

from fuzzysift.core.outcome import call
from fuzzysift.evaluation.names import LEAK_FREE, MODEL
from fuzzysift.evaluation.predictions import COVERAGE, probabilities_of
from fuzzysift.report.document import Block, Table
from fuzzysift.report.results import ANY_OUTCOME, Results, Section, pick


def blocks(results: Results) -> list[Block]:
    """From the first repeat, in which each row is tested once."""
    if pick(results["metrics"], method=MODEL, protocol=LEAK_FREE)["failure"].any():
        return []
    first = list(range(results["study"].folds))
    tested = pick(results["predictions"], protocol=LEAK_FREE, phase="test", split=first)
    tested = tested.sort_values("row")
    probabilities = probabilities_of(tested).astype(float)
    titles = {"source_row": "Row", "group": "Group", "label": "Actual", "time": "Time"}
    listed = results.rows.iloc[tested["row"]].filter(titles).rename(columns=titles)
    listed = listed.assign(Predicted=tested["predicted"].to_numpy())
    if results.kind == "classes":
        listed["Predicted"], names = _calls(results, probabilities), results.classes
        risks = pd.DataFrame(probabilities.round(6), listed.index, [f"P({n})" for n in names])
    elif results.kind == "number":
        names = [f"{end} limit ({COVERAGE:.0%})" for end in ("Lower", "Upper")]
        risks = pd.DataFrame(probabilities, listed.index, names)
    else:
        listed = listed.rename(columns={"Predicted": "Risk score"})
        risks = pd.DataFrame(probabilities, listed.index, [f"Risk by {results.horizon}"])
    listed["Fold"] = tested["split"].to_numpy() + 1
    caption = "The first repeat's predictions, by row of your file, are in"
    grouped = "Group" in listed and results.kind == "classes"
    shown: list[Block] = [_per_group(results, listed, risks)] if grouped else []
    return [*shown, Table("predictions", caption, listed.join(risks), most_rows=0)]


def _calls(results: Results, probabilities: np.ndarray) -> np.ndarray:
    positive = None if results.positive is None else results.classes.index(results.positive)
    return np.array(results.classes)[call(probabilities, positive, results["options"]["threshold"])]


def _per_group(results: Results, listed: pd.DataFrame, risks: pd.DataFrame) -> Table:
    by_group = listed.assign(right=listed["Actual"] == listed["Predicted"]).groupby("Group")
    table = by_group.agg(
        Rows=("right", "size"),
        Classes=("Actual", lambda labels: ", ".join(sorted(set(labels)))),
        Accuracy=("right", "mean"),
    )
    if results["assessment"].n_patients:
        means = risks.groupby(listed["Group"]).mean()
        table["Call"] = _calls(results, means.to_numpy())
        if results.positive is not None:
            table = table.join(means[f"P({results.positive})"])
    caption = (
        f"Each {results.facts['group']} in the first repeat of the folds, worst first. Accuracy is "
        "the share of its rows that are called right."
    )
    return Table("groups", caption, table.sort_values("Accuracy", kind="stable").reset_index(), 10)


READS = ("options", "study", "metrics", "predictions", "assessment")
PREDICTIONS = Section("predictions", "Out-of-fold predictions", READS, blocks, outcomes=ANY_OUTCOME)
