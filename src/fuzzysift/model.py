"""A saved model: a fitted estimator with how its table was read. It takes raw rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fuzzysift.core.columns import as_numbers, column_names
from fuzzysift.core.errors import Refusal
from fuzzysift.core.outcome import call
from fuzzysift.tables.interpolation import axis_change
from fuzzysift.tables.names import listing, locate, match_levels
from fuzzysift.tables.new_rows import NewRows, Training, read_new_rows
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.preprocessing import Preprocessing
from fuzzysift.tables.training_summary import TrainingSummary

VERSION = 2  # Of the model file.


@dataclass(frozen=True)
class Development:
    """What a run found out beside the model, for `validate` to compare a new cohort with."""

    ranges: list[dict[str, Any]] | None = None  # None if they could not be looked for.
    metrics: list[dict[str, Any]] = field(default_factory=list)  # Cross-validated, with intervals.
    prevalence: float | None = None  # The share of the positive class.
    one_label_each: bool = False  # Whether each group's rows had the same class.
    statuses: list[str] = field(default_factory=list)  # For survival, the target's entries.
    covariates: list[str] = field(default_factory=list)
    covariate_model: Any = None  # Fitted on the covariates alone.


@dataclass(frozen=True)
class Model:
    """A fitted estimator with the preprocessing of its table. It takes raw rows."""

    classifier: Any
    options: TableOptions | None = None
    positive: str | None = None
    training_rows: np.ndarray | None = None  # Fingerprints, if they were saved.
    units: Mapping[str, str] = field(default_factory=dict)  # Of features whose cells had one.
    version: int = VERSION  # The format of the file that it came from.
    quantiles: np.ndarray | None = None  # Quantiles × features, of the training table.
    summary: TrainingSummary | None = None
    development: Development | None = None

    @property
    def classes_(self) -> np.ndarray:
        return self.classifier.classes_

    @property
    def kind(self) -> str:
        """Of the outcome: "classes", "number" or "survival"."""
        if hasattr(self.classifier, "classes_"):
            return "classes"
        return "survival" if hasattr(self.classifier, "predict_risk") else "number"

    @property
    def horizon(self) -> float | None:
        """The time by which a run gave its risks."""
        return self.options.horizon if self.options else None

    @property
    def follow_up(self) -> float:
        """For survival, the last time by which a risk can be given."""
        return float(self.classifier.baseline_hazard_.times[-1])

    @property
    def statuses(self) -> list[str]:
        """For survival, how the column of events may be coded. The event is first."""
        event = self.positive or "1"
        seen = self.development.statuses if self.development else []
        return list(dict.fromkeys([event, *seen, *["0"] * (event == "1")]))

    @property
    def levels(self) -> dict[str, list[Any] | None]:
        """Each feature's categories, or None for a numeric one."""
        return dict(zip(column_names(self.classifier), self.classifier.levels_, strict=True))

    @property
    def positive_code(self) -> int | None:
        """Of two classes, the position of the one that results refer to."""
        names = [str(label) for label in getattr(self.classifier, "classes_", [])]
        if len(names) != 2:
            return None
        return names.index(str(self.positive)) if str(self.positive) in names else 1

    @property
    def threshold(self) -> float | None:
        """The probability from which the positive class is predicted, if one was given."""
        return self.options.threshold if self.options and self.positive_code is not None else None

    def call(self, probabilities: np.ndarray) -> np.ndarray:
        """The position in `classes_` of each row's prediction."""
        return call(probabilities, self.positive_code, self.threshold)

    def predict(self, X: Any) -> np.ndarray:
        if self.threshold is None:
            return self.classifier.predict(self.prepare(X))
        return self.classes_[self.call(self.predict_proba(X))]

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.classifier.predict_proba(self.prepare(X))

    def predict_interval(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        return self.classifier.predict_interval(self.prepare(X), coverage)

    def predict_risk(self, X: Any, times: Any) -> np.ndarray:
        return self.classifier.predict_risk(self.prepare(X), times)

    def narrowed(self) -> "Model":
        """A rule card for tables with only the columns that it reads. Other models need all."""
        spectra = self.options and Preprocessing.of(self.options).active
        if spectra or not hasattr(self.classifier, "narrowed"):
            return self
        card = self.classifier.narrowed()
        if not (names := column_names(card)):
            return self
        places = [list(self.levels).index(name) for name in names]
        development = self.development and replace(
            self.development, ranges=None, covariates=[], covariate_model=None
        )
        return replace(
            self,
            classifier=card,
            training_rows=None,
            quantiles=None if self.quantiles is None else self.quantiles[:, places],
            summary=self.summary and self.summary.narrowed(names),
            development=development,
        )

    def read(self, given: Mapping[str, Any], target: str | None = None) -> NewRows:
        """Read a file of new rows, each column with the type, levels and size it had in training.

        `given` holds `path` and any other `FileOptions`. `target` names the column of the outcome,
        if it has another name there. A row that cannot be read gets a problem, and stops no other.
        """
        quantiles = np.empty((0, len(self.levels))) if self.quantiles is None else self.quantiles
        classes = list(getattr(self.classifier, "classes_", []))
        classes = self.statuses if self.kind == "survival" else classes
        training = Training(self.levels, quantiles, self.units, classes, self.options, self.kind)
        return read_new_rows(given, training, target)

    def prepare(self, X: Any) -> Any:
        """Raw rows as `classifier` takes them, for instance in `explain`.

        Columns are matched by name, and others dropped. An unseen category becomes missing.
        Spectra on another axis are interpolated onto the model's.
        """
        levels = self.levels
        named = hasattr(self.classifier, "feature_names_in_")
        frame = pd.DataFrame(X)
        if isinstance(X, pd.DataFrame) and named:
            frame = _on_axis_of(list(levels), frame)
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
                frame[name] = _numeric(frame[name])
        if self.options:
            frame = Preprocessing.of(self.options, across_gaps=self.version == 1).apply(frame)
        return frame if named else frame.set_axis(range(len(levels)), axis=1)

    def respell(self, values: Any, known: Sequence[Any]) -> pd.Categorical:
        """The values in the spelling of the `known` levels, and missing where there is none."""
        match_case = bool(self.options and self.options.match_case)
        codes, seen = pd.factorize(values)
        found = match_levels(seen, known, match_case)
        return pd.Categorical.from_codes(np.array([*found, -1])[codes], known)

    def was_trained_on(self, prepared: pd.DataFrame) -> np.ndarray:
        """Which prepared rows are known to equal a training row."""
        saved = np.empty(0, np.uint64) if self.training_rows is None else self.training_rows
        return np.isin(fingerprints(prepared), saved)


def _on_axis_of(features: list[str], frame: pd.DataFrame) -> pd.DataFrame:
    if not (change := axis_change(features, names := [str(name) for name in frame.columns])):
        return frame
    frame = frame.set_axis(names, axis=1)
    values = change.apply(frame[change.measured].apply(_numeric).to_numpy(float))
    moved = pd.DataFrame(values, frame.index, change.wanted)
    return pd.concat([frame.drop(columns=change.measured), moved], axis=1)


def _numeric(column: pd.Series) -> pd.Series:
    """The column as floats. Only its distinct values are converted."""
    codes, values = column.factorize()
    return pd.Series(np.array([*as_numbers(column.name, values), np.nan])[codes], column.index)


def fingerprints(features: pd.DataFrame) -> np.ndarray:
    """A hash of each row, in single precision so that rounding in preprocessing does not count."""
    numbers = features.select_dtypes(["number", "bool"])
    values = numbers.to_numpy(dtype=np.float32, na_value=np.nan)
    values = np.where(np.isnan(values), np.inf, values + 0)
    hashes = pd.util.hash_array(values.ravel()).reshape(values.shape)
    places = pd.util.hash_array(np.arange(values.shape[1])) | np.uint64(1)
    others = features.drop(columns=numbers.columns).astype("category").assign(_=hashes @ places)
    return pd.util.hash_pandas_object(others, index=False).to_numpy()
