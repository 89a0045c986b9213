"""A model as named arrays, and the checks that make such arrays safe to hand to a kernel."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fuzzysift.boost.inputs import GAP, LARGEST, LEVEL, NUMBER, Encoding
from fuzzysift.boost.model import AdditiveModel, RuleCells
from fuzzysift.boost.rule_cells import judge_without_rows
from fuzzysift.boost.terms import LEVEL_CODES, MOST_AXES, Sets, Terms
from fuzzysift.core.columns import Levels
from fuzzysift.core.state import require

FORMAT = 1


class _Reader:
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.arrays = arrays

    def read(
        self, name: str, dtype: type, shape: tuple[int | None, ...], within: Any = (-1e30, 1e30)
    ) -> np.ndarray:
        """A copy of an array of this type and shape, with its values `within` two bounds."""
        array = np.array(self.arrays.get(name), order="C")
        require(array.dtype == dtype and array.ndim == len(shape), f"the type of {name}")
        fits = all(wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=True))
        require(fits, f"the shape of {name}")
        if within is not None:
            require(np.all((within[0] <= array) & (array <= within[1])), f"a value of {name}")
        return array

    def encoding(self, sizes: np.ndarray) -> Encoding:
        columns = self.read("encoding.columns", np.int64, (None,), (0, len(sizes) - 1))
        each, largest = (len(columns),), np.finfo(float).max
        encoding = Encoding(
            columns,
            self.read("encoding.kinds", np.int64, each, (NUMBER, GAP)),
            self.read("encoding.origin", np.float64, each, (-largest, largest)),
            self.read("encoding.unit", np.float64, each, (5e-324, largest)),
            self.read("encoding.fill", np.float64, each, (-LARGEST, LARGEST)),
            self.read("encoding.first_level", np.int64, each),
            self.read("encoding.level_codes", np.float64, (sizes.sum(),), (0, LEVEL_CODES - 1)),
        )
        require(np.array_equal(columns[: len(sizes)], np.arange(len(sizes))), "the inputs")
        require(np.array_equal(encoding.kinds == LEVEL, sizes[columns] > 0), "the inputs' kinds")
        starts = (np.cumsum(sizes) - sizes)[columns]
        require(np.array_equal(encoding.first_level, starts), "the places of the levels")
        return encoding

    def terms(self, name: str, n_inputs: int, n_scores: int) -> Terms:
        depths = self.read(f"{name}.depths", np.int32, (None,), (1, MOST_AXES))
        each = (depths.sum(),)
        sets = Sets(
            self.read(f"{name}.sets.inputs", np.int32, each, (0, n_inputs - 1)),
            self.read(f"{name}.sets.low", np.float32, each),
            self.read(f"{name}.sets.high", np.float32, each),
            self.read(f"{name}.sets.levels", np.uint64, (*each, LEVEL_CODES // 64)),
        )
        widths = sets.high - sets.low
        require(np.all((widths == 0) | (widths > 1e-30)), f"a fuzzy set of {name}")
        shape = ((1 << depths).sum(), n_scores)
        return Terms(depths, sets, self.read(f"{name}.components", np.float32, shape))


def from_arrays(arrays: Mapping[str, np.ndarray], levels: Levels, n_scores: int) -> AdditiveModel:
    """Rebuild a model, refusing any type, shape or index that a fit cannot have produced."""
    reader = _Reader(arrays)
    sizes = np.array([len(known or ()) for known in levels], dtype=np.int64)
    encoding = reader.encoding(sizes)
    terms = reader.terms("terms", len(encoding.columns), n_scores)
    cells = reader.terms("rules.cells", len(encoding.columns), n_scores)
    coverage = reader.read("rules.coverage", np.float64, (len(cells.components),), (0, 1))
    quantiles = reader.read("quantiles", np.float64, (None, len(levels)), within=None)
    codes = np.nan_to_num(quantiles[:, sizes > 0])
    usable = len(quantiles) and not np.isinf(quantiles).any()
    require(usable and np.all((codes >= 0) & (codes < sizes[sizes > 0])), "a value of quantiles")
    intercept = reader.read("intercept", np.float64, (n_scores,))
    if "rules.supported" in arrays:
        rules = RuleCells(cells, coverage, reader.read("rules.supported", bool, coverage.shape))
    else:  # The first release did not test its rules.
        rules = judge_without_rows(cells, coverage, len(quantiles))
    return AdditiveModel(encoding, terms, intercept, quantiles, rules)
