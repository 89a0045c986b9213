"""An omics table at a glance: a volcano plot and a score plot."""

import numpy as np
import pandas as pd
from scipy.special import log_ndtr

from fuzzysift.report import profile_figures as draw
from fuzzysift.report.document import Block, Figure, Figures, Table
from fuzzysift.report.profile_parts import Groups, adjusting, score_figure
from fuzzysift.report.results import ANY_OUTCOME, Results, Section, pick


def _points(results: Results, groups: Groups) -> pd.DataFrame:
    """Each feature's strongest contrast. Its p-value pays for the choice among classes."""
    own = pick(results["profile"], group=groups.contrasted).dropna(subset="difference")
    own = own.iloc[np.argsort(-own["z"].abs(), kind="stable")].drop_duplicates("feature")
    log_p = np.minimum(np.log(2 * len(groups.contrasted)) + log_ndtr(-own["z"].abs()), 0)
    relevant = own["feature"].isin(results["ranges"]["feature"])
    return own.assign(height=-log_p / np.log(10), p_value=np.exp(log_p), relevant=relevant)


def blocks(results: Results) -> list[Block]:
    facts = results["profile_facts"]
    if facts["kind"] != "omics":
        return []
    groups = Groups.of(results)
    points = _points(results, groups)
    across = "log₂ fold change" if facts["logged"] else "Difference in standard deviations"
    numbers = points[["feature", "group", "difference", "z", "p_value", "relevant"]]
    numbers = numbers.rename(columns={"difference": "log2_fold_change"} if facts["logged"] else {})
    caption = f"Volcano plot, {groups.comparison}. "
    if len(groups.names) > 2:
        caption += "Each feature is drawn once, for the class that it sets apart most. "
    else:
        (other,) = set(groups.names) - set(groups.contrasted)
        points["group"] = points["group"].where(points["z"] > 0, other)
        caption += "A colour shows where the feature is higher. "
    caption += "The fold change is the ratio of geometric means. " * facts["logged"]
    caption += (
        f"The height comes from the test for a trend{adjusting(results)}. Only features with a "
        "relevant range, which is corrected for the whole search, are coloured."
    )
    volcano = Figure("volcano", caption, draw.volcano(points, groups.names, across))
    columns = f"{len(points):,} columns, {'logged and ' * facts['logged']}scaled"
    return [
        Figures([volcano, score_figure(results, columns)]),
        Table("volcano", "The volcano plot's numbers, with uncorrected p-values.", numbers, 0),
    ]


READS = ("profile", "components", "ranges")
OMICS = Section("omics", "All features at a glance", READS, blocks, outcomes=ANY_OUTCOME)
