"""How often `predict` calls a row unlike the training data.

Each real table is cut at random into a training half and a new half, five times. A false alarm is
an unchanged new row that is flagged, for a number or for a gap. Then 40% of one column of positive
measurements (at least 20 distinct values) is multiplied by a factor, as by a change of unit, and
we count the changed rows that are flagged: in the whole new half, and given one at a time. The
plain rule flags any value outside the training range. Figures are means over tables.
"""

import numpy as np
import pandas as pd

from benchmarks import real_tables
from fuzzysift.core.design import find_units
from fuzzysift.tables.training_summary import TrainingSummary

FACTORS = {"2.2 (kg to lb)": 2.2, "1/18 (glucose)": 1 / 18, "88 (creatinine)": 88.4}
CUTS, MOST_ROWS, CHANGED_SHARE = 5, 4000, 0.4


def trial(features: pd.DataFrame, rng: np.random.Generator) -> dict[str, tuple[float, ...]]:
    units = find_units(features)
    first = rng.permutation(units.max() + 1)[units] % 2 == 0
    old, new = features[first], features[~first].reset_index(drop=True)
    summary, numbers = TrainingSummary.of(old, units[first]), old.select_dtypes("number")

    def shares(table: pd.DataFrame, rows: np.ndarray) -> tuple[float, ...]:
        together = summary.unusual(table).reasons[rows] != ""
        singly = summary.unusual(table, units=1).reasons[rows] != ""
        values = table.loc[rows, numbers.columns]
        outside = ((values < numbers.min()) | (values > numbers.max())).any(axis=1)
        return together.mean(), singly.mean(), outside.mean()

    found = {"Unchanged (false alarms)": shares(new, new.index.to_numpy())}
    measured = numbers.columns[(numbers.min() > 0) & (numbers.nunique() >= 20)]
    for label, factor in FACTORS.items() if len(measured) else ():
        name, changed = rng.choice(measured), new.copy()
        rows = np.flatnonzero((rng.random(len(new)) < CHANGED_SHARE) & new[name].notna())
        changed[name] = new[name] * np.where(new.index.isin(rows), factor, 1)
        found[f"× {label}"] = shares(changed, rows)
    return found


def measure() -> dict[str, pd.DataFrame]:
    rng, records = np.random.default_rng(0), []
    for table in [*real_tables.TUNING, *real_tables.CONFIRMATION]:
        features = real_tables.load(table, MOST_ROWS)[0]
        for _ in range(CUTS):
            records += [(table, rows, *found) for rows, found in trial(features, rng).items()]
    kinds = ["Flagged, %", "One at a time, %", "Plain rule, %"]
    trials = pd.DataFrame(records, columns=["table", "Rows", *kinds])
    by_table = (100 * trials.groupby(["Rows", "table"], sort=False).mean()).groupby(
        "Rows", sort=False
    )
    flagged = by_table[kinds[0]]
    table = by_table.mean().assign(
        **{"Tables": flagged.size(), "Least, %": flagged.min(), "Most, %": flagged.max()}
    )
    return {"Rows flagged": table.round(1).reset_index()}
