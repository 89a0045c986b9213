"""A table's recipe: which corrections its rows get, in training and in prediction alike."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from fuzzysift.core.errors import Refusal
from fuzzysift.tables import corrections
from fuzzysift.tables.names import listing, match
from fuzzysift.tables.options import NO_STEPS, STEPS, TableOptions, option, read_region
from fuzzysift.tables.spectra import SHORTEST_AXIS, axis, axis_columns, stretches

SHORTEST_SPECTRUM, NARROWEST_OMICS = 30, 50
NEIGHBOUR_CORRELATION = 0.5
MOST_VARIANCE_LEFT = 0.8
_SPECTRAL = {"despike", "baseline", "snv"}
_NOTES = {
    "despike": "Spikes up to 3 points wide, such as cosmic rays, are replaced by a running median.",
    "baseline": "Each spectrum's baseline is subtracted (asymmetric least squares).",
    "snv": "Each spectrum is scaled to mean 0 and standard deviation 1 (SNV).",
    "dilution": "To allow for dilution, each row is divided by its geometric mean over {columns}.",
    "log": "The logarithm to base 2 replaces each value in {columns}.",
    "log1p": "The logarithm to base 2 of 1 plus the value replaces each value in {columns}.",
}


def spectrum_columns(features: pd.DataFrame) -> list[str]:
    """An axis long enough for bands. Columns that are merely numbered must also be smooth."""
    names = axis_columns(features.select_dtypes("number").columns)
    if len(names) < SHORTEST_SPECTRUM or (positions := axis(names)) is None:
        return []
    if positions[0] in (0, 1) and np.median(np.diff(positions)) == 1:
        values = features[names].iloc[:: 1 + len(features) // 500]
        scores = (values - values.mean()) / values.std()
        if not (scores * scores.shift(axis=1)).mean().median() > NEIGHBOUR_CORRELATION:
            return []
    return names


def omics_columns(features: pd.DataFrame) -> list[str]:
    """The columns of measurements, where there are as many as in a table of metabolites."""
    numbers = features.select_dtypes("number")
    between = numbers.gt(numbers.min()) & numbers.lt(numbers.max())  # Not in a yes-or-no column.
    names = list(numbers.columns[between.any()])
    return names if len(names) >= NARROWEST_OMICS else []


def outside_crop(features: pd.DataFrame, options: TableOptions) -> list[str]:
    """The points of the axis that lie in none of the regions to keep."""
    if not options.crop:
        return []
    names, positions = _axis(features, option("crop"))
    kept = np.zeros(len(names), dtype=bool)
    for region in options.crop:
        low, high = read_region(region)
        inside = (low <= positions) & (positions <= high)
        if inside.sum() < SHORTEST_AXIS:
            raise Refusal(
                f"{option('crop', region)} holds {inside.sum()} points, and needs at least "
                f"{SHORTEST_AXIS}. The axis runs from {names[0]} to {names[-1]}."
            )
        kept |= inside
    return [name for name in np.array(names)[~kept].tolist() if name not in options.adjust]


def recipe_is_open(options: TableOptions) -> bool:
    """Whether the user has left the preprocessing to us."""
    return options.recipe is None and not options.snv and not options.savgol


def choose_recipe(features: pd.DataFrame, options: TableOptions) -> str | None:
    """The user's recipe, or else one that is chosen without a look at the outcome.

    It removes stray spikes and no more. The model sees through a smooth background, and loses
    what the background and the overall intensity tell if those are taken away.
    """
    names = spectrum_columns(features) if recipe_is_open(options) else []
    if (positions := axis(names)) is None:
        return options.recipe
    spiked = corrections.has_stray_spikes(features[names].to_numpy(float), stretches(positions))
    return "despike" if spiked else NO_STEPS


def further_recipes(spectra: np.ndarray, parts: Sequence[slice]) -> dict[str, np.ndarray]:
    """The spectra under each recipe that bands are sought in, from the lightest to the heaviest.

    Each costs power, and can spread one band's signal to other places. So a step is tried only
    if it removes much of the variance at a typical point, which takes no look at the outcome.
    """
    recipes = {NO_STEPS: spectra}
    if np.isnan(spectra).any():
        return recipes

    def is_worthwhile(before: np.ndarray, after: np.ndarray) -> bool:
        left = ((after.var(axis=0) + 1e-100) / (before.var(axis=0) + 1e-100)).clip(0.01, 100)
        return bool(np.exp(np.log(left).mean()) < MOST_VARIANCE_LEFT)

    if is_worthwhile(spectra, flattened := corrections.remove_baseline(spectra, parts)):
        recipes["baseline"] = flattened
    for name, before in zip(("snv", "baseline,snv"), list(recipes.values()), strict=False):
        if is_worthwhile(before, (scaled := corrections.snv(before)) * before.std(axis=1).mean()):
            recipes[name] = scaled
    return recipes


def _axis(features: pd.DataFrame, asked: str) -> tuple[list[str], np.ndarray]:
    names = axis_columns(features.select_dtypes("number").columns)
    if (positions := axis(names)) is None:
        raise Refusal(
            f"{asked} needs spectra: at least {SHORTEST_AXIS} columns named by numbers that only "
            f"rise or only fall. If each spectrum is a column, add {option('transposed')}."
        )
    return names, positions


class Preprocessing(NamedTuple):
    """The recipe's steps in the order of `STEPS`, then Savitzky-Golay. Nothing is learned."""

    steps: tuple[str, ...] = ()
    savgol: int | None = None
    savgol_order: int = 2
    derivative: int = 0
    across_gaps: bool = False  # As the spectra of a model in format 1 were filtered.
    spared: tuple[str, ...] = ()  # Columns such as age, which are no measured amounts.
    asked: str = ""  # The option that refusals name.

    @classmethod
    def of(cls, options: TableOptions, across_gaps: bool = False) -> Self:
        named = {*(options.recipe or "").split(","), *["snv"] * options.snv}
        steps = tuple(step for step in STEPS if step in named)
        filtering = options.savgol, options.savgol_order, options.derivative, across_gaps
        asked = option("snv" if options.snv else "savgol")
        if steps and not options.snv:
            asked = option("recipe", options.recipe)
        return cls(steps, *filtering, (*options.adjust, *options.subgroup), asked)

    @property
    def active(self) -> bool:
        """Whether values change in size. Despiking alone leaves nearly all as they are."""
        return bool(self.savgol or set(self.steps) - {"despike"})

    def columns(self, numeric: Sequence[str]) -> list[str]:
        """Those that are changed: the axis or, without one, all that are not spared."""
        spared = set(match(self.spared, list(numeric)))
        return axis_columns(numeric) or [name for n, name in enumerate(numeric) if n not in spared]

    def notes(self, features: pd.DataFrame) -> list[str]:
        """What is done, in sentences."""
        if not (self.steps or self.savgol):
            return []
        names = self._names(features)
        columns = f"{len(names):,} numeric columns, from {names[0]!r} to {names[-1]!r}"
        notes = [_NOTES[step].format(columns=columns) for step in self.steps]
        if self.savgol:
            notes.append(
                f"Each spectrum is filtered by Savitzky-Golay: {self.savgol} points, "
                f"order {self.savgol_order}, derivative {self.derivative}."
            )
            parts = stretches(_axis(features, self.asked)[1])
            if ends := [names[part.stop - 1] for part in parts[:-1]]:
                notes.append(
                    f"The axis has a gap after {listing(ends, quoted=False)}. Each side of a gap "
                    "is filtered on its own."
                )
        return notes

    def faults(self, features: pd.DataFrame) -> dict[int, str]:
        """The rows that cannot be preprocessed, by position. The frame's index names them."""
        if not self.active:
            return {}
        names, steps = self._names(features), set(self.steps)
        values, faults = features[names].to_numpy(dtype=float), {}

        def note(cells: np.ndarray, fault: str) -> None:
            for row in np.flatnonzero(cells.any(axis=1)):
                place = {"row": features.index[row], "name": names[cells[row].argmax()]}
                faults[int(row)] = fault.format(asked=self.asked, **place)

        if steps & {"dilution", "log", "log1p"}:
            note(values < 0, "{asked} needs amounts, but number {row} is negative at {name}.")
        if "log" in steps:
            note(
                values == 0,
                "{asked} cannot take the logarithm of the 0 that number {row} has at {name}. For "
                "counts use log1p, and if 0 means not detected, declare it missing.",
            )
        if self.savgol or steps & {"baseline", "snv"}:
            note(
                np.isnan(values),
                "{asked} needs whole spectra, but number {row} has no value at {name}. Fill the "
                "gap or remove the spectrum.",
            )
        if "snv" in steps:
            flat = np.ptp(values, axis=1, keepdims=True) == 0
            note(flat, "Spectrum number {row} is flat, so {asked} cannot scale it. Remove it.")
        return faults

    def apply(self, features: pd.DataFrame) -> pd.DataFrame:
        """Refusals name a sample by the frame's index."""
        if not (self.steps or self.savgol) or not len(features):
            return features
        if faults := self.faults(features):
            raise Refusal(faults[min(faults)])
        names = self._names(features)
        values, positions = features[names].to_numpy(dtype=float), axis(names)
        parts = [slice(None)] if self.across_gaps or positions is None else stretches(positions)
        correct: dict[str, Callable[[np.ndarray], np.ndarray]] = {
            "despike": lambda values: corrections.despike(values, parts),
            "baseline": lambda values: corrections.remove_baseline(values, parts),
            "snv": corrections.snv,
            "dilution": corrections.remove_dilution,
            "log": np.log2,
            "log1p": lambda values: np.log2(1 + values),
        }
        for step in self.steps:
            values = correct[step](values)
        if self.savgol and positions is not None:
            if self.savgol > len(names):
                raise Refusal(
                    f"{option('savgol')} is wider than the {len(names)} points there are."
                )
            values = np.hstack([self._filter(values[:, at], positions[at]) for at in parts])
        changed = pd.DataFrame(values, index=features.index, columns=names)
        return pd.concat([features.drop(columns=names), changed], axis=1)[features.columns]

    def _names(self, features: pd.DataFrame) -> list[str]:
        if self.savgol or _SPECTRAL.intersection(self.steps):
            return _axis(features, self.asked)[0]
        if not (names := self.columns(list(features.select_dtypes("number").columns))):
            raise Refusal(f"{self.asked} needs numeric columns, and the table has none.")
        return names

    def _filter(self, spectra: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Filter a stretch. One that is shorter than the window gets a single polynomial."""
        from scipy.signal import savgol_filter

        if len(positions) <= self.derivative:
            raise Refusal(
                f"Between its gaps, the axis at {positions[0]:g} has too few points for "
                f"{option('derivative')}. Leave them out with {option('ignore')}."
            )
        if len(positions) == 1:
            return spectra
        window = min(self.savgol or 1, len(positions))
        order = min(self.savgol_order, window - 1)
        filtered = savgol_filter(spectra, window, order, self.derivative, axis=1)
        # Per unit of the axis, so that a descending axis gives the same derivative.
        return filtered / np.median(np.diff(positions)) ** self.derivative
