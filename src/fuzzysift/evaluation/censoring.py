"""Kaplan and Meier's curve, and the weights that make up for rows whose follow-up ended early."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from fuzzysift.core.outcome import Survival
from fuzzysift.evaluation.intervals import TAIL

CURVE_COLUMNS = ["curve", "time", "estimate", "low", "high", "at_risk"]
CURVE_STEPS, MOST_TICKS = 200, 6


def _counts(outcome: Survival) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """At each distinct time: the events, the censored rows, and the rows at risk."""
    ended, events = np.bincount(outcome.ranks), np.bincount(outcome.ranks, outcome.event)
    return events, ended - events, ended[::-1].cumsum()[::-1]


def kaplan_meier(outcome: Survival, times: np.ndarray, inflation: float = 1.0) -> pd.DataFrame:
    """The share without the event at each time, which is unknown after follow-up ends.

    Its limits are on the log-log scale, from Greenwood's variance times `inflation`.
    """
    events, _, at_risk = _counts(outcome)
    steps = np.searchsorted(outcome.times, times, "right")
    free = np.append(1, np.cumprod(1 - events / at_risk))[steps]
    free[(times > outcome.times[-1]) & (free > 0)] = np.nan
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = np.append(0, np.cumsum(events / at_risk / (at_risk - events)))[steps]
        power = np.exp(ndtri(TAIL) * np.sqrt(inflation * variance) / np.log(free))
    followed = np.append(at_risk, 0)[np.searchsorted(outcome.times, times)]
    limits = {"low": free**power, "high": free ** (1 / power)}
    return pd.DataFrame({"time": times, "estimate": free, **limits, "at_risk": followed})


def risk_by_horizon(outcome: Survival) -> float:
    return 1 - float(kaplan_meier(outcome, np.array([outcome.horizon]))["estimate"].iloc[0])


def round_times(end: float) -> np.ndarray:
    """A few evenly spaced ones, from 0 up to `end`."""
    steps = 10 ** np.floor(np.log10(end / MOST_TICKS)) * np.array([1, 2, 5, 10])
    step = steps[end / steps <= MOST_TICKS][0]
    return step * np.arange(int(end / step + 1e-9) + 1)


def survival_curves(
    outcome: Survival, parts: dict[str, np.ndarray], units: np.ndarray
) -> pd.DataFrame:
    """A curve for each named mask. Its limits hold even if the rows of a unit are all alike."""
    end = outcome.time.max()
    steps = np.quantile(outcome.time, np.linspace(0, 1, CURVE_STEPS), method="nearest")
    times = np.union1d(steps, round_times(end))
    curves = []
    for name, rows in parts.items():
        if len(sizes := np.bincount(units[rows])):
            curve = kaplan_meier(outcome.take(rows), times, sizes @ sizes / sizes.sum())
            curves.append(curve.assign(curve=name))
    return pd.concat(curves, ignore_index=True)[CURVE_COLUMNS]


def censoring_weights(outcome: Survival) -> np.ndarray:
    """One over the chance of being followed for long enough, and 0 for a row that was not.

    A row is followed for long enough if it has the event, or is seen without it at the horizon.
    At a tied time, events come before censoring. The weighted share of events is Kaplan-Meier's.
    """
    events, censored, at_risk = _counts(outcome)
    followed = np.append(1, np.cumprod(1 - censored / np.maximum(at_risk - events, 1)))
    chance = followed[np.searchsorted(outcome.times, np.minimum(outcome.time, outcome.horizon))]
    known = outcome.event | (outcome.time >= outcome.horizon)
    return np.divide(1, chance, out=np.zeros(len(outcome)), where=known)


def happened(outcome: Survival) -> np.ndarray:
    return outcome.event & (outcome.time <= outcome.horizon)
