"""
fuzzysift flags spectra that look faulty. This section shows how often it flags real spectra, and
how often it flags the same spectra after they have been spoilt on purpose. All of these tables were
used to set the limits for a flag, so the rates may differ on other tables.

### Spectra that are flagged

A fifth of the patients is held out in turn. Their spectra are judged as `fuzzysift predict` would
judge them, apart from those that are saturated (cut off at the detector's limit) or flat. An
*outlying* spectrum has a shape unlike the others. *Any flag* also counts the flags for single
values. Some real spectra are truly odd, so the share of them that is flagged is an upper limit on
the false alarms.

A shifted spectrum is moved by a twentieth of the axis, and a clipped one loses the top quarter of
its range.

### Each table of spectra

The file also counts the flags that `fuzzysift check` gives to each whole table.
"""

import numpy as np
import pandas as pd
from chemotools import datasets

from benchmarks.wide_tables import available, load
from fuzzysift.tables.faulty_spectra import FLAT, SATURATED, Shapes, recording_faults
from fuzzysift.tables.training_summary import TrainingSummary

UNCHANGED = OUTLYING, ANY_FLAG = "Unchanged, flagged as outlying", "Unchanged, with any flag"
SPOILT = {
    "Reversed": lambda X: X[:, ::-1],
    "Upside down": lambda X: X.max(axis=1, keepdims=True) + X.min(axis=1, keepdims=True) - X,
    "Shifted": lambda X: np.roll(X, X.shape[1] // 20, axis=1),
    "Clipped": lambda X: np.minimum(X, (X.max(axis=1) - np.ptp(X, axis=1) / 4)[:, None]),
}


def tables():
    for name in available(["olive oil", "strawberry", "saliva", "meats"]):
        features, _, units = load(name)
        yield name, features.to_numpy(), pd.factorize(units)[0]
    for name, (spectra, _) in {
        "coffee": datasets.load_coffee(),
        "fermentation": datasets.load_fermentation_test(),
    }.items():
        yield name, spectra.to_numpy(), np.arange(len(spectra))


def framed(spectra):
    return pd.DataFrame(spectra, columns=[str(400 + n) for n in range(spectra.shape[1])])


def rates(spectra, units):
    faults = recording_faults(spectra)
    outlying = Shapes.learn(framed(spectra), units)[1] & (faults == "")
    counts = (faults == SATURATED).sum(), (faults == FLAT).sum(), outlying.sum()
    folds = np.random.default_rng(0).permutation(units.max() + 1)[units] % 5
    flags = {name: [] for name in (*UNCHANGED, *SPOILT)}
    for fold in range(5):
        summary = TrainingSummary.of(framed(spectra[folds != fold]), units[folds != fold])
        new = (folds == fold) & (faults == "")
        held, count = spectra[new], len(set(units[new]))
        flags[OUTLYING] += list(summary.shapes.outlying(framed(held)))
        flags[ANY_FLAG] += list(summary.unusual(framed(held), count).reasons != "")
        for name, spoil in SPOILT.items():
            flags[name] += list(summary.unusual(framed(spoil(held)), count).reasons != "")
    return {
        "Spectra": len(spectra),
        "Flagged by check as saturated, flat, outlying": ", ".join(map(str, counts)),
    } | {name: f"{np.mean(found):.1%}" for name, found in flags.items()}


def summary(each: pd.DataFrame) -> pd.DataFrame:
    shares = each[[*UNCHANGED, *SPOILT]].map(lambda cell: float(cell.removesuffix("%")))
    columns = {"Lowest on any table, %": shares.min(), "Highest on any table, %": shares.max()}
    return pd.DataFrame({"Tables": len(each)} | columns).reset_index(names="Spectra")


def measure() -> dict[str, pd.DataFrame]:
    each = pd.DataFrame(
        {"Table": name} | rates(spectra, units) for name, spectra, units in tables()
    )
    return {"Spectra that are flagged": summary(each), "Each table of spectra": each}
