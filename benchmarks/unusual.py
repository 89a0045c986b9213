"""
`fuzzysift predict` flags a new row that is unlike the training data, because its prediction may not
be trustworthy. This section shows how often it flags a sound row, and how often it catches a
measurement that was given in the wrong unit.

### Rows that are flagged

Each real table is cut at random into a training half and a new half, five times over. A *false
alarm* is an unchanged new row that is flagged, whether for a number or for a missing value.

Then one column of positive measurements, with at least 20 distinct values, is chosen. In 40% of the
new rows it is multiplied by a factor, as a change of unit would do. The changed rows that are
flagged are counted, both when the whole new half is given at once and when its rows are given one
at a time. For comparison, a simple rule flags any value outside the range of the training rows. The
rates are means over the tables.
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
    kinds = [
        "Flagged when given at once, %",
        "Flagged one at a time, %",
        "Flagged by the simple rule, %",
    ]
    trials = pd.DataFrame(records, columns=["table", "Rows", *kinds])
    by_table = (100 * trials.groupby(["Rows", "table"], sort=False).mean()).groupby(
        "Rows", sort=False
    )
    flagged = by_table[kinds[0]]
    table = by_table.mean().assign(
        **{
            "Tables": flagged.size(),
            "At once, lowest on any table, %": flagged.min(),
            "At once, highest on any table, %": flagged.max(),
        }
    )
    return {"Rows that are flagged": table.round(1).reset_index()}
