"""The papers' printed numbers beside the rerun ones. They are read for this comparison alone."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fuzzysift.evaluation.names import LEAK_FREE, PRINTED, PUBLISHED
from fuzzysift.evaluation.subsets import CHOSEN, eps_setting
from fuzzysift.report import wording
from fuzzysift.report.results import pick
from fuzzysift.report.run import Run

UNKNOWN = np.nan, np.nan
COUNTS = ("rows", "features", "objects", "components")


class Sonar(NamedTuple):
    """Paper 2's worked example, under the published method's first seed."""

    features: pd.DataFrame
    labels: pd.Series
    variables: pd.DataFrame  # With their verdicts.
    binary: pd.DataFrame
    filters: pd.DataFrame


class Rerun(NamedTuple):
    run: Run
    scree: pd.DataFrame
    leaks: pd.DataFrame
    sonar: Sonar


def printed_numbers() -> pd.DataFrame:
    numbers = pd.read_csv(Path(__file__).with_suffix(".csv"), dtype=str, keep_default_na=False)
    return numbers.assign(paper=numbers["paper"].astype(int), value=pd.to_numeric(numbers["value"]))


def side_by_side(rerun: Rerun) -> pd.DataFrame:
    """Each printed number, with the mean and spread of its counterpart under both protocols."""
    numbers = printed_numbers()
    # Table 8 does not say which rows it scores. Where Tables 4, 5 and 7 tell, it is the training
    # rows, so it is set against both.
    unsaid = pick(numbers, paper=1, table="8", measure="accuracy")
    other_spectf = pick(numbers, dataset="spectf349").assign(dataset="spectf", value=np.nan)
    both = [unsaid.assign(phase=phase) for phase in ("train", "test")]
    table = pd.concat([numbers.drop(unsaid.index), *both, other_spectf], ignore_index=True)
    table = table.rename(columns={"value": PRINTED})
    for protocol in (PUBLISHED, LEAK_FREE):
        table[[protocol, f"{protocol} sd"]] = [
            _paper_one(rerun, number, protocol)
            if number.paper == 1
            else _paper_two(rerun, number, protocol, numbers)
            for number in table.itertuples()
        ]
    return table


def _paper_one(rerun: Rerun, number: Any, protocol: str) -> tuple[float, float]:
    run, where = rerun.run, {"dataset": number.dataset, "protocol": protocol}
    if number.table == "2":
        as_published = protocol == PUBLISHED and number.measure == "features"
        return run.sections[number.dataset][
            "published_features" if as_published else number.measure
        ], 0
    if number.table == "scree":
        elbows = pick(rerun.scree, component=1, **where)["elbow"]
        return elbows.mean(), elbows.std()
    pooled = pick(run.metrics, method=number.method, **where)
    if pooled.empty:
        return UNKNOWN
    splits = pick(run.scores, method=number.method, phase=number.phase or "test", **where)
    column = f"train_{number.measure}" if number.phase == "train" else number.measure
    return pooled[column].iloc[0], splits[number.measure].std()


def _paper_two(
    rerun: Rerun, number: Any, protocol: str, numbers: pd.DataFrame
) -> tuple[float, float]:
    if number.table == "1":
        variable = pick(rerun.sonar.variables, variable=number.setting)
        return (variable[number.measure].iloc[0], 0) if protocol == PUBLISHED else UNKNOWN
    if number.measure == "threshold":
        size = rerun.sonar.features.shape[number.method == "fos"]
        return (float(number.setting) * size, 0) if protocol == PUBLISHED else UNKNOWN
    method, setting = number.method, number.setting
    if setting == "all" or method == "all_features":
        method, setting = "all_features", ""
    elif number.table == "4":
        pairs = rerun.run.sections["sonar"]["study"]["published"]["combinations"]
        setting = {_printed_size(numbers, *pair): eps_setting(*pair) for pair in pairs}.get(setting)
    elif number.table == "5":
        setting = CHOSEN
    elif number.table == "filters":
        setting = "own count" if method == "fcbf" else "first EPS"
    where = {"dataset": number.dataset, "protocol": protocol, "method": method, "setting": setting}
    found = pick(rerun.run.subsets, selector="ffs_paper", scorer="c50", **where)
    measure = "f1_positive" if number.measure == "f1" else number.measure
    return UNKNOWN if found.empty else (found[measure].iloc[0], found[f"{measure}_sd"].iloc[0])


def _printed_size(numbers: pd.DataFrame, fos_eps: float, ffs_eps: float) -> str:
    """Table 4 names a subset by the sizes that Tables 3 and 2 print for its two EPS."""
    objects = pick(numbers, paper=2, table="3", measure="objects", setting=eps_setting(fos_eps))
    features = pick(numbers, paper=2, table="2", measure="features", setting=eps_setting(ffs_eps))
    return f"{objects['value'].max():.0f}x{features['value'].max():.0f}"


def three_values(
    numbers: pd.DataFrame, keys: list[str], measures: dict[str, str], digits: int = 2
) -> pd.DataFrame:
    """One row per key, and a printed, a published and a leak-free column for each measure."""
    table = numbers[keys].drop_duplicates()
    for measure, title in measures.items():
        rows = table[keys].merge(pick(numbers, measure=measure), how="left", on=keys)
        table[f"{title}, printed"] = ["–" if pd.isna(x) else f"{x:g}" for x in rows[PRINTED]]
        for protocol in (PUBLISHED, LEAK_FREE):
            if rows[protocol].notna().any():
                places = 0 if measure in COUNTS else digits
                cells = zip(rows[protocol], rows[f"{protocol} sd"], strict=True)
                table[f"{title}, {protocol}"] = [wording.with_spread(*c, places) for c in cells]
    return table.rename(columns={key: key.capitalize() for key in keys})
