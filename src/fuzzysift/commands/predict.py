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
from fuzzysift.tables.cells import as_text
from fuzzysift.tables.identifiers import named_as_id
from fuzzysift.tables.layout import read_cells
from fuzzysift.tables.names import find, listing, match
from fuzzysift.tables.options import FileOptions, option
from fuzzysift.tables.values import ValueReader

# What entries mean carries over from the training table. How its file was saved does not.
INHERITED = {"missing", "at_limit", "transposed"}


def predict(
    model_path: Path, given: Mapping[str, Any], target: str | None, out: Path | None
) -> tuple[str, list[str]]:
    """Return the predictions as CSV, also written to `out`, and remarks for the user."""
    if out is not None and (out.exists() or out.is_symlink()):
        raise Refusal(f"{out} already exists. Remove it, or choose another --out.")
    model = load_model(model_path)
    inherited = model.options.model_dump(include=INHERITED) if model.options else {}
    missing = [*inherited.get("missing", []), *given.get("missing", [])]
    options = FileOptions.model_validate(inherited | dict(given) | {"missing": missing})
    cells = read_cells(options, model.levels)
    reader = ValueReader(cells, options)
    sources = [cells.names[position] for position in model.locate(cells.names)]
    features, remarks = _read_features(reader, model, sources)
    prepared = model.prepare(features)
    probabilities = model.classifier.predict_proba(prepared)
    if far := model.out_of_range(prepared):
        remarks.append(
            f"Most values of {listing(far)} lie outside the training range. Check their units."
        )

    saved = (model.options.target, model.options.group) if model.options else (None, None)
    saved_target, group = (_present(name, cells.names) for name in saved)
    target = saved_target if target is None else find(target, cells.names, "column", "--target")
    if target is not None:
        match_case = bool(model.options and model.options.match_case)
        truth = reader.categories(target, match_case, model.classes_)[0]
        groups = None if group is None else reader.categories(group, match_case)[0]
        remarks += score_cohort(model, prepared, probabilities, truth, groups)

    # The columns that tell the rows apart are copied, so that the output stands alone.
    extra = set(cells.names) - set(sources)
    marks = {cells.names[0], group, target}
    copied = {
        name: as_text(column).to_pandas()
        for name, column in reader.columns.items()
        if name in extra and (name in marks or named_as_id(name))
    }
    text = to_csv(_output(model, probabilities, reader, copied))
    if out is not None:
        with atomic(out) as scratch:
            scratch.write_text(text, encoding="utf-8")
        remarks.append(f"Wrote the predictions to {out}.")
    return text, cells.notes + remarks


def _present(name: str | None, names: list[str]) -> str | None:
    [position] = [None] if name is None else match([name], names)
    return None if position is None else names[position]


def _read_features(
    reader: ValueReader, model: Model, sources: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Each column as the type that it had in training, whatever it looks like here."""
    columns: dict[str, Any] = {}
    remarks = []
    for (name, known), source in zip(model.levels.items(), sources, strict=True):
        if known is None:
            columns[name] = reader.numbers(source)
            continue
        values = columns[name] = reader.categories(source, match_case=True, known=known)[0]
        if len(unseen := values.categories[model.respell(values.categories, known).isna()]):
            remarks.append(f"In {source!r}, unseen categories count as missing: {listing(unseen)}.")
    features = pd.DataFrame(columns, index=reader.rows)
    gaps = features.isna().to_numpy()
    if gaps.all():
        raise Refusal(f"The model's columns are all empty. Check {option('header_row')}.")
    for kind, empty in (
        ("Columns", features.columns[gaps.all(axis=0)]),
        ("Rows", reader.rows[gaps.all(axis=1)]),
    ):
        if len(empty):
            remarks.append(f"{kind} with no value to predict from: {listing(empty)}.")
    return features, remarks


def _output(
    model: Model, probabilities: np.ndarray, reader: ValueReader, copied: dict[str, pd.Series]
) -> pd.DataFrame:
    place = {"column" if reader.options.transposed else "row": reader.rows}
    results = {"predicted": model.classes_[probabilities.argmax(axis=1)]} | {
        f"probability_{label}": column
        for label, column in zip(model.classes_, probabilities.T, strict=True)
    }
    renamed = {
        f"{name} (input)" if name in place | results else name: column
        for name, column in copied.items()
    }
    return pd.DataFrame(place | renamed | results)
