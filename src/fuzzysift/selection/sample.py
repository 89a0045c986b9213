"""A labelled table as the selection steps see it, read once and shared between them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from fuzzysift.core.adjustment import complete_rows
from fuzzysift.core.columns import Levels, TableEstimator, as_table, column_names
from fuzzysift.core.design import Design
from fuzzysift.core.errors import Refusal
from fuzzysift.core.null_draws import NullDistribution
from fuzzysift.core.outcome import Classes, Outcome
from fuzzysift.selection.bins import ColumnBins, bin_columns

MOST_CLASSES = 1000
# With many classes, only so many null distributions are kept. Plain ones are small.
NULLS_KEPT, ROWS_KEPT = 32, 2**22


@dataclass(frozen=True)
class Columns:
    """Features alone. A categorical column holds positions in its entry of `levels`."""

    matrix: np.ndarray
    names: list[str]
    levels: Levels

    @cached_property
    def position(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    def values(self, name: str) -> np.ndarray:
        return self.matrix[:, self.position[name]]

    def level_names(self, column: int) -> list[str]:
        return [str(level) for level in self.levels[column] or []]

    def among(self, column: int, wanted: Any) -> np.ndarray:
        """Which rows have one of the `wanted` levels, given by name."""
        chosen = set(wanted)
        codes = [code for code, name in enumerate(self.level_names(column)) if name in chosen]
        return np.isin(self.matrix[:, column], codes)


@dataclass(frozen=True)
class Sample(Columns):
    """Features with their outcome and design, and what the steps work out from them once."""

    outcome: Outcome
    design: Design

    @property
    def labels(self) -> np.ndarray:
        """For classes, each row's position among them."""
        return self.outcome.cases

    @cached_property
    def tested(self) -> "Sample":
        """The rows that have every covariate. A feature that is itself a covariate is blank."""
        rows, covariates = complete_rows(self.design), self.design.covariates
        given = np.array([covariates is not None and name in covariates for name in self.names])
        if rows.all() and not given.any():
            return self
        if not rows.any():
            raise Refusal("No row has all the covariates. Leave out the one with most gaps.")
        outcome, design = self.outcome.take(rows), self.design.take(rows)
        return Sample(
            np.where(given, np.nan, self.matrix[rows]), self.names, self.levels, outcome, design
        )

    @cached_property
    def bins(self) -> ColumnBins:
        return bin_columns(self.matrix, self.levels)

    @cached_property
    def null(self) -> Callable[[int], NullDistribution]:
        """The null distribution of a contrast: the outcome, or one of three or more classes."""
        outcome, design, scores = self.outcome, self.design, self.bins.scores
        plain = design.n_units == len(outcome) and design.sites is design.covariates is None
        return lru_cache(max(NULLS_KEPT, plain * ROWS_KEPT // len(outcome)))(
            lambda contrast: NullDistribution(one_score(outcome, contrast), design, scores)
        )


def one_score(outcome: Outcome, contrast: int) -> Outcome:
    """The outcome itself, unless it has several scores: then one class against the rest."""
    if isinstance(outcome, Classes) and outcome.n_scores > 1:
        return outcome.against_rest(contrast)
    return outcome


class SampleReader(TableEstimator):
    """Base of the estimators that select or cut, and the reader of the chain's tables."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _learn_sample(
        self, X: Any, y: Any, groups: Any = None, covariates: Any = None, sites: Any = None
    ) -> Sample:
        matrix = self._learn_columns(X)
        outcome = self._learn_outcome(matrix, y, getattr(self, "outcome", Classes.kind))
        if outcome.n_scores > MOST_CLASSES:
            raise Refusal(
                f"y has {outcome.n_scores:,} classes, past the limit of {MOST_CLASSES:,}. "
                "Check that it is the right column, or merge classes."
            )
        named = isinstance(outcome, Classes) and isinstance(outcome.classes[0], str)
        if named and outcome is not y and outcome.positive is not None:
            # The order of two names says nothing, so ranges speak of the rarer class.
            outcome = replace(outcome, positive=int(np.bincount(outcome.codes).argmin()))
        design = Design.of(matrix, groups, sites, as_table(covariates))
        return Sample(matrix, column_names(self), self.levels_, outcome, design)

    def _new_rows(self, X: Any) -> Columns:
        return Columns(self._read_columns(X), column_names(self), self.levels_)

    def _input_names(self, given: Any) -> list[str]:
        """The names that `get_feature_names_out` builds on, checked as scikit-learn does."""
        if given is None:
            return column_names(self)
        if hasattr(self, "feature_names_in_") and list(given) != column_names(self):
            raise ValueError("input_features is not equal to feature_names_in_")
        if len(given) != self.n_features_in_:
            raise ValueError("input_features should have length equal to the number of features")
        return list(given)


def read_columns(X: Any) -> Columns:
    if isinstance(X, Columns):
        return X
    reader = SampleReader()
    return Columns(reader._learn_columns(X), column_names(reader), reader.levels_)
