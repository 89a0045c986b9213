"""What a model remembers of its training table, and how new rows differ from that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import betaln, gammaln

from fuzzysift.tables.faulty_spectra import MEANINGS, Shapes, find_new_faults

QUANTILES = {"least": 0, "p1": 0.01, "q1": 0.25, "median": 0.5, "q3": 0.75, "p99": 0.99, "most": 1}
STATISTICS = [*QUANTILES, "mean", "sd"]
FALSE_ALARMS = 0.01  # The share of ordinary rows that may be called unusual for their numbers.
LEAST_MARGIN = 0.1  # Of a training range: how far beyond it a value is still ordinary.
# A column is suspect if at least this share lies beyond the training rows' 1st or 99th percentile,
# and if ordinary rows would put that many there, in any column, no more often than this.
SUSPECT_SHARE, SUSPECT_CHANCE = 0.15, 0.001


class Unusual(NamedTuple):
    reasons: np.ndarray  # For each row a sentence, or "".
    columns: dict[str, int]  # The number of rows that each column makes unusual.
    # The columns with far more extreme values than chance gives, and their share outside the range.
    suspect: dict[str, float]


@dataclass(frozen=True)
class TrainingSummary:
    """Statistics of each feature on its own, and the shapes of spectra. They show no row."""

    units: int
    numbers: pd.DataFrame  # Numeric features × `STATISTICS`.
    shares: dict[str, dict[str, float]]  # Of each category, among a feature's known values.
    missing: dict[str, float]  # The share of rows without each feature.
    margin: float = LEAST_MARGIN
    shapes: Shapes | None = None

    @classmethod
    def of(cls, features: pd.DataFrame, units: np.ndarray | None = None) -> Self:
        """The margin is the least at which few units would be unusual to all the others."""
        units = np.arange(len(features)) if units is None else pd.factorize(units)[0]
        gaps, excess = features.isna().mean(), np.zeros(units.max() + 1)
        numeric = np.array([dtype.kind in "fiub" for dtype in features.dtypes], dtype=bool)
        shares = {}
        for name, column in features.loc[:, ~numeric].items():
            counted = column.value_counts(normalize=True).dropna()
            shares[str(name)] = {str(level): float(share) for level, share in counted.items()}
        numbers = features.loc[:, numeric & (gaps < 1).to_numpy()]
        values = np.ascontiguousarray(numbers.to_numpy(float, na_value=np.nan).T)
        for extremes in np.nanargmin(values, axis=1), np.nanargmax(values, axis=1):
            np.fmax.at(excess, units[extremes], _margins_needed(values, extremes, units))
        allowed = max(int(FALSE_ALARMS * (len(excess) + 1)), 1)
        return cls(
            len(excess),
            pd.DataFrame(_statistics(values), list(map(str, numbers)), STATISTICS),
            shares,
            {str(name): float(share) for name, share in gaps.items()},
            max(float(np.sort(excess)[-allowed]), LEAST_MARGIN),
            Shapes.learn(features, units)[0],
        )

    @classmethod
    def of_quantiles(cls, quantiles: pd.DataFrame) -> Self:
        """Enough to tell unusual numbers, from evenly spaced quantiles, but for no `shift`."""
        return replace(cls.of(quantiles), missing={}, shapes=None)

    def narrowed(self, names: Sequence[str]) -> Self:
        """Of some of the features."""
        return replace(
            self,
            numbers=self.numbers[self.numbers.index.isin(names)],
            shares={name: shares for name, shares in self.shares.items() if name in names},
            missing={name: share for name, share in self.missing.items() if name in names},
            shapes=None,
        )

    def quantiles(self, names: Sequence[str]) -> np.ndarray:
        """Quantiles × features, with NaN for categories."""
        return self.numbers.reindex(names)[list(QUANTILES)].to_numpy(float).T

    def to_json(self) -> dict[str, Any]:
        rows = zip(self.numbers.index, self.numbers.to_numpy().tolist(), strict=True)
        return vars(self) | {"numbers": dict(rows), "shapes": self.shapes and self.shapes.to_json()}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any], names: Sequence[str]) -> Self:
        if not {*saved["numbers"], *saved["shares"]} <= set(saved["missing"]) == set(names):
            raise ValueError("its summary is of other columns")
        return cls(
            int(saved["units"]),
            pd.DataFrame.from_dict(saved["numbers"], "index", float, STATISTICS),
            {name: pd.Series(of, dtype=float).to_dict() for name, of in saved["shares"].items()},
            pd.Series(saved["missing"], dtype=float).to_dict(),
            float(saved["margin"]),
            saved.get("shapes") and Shapes.from_json(saved["shapes"], names),
        )

    def unusual(
        self, features: pd.DataFrame, units: int | None = None, raw: pd.DataFrame | None = None
    ) -> Unusual:
        """Rows with a value far outside its training range, or a gap where training had none.

        In a suspect column, a value beyond the 1st or 99th percentile is enough. `units` is the
        number of independent units among the rows. A faulty spectrum is unusual too, and `raw`
        holds the rows before preprocessing.
        """
        reasons = np.full(len(features), "", dtype=object)
        counts, columns, suspect = np.zeros(len(features), dtype=int), {}, {}
        numbers = features[self.numbers.index].to_numpy(float, na_value=np.nan)
        for values, seen in zip(numbers.T, self.numbers.itertuples(), strict=True):
            name, (low, high) = seen.Index, _fences(seen.least, seen.most, self.margin)
            below, above = (
                self._too_many(beyond, values, units)
                for beyond in (values < seen.p1, values > seen.p99)
            )
            if below or above:
                known = values[~np.isnan(values)]
                suspect[name] = float(np.mean((known < seen.least) | (known > seen.most)))
            odd = (values < (seen.p1 if below else low)) | (values > (seen.p99 if above else high))
            if odd.any():
                first = odd & (counts == 0)
                usual = f"where 98% or more of training rows had {seen.p1:.4g} to {seen.p99:.4g}"
                reasons[first] = [f"{name} is {value:.6g}, {usual}" for value in values[first]]
                counts, columns[name] = counts + odd, int(odd.sum())
        gaps = features.isna()
        for name in gaps.columns[gaps.any()]:
            if self.missing.get(name) == 0:
                odd = gaps[name].to_numpy()
                reasons[odd & (counts == 0)] = f"{name} is missing, which it never was in training"
                counts, columns[name] = counts + odd, columns.get(name, 0) + int(odd.sum())
        for row in np.flatnonzero(counts > 1):
            reasons[row] += f" (and {counts[row] - 1} more)"
        faults = find_new_faults(features if raw is None else raw, features, self.shapes)
        for fault, meaning in MEANINGS.items():
            if (odd := faults == fault).any():
                reasons[odd] = f"the spectrum is {fault}: {meaning}"
                columns[f"{fault} spectra"] = int(odd.sum())
        return Unusual(reasons, columns, suspect)

    def _too_many(self, beyond: np.ndarray, values: np.ndarray, units: int | None) -> bool:
        """By the beta-binomial law, since the percentile is itself an estimate."""
        known = np.count_nonzero(~np.isnan(values))
        if not known or (share := beyond.sum() / known) < SUSPECT_SHARE:
            return False
        n = min(units or known, known)
        k = np.arange(int(share * n), n + 1)
        a, b = 1 + QUANTILES["p1"] * self.units, QUANTILES["p99"] * self.units
        ways = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
        chance = np.exp(ways + betaln(k + a, n - k + b) - betaln(a, b)).sum()
        return bool(chance * 2 * len(self.numbers) < SUSPECT_CHANCE)

    def shift(self, features: pd.DataFrame) -> pd.DataFrame:
        """Each feature then and now, those that moved most first.

        `difference` is the standardised difference in means. For categories it is that in the
        share of the `level` that changed most. `outside` is the share beyond the training range.
        """
        now = TrainingSummary.of(features)
        old, new = self.numbers.align(now.numbers, join="inner", axis=0)
        values = features[old.index].to_numpy(float, na_value=np.nan)
        beyond = (values < old["least"].to_numpy()) | (values > old["most"].to_numpy())
        numbers = pd.concat([old.add_suffix("_then"), new.add_suffix("_now")], axis=1).assign(
            difference=_standardised(new["mean"] - old["mean"], old["sd"] ** 2, new["sd"] ** 2),
            outside=beyond.sum(axis=0) / np.count_nonzero(~np.isnan(values), axis=0),
        )
        shifts = numbers.to_dict("index") | {
            name: _category_shift(self.shares[name], shares)
            for name, shares in now.shares.items()
            if shares and self.shares.get(name)
        }
        records = [
            {"feature": name, "level": ""}
            | {"missing_then": self.missing[name], "missing_now": now.missing[name]}
            | shifts.get(name, {})
            for name in features
        ]
        paired = [
            f"{s}_{t}" for s in (*STATISTICS[2:5], "share", "missing") for t in ("then", "now")
        ]
        table = pd.DataFrame(
            records, columns=["feature", "level", "difference", *paired, "outside"]
        )
        return table.sort_values("difference", key=lambda d: -d.abs(), kind="stable")


def _fences(least: float, most: float, margin: float) -> tuple[float, float]:
    """A positive feature is taken on the log scale, on which a change of unit is a shift."""
    if least <= 0:
        return least - margin * (most - least), most + margin * (most - least)
    factor = np.exp(min(margin * np.log(most / least), 700))
    return least / factor, most * factor


def _statistics(values: np.ndarray) -> np.ndarray:
    """Features × `STATISTICS`, from features × rows."""
    ordered, counts = np.sort(values), np.count_nonzero(~np.isnan(values), axis=1)
    statistics = np.empty((len(values), len(STATISTICS)))
    for count in np.unique(counts):
        known = ordered[counts == count, :count]
        quantiles = np.quantile(known, list(QUANTILES.values()), axis=1)
        statistics[counts == count] = np.transpose([*quantiles, known.mean(1), known.std(1)])
    return statistics


def _margins_needed(values: np.ndarray, extremes: np.ndarray, units: np.ndarray) -> np.ndarray:
    """By feature, how far the value in the row `extremes` lies beyond all other units' values."""
    others = np.where(units == units[extremes, None], np.nan, values)
    own = values[np.arange(len(values)), extremes]
    points = np.array([np.fmin.reduce(others, axis=1), np.fmax.reduce(others, axis=1), own])
    least, most, value = np.log(points, out=points, where=(points > 0).all(axis=0))
    return np.maximum(least - value, value - most) / np.where(most > least, most - least, np.nan)


def _standardised(gap: Any, variance: Any, other: Any) -> Any:
    return gap / np.sqrt(np.maximum((variance + other) / 2, 1e-300))


def _category_shift(then: dict[str, float], now: dict[str, float]) -> dict[str, Any]:
    shifts: list[dict[str, Any]] = []
    for level, old in then.items():
        new = now.get(level, 0.0)
        difference = _standardised(new - old, old * (1 - old), new * (1 - new))
        shifts.append(
            {"level": level, "share_then": old, "share_now": new, "difference": difference}
        )
    return max(shifts, key=lambda shift: abs(shift["difference"]))
