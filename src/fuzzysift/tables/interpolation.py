"""Putting spectra that were measured on slightly different axes onto one."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.names import listing, match
from fuzzysift.tables.spectra import axis_columns, positions_of

LEAST_COVERED = 0.9  # The share of the usual axis that every training spectrum must reach.
_STEP = 0.99  # Just short of a whole step, whatever the rounding of the names.


class Spectrum(NamedTuple):
    positions: np.ndarray
    values: np.ndarray


def covered(wanted: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """Which wanted points lie less than one of their own steps from a measured point."""
    steps = np.abs(np.diff(wanted))
    step = np.minimum(np.append(steps, np.inf), np.append(np.inf, steps))
    ordered = np.sort(measured)
    right = np.searchsorted(ordered, wanted).clip(1, len(ordered) - 1)
    distance = np.minimum(np.abs(ordered[right] - wanted), np.abs(ordered[right - 1] - wanted))
    return distance < _STEP * np.maximum(step, np.median(steps))


def interpolate(values: np.ndarray, measured: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Straight lines between points, along the last axis. Beyond an end, its value holds."""
    order = np.argsort(measured)
    places = np.interp(wanted, measured[order], np.arange(len(order)))
    left, right = (values[..., order[end(places).astype(int)]] for end in (np.floor, np.ceil))
    return left + (places % 1) * (right - left)


def on_one_axis(
    spectra: Mapping[str, Spectrum], needed: Sequence[str] = ()
) -> tuple[list[str], np.ndarray, list[str]]:
    """The axis's names, spectra × points, and notes.

    The axis is the `needed` one, or else as much of the commonest as all the spectra cover.
    """
    wanted = positions_of(needed) if needed else _usual_axis(spectra)
    shared, moved = np.ones(len(wanted), dtype=bool), 0
    for name, (positions, _) in spectra.items():
        if np.array_equal(positions, wanted):
            continue
        inside = covered(wanted, positions)
        if inside.mean() < (1 if needed else LEAST_COVERED):
            whose = "the model's" if needed else "that of the others"
            raise Refusal(
                f"The axis of {name!r} does not cover {whose}. {_shortfall(wanted, positions)}"
            )
        shared &= inside
        moved += not np.isin(wanted[inside], positions).all()
    notes = [f"{moved:,} of {len(spectra):,} spectra are interpolated onto one axis."] * bool(moved)
    if not shared.all():
        lost = listing([f"{position:g}" for position in wanted[~shared]], quoted=False)
        notes.append(f"Points that not every spectrum covers are left out: {lost}.")
    wanted = wanted[shared]
    values = np.array([interpolate(own, positions, wanted) for positions, own in spectra.values()])
    return list(needed) or [np.format_float_positional(p, trim="-") for p in wanted], values, notes


def _usual_axis(spectra: Mapping[str, Spectrum]) -> np.ndarray:
    """The commonest, and among equals the one of middling length."""
    uses = Counter(spectrum.positions.tobytes() for spectrum in spectra.values())
    most = max(uses.values())
    axes = sorted((np.frombuffer(axis) for axis in uses if uses[axis] == most), key=len)
    return axes[len(axes) // 2]


class AxisChange(NamedTuple):
    """The columns of a table's spectrum, and those that a model has in their place."""

    measured: list[str]
    wanted: list[str]

    @property
    def note(self) -> str:
        old, new = (f"{len(n):,} points from {n[0]} to {n[-1]}" for n in self)
        return f"The spectra have {old}. They are interpolated onto the model's {new}."

    def apply(self, values: np.ndarray) -> np.ndarray:
        return interpolate(values, positions_of(self.measured), positions_of(self.wanted))


def axis_change(features: Sequence[str], names: Sequence[str]) -> AxisChange | None:
    """The interpolation that a table needs, if its axis differs from that of the `features`."""
    wanted = axis_columns(features)
    if None not in match(wanted, names) or not (measured := axis_columns(names)):
        return None
    if set(measured) < set(wanted):  # The same axis, of which columns are missing.
        return None
    old, new = positions_of(measured), positions_of(wanted)
    if not covered(new, old).all():
        raise Refusal(f"The table's axis does not cover the model's. {_shortfall(new, old)}")
    return AxisChange(measured, wanted)


def _shortfall(wanted: np.ndarray, measured: np.ndarray) -> str:
    lacking = [f"{position:.10g}" for position in wanted[~covered(wanted, measured)]]
    has, needs = (f"{len(p):,} points from {p.min():g} to {p.max():g}" for p in (measured, wanted))
    return f"It has {has}, against {needs}, and lacks {listing(lacking, quoted=False)}."
