"""Turn raw data into features and labels. Nothing is learned from the rows here."""

import numpy as np
import pandas as pd

from fuzzysift.core.design import Design
from fuzzysift.stages import artifacts
from fuzzysift.stages.download import RAW
from fuzzysift.stages.job import Job
from fuzzysift.tables import catalogue
from fuzzysift.tables.download import fetch
from fuzzysift.tables.labelled import LabelledTable
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.user import read_table


def clean(job: Job) -> None:
    name, options = job.params["name"], job.params["options"]
    if options:
        table = _read(job)
    else:
        fetch(name, RAW / name)  # The files may have been touched since they were checked.
        table = catalogue.read(name, RAW / name)
    numbers = np.arange(1, len(table.labels) + 1)
    kind = table.outcome.kind
    rarest = table.labels.value_counts().sort_index().idxmin() if kind == "classes" else None
    rows = {
        "label": table.labels,
        "time": table.times,
        "group": table.groups,
        "site": table.sites,
        "unit": Design.of(table.features, table.groups).units,
        "source_row": numbers if table.source_rows is None else table.source_rows,
        "given_test": table.given_test,
    }
    published = pd.DataFrame() if table.published_features is None else table.published_features
    artifacts.write(table.features, job.output["features"])
    artifacts.write(published, job.output["published"])
    artifacts.write(
        pd.DataFrame({key: np.asarray(part) for key, part in rows.items() if part is not None}),
        job.output["rows"],
        name=name,
        own=bool(options),
        sha256=job.params["content"],
        outcome=kind,
        target=table.labels.name,
        group=None if table.groups is None else table.groups.name,
        site=None if table.sites is None else table.sites.name,
        covariates=table.covariates,
        positive=table.positive or rarest,
        time=None if table.times is None else table.times.name,
        horizon=table.horizon,
        recipe=table.features.attrs.get("recipe"),
        notes=table.notes,
        published_features=published.shape[1] or table.features.shape[1],
    )


def subgroups(job: Job) -> None:
    """These are read apart from the table, so that asking for another refits nothing."""
    artifacts.write(_read(job).subgroups, job.output["subgroups"])


def _read(job: Job) -> LabelledTable:
    return read_table(TableOptions(**job.params["options"]), job.params["folds"])
