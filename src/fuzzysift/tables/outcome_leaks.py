"""Finding columns that give away a number or a time that is to be predicted."""

import numpy as np
import pandas as pd

from fuzzysift.core.outcome import Number, Survival
from fuzzysift.tables.leaks import COMPANY, SPECTRUM, Leaks, count_units, find_leaks
from fuzzysift.tables.spectra import axis_columns

ALIKE = 0.99  # A rank correlation that a change of unit or scale gives, and few measurements do.
FEWEST_ROWS, MOST_ROWS = 15, 2_000
MOST_BANDS, FEWEST_IN_A_BAND = 20, 5
# A column that equals the time in this share of the events, at many values, is a sister endpoint.
SHARE_EQUAL, FEWEST_EQUAL = 0.2, 10


def find_number_leaks(features: pd.DataFrame, outcome: Number, units: np.ndarray) -> Leaks:
    """Columns that are the number in another unit, on another scale, or cut into bands."""
    return _versions(features, outcome.values, _one_row_a_unit(units))


def find_survival_leaks(features: pd.DataFrame, outcome: Survival, units: np.ndarray) -> Leaks:
    """Columns that give the event away, or its time.

    Censored times are not compared: at a study's end they follow from the day of entry.
    """
    events = np.flatnonzero(outcome.event)
    rows = events[_one_row_a_unit(units[events])]
    leaks = _versions(features, outcome.time, rows)
    numeric, times = features.iloc[rows].select_dtypes("number"), outcome.time[rows]
    equal = numeric.eq(times, axis=0)
    sisters = [
        name
        for name in numeric.columns[equal.mean() >= SHARE_EQUAL]
        if len(set(times[equal[name]])) >= FEWEST_EQUAL
    ]
    of_event = Leaks([], {}, [])
    if len(count_units(outcome.strata, units)) > 1:
        of_event = find_leaks(features, outcome.strata, units)
    whole = [*leaks.whole, *sisters, *of_event.whole, *of_event.of_one_class]
    return Leaks(list(dict.fromkeys(whole)), {}, leaks.easy + of_event.easy)


def _one_row_a_unit(units: np.ndarray) -> np.ndarray:
    rows = np.random.default_rng(0).permutation(len(units))
    return rows[~pd.Series(units[rows]).duplicated().to_numpy()][:MOST_ROWS]


def _versions(features: pd.DataFrame, values: np.ndarray, rows: np.ndarray) -> Leaks:
    if len(rows) < FEWEST_ROWS:
        return Leaks([], {}, [])
    features, target = features.iloc[rows], pd.Series(values[rows], features.index[rows])
    numeric = features.select_dtypes("number")
    band = axis_columns(numeric.columns)
    exempt = band if len(band) >= SPECTRUM else []  # A band that follows an amount is a finding.
    numeric = numeric.drop(columns=exempt)
    ranks = numeric.rank()
    own = pd.DataFrame(np.where(ranks.notna(), target.to_numpy()[:, None], np.nan), *ranks.axes)
    ranks, own = ranks - ranks.mean(), own.rank() - ranks.mean()
    alike = (ranks * own).sum().abs() > ALIKE * np.sqrt((ranks**2).sum() * (own**2).sum())
    found = list(numeric.columns[alike & (numeric.count() >= FEWEST_ROWS)])
    few_levels = features.drop(columns=exempt).nunique().between(2, MOST_BANDS)
    found += [
        name
        for name in few_levels.index[few_levels]
        if name not in found and _is_cut(target, features[name])
    ]
    return Leaks(found, {}, []) if len(found) <= COMPANY else Leaks([], {}, found)


def _is_cut(target: pd.Series, column: pd.Series) -> bool:
    """Whether each level holds one stretch of the target's values, and nothing else does."""
    bands = target.groupby(column).agg(["min", "max", "size"]).sort_values(["min", "max"])
    apart = (bands["min"].to_numpy()[1:] > bands["max"].to_numpy()[:-1]).all()
    sizes = bands["size"]
    return bool(apart and (sizes >= FEWEST_IN_A_BAND).sum() > 1 and sizes.sum() >= FEWEST_ROWS)
