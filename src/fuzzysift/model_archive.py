"""Model files: a zip archive of JSON and plain arrays. Loading one runs none of its content."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import fuzzysift
from fuzzysift.core.columns import as_matrix, column_names
from fuzzysift.core.copies import duplicate_sets, is_coarse
from fuzzysift.core.errors import Refusal
from fuzzysift.core.files import atomic
from fuzzysift.model import VERSION, Development, Model, fingerprints
from fuzzysift.tables.names import tidy
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.training_summary import TrainingSummary

FORMAT = "fuzzysift-model"
MAX_BYTES = 2**31
_HEADER, _TRAINING_ROWS = "model.json", "training_rows"
# Each estimator's key in the header, which is also the folder of its arrays.
_MAIN, _COVARIATES = "classifier", "covariate_model"
_FIRST_KIND = "F1BoostClassifier"  # Format 1 held no other, and did not name it.
# What a damaged archive, array or state raises on its way through the libraries.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
    *(ValueError, TypeError, LookupError, AttributeError),
)


def save_model(
    classifier: Any,
    path: str | Path,
    options: TableOptions | None = None,
    positive: str | None = None,
    training_features: pd.DataFrame | None = None,
    *,
    units: np.ndarray | None = None,
    development: Development | None = None,
) -> None:
    """Write a fitted boosted model or rule card. Equal models give equal bytes.

    `options` are those that its table was read with. With `training_features`, a hash of each
    row and a summary of each column are saved, so that `predict` can tell a training row from an
    external one, and an unusual row from a usual one. `units` number the independent sets of rows.
    """
    header, arrays = _to_state(classifier, _MAIN)
    if development is not None:
        header["development"] = vars(development) | {_COVARIATES: None}
        if development.covariate_model is not None:
            more, more_arrays = _to_state(development.covariate_model, _COVARIATES)
            header, arrays = header | more, arrays | more_arrays
    if training_features is not None:
        if options and (recipe := training_features.attrs.get("recipe")):
            options = options.model_copy(update={"recipe": recipe})
        named = training_features.set_axis(column_names(classifier), axis=1)
        header["summary"] = TrainingSummary.of(named, units).to_json()
        matrix = as_matrix(training_features)
        if not is_coarse(matrix, duplicate_sets(matrix)):  # Else new cases equal old ones too.
            arrays[_TRAINING_ROWS] = np.unique(fingerprints(training_features))
    header |= {
        "format": FORMAT,
        "version": VERSION,
        # The folder says nothing about the model, and may name a person.
        "options": options
        and options.with_paths(lambda path: path.name).model_dump(exclude_defaults=True),
        "positive": positive,
        "units": {} if training_features is None else training_features.attrs.get("units", {}),
    }
    members = {_HEADER: json.dumps(header, sort_keys=True).encode()}
    for name, array in sorted(arrays.items()):
        np.save(buffer := io.BytesIO(), array, allow_pickle=False)
        members[f"{name}.npy"] = buffer.getvalue()
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in members.items():
            # A bare ZipInfo has a fixed date.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def load_model(path: str | Path) -> Model:
    """Read a file that `save_model` or `fuzzysift run` wrote."""
    if not Path(path).is_file():
        raise Refusal(f"There is no model file {path}.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError("it is too large")
            header = json.loads(archive.read(_HEADER))
            if header["format"] != FORMAT:
                raise ValueError("it has another format")
            if header["version"] <= VERSION:
                # Reading a member whole checks its CRC.
                arrays = {
                    name.removesuffix(".npy"): np.load(
                        io.BytesIO(archive.read(name)), allow_pickle=False
                    )
                    for name in archive.namelist()
                    if name != _HEADER
                }
                return _assemble(header, arrays)
    except _DAMAGE as error:
        raise Refusal(
            f"{path} is damaged, or is not a fuzzysift model ({tidy(str(error))[:120]}). "
            "Copy it again, or fit it again."
        ) from error
    raise Refusal(
        f"{path} has the newer model format {header['version']}, and this fuzzysift reads up to "
        f"{VERSION}. Upgrade fuzzysift."
    )


def _to_state(estimator: Any, key: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The estimator's part of the header, and its arrays."""
    kind = next(
        (c.__name__ for c in type(estimator).__mro__ if c.__name__ in fuzzysift.__all__), ""
    )
    if not (kind and hasattr(estimator, "to_state")):
        raise Refusal(
            f"Only a boosted model or a rule card can be saved, not {type(estimator).__name__}."
        )
    state, arrays = estimator.to_state()
    return {key: state, f"{key}_kind": kind}, {f"{key}/{name}": a for name, a in arrays.items()}


def _from_state(header: Mapping[str, Any], arrays: Mapping[str, np.ndarray], key: str) -> Any:
    if (kind := header.get(f"{key}_kind", _FIRST_KIND)) not in fuzzysift.__all__:
        raise ValueError(f"it holds an unknown kind of model, {kind}")
    own = {name.partition("/")[2]: a for name, a in arrays.items() if name.startswith(f"{key}/")}
    return getattr(fuzzysift, kind).from_state(header[key], own)


def _assemble(header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Model:
    estimator = _from_state(header, arrays, _MAIN)
    names, development, summary = column_names(estimator), None, None
    if "development" in header:
        smaller = _from_state(header, arrays, _COVARIATES) if _COVARIATES in header else None
        development = Development(**header["development"] | {_COVARIATES: smaller})
    # An estimator may keep quantiles of its columns. They and the summary stand in for each other.
    quantiles = arrays.get(f"{_MAIN}/quantiles")
    if "summary" in header:
        summary = TrainingSummary.from_json(header["summary"], names)
        quantiles = summary.quantiles(names) if quantiles is None else quantiles
    elif quantiles is not None:
        numeric = [known is None for known in estimator.levels_]
        summary = TrainingSummary.of_quantiles(
            pd.DataFrame(quantiles, columns=names).loc[:, numeric]
        )
    return Model(
        estimator,
        header["options"] and TableOptions(**header["options"]),
        header["positive"],
        arrays.get(_TRAINING_ROWS),
        {str(name): str(unit) for name, unit in header.get("units", {}).items()},
        header["version"],
        quantiles,
        summary,
        development,
    )
