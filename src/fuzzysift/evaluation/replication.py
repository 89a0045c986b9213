"""Whether ranges hold in another cohort, with their edges fixed."""

import numpy as np
import pandas as pd

from fuzzysift.core.design import Design
from fuzzysift.core.outcome import Outcome
from fuzzysift.evaluation.range_risks import with_risks
from fuzzysift.selection.effects import effects_on

DESCRIBING = ["feature", "kind", "extent", "low", "high", "partner", "partner_extent", "favours"]
MEASURED = ["rows", "rate_inside", "rate_outside", "effect", "effect_low", "effect_high", "p_value"]
COLUMNS = [*DESCRIBING, *(f"{name}_{when}" for when in ("then", "now") for name in MEASURED)]


def no_ranges() -> pd.DataFrame:
    return pd.DataFrame(columns=[*COLUMNS, "verdict"])


def then_and_now(
    ranges: pd.DataFrame, features: pd.DataFrame, outcome: Outcome, design: Design
) -> pd.DataFrame:
    """Each range's effect in training and here. The verdict is that of its new interval."""
    if ranges.empty:
        return no_ranges()
    now, null = effects_on(ranges, features, outcome, design), outcome.effect(0.0)
    if outcome.kind == "survival":
        now = now.assign(**with_risks(ranges, features, outcome)[["rate_inside", "rate_outside"]])
    above, below = now["effect_low"] > null, now["effect_high"] < null
    verdict = np.select(
        [now["effect_low"].isna(), ~(above | below), above == (ranges["effect"] >= null)],
        ["not measurable", "unclear", "confirmed"],
        "reversed",
    )
    measured = ranges[MEASURED].add_suffix("_then"), now[MEASURED].add_suffix("_now")
    return pd.concat([ranges, *measured], axis=1).reindex(columns=COLUMNS).assign(verdict=verdict)
