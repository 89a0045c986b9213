"""Choose training and test rows."""

from fuzzysift.evaluation.splits import leak_free_splits, site_splits
from fuzzysift.papers.published_splits import published_splits
from fuzzysift.stages.dataset import Dataset, write_splits
from fuzzysift.stages.job import Job

CELLS_FOR_ONE_REPEAT = 2_000_000


def split(job: Job) -> None:
    data, plan = Dataset(job), job.params
    units = data.design.units
    repeats = plan["repeats"] if data.features.size <= CELLS_FOR_ONE_REPEAT else 1
    splits = leak_free_splits(data.outcome.strata, units, plan["folds"], repeats, plan["seed"])
    if data.design.sites is not None:
        splits += site_splits(data.design.sites, units)
    if plan["published_seeds"]:
        given = data.rows["given_test"].to_numpy() if "given_test" in data.rows else None
        splits += published_splits(
            data.published_features, data.labels, given, plan["published_seeds"], plan["seed"]
        )
    write_splits(splits, len(units), job.output["splits"], plan["folds"])
