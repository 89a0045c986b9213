"""A wide table across its columns: the bands of a spectrum, or the shifts in an omics table."""

from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.core.amounts import log_floors, take_logs
from fuzzysift.evaluation.profiles import group_profile, picture_groups, principal_scores, trends
from fuzzysift.selection.bands import find_bands
from fuzzysift.selection.sample import Sample
from fuzzysift.stages import artifacts
from fuzzysift.stages.dataset import Dataset
from fuzzysift.stages.job import Job
from fuzzysift.tables.options import NO_STEPS, TableOptions
from fuzzysift.tables.preprocessing import (
    further_recipes,
    omics_columns,
    recipe_is_open,
    spectrum_columns,
)
from fuzzysift.tables.spectra import axis, stretches

# The table as it is drawn, contrasts × columns of z, the bands, and facts about them.
Profile = tuple[pd.DataFrame, np.ndarray, pd.DataFrame, dict[str, Any]]


def profile(job: Job) -> None:
    """The artifacts of a table that is neither are empty."""
    data = Dataset(job)
    features = data.features.drop(columns=data.facts["covariates"])
    if names := spectrum_columns(features):
        table, z, bands, facts = _spectrum(job, data, features[names])
    elif names := omics_columns(features):
        table, z, bands, facts = _omics(data, features[names])
    else:
        for path in job.output.values():
            artifacts.write(pd.DataFrame(), path, kind=None)
        return
    groups = picture_groups(data.outcome)
    scaled = table if facts["kind"] == "spectrum" else table / table.std().replace(0, 1)
    scores, shares = principal_scores(scaled, groups)
    artifacts.write(group_profile(table, groups, data.units(), z), job.output["profile"], **facts)
    artifacts.write(bands, job.output["bands"])
    artifacts.write(scores, job.output["components"], shares=shares)


def _spectrum(job: Job, data: Dataset, table: pd.DataFrame) -> Profile:
    positions: Any = axis(table.columns)
    spectra, parts = table.to_numpy(dtype=float), stretches(positions)
    free = recipe_is_open(TableOptions(**job.params["options"]))
    recipes = further_recipes(spectra, parts) if free else {NO_STEPS: spectra}
    found = find_bands(recipes, positions, parts, data.outcome, data.design, job.params["seed"])
    facts = {
        "kind": "spectrum",
        "recipe": found.recipe,
        "recipes": list(recipes),
        "critical": found.critical,
        "draws": found.draws,
    }
    shown = pd.DataFrame(recipes[found.recipe], columns=table.columns)
    return shown, found.evidence, found.table, facts


def _omics(data: Dataset, table: pd.DataFrame) -> Profile:
    """Skewed amounts are drawn as logarithms, and anything else in standard deviations."""
    matrix, names = table.to_numpy(dtype=float), list(table.columns)
    z = trends(Sample(matrix, names, [None] * len(names), data.outcome, data.design))
    floors = log_floors(matrix)
    if "log" in (data.facts["recipe"] or ""):
        return table, z, pd.DataFrame(), {"kind": "omics", "logged": True}
    if (logged := ~np.isnan(floors)).any():
        shown = pd.DataFrame(take_logs(matrix, floors), columns=names).loc[:, logged]
        return shown, z[:, logged], pd.DataFrame(), {"kind": "omics", "logged": True}
    return table / table.std().replace(0, 1), z, pd.DataFrame(), {"kind": "omics", "logged": False}
