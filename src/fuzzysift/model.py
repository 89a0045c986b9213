"""Model files: a zip archive of JSON and plain arrays. Loading one runs none of its content."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import fuzzysift
from fuzzysift.core.columns import as_matrix, column_names
from fuzzysift.core.design import duplicate_sets, is_coarse
from fuzzysift.core.errors import Refusal
from fuzzysift.core.files import atomic
from fuzzysift.tables.names import listing, locate, match_levels, tidy
from fuzzysift.tables.new_rows import NewRows, Training, read_new_rows
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.spectra import Preprocessing

FORMAT, VERSION, SUFFIX = "fuzzysift-model", 2, ".fzs"
MAX_BYTES = 2**31
_FEWEST_OUTSIDE = 3  # One or two extreme values are to be expected.
_HEADER, _STATE, _TRAINING_ROWS = "model.json", "classifier/", "training_rows"
# What a damaged archive, array or state raises on its way through the libraries.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
    *(ValueError, TypeError, LookupError, AttributeError),
)


@dataclass(frozen=True)
class Model:
    """A fitted classifier with the preprocessing of its table. It takes raw rows."""

    classifier: Any
    options: TableOptions | None = None
    positive: str | None = None
    training_rows: np.ndarray | None = None  # Fingerprints, if they were saved.
    units: Mapping[str, str] = field(default_factory=dict)  # Of features whose cells had one.
    version: int = VERSION  # The format of the file that it came from.

    @property
    def classes_(self) -> np.ndarray:
        return self.classifier.classes_

    @property
    def levels(self) -> dict[str, list[Any] | None]:
        """Each feature's categories, or None for a numeric one."""
        return dict(zip(column_names(self.classifier), self.classifier.levels_, strict=True))

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.classifier.predict_proba(self.prepare(X))

    def read(self, given: Mapping[str, Any], target: str | None = None) -> NewRows:
        """Read a file of new rows, each column with the type, levels and size it had in training.

        `given` holds `path` and any other `FileOptions`. `target` names the column of true classes,
        if it has another name there. A row that cannot be read gets a problem, and stops no other.
        """
        quantiles, classes = self.classifier.model_.quantiles, self.classes_.tolist()
        training = Training(self.levels, quantiles, self.units, classes, self.options)
        return read_new_rows(given, training, target)

    def prepare(self, X: Any) -> Any:
        """Raw rows as `classifier` takes them, for instance in `explain`.

        Columns are matched by name, and others dropped. An unseen category becomes missing.
        """
        levels = self.levels
        named = hasattr(self.classifier, "feature_names_in_")
        frame = pd.DataFrame(X)
        if isinstance(X, pd.DataFrame) and (named or set(levels) <= set(frame.columns)):
            if repeated := set(frame.columns[frame.columns.duplicated()]) & set(levels):
                raise Refusal(f"The table has duplicate columns: {listing(sorted(repeated))}.")
            frame = frame.iloc[:, locate(list(levels), [str(name) for name in frame.columns])]
        elif frame.shape[1] != len(levels):
            raise Refusal(f"The model needs {len(levels)} columns, not {frame.shape[1]}.")
        frame = frame.set_axis(list(levels), axis=1)
        for (name, known), dtype in zip(levels.items(), frame.dtypes, strict=True):
            if known is not None:
                frame[name] = self.respell(frame[name], known)
            elif dtype.kind not in "fiub":
                frame[name] = _as_numbers(frame[name])
        if self.options:
            frame = Preprocessing.of(self.options, across_gaps=self.version == 1).apply(frame)
        return frame if named else frame.set_axis(range(len(levels)), axis=1)

    def respell(self, values: Any, known: Sequence[Any]) -> pd.Categorical:
        """The values in the spelling of the `known` levels, and missing where there is none."""
        match_case = bool(self.options and self.options.match_case)
        codes, seen = pd.factorize(values)
        found = match_levels(seen, known, match_case)
        return pd.Categorical.from_codes(np.array([*found, -1])[codes], known)

    def out_of_range(self, prepared: pd.DataFrame) -> list[str]:
        """The numeric features whose values mostly lie outside their training range."""
        numeric = np.array([known is None for known in self.levels.values()])
        seen = self.classifier.model_.quantiles[:, numeric]
        values = prepared.loc[:, numeric].to_numpy(dtype=float, na_value=np.nan)
        outside = ((values < np.fmin.reduce(seen)) | (values > np.fmax.reduce(seen))).sum(axis=0)
        far = (outside >= _FEWEST_OUTSIDE) & (2 * outside > (~np.isnan(values)).sum(axis=0))
        return list(compress(compress(self.levels, numeric), far))

    def was_trained_on(self, prepared: pd.DataFrame) -> np.ndarray:
        """Which prepared rows are known to equal a training row."""
        saved = np.empty(0, np.uint64) if self.training_rows is None else self.training_rows
        return np.isin(_fingerprints(prepared), saved)


def save_model(
    classifier: Any,
    path: str | Path,
    options: TableOptions | None = None,
    positive: str | None = None,
    training_features: pd.DataFrame | None = None,
) -> None:
    """Write a fitted `F1BoostClassifier`. Equal models give equal bytes.

    `options` are those that its table was read with. With `training_features`, a hash of each
    row is saved, so that `predict` can tell a training row from an external one.
    """
    if not isinstance(classifier, fuzzysift.F1BoostClassifier):
        raise Refusal(f"Only an F1BoostClassifier can be saved, not {type(classifier).__name__}.")
    state, state_arrays = classifier.to_state()
    arrays = {_STATE + name: array for name, array in state_arrays.items()}
    if training_features is not None:
        matrix = as_matrix(training_features)
        if not is_coarse(matrix, duplicate_sets(matrix)):  # Else new cases equal old ones too.
            arrays[_TRAINING_ROWS] = np.unique(_fingerprints(training_features))
    header = {
        "format": FORMAT,
        "version": VERSION,
        # The folder says nothing about the model, and may name a person.
        "options": options
        and options.model_dump(exclude_defaults=True) | {"path": Path(options.path).name},
        "positive": positive,
        "units": {} if training_features is None else training_features.attrs.get("units", {}),
        "classifier": state,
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


def _assemble(header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Model:
    state = {name.removeprefix(_STATE): a for name, a in arrays.items() if name.startswith(_STATE)}
    return Model(
        fuzzysift.F1BoostClassifier.from_state(header["classifier"], state),
        header["options"] and TableOptions(**header["options"]),
        header["positive"],
        arrays.get(_TRAINING_ROWS),
        {str(name): str(unit) for name, unit in header.get("units", {}).items()},
        header["version"],
    )


def _as_numbers(column: pd.Series) -> pd.Series:
    try:
        return column.astype(object).where(column.notna()).astype(float)
    except (ValueError, TypeError) as error:
        raise Refusal(f"Column {column.name!r} should hold numbers: {error}.") from None


def _fingerprints(features: pd.DataFrame) -> np.ndarray:
    """A hash of each row, in single precision so that rounding in preprocessing does not count."""
    numbers = features.select_dtypes(["number", "bool"])
    values = numbers.to_numpy(dtype=np.float32, na_value=np.nan)
    values = np.where(np.isnan(values), np.inf, values + 0)
    hashes = pd.util.hash_array(values.ravel()).reshape(values.shape)
    places = pd.util.hash_array(np.arange(values.shape[1])) | np.uint64(1)
    others = features.drop(columns=numbers.columns).astype("category").assign(_=hashes @ places)
    return pd.util.hash_pandas_object(others, index=False).to_numpy()
