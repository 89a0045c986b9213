"""Turn raw data into features and labels. Nothing is learned from the rows here."""

import numpy as np
import pandas as pd

from fuzzysift.stages import artifacts
from fuzzysift.stages.download import RAW
from fuzzysift.stages.launch import Job
from fuzzysift.tables import catalogue
from fuzzysift.tables.download import fetch
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.user import read_table


def clean(job: Job) -> None:
    name, options = job.params["name"], job.params["options"]
    if options:
        table = read_table(TableOptions(**options), job.params["folds"])
    else:
        fetch(name, RAW / name)  # The files may have been touched since they were checked.
        table = catalogue.read(name, RAW / name)
    numbers = np.arange(1, len(table.labels) + 1)
    rows = {
        "label": table.labels,
        "group": table.groups,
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
        target=table.labels.name,
        group=None if table.groups is None else table.groups.name,
        positive=table.positive or table.labels.value_counts().sort_index().idxmin(),
        notes=table.notes,
        published_features=published.shape[1] or table.features.shape[1],
    )
