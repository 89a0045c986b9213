"""`fuzzysift validate`: a report on a saved model in a cohort that it was not trained on."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.commands.cohort import UNKNOWN_CLASS, UNREADABLE, Cohort
from fuzzysift.core.design import Design
from fuzzysift.core.errors import Refusal
from fuzzysift.core.files import atomic
from fuzzysift.evaluation.assessment import Assessment, Breakdown, assess, wide
from fuzzysift.evaluation.names import CARD, COVARIATES, MODEL
from fuzzysift.evaluation.predictions import Predictions, values_for
from fuzzysift.evaluation.replication import no_ranges, then_and_now
from fuzzysift.report.contents import PERFORMANCE_SECTIONS, write_sections
from fuzzysift.report.data_section import DATA
from fuzzysift.report.export import to_csv
from fuzzysift.report.pages import in_order, single_page
from fuzzysift.report.range_wording import by_strength
from fuzzysift.report.results import Results
from fuzzysift.report.validation_section import DEVELOPMENT, RANGES_AGAIN, SCORED_ROWS, SHIFT
from fuzzysift.selection.ranges import from_records
from fuzzysift.tables.options import TableOptions

EXTERNAL = "external"
FIRST, *LATER = PERFORMANCE_SECTIONS
SECTIONS = (FIRST, DEVELOPMENT, SCORED_ROWS, *LATER, SHIFT, RANGES_AGAIN, DATA)


def validate(
    model_path: Path, given: Mapping[str, Any], target: str | None, out: Path
) -> list[str]:
    """Write the report and its tables into `out`, and return the findings."""
    _refuse_to_replace(out, ["report.html", "metrics.csv", "ranges.csv"])
    cohort = Cohort(model_path, given, target)
    left_out = _left_out(cohort)
    if not (cohort.left_out == "").any():
        counts = left_out["reason"].value_counts()
        reasons = ", and ".join(f"{count:,} {reason}" for reason, count in counts.items())
        detail = f" ({cohort.other_classes()})" if UNKNOWN_CLASS in counts else ""
        raise Refusal(f"No row can be scored: {reasons}{detail}.")
    results = _results(cohort, Path(given["path"]).stem, target, left_out)
    findings, parts = write_sections(results, SECTIONS)
    title = f"{model_path.name}, validated on {Path(given['path']).name}"
    ranges, method = results["ranges"], CARD if hasattr(cohort.model.classifier, "card") else MODEL
    files = single_page(title, findings, parts) | {
        "metrics.csv": to_csv(_metrics(results).replace({"method": {MODEL: method}})),
        "ranges.csv": to_csv(no_ranges() if ranges is None else ranges),
    }
    _refuse_to_replace(out, files)
    for name in sorted(files, key=lambda name: name == "report.html"):
        with atomic(out / name) as scratch:
            scratch.write_text(files[name], encoding="utf-8")
    return in_order(findings)


def _refuse_to_replace(out: Path, names: Iterable[str]) -> None:
    for path in (out / name for name in names):
        blocked = [folder for folder in path.parents if folder.exists() and not folder.is_dir()]
        if blocked or path.exists() or path.is_symlink():
            taken = blocked[0] if blocked else path
            raise Refusal(f"{taken} already exists. Remove it, or choose another --out.")


def _left_out(cohort: Cohort) -> pd.DataFrame:
    """The rows of the file that are not scored, each with its reason."""
    new, unknown = cohort.new, cohort.left_out == UNKNOWN_CLASS
    reasons, details = np.full(len(new.rows), UNREADABLE, dtype=object), new.problems.copy()
    reasons[new.usable] = cohort.left_out
    if unknown.any():
        details[np.flatnonzero(new.usable)[unknown]] = np.asarray(cohort.truth[unknown])
    table = pd.DataFrame({new.place: new.rows, "reason": reasons, "detail": details})
    return table[reasons != ""]


def _results(cohort: Cohort, name: str, target: str | None, left_out: pd.DataFrame) -> Results:
    model, new, scored = cohort.model, cohort.new, cohort.left_out == ""
    options = model.options or TableOptions(path="", target="")
    in_file = np.flatnonzero(new.usable)[scored]
    features, own = cohort.features[scored].reset_index(drop=True), cohort.predictions(scored)
    # As in a run, accuracy is of the most probable class, and thresholds have their own table.
    own = replace(own, calls=own.values.argmax(axis=1)) if model.kind == "classes" else own
    labels = own.outcome.y if model.kind == "number" else np.asarray(cohort.truth[scored])
    rows = pd.DataFrame({"label": labels, "source_row": new.rows[in_file]})
    positive = None if model.positive_code is None else cohort.classes[model.positive_code]
    if model.kind == "survival":
        rows["time"], positive = own.outcome.time, cohort.classes[0]
    groups = None if cohort.groups is None else pd.factorize(cohort.groups[scored])[0]
    methods, breakdowns, sites = {MODEL: own}, [], None
    if new.sites is not None:
        column = pd.Series(new.sites[in_file], name=options.site)
        breakdowns.append(Breakdown("site", column, own))
        sites = pd.factorize(column, use_na_sentinel=False)[0]
    for _, column in () if new.subgroups is None else new.subgroups.iloc[in_file].items():
        breakdowns.append(Breakdown("subgroup", column, own))

    inputs: dict[str, Any] = {"ranges": None, "shift": None, "left_out": left_out}
    covariates, prevalence = [], None
    if development := model.development:
        covariates, prevalence = development.covariates, development.prevalence
        if development.covariate_model is not None:
            methods[COVARIATES] = _predicted_by(
                development.covariate_model, features[covariates], own
            )
        if development.metrics:
            # Only the leading score is free of the horizon.
            comparable = development.metrics[: 1 if cohort.horizon_moved else None]
            inputs["metrics_then"] = pd.DataFrame(comparable)
        if development.ranges is not None:
            design = Design(own.units, groups, sites, features[covariates] if covariates else None)
            ranges = by_strength(from_records(development.ranges))
            if cohort.horizon_moved:
                ranges[["rate_inside", "rate_outside"]] = np.nan
            inputs["ranges"] = then_and_now(ranges, features, own.outcome, design)
    if model.summary and model.summary.missing:
        inputs["shift"] = model.summary.shift(features)
    unusual = pd.DataFrame(
        {new.place: rows["source_row"], "reason": cohort.unusual.reasons[scored]}
    )
    inputs |= {
        "unusual": unusual[unusual["reason"] != ""],
        "warnings": cohort.warnings() + new.notes,
    }
    inputs["assessment"] = assess(
        methods,
        features,
        own.outcome,
        own.units,
        groups=groups,
        breakdowns=breakdowns,
        threshold=model.threshold,
        prevalence=prevalence,
    )
    facts = {
        "name": name,
        "own": True,
        "target": target or options.target,
        "group": None if groups is None else options.group,
        "site": None if sites is None else options.site,
        "outcome": model.kind,
        "positive": positive,
        "time": options.time,
        "horizon": model.horizon,
        "covariates": covariates,
        "notes": new.notes,
    }
    return Results(facts, features, rows if groups is None else rows.assign(group=groups), inputs)


def _predicted_by(estimator: Any, features: pd.DataFrame, like: Predictions) -> Predictions:
    values = values_for(estimator, features, getattr(like.outcome, "horizon", None)).astype(float)
    classes = like.outcome.kind == "classes"
    return replace(
        like, values=values, calls=values.argmax(axis=1) if classes else estimator.predict(features)
    )


def _metrics(results: Results) -> pd.DataFrame:
    """As a run's metrics.csv. Sensitivity and its like are at the threshold that `predict` uses."""
    assessment: Assessment = results["assessment"]
    used = assessment.thresholds[assessment.thresholds["used"].astype(bool)].assign(method=MODEL)
    table = wide(pd.concat([assessment.metrics, used]) if len(used) else assessment.metrics)
    table.insert(0, "dataset", results.facts["name"])
    table.insert(2, "protocol", EXTERNAL)
    if results.kind == "classes":
        table["threshold"] = table["method"].map({MODEL: used["threshold"].max()})
    elif results.kind == "survival":
        table["horizon"] = results.facts["horizon"]
    return table.assign(
        positive=results.facts["positive"],
        rows=len(results.rows),
        rows_not_scored=len(results["left_out"]),
    )
