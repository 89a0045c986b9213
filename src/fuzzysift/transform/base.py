"""What the F¹-transform classifier and MFC share: the axes, the search and the prediction."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils import check_random_state

from fuzzysift.core.columns import TableEstimator
from fuzzysift.core.compiled import thread_map
from fuzzysift.core.design import assign_folds, independent_units
from fuzzysift.core.errors import Refusal
from fuzzysift.core.filling import Filling
from fuzzysift.transform.grid import MOST_VALUES, MOST_WORK, GridTooLarge
from fuzzysift.transform.models import GridPoints, HeldOut, IndexModel, IndicatorModel
from fuzzysift.transform.pca import Projection, count_components

# The default search. It stops along each list once the validation loss no longer falls.
COMPONENT_COUNTS = (1, 2, 3, 4, 6, 8, 10, 12)
NODE_COUNTS = (2, 3, 4, 6, 9, 14, 21)
SEARCH_ROWS = 12_000
# The published search. Work counts multiplications; holding a number counts as 30.
MOST_NODES = 30
SEARCH_WORK = 8 * 10**9


class GridClassifier(ClassifierMixin, TableEstimator):
    """Reduces a table to a few axes, chooses a grid on them, and classifies by its transform."""

    variant: str
    n_components: Any
    n_nodes: int | None
    theta: float
    shape: str
    reduce: bool
    random_state: Any
    n_jobs: int | None
    _slopes: ClassVar[dict[str, str | None]]  # By variant.
    _search_effort: int  # The most work for each row in one step of the default search.

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Validation rows share no group and no duplicate with the rows they are scored against."""
        self.__dict__.pop("model_", None)  # A refused fit must not leave the old model behind.
        matrix = self._learn_columns(X)
        return self._fit_coded(matrix, self._learn_labels(matrix, y), groups)

    def predict_proba(self, X: Any) -> np.ndarray:
        points = self._points(self._read_columns(X))[:, : self.n_components_]
        return self.model_.probabilities(self.model_.scores(points))

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _final_model(self, sample: GridPoints, n_nodes: int) -> Any:
        return self._new_model(sample.points, n_nodes).add(sample.points, sample.labels)

    def _published_rule(self, n_columns: int) -> Any:
        """How the published variant counts components; None to take the columns as they are."""
        return "elbow" if self.reduce else None

    def _check_density(self, model: Any) -> None:
        """Only the literal algorithm asks for dense data."""

    def _new_model(self, points: np.ndarray, n_nodes: int) -> IndicatorModel | IndexModel:
        kind = IndicatorModel if self.variant == "default" else IndexModel
        return kind(points, n_nodes, len(self.classes_), self._slopes[self.variant], self.shape)

    def _fit_coded(self, matrix: np.ndarray, labels: np.ndarray, groups: Any) -> Self:
        if self.variant not in self._slopes:
            raise Refusal(f"variant must be one of {list(self._slopes)}, not {self.variant!r}.")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        folds = assign_folds(labels, independent_units(matrix, groups), 5, rng)
        sample = GridPoints(self._learn_axes(matrix), labels, folds)
        if self.variant == "default":
            history = self._search_by_validation(sample, rng)
        else:
            history = self._refine_until_accurate(sample)
        self.history_ = pd.DataFrame(history)
        self.n_nodes_, self.n_components_ = self.model_.grid.n_nodes, self.model_.grid.n_axes
        return self

    def _learn_axes(self, matrix: np.ndarray) -> np.ndarray:
        sound = self.variant == "default"
        self.filling_ = Filling.learn(matrix, self.levels_, one_hot=sound)
        filled = self.filling_.apply(matrix)
        rule = self.n_components
        if rule is None:
            rule = COMPONENT_COUNTS[-1] if sound else self._published_rule(filled.shape[1])
        self.projection_ = Projection.learn(filled, rule) if self.reduce and rule else None
        if self.projection_ is not None:
            return self.projection_.apply(filled)
        if rule is None:
            return filled
        variances = np.ones(filled.shape[1]) if isinstance(rule, int) else filled.var(axis=0)
        return filled[:, : count_components(variances, rule)]

    def _points(self, matrix: np.ndarray) -> np.ndarray:
        filled = self.filling_.apply(matrix)
        return filled if self.projection_ is None else self.projection_.apply(filled)

    def _work(self, points: np.ndarray, n_nodes: int) -> float:
        """The effort of one transform of `points`; infinite if it cannot be held."""
        try:
            model = self._new_model(points, n_nodes)
        except GridTooLarge:
            return np.inf
        held, multiplications = model.grid.cost(points, model.n_functions)
        return 30 * held + multiplications if held <= MOST_VALUES else np.inf

    def _refine_until_accurate(self, sample: GridPoints) -> list[dict[str, float]]:
        """Algorithm 1: add a node at a time until training accuracy reaches theta, or a cap."""
        history: list[dict[str, float]] = []
        spent = 0.0
        for n_nodes in range(3, MOST_NODES + 1) if self.n_nodes is None else [self.n_nodes]:
            spent += self._work(sample.points, n_nodes) if self.n_nodes is None else 0
            if history and spent > SEARCH_WORK:
                break
            self.model_ = model = self._final_model(sample, n_nodes)
            self._check_density(model)
            predicted = model.probabilities(model.scores(sample.points)).argmax(axis=1)
            accuracy = float(np.mean(predicted == sample.labels))
            step = {"n_nodes": n_nodes, "n_components": sample.points.shape[1]}
            history.append({**step, "train_accuracy": accuracy})
            if accuracy >= self.theta:
                break
        return history

    def _search_by_validation(
        self, sample: GridPoints, rng: np.random.Generator
    ) -> list[dict[str, float]]:
        """Choose the component count and the partition size with the lowest Brier score."""
        available = sample.points.shape[1]
        counts = sorted({min(count, available) for count in COMPONENT_COUNTS})
        counts = counts if self.n_components is None else [available]
        sizes = NODE_COUNTS if self.n_nodes is None else (self.n_nodes,)
        trial = sample.take(np.sort(rng.permutation(len(sample.labels))[:SEARCH_ROWS]))
        history: list[dict[str, float]] = []

        held_out = lru_cache(1)(lambda n_axes: self._hold_out(trial.take(slice(None), n_axes)))

        def loss_of(n_axes: int, n_nodes: int) -> float:
            narrow = trial.take(slice(None), n_axes)
            allowed = self._search_effort * len(narrow.labels)
            if history and self._work(narrow.points, n_nodes) > allowed:
                return np.inf
            step = {"n_nodes": n_nodes, "n_components": n_axes}
            errors = thread_map(lambda part: part.errors(n_nodes), held_out(n_axes), self.n_jobs)
            accuracy, brier = np.vstack(errors).mean(axis=0)
            history.append({**step, "validation_accuracy": accuracy, "validation_brier": brier})
            return brier

        if len(counts) * len(sizes) > 1 and np.ptp(trial.folds) > 0:
            start = 0
            for n_axes in counts:
                start = _descend(partial(loss_of, n_axes), sizes, start)
        else:  # There is nothing to choose, or no rows to choose by.
            n_axes = min(available, 4) if self.n_components is None else available
            unknown = dict.fromkeys(["validation_accuracy", "validation_brier"], np.nan)
            history.append({"n_nodes": sizes[0], "n_components": n_axes, **unknown})
        # A grid that held the trial rows may be too large for the whole table.
        for step in sorted(history, key=lambda step: step["validation_brier"]):
            chosen, n_nodes = sample.take(slice(None), int(step["n_components"])), step["n_nodes"]
            if len(history) == 1 or self._work(chosen.points, int(n_nodes)) < MOST_WORK / 10:
                break
        self.model_ = self._final_model(chosen, int(n_nodes))
        return history

    def _hold_out(self, sample: GridPoints) -> list[HeldOut]:
        """The folds to score on: two fifths of a large sample, or all of a small one."""
        halves = sample.folds % 3 if len(sample.labels) < 2_000 else sample.folds % 2
        if np.ptp(halves) == 0:
            halves = (sample.folds == sample.folds.max()).astype(int)

        def hold_out(part: int) -> HeldOut:
            train, held = sample.take(halves != part), sample.take(halves == part)
            return HeldOut(self._new_model(train.points, 2), train, held)

        parts = np.unique(halves) if len(sample.labels) < 2_000 else [1]
        return thread_map(hold_out, parts, self.n_jobs)


def _descend(loss_of: Callable[[int], float], sizes: tuple[int, ...], start: int) -> int:
    """Walk from `start` to finer sizes, or else to coarser ones, while the loss falls."""
    best, lowest = start, loss_of(sizes[start])
    for direction in (1, -1):
        position = start + direction
        while 0 <= position < len(sizes):
            loss = loss_of(sizes[position])
            if (loss >= lowest and np.isfinite(lowest)) or (direction == 1 and np.isinf(loss)):
                break
            best, lowest, position = position, loss, position + direction
        if best != start:
            break
    return best
