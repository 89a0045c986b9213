"""Score every method's predictions on a dataset."""

import pandas as pd

from fuzzysift.core.outcome import Classes, Survival
from fuzzysift.evaluation.assessment import Assessment, Breakdown, assess, wide
from fuzzysift.evaluation.decisions import training_prevalence
from fuzzysift.evaluation.measures import METRICS, metrics_of
from fuzzysift.evaluation.names import LEAK_FREE, MODEL, SITES
from fuzzysift.evaluation.predictions import Predictions
from fuzzysift.evaluation.scoring import pool_splits, score_splits
from fuzzysift.stages import artifacts
from fuzzysift.stages.dataset import Dataset
from fuzzysift.stages.job import Job

KEYS = ["method", "protocol"]
Tested = dict[tuple[str, str], Predictions]


def evaluate(job: Job) -> None:
    data = Dataset(job)
    scores, pooled = [], []
    tested: Tested = {}
    for path in job.input["predictions"]:
        if records := artifacts.facts(path)["records"]:
            predictions = artifacts.read(path)
            results = predictions, data.outcome
            scores.append(score_splits(pd.DataFrame(records), *results))
            pooled.append(pool_splits(scores[-1], *results))
            for method, protocol in pooled[-1].loc[pooled[-1]["failure"] == "", KEYS].to_numpy():
                rows = (predictions["protocol"] == protocol) & (predictions["phase"] == "test")
                tested[method, protocol] = Predictions.of_splits(
                    predictions[rows], data.outcome, data.units(protocol)
                )
    assessment = _assess(data, tested, job.params["threshold"])
    metrics = _with_all_metrics(pd.concat(pooled), assessment, tested)
    if isinstance(data.outcome, Classes):
        metrics["majority_rate"] = data.labels.value_counts(normalize=True).max()
    elif isinstance(data.outcome, Survival):
        metrics["horizon"] = data.outcome.horizon
    artifacts.write(pd.concat(scores), job.output["scores"])
    artifacts.write(metrics, job.output["metrics"])
    artifacts.write(assessment.metrics, job.output["assessment"], **assessment.to_facts())


def _assess(data: Dataset, tested: Tested, threshold: float | None) -> Assessment:
    methods = {method: one for (method, protocol), one in tested.items() if protocol == LEAK_FREE}
    outcome, breakdowns, prevalence = data.outcome, [], None
    if by_site := tested.get((MODEL, SITES)):
        breakdowns.append(Breakdown("site", data.rows["site"].rename(data.facts["site"]), by_site))
    if own := methods.get(MODEL):
        breakdowns += [Breakdown("subgroup", column, own) for _, column in data.subgroups.items()]
        if isinstance(outcome, Classes) and outcome.positive is not None:
            events = int((outcome.codes == outcome.positive).sum())
            prevalence = training_prevalence(own, events, len(outcome))
    return assess(
        methods,
        data.features,
        outcome,
        data.units(),
        groups=data.design.groups,
        breakdowns=breakdowns,
        threshold=threshold,
        prevalence=prevalence,
    )


def _with_all_metrics(pooled: pd.DataFrame, assessment: Assessment, tested: Tested) -> pd.DataFrame:
    """Only the leak-free protocol has intervals."""
    records = wide(assessment.metrics).assign(protocol=LEAK_FREE).to_dict("records")
    records += [
        {"method": method, "protocol": protocol}
        | {name: METRICS[name](predictions).value for name in metrics_of(predictions.outcome)}
        for (method, protocol), predictions in tested.items()
        if protocol != LEAK_FREE
    ]
    more = pd.DataFrame(records, columns=None if records else KEYS)
    more = more[[*KEYS, *more.columns.difference(pooled.columns, sort=False)]]
    return pooled.merge(more, on=KEYS, how="left")
