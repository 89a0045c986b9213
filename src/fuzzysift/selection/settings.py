"""The parameters that the feature selector and the object selector share."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from fuzzysift.core.errors import Refusal
from fuzzysift.selection.sample import SampleReader

PAPER = {
    "method": "published",
    "eps": 0.01,
    "max_cuts": 20,
    "n_trees": 500,
    "max_rounds": 99,
    "alpha": 0.01,
}


def check_count(name: str, value: Any) -> None:
    if not isinstance(value, Integral) or int(value) < 1:
        raise Refusal(f"{name} must be a whole number of at least 1, not {value!r}.")


class SelectorSettings(SampleReader):
    """Parameters of a selector. `FuzzyFeatureSelector` describes each."""

    def __init__(
        self,
        eps: float = 0.0,
        *,
        method: str = "matched",
        outcome: str = "classes",
        error: str = "fwer",
        max_cuts: int = 8,
        n_trees: int = 100,
        max_rounds: int = 40,
        alpha: float = 0.05,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.eps = eps
        self.method = method
        self.outcome = outcome
        self.error = error
        self.max_cuts = max_cuts
        self.n_trees = n_trees
        self.max_rounds = max_rounds
        self.alpha = alpha
        self.random_state = random_state
        self.n_jobs = n_jobs

    @classmethod
    def paper(cls, **overrides: Any) -> Self:
        """The method as published. It finds relevant features in pure noise."""
        settings: dict[str, Any] = PAPER | overrides
        return cls(**settings)

    @property
    def published(self) -> bool:
        return self.method == "published"

    def generator(self) -> np.random.Generator:
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))

    def check(self) -> None:
        if self.method not in ("matched", "published"):
            raise Refusal(f"method must be 'matched' or 'published', not {self.method!r}.")
        if self.error not in ("fwer", "fdr"):
            raise Refusal(f"error must be 'fwer' or 'fdr', not {self.error!r}.")
        if self.published and (self.outcome, self.error) != ("classes", "fwer"):
            raise Refusal("The published method takes neither outcome nor error. Use the default.")
        for name in ("max_cuts", "n_trees", "max_rounds"):
            check_count(name, getattr(self, name))
        if not isinstance(self.eps, Real) or not 0 <= self.eps <= 1:
            raise Refusal(f"eps must be a number from 0 to 1, not {self.eps!r}.")
        if not isinstance(self.alpha, Real) or not 0 < self.alpha < 1:
            raise Refusal(f"alpha must be a number between 0 and 1, not {self.alpha!r}.")
