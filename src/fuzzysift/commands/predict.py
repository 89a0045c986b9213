"""`fuzzysift predict`: labels and probabilities for new rows, scored if they have the target."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.commands.cohort import score_cohort
from fuzzysift.core.errors import Refusal
from fuzzysift.core.files import atomic
from fuzzysift.model import Model, load_model
from fuzzysift.report.export import to_csv
from fuzzysift.tables.names import listing
from fuzzysift.tables.new_rows import NewRows


def predict(
    model_path: Path, given: Mapping[str, Any], target: str | None, out: Path | None
) -> tuple[str, list[str]]:
    """Return the predictions as CSV, also written to `out`, and remarks for the user."""
    if out is not None and (out.exists() or out.is_symlink()):
        raise Refusal(f"{out} already exists. Remove it, or choose another --out.")
    model = load_model(model_path)
    new = model.read(given, target)
    usable, remarks = new.usable, list(new.notes)
    if not usable.all():
        numbers = listing(new.rows[~usable])
        first = f"{new.place.title()} {new.rows[~usable][0]}: {new.problems[~usable][0]}"
        if not usable.any():
            raise Refusal(f"No {new.place} can be predicted. {first}")
        remarks.append(f"{new.place.title()}s without a prediction: {numbers}. {first}")
    prepared = model.prepare(new.features[usable])
    probabilities = model.classifier.predict_proba(prepared)
    if far := model.out_of_range(prepared):
        remarks.append(
            f"Most values of {listing(far)} lie outside the training range. Check their units."
        )
    if new.truth is not None:
        groups = None if new.groups is None else new.groups[usable]
        remarks += score_cohort(model, prepared, probabilities, new.truth[usable], groups)
    text = to_csv(_output(model, probabilities, new))
    if out is not None:
        with atomic(out) as scratch:
            scratch.write_text(text, encoding="utf-8")
        remarks.append(f"Wrote the predictions to {out}.")
    return text, remarks


def _output(model: Model, probabilities: np.ndarray, new: NewRows) -> pd.DataFrame:
    """A line for each row, with the columns that tell the rows apart, so that it stands alone."""
    names = [f"probability_{label}" for label in model.classes_]
    results = pd.DataFrame(probabilities, np.flatnonzero(new.usable), names)
    results.insert(0, "predicted", model.classes_[probabilities.argmax(axis=1)].astype(object))
    results = results.reindex(new.features.index)
    if not new.usable.all():
        results["problem"] = new.problems
    copied = new.others[new.identifying].rename(
        columns=lambda name: f"{name} (input)" if name in (new.place, *results) else name
    )
    return pd.concat([pd.DataFrame({new.place: new.rows}), copied, results], axis=1)
