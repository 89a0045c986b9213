"""A user's table, row by row and group by group."""

import numpy as np
import pandas as pd

from fuzzysift.core.outcome import call
from fuzzysift.evaluation.names import LEAK_FREE, MODEL
from fuzzysift.evaluation.predictions import probabilities_of
from fuzzysift.report.document import Block, Table
from fuzzysift.report.results import Results, Section, pick


def blocks(results: Results) -> list[Block]:
    """From the first repeat, in which each row is tested once."""
    if pick(results["metrics"], method=MODEL, protocol=LEAK_FREE)["failure"].any():
        return []
    first = list(range(results["study"].folds))
    tested = pick(results["predictions"], protocol=LEAK_FREE, phase="test", split=first)
    tested = tested.sort_values("row")
    probabilities = probabilities_of(tested).astype(float)
    titles = {"source_row": "Row", "group": "Group", "label": "Actual"}
    listed = results.rows.iloc[tested["row"]].filter(titles).rename(columns=titles)
    listed = listed.assign(
        Predicted=_calls(results, probabilities), Fold=tested["split"].to_numpy() + 1
    )
    risks = pd.DataFrame(probabilities, listed.index, [f"P({name})" for name in results.classes])
    caption = "The first repeat's predictions, by row of your file, are in"
    shown: list[Block] = [_per_group(results, listed, risks)] if "Group" in listed else []
    return [*shown, Table("predictions", caption, listed.join(risks.round(6)), most_rows=0)]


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
PREDICTIONS = Section("predictions", "Out-of-fold predictions", READS, blocks)
