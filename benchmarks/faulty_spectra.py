"""How often real spectra are flagged, and how often spoilt ones are.

*In the table* counts the flags that `check` gives. For the other columns, a fifth of the patients
is held out in turn and judged as `predict` does, without the spectra that are saturated or flat.
Some real spectra are truly odd, so their share is an upper limit to the false alarms. *Any flag*
adds the flags for single values. A shift is by a twentieth of the axis, and clipping takes off the
top quarter of a spectrum's range. All these tables shaped the limits, so other tables may differ.
"""

import numpy as np
import pandas as pd
from chemotools import datasets

from benchmarks.wide_tables import available, load
from fuzzysift.tables.faulty_spectra import FLAT, SATURATED, Shapes, recording_faults
from fuzzysift.tables.training_summary import TrainingSummary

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
    flags = {name: [] for name in ("Real: outlying", "Real: any flag", *SPOILT)}
    for fold in range(5):
        summary = TrainingSummary.of(framed(spectra[folds != fold]), units[folds != fold])
        new = (folds == fold) & (faults == "")
        held, count = spectra[new], len(set(units[new]))
        flags["Real: outlying"] += list(summary.shapes.outlying(framed(held)))
        flags["Real: any flag"] += list(summary.unusual(framed(held), count).reasons != "")
        for name, spoil in SPOILT.items():
            flags[name] += list(summary.unusual(framed(spoil(held)), count).reasons != "")
    return {
        "Spectra": len(spectra),
        "In the table: saturated, flat, outlying": ", ".join(map(str, counts)),
    } | {name: f"{np.mean(found):.1%}" for name, found in flags.items()}


def measure() -> dict[str, pd.DataFrame]:
    rows = [{"Table": name} | rates(spectra, units) for name, spectra, units in tables()]
    return {"Spectra that are flagged": pd.DataFrame(rows)}
