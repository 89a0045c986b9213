"""What the full model is for every outcome: fitting, scores, explanations and saving."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from fuzzysift.boost import state
from fuzzysift.boost.boosted import BoostSettings
from fuzzysift.boost.effects import Effects, Explanation
from fuzzysift.boost.loss import Loss
from fuzzysift.boost.model import AdditiveModel
from fuzzysift.boost.surfaces import add_band, tabulate
from fuzzysift.boost.training import PARTS, BlendTraining, HeldOutRows
from fuzzysift.core.columns import TableEstimator, column_names
from fuzzysift.core.design import independent_units
from fuzzysift.core.errors import Refusal
from fuzzysift.core.outcome import read_outcome
from fuzzysift.core.state import describe_table, require, restore_table, to_arrays


class BoostEstimator(TableEstimator):
    """A weighted blend of sums of small fuzzy transforms."""

    model_: AdditiveModel
    _outcome: ClassVar[str]
    _needs_columns = False

    def __init__(
        self,
        *,
        learning_rate: float = 0.2,
        max_rounds: int = 600,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.learning_rate = learning_rate
        self.max_rounds = max_rounds
        self.random_state = random_state
        self.n_jobs = n_jobs

    def explain(self, X: Any) -> Explanation:
        """Each term's contribution to each row. With the intercept they add up to the score."""
        return self._effects().explain(self._read_columns(X))

    @property
    def part_weights_(self) -> pd.Series:
        """Each part's weight in the blend."""
        return pd.Series(self._part_weights)[
            [*PARTS, *sorted(set(self._part_weights) - set(PARTS))]
        ]

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's spread of contributions, with interactions shared out. They sum to 1."""
        spreads = np.sqrt(self._effects().variances)
        return spreads / (spreads.sum() or 1.0)

    def term_importances(self) -> pd.DataFrame:
        """The terms of `explain` by the standard deviation of their contributions."""
        effects, names = self._effects(), column_names(self)
        rows = [
            (term, tuple(names[column] for column in effect.columns), effect.importance)
            for term, effect in effects.named.items()
        ]
        frame = pd.DataFrame(rows, columns=["term", "features", "importance"])
        return frame.sort_values("importance", ascending=False, kind="stable", ignore_index=True)

    def term_surface(
        self, term: str, X: Any = None, y: Any = None, groups: Any = None
    ) -> pd.DataFrame:
        """A term of one or two features on a grid. `attrs["axes"]` names x and y.

        Given the training table, a term of one feature also has a band from `low` to `high`.
        """
        effects = self._effects()
        effect = effects.named.get(term)
        if effect is None or len(effect.columns) > 2:
            raise Refusal(f"{term!r} is not a term of one or two features. See term_importances().")
        frame, coded = tabulate(self.model_, effect, self.levels_, getattr(self, "classes_", None))
        if X is not None and len(effect.columns) == 1:
            matrix, outcome = self._read_columns(X), read_outcome(y, self._outcome)
            units = independent_units(matrix, groups)
            frame = add_band(frame, coded, effects, effect, matrix, outcome, units)
        frame.attrs["axes"] = [column_names(self)[column] for column in effect.columns]
        return frame

    def to_state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """All that a fitted model knows, as JSON values and numeric arrays."""
        meta = describe_table(self, state.FORMAT)
        if hasattr(self, "n_rounds_"):
            meta |= {"part_weights": dict(self._part_weights), "n_rounds": self.n_rounds_}
        return meta, to_arrays(self.model_)

    @classmethod
    def from_state(cls, meta: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        """The model that `to_state` described, with default parameters. Damage is refused."""
        model = cls()
        restore_table(model, meta, state.FORMAT)
        n_scores = len(meta["classes"]) if len(meta["classes"]) > 2 else 1
        model._keep(state.from_arrays(arrays, model.levels_, n_scores))
        if "n_rounds" in meta:  # The first release did not save them.
            weights: Any = meta.get("part_weights")
            require(isinstance(weights, dict) and set(PARTS) <= set(weights), "the parts' weights")
            model._describe_parts(weights, meta["n_rounds"])
        return model

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _read_table(self, X: Any, y: Any) -> tuple[np.ndarray, Any]:
        """Check the parameters, and return the matrix and the outcome."""
        if not (isinstance(self.learning_rate, Real) and 0 < float(self.learning_rate) <= 1):
            raise Refusal(f"learning_rate must be above 0 and at most 1, not {self.learning_rate}.")
        if not (isinstance(self.max_rounds, Integral) and int(self.max_rounds) >= 1):
            raise Refusal(f"max_rounds must be a count of 1 or more, not {self.max_rounds!r}.")
        self.__dict__.pop("model_", None)  # A refused fit must not leave the old model behind.
        matrix = self._learn_columns(X)
        return matrix, self._learn_outcome(matrix, y, self._outcome)

    def _train(
        self, matrix: np.ndarray, loss: Loss, weights: np.ndarray, groups: Any
    ) -> tuple[AdditiveModel, HeldOutRows]:
        if not matrix.shape[1]:
            self._describe_parts(dict.fromkeys(PARTS, 0.0), 0)
            model = AdditiveModel.constant(loss.outcome.baseline(weights))
            return model, HeldOutRows(loss.outcome, model.scores(matrix), weights)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        settings = BoostSettings(float(self.learning_rate), int(self.max_rounds), rng, self.n_jobs)
        training = BlendTraining(matrix, self.levels_, loss, weights, groups, settings)
        self._describe_parts(training.part_weights(), training.n_rounds)
        return training.model(), training.held_out_rows()

    def _keep(self, model: AdditiveModel) -> None:
        self.model_ = model
        self._regrouped: list[Effects] = []

    def _describe_parts(self, weights: Mapping[str, float], n_rounds: int) -> None:
        self._part_weights, self.n_rounds_ = dict(weights), n_rounds

    def _scores(self, X: Any) -> np.ndarray:
        matrix = self._read_columns(X)
        return self.model_.scores(matrix, self.n_jobs)

    def _effects(self) -> Effects:
        """Worked out on first use, since most fits are never explained."""
        check_is_fitted(self)
        if not self._regrouped:
            self._regrouped.append(Effects(self.model_, column_names(self)))
        return self._regrouped[0]
