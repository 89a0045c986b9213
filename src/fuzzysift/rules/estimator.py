"""What the rule card is for every outcome: fitting, scores, the printed card and saving."""

from collections.abc import Callable, Mapping
from copy import copy
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from fuzzysift.boost.effects import Explanation
from fuzzysift.core.columns import TableEstimator, column_names
from fuzzysift.core.compiled import one_blas_thread
from fuzzysift.core.errors import Refusal
from fuzzysift.core.files import atomic
from fuzzysift.core.state import describe_table, restore_table
from fuzzysift.core.weights import row_weights
from fuzzysift.rules.card import RuleCard
from fuzzysift.rules.conditions import rule_degrees
from fuzzysift.rules.page import CardPage
from fuzzysift.rules.scales import Scale
from fuzzysift.rules.search import ChosenRule
from fuzzysift.rules.training import CardTraining

FORMAT = 1
MOST_RULES = 50


class RuleEstimator(TableEstimator):
    """A few fuzzy rules whose whole points add up to the score."""

    model_: RuleCard
    _chosen: list[ChosenRule]
    _outcome: ClassVar[str]
    _needs_columns = False

    def __init__(self, max_rules: int = 10, *, random_state: Any = 0) -> None:
        self.max_rules, self.random_state = max_rules, random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows of one group count as related evidence. Only the ratios of weights matter."""
        if not (isinstance(self.max_rules, Integral) and 1 <= int(self.max_rules) <= MOST_RULES):
            raise Refusal(
                f"max_rules must be a count from 1 to {MOST_RULES}, not {self.max_rules!r}."
            )
        self.__dict__.pop("model_", None)  # A refused fit must not leave the old model behind.
        training = self._training(self._learn_columns(X), y, sample_weight, groups)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        with one_blas_thread():
            self._chosen = training.choose(int(self.max_rules), rng)
            self._keep(training, self._chosen)
        return self

    def shortened(self, X: Any, y: Any, sample_weight: Any = None) -> list[Self]:
        """The cards of the first 0, 1, ... rules, with points refitted to the training rows."""
        matrix = self._read_columns(X)
        if not hasattr(self, "_chosen"):
            raise Refusal("Only a card as `fit` left it can be shortened. Fit it again.")
        training = copy(self)._training(matrix, y, sample_weight, None)
        cards = [copy(self) for _ in self._chosen]
        with one_blas_thread():
            for count, card in enumerate(cards):
                card._chosen = self._chosen[:count]
                card._keep(training, card._chosen)
        return [*cards, self]

    def narrowed(self) -> Self:
        """The same card for tables that have only the columns that its rules read."""
        check_is_fitted(self)
        narrow, columns = copy(self), self.model_.columns
        narrow.__dict__.pop("_chosen", None)
        narrow.feature_names_in_ = np.array(column_names(self), dtype=object)[columns]
        narrow.levels_, narrow.n_features_in_ = [self.levels_[at] for at in columns], len(columns)
        narrow.model_ = self.model_.narrowed()
        return narrow

    @property
    def rules_(self) -> pd.DataFrame:
        check_is_fitted(self)
        card, names = self.model_, column_names(self)
        features = [tuple(names[condition.column] for condition in rule) for rule in card.rules]
        words = pd.Series(card.words(names, self.levels_), dtype=str)
        return pd.DataFrame(
            {"rule": words, **self._points(), "coverage": card.coverage, "features": features}
        )

    def card(self, *args: Any, **options: Any) -> str:
        """The whole model as text, from which a row can be worked out by hand."""
        return self.page(*args, **options).text()

    def write_workbook(self, path: str | Path, *args: Any, **options: Any) -> None:
        """Save the card as an Excel calculator with live formulas. Options are as for `card`."""
        from fuzzysift.rules.workbook import write_workbook

        with atomic(path) as scratch:
            write_workbook(self.page(*args, **options), scratch)

    def page(self, *args: Any, **options: Any) -> CardPage:
        """The parts of the printed card, to set them in another way."""
        check_is_fitted(self)
        return CardPage(self._scale(*args, **options), column_names(self), self.levels_)

    def explain(self, X: Any) -> Explanation:
        """Each rule's contribution to each row. With the intercept they add up to the score."""
        matrix, card = self._read_columns(X), self.model_
        contributions = rule_degrees(card.rules, matrix).T[:, :, None] * card.points.T * card.unit
        words = card.words(column_names(self), self.levels_)
        return Explanation(card.start * card.unit, contributions, words)

    def to_state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """All that a fitted model knows, as JSON values and numeric arrays."""
        table = describe_table(self, FORMAT)
        meta, arrays = self.model_.to_state()
        return table | meta, arrays

    @classmethod
    def from_state(cls, meta: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        """The model that `to_state` described, with default parameters. Damage is refused."""
        model = cls()
        restore_table(model, meta, FORMAT)
        model.model_ = RuleCard.from_state(meta, arrays, model.levels_)
        return model

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    _scale: Callable[..., Scale]

    def _training(
        self, matrix: np.ndarray, y: Any, sample_weight: Any, groups: Any
    ) -> CardTraining:
        outcome = self._learn_outcome(matrix, y, self._outcome)
        weights = row_weights(outcome, sample_weight, getattr(self, "class_weight", None))
        return CardTraining(matrix, self.levels_, outcome, weights, groups)

    def _keep(self, training: CardTraining, chosen: list[ChosenRule]) -> None:
        self.model_ = training.card(chosen)

    def _points(self) -> dict[str, np.ndarray]:
        return {"points": self.model_.points[0]}

    def _scores(self, X: Any) -> np.ndarray:
        matrix = self._read_columns(X)
        return self.model_.scores(matrix)
