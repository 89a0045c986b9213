"""From predictions to scores: per split, pooled per protocol, and compared between methods."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.core.outcome import Classes, Outcome
from fuzzysift.evaluation.measures import METRICS, metrics_of
from fuzzysift.evaluation.metrics import confusion, label_scores, log_loss
from fuzzysift.evaluation.names import LEAK_FREE
from fuzzysift.evaluation.predictions import Predictions, probabilities_of
from fuzzysift.evaluation.statistics import Interval, resampled_interval

MEASURES = ["accuracy", "precision", "recall", "f1"]
POSITIVE_MEASURES = ["sensitivity", "specificity", "ppv", "f1_positive"]
METRIC_COLUMNS = [
    *("method", "protocol", *MEASURES, "accuracy_sd"),
    *("mcc", "log_loss", "sensitivity", "specificity", *(f"train_{name}" for name in MEASURES)),
    *("n_nodes", "n_components", "splits", "cpu_seconds", "note", "failure"),
]
SUBSET_KEYS = ["selector", "protocol", "method", "setting", "scorer"]


def _scorer(predictions: pd.DataFrame, outcome: Outcome) -> Callable[[Any], dict[str, float]]:
    """Scores of the predictions at some positions."""
    if not isinstance(outcome, Classes):
        leading, units = metrics_of(outcome)[0], np.arange(len(outcome))

        def other_score(chosen: np.ndarray) -> dict[str, float]:
            part = Predictions.of_splits(predictions.iloc[chosen], outcome, units)
            return {"rows": len(chosen), leading: METRICS[leading](part).value}

        return other_score
    truth, calls = outcome.codes[predictions["row"]], predictions["predicted"].to_numpy()
    probabilities = probabilities_of(predictions)

    def score(chosen: np.ndarray) -> dict[str, float]:
        counts = confusion(truth[chosen], calls[chosen], len(outcome.classes))
        scores = label_scores(counts, outcome.positive)
        if probabilities.size:
            scores["log_loss"] = log_loss(truth[chosen], probabilities[chosen])
        return scores

    return score


def score_splits(
    records: pd.DataFrame, predictions: pd.DataFrame, outcome: Outcome
) -> pd.DataFrame:
    """One row of scores per split and phase. A failed split keeps its rows, without scores."""
    keys = ["protocol", "split", "phase"]
    trials = records.merge(pd.DataFrame({"phase": ["test", "train"]}), how="cross")
    if predictions.empty:
        return trials.assign(accuracy=np.nan) if isinstance(outcome, Classes) else trials
    score, parts = _scorer(predictions, outcome), predictions.groupby(keys).indices
    scores = [dict(zip(keys, key, strict=True)) | score(part) for key, part in parts.items()]
    return trials.merge(pd.DataFrame(scores), on=keys, how="left")


def pool_splits(scores: pd.DataFrame, predictions: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    """One method's scores per protocol, over all splits' predictions together.

    Pooling keeps a rare class in the averages although most folds lack it. A method that fails
    on any split gets no score, since the splits that are left may be the easy ones.
    """
    pooled = []
    for protocol, trials in scores[scores["phase"] == "test"].groupby("protocol"):
        failures = trials["failure"][trials["failure"] != ""]
        row: dict[str, Any] = {"method": trials["method"].iloc[0], "protocol": protocol}
        row |= {"splits": len(trials), "note": trials["note"].iloc[0], "failure": ""}
        if len(failures):
            row["failure"] = (
                f"On {len(failures)} of {len(trials)} splits. The first: {failures.iloc[0]}"
            )
        else:
            mine = predictions[predictions["protocol"] == protocol]
            score, parts = _scorer(mine, outcome), mine.groupby("phase").indices
            row |= score(parts["test"])
            row |= {f"train_{name}": s for name, s in score(parts["train"]).items()}
            row |= trials[["cpu_seconds", "n_nodes", "n_components"]].astype(float).mean().to_dict()
            row["accuracy_sd"] = trials["accuracy"].std() if "accuracy" in trials else np.nan
        pooled.append(row)
    if isinstance(outcome, Classes):
        return pd.DataFrame(pooled, columns=METRIC_COLUMNS)
    columns = ["method", "protocol", f"train_{metrics_of(outcome)[0]}", *METRIC_COLUMNS[-4:]]
    return pd.DataFrame(pooled, columns=columns)


def pool_subsets(selection: pd.DataFrame) -> pd.DataFrame:
    """Each subset's mean scores over folds or seeds, and their spread."""
    measures = ["features", "objects", "accuracy", "mcc", *POSITIVE_MEASURES]
    table = selection.reindex(columns=[*SUBSET_KEYS, *measures, "rows", "note"])
    # Folds differ in size, so their accuracies count by rows. Seeds count alike.
    table["rows"] = table["rows"].where((table["protocol"] == LEAK_FREE) | table["rows"].isna(), 1)
    runs = table.assign(right=table["accuracy"] * table["rows"]).groupby(SUBSET_KEYS, sort=False)
    pooled = runs[measures].mean().assign(accuracy=runs["right"].sum() / runs["rows"].sum())
    spread = runs[measures].std().add_suffix("_sd")
    return pooled.join(spread).assign(note=runs["note"].first()).reset_index()


def fold_difference(first: pd.DataFrame, second: pd.DataFrame, folds: int | None) -> Interval:
    """The paired difference in accuracy between two methods' scores on the same splits.

    Without `folds`, the splits are independent seeds.
    """
    one, other = (scores.set_index("split") for scores in (first, second))
    difference = one["accuracy"] - other["accuracy"]
    if not folds:
        return resampled_interval(difference, test_share=0)
    # Folds count by their rows, so that the mean is the difference of the pooled accuracies.
    weights = other["rows"] / other["rows"].mean() if "rows" in other else 1
    return resampled_interval(difference * weights, test_share=1 / folds)
