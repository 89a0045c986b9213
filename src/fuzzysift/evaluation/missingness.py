"""Whether a fitted model takes a blank field for evidence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from fuzzysift.core.outcome import Number, Survival
from fuzzysift.evaluation.metrics import PROBABILITY_FLOOR
from fuzzysift.evaluation.predictions import values_for
from fuzzysift.evaluation.trials import thinned

MOST_FIELDS, MOST_ROWS = 30, 500
# Odds ratios: from the first a field is blanked with others, and from the second the model leans.
SLIGHT, LEANS = 1.1, 1.5
LOG_ODDS_PER_DEVIATION = np.pi / np.sqrt(3)  # That of the logistic distribution.
COLUMNS = ["features", "class", "rows", "before", "after", "ratio", "odds_ratio", "leans"]


def leaning(model: Any, features: pd.DataFrame, outcome: Any) -> pd.DataFrame:
    """The mean predicted risk of rows that have a field, before and after it is blanked.

    There is a row for each field with gaps, and for the fields that push the same way together.
    The strongest is first. Of several classes, a row speaks of the one that gains most. For a
    number it is the mean prediction, and a shift counts as the odds ratio that it amounts to.
    """
    gaps = features.isna().mean()
    fields = gaps[(gaps > 0) & (gaps < 1)].nlargest(MOST_FIELDS).index
    effects = [_blank(model, features, [name], outcome) for name in fields]
    alike: dict[tuple[str, bool], list[str]] = {}
    for effect in effects:
        if abs(np.log(effect["odds_ratio"])) >= np.log(SLIGHT):
            alike.setdefault((effect["class"], effect["odds_ratio"] > 1), []).extend(
                effect["features"]
            )
    effects += [
        _blank(model, features, names, outcome)
        for names in alike.values()
        if len(names) > 1 and features[names].notna().all(axis=1).any()
    ]
    effects.sort(key=lambda effect: -abs(np.log(effect["odds_ratio"])))
    return pd.DataFrame(effects, columns=COLUMNS)


def _blank(model: Any, features: pd.DataFrame, names: list[str], outcome: Any) -> dict[str, Any]:
    complete = np.flatnonzero(features[names].notna().all(axis=1))
    rows = features.iloc[thinned(complete, MOST_ROWS)]
    blanked = rows.copy()
    for name in names:
        blanked[name] = rows[name].where(np.zeros(len(rows), dtype=bool))
    if isinstance(outcome, Number):
        means = [float(model.predict(table).mean()) for table in (rows, blanked)]
        odds_ratio = np.exp(LOG_ODDS_PER_DEVIATION * (means[1] - means[0]) / outcome.values.std())
        return _effect(names, "", len(rows), means, float(odds_ratio))
    timed = isinstance(outcome, Survival)
    positive, horizon = (0, outcome.horizon) if timed else (outcome.positive, None)
    before, after = (
        np.clip(values_for(model, table, horizon), PROBABILITY_FLOOR, 1 - PROBABILITY_FLOOR)
        for table in (rows, blanked)
    )
    # Losing a value draws a risk towards the mean, which leaves the mean log odds as they were.
    shifts = (logit(after) - logit(before)).mean(axis=0)
    code = int((after - before).mean(axis=0).argmax()) if positive is None else positive
    risks = float(before[:, code].mean()), float(after[:, code].mean())
    odds_ratio = np.exp(logit(risks[1]) - logit(risks[0]))
    # Both must agree, since the log odds can move far where the risk stays near 0 or 1.
    odds_ratio = float(np.median([1, odds_ratio, np.exp(shifts[code])]))
    return _effect(names, "" if timed else str(model.classes_[code]), len(rows), risks, odds_ratio)


def _effect(
    names: list[str], label: str, rows: int, means: Sequence[float], odds_ratio: float
) -> dict[str, Any]:
    return {
        "features": names,
        "class": label,
        "rows": rows,
        "before": means[0],
        "after": means[1],
        "ratio": means[1] / means[0] if means[0] else np.nan,
        "odds_ratio": odds_ratio,
        "leans": not 1 / LEANS < odds_ratio < LEANS,
    }
