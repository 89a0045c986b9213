"""The paper's ranges: where a kept variable has a non-zero membership."""

import numpy as np
import pandas as pd

from fuzzysift.selection.published.p_values import null_contrasts
from fuzzysift.selection.ranges import Range, count_rows, tabulate_ranges
from fuzzysift.selection.sample import Sample
from fuzzysift.selection.settings import SelectorSettings
from fuzzysift.selection.variables import blocks

COLUMNS = [
    *("feature", "low", "high", "levels", "favours", "rows", "groups", "rate_inside"),
    *("rate_outside", "p_value", "evidence", "open_below", "open_above"),
]


def published_ranges(
    settings: SelectorSettings, variables: pd.DataFrame, verdicts: pd.DataFrame, sample: Sample
) -> pd.DataFrame:
    null = null_contrasts(sample, settings.alpha, settings.generator(), settings.n_jobs)
    rows = []
    for found in _merge_supports(variables, verdicts["kept"].to_numpy()):
        inside, known = found.covers(sample), found.known(sample)
        favours = _favoured(null.weigh_classes(sample, inside), null.weigh_classes(sample, known))
        p_value = null.p_value(sample, sample.position[found.feature], inside)
        counts = count_rows(inside, known, sample.labels == favours, sample.design)
        judged = {"favours": favours, "p_value": p_value, "evidence": "forest"}
        rows.append(found._asdict() | counts | judged)
    return tabulate_ranges(rows, sample.outcome, COLUMNS)


def _merge_supports(variables: pd.DataFrame, kept: np.ndarray) -> list[Range]:
    """Neighbouring kept variables form one range. Kept levels are each a range."""
    ranges = []
    for block in blocks(variables):
        chosen = np.flatnonzero(kept[block])
        if len(chosen):
            reach = 1 if variables["levels"].iat[block.start] is None else 0
            for run in np.split(chosen, np.flatnonzero(np.diff(chosen) > reach) + 1):
                first, last = (variables.iloc[block.start + end] for end in (run[0], run[-1]))
                if reach:
                    ends = run[0] == 0, run[-1] == block.stop - block.start - 1
                    ranges.append(Range(first["feature"], first["low"], last["high"], None, *ends))
                else:
                    ranges.append(Range(first["feature"], levels=sorted(first["levels"])))
    return ranges


def _favoured(inside: np.ndarray, overall: np.ndarray) -> int:
    """The class whose weight inside exceeds its overall share by most standard errors."""
    share = overall / overall.sum()
    scores = (inside - inside.sum() * share) / np.sqrt(np.maximum(share * (1 - share), 1e-12))
    return int(np.where(overall > 0, scores, -np.inf).argmax())
