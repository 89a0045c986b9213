"""`fuzzysift predict`: predictions for new rows, scored if they have the target."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.commands.cohort import SAME_GROUP, TRAINED_ON, UNKNOWN_CLASS, Cohort
from fuzzysift.commands.reasons import leading_reasons
from fuzzysift.core.errors import Refusal
from fuzzysift.core.files import atomic
from fuzzysift.evaluation.assessment import score
from fuzzysift.evaluation.measures import METRICS, metrics_of
from fuzzysift.evaluation.predictions import COVERAGE, Predictions
from fuzzysift.report.estimates import interval
from fuzzysift.report.export import to_csv
from fuzzysift.tables.names import listing


def predict(
    model_path: Path,
    given: Mapping[str, Any],
    target: str | None,
    out: Path | None,
    explain: bool = False,
) -> tuple[str, list[str]]:
    """Return the predictions as CSV, also written to `out`, and remarks for the user."""
    if out is not None and (out.exists() or out.is_symlink()):
        raise Refusal(f"{out} already exists. Remove it, or choose another --out.")
    cohort = Cohort(model_path, given, target)
    model, new, remarks = cohort.model, cohort.new, list(cohort.new.notes)
    if not new.usable.all():
        numbers = listing(new.rows[~new.usable])
        remarks.append(
            f"{new.place.title()}s without a prediction: {numbers}. {cohort.first_problem()}"
        )
    remarks += cohort.warnings()
    if model.threshold is not None:
        positive = cohort.classes[model.positive_code]
        remarks.append(f"{positive!r} is predicted from a probability of {model.threshold:g} up.")
    if model.kind == "number":
        remarks.append(
            f"predicted_low and predicted_high are a {COVERAGE:.0%} prediction interval."
        )
    elif len(model.statuses) > 2:
        remarks.append("Other events counted as censored, so the risks overstate the real ones.")
    if new.truth is not None or (
        model.kind == "number" and (new.amounts is not None or new.outcome_problem)
    ):
        try:
            remarks += _score(cohort)
        except Refusal as refusal:
            remarks.append(f"Nothing is scored. {refusal}")
    text = to_csv(_output(cohort, explain))
    if out is not None:
        with atomic(out) as scratch:
            scratch.write_text(text, encoding="utf-8")
        remarks.append(f"Wrote the predictions to {out}.")
    return text, remarks


def _output(cohort: Cohort, explain: bool) -> pd.DataFrame:
    """A line for each row, with the columns that tell the rows apart, so that it stands alone."""
    model, new = cohort.model, cohort.new

    def called(values: np.ndarray, calls: np.ndarray) -> pd.DataFrame:
        first, names = "predicted", ["predicted_low", "predicted_high"]
        if model.kind == "classes":
            names = [f"probability_{label}" for label in model.classes_]
            calls = model.classes_[model.call(values)].astype(object)
        elif model.kind == "survival":
            first, names = "risk_score", [f"risk_by_{model.horizon:.10g}"]
        table = pd.DataFrame(values, cohort.features.index, names)
        table.insert(0, first, calls)
        return table

    parts = []
    if cohort.unusual.columns:
        parts.append(pd.DataFrame({"unusual": cohort.unusual.reasons}, cohort.features.index))
    parts.append(called(cohort.values, cohort.calls))
    if cohort.groups is not None and model.development and model.development.one_label_each:
        each = pd.DataFrame(np.column_stack([cohort.calls, cohort.values]))
        means = each.groupby(cohort.groups).transform("mean").to_numpy()
        parts.append(called(means[:, 1:], means[:, 0]).add_prefix("group_"))
    if explain:
        parts.append(leading_reasons(model.classifier, cohort.prepared, cohort.calls))
    results = pd.concat(parts, axis=1).reindex(new.features.index)
    if not new.usable.all():
        results["problem"] = new.problems
    copied = new.others[new.identifying].rename(
        columns=lambda name: f"{name} (input)" if name in (new.place, *results) else name
    )
    return pd.concat([pd.DataFrame({new.place: new.rows}), copied, results], axis=1)


def _score(cohort: Cohort) -> list[str]:
    """Sentences on how well the labelled rows were predicted. Training rows are not scored."""
    left_out, lines = cohort.left_out, []
    for reason, words in (
        (TRAINED_ON, "equal rows that the model was trained on"),
        (SAME_GROUP, "share a group with those"),
    ):
        if count := np.count_nonzero(left_out == reason):
            lines.append(
                f"{count:,} rows {words}. They are not scored, since they would flatter it."
            )
    known, unknown = left_out == "", left_out == UNKNOWN_CLASS
    if not known.any():
        return [*lines, f"Nothing is scored: {cohort.other_classes()}."] if unknown.any() else lines
    if unknown.any():
        lines.append(
            f"The model knows only {listing(cohort.classes)}. The {unknown.sum():,} rows of "
            f"{listing(cohort.truth[unknown].unique())} count as errors."
        )
    scored = cohort.predictions(known | unknown)
    lines.append(
        f"External cohort: {len(scored.rows):,} labelled rows, {scored.shape[1]:,} independent."
    )
    scores = _scores(scored) if cohort.model.kind == "classes" else _other_scores(scored)
    width = max(19, 2 + max(map(len, scores)))
    return lines + [f"  {name:<{width}}{value}" for name, value in scores.items()]


def _other_scores(scored: Predictions) -> dict[str, str]:
    scores = {}
    for name in metrics_of(scored.outcome):
        by_then = scored.outcome.kind == "survival" and name != "c_index"
        title = METRICS[name].title + (f" by {scored.outcome.horizon:.10g}" if by_then else "")
        [record] = score(scored, [name])
        scores[title] = interval(record, "95% interval ")
    return scores


def _scores(scored: Predictions) -> dict[str, str]:
    def shown(metric: str) -> str:
        value, low, high = METRICS[metric](scored).interval()
        limits = "" if np.isnan(low) else f" (95% interval {low:.3f} to {high:.3f})"
        return f"{value:.3f}{limits}"

    outcome = scored.outcome
    scores = {
        "Accuracy": shown("accuracy"),
        "Majority rate": f"{np.bincount(outcome.codes).max() / len(outcome):.3f}",
        "Balanced accuracy": shown("balanced_accuracy"),
        "Log loss": shown("log_loss"),
    }
    if outcome.positive is not None and np.ptp(outcome.codes):
        scores["Sensitivity"] = f"{shown('sensitivity')} for {outcome.classes[outcome.positive]!r}"
        scores |= {"Specificity": shown("specificity"), "ROC AUC": shown("auc")}
    return scores
