"""What was found across datasets."""

import numpy as np
import pandas as pd

from fuzzysift.evaluation.comparison import Comparison
from fuzzysift.evaluation.methods import METHODS
from fuzzysift.evaluation.names import LEAK_FREE, MODEL, PUBLISHED
from fuzzysift.evaluation.statistics import friedman, paired_interval
from fuzzysift.evaluation.subsets import CHOSEN
from fuzzysift.evaluation.titles import TITLES
from fuzzysift.report import overview_figures as draw
from fuzzysift.report import wording
from fuzzysift.report.document import Block, Figure, Figures, Heading, Table, Text
from fuzzysift.report.results import pick
from fuzzysift.report.run import Run


def once_each(run: Run, frame: pd.DataFrame, left_out: str = "spectf349") -> pd.DataFrame:
    """SPECTF's two versions are one dataset, and count once."""
    twice = {"spectf", "spectf349"} <= set(run.sections)
    return frame[frame["dataset"] != left_out] if twice else frame


def ranking_finding(run: Run) -> str:
    comparison = Comparison(once_each(run, run.metrics))
    means, ranks = comparison.filled.mean(), comparison.ranks()
    text = (
        f"Leak-free, over {wording.count(len(comparison.filled), 'dataset')}, F¹ boosting has a "
        f"mean accuracy of {means[MODEL]:.1%}, and place {ranks.rank(method='min')[MODEL]:.0f} of "
        f"{len(ranks)} by mean rank."
    )
    peers = means.drop([method for method in means.index if METHODS[method].own])
    if peers.empty:
        return text
    peer = str(peers.idxmax())
    leads = {str(rival): comparison.lead(MODEL, rival) for rival in peers.index}
    gap = wording.points(leads[peer])
    text += f" Its lead over the most accurate baseline, {TITLES[peer]}, is {gap} points."
    if unbeaten := [TITLES[rival] for rival, lead in leads.items() if not lead.low > 0]:
        named = wording.listing(unbeaten, most=2) if len(unbeaten) < len(leads) else "any baseline"
        return f"{text} The 95% intervals do not support a win over {named}."
    return f"{text} The 95% intervals support a win over every baseline."


def overview_findings(run: Run) -> list[str]:
    findings = [ranking_finding(run)]
    ranges = pick(run.ranges, evidence="range")
    with_ranges = ranges["dataset"].nunique()
    findings.append(
        f"Relevant ranges were found in {with_ranges} of {len(run.sections)} datasets: "
        f"{wording.count(len(ranges), 'range')} in all, each with a p-value adjusted for the "
        "search."
    )
    return findings + paper_findings(run)


def paper_findings(run: Run) -> list[str]:
    """A sentence on each paper whose published protocol was run."""
    findings = []
    published = pick(once_each(run, run.scores), protocol=PUBLISHED, phase="test")
    literal = pick(published, method="f1_literal")
    repaired = pick(once_each(run, run.metrics), method="f1_paper", protocol=PUBLISHED)
    if len(literal) and len(repaired):
        findings.append(
            f"Paper 1's algorithm, as printed, gives a model on {literal['accuracy'].count()} of "
            f"{len(literal)} splits. With the smallest repair it averages "
            f"{repaired['train_accuracy'].mean():.1%} on training rows and "
            f"{repaired['accuracy'].mean():.1%} on test rows, over the "
            f"{wording.count(repaired['accuracy'].count(), 'dataset')} whose grids fit."
        )
    subsets = once_each(run, run.subsets, left_out="spectf")  # Paper 2 used the other version.
    subsets = pick(subsets, selector="ffs_paper", scorer="c50", setting=["", CHOSEN])
    ffs, everything = (
        pick(subsets, method=method).pivot(index="dataset", columns="protocol", values="accuracy")
        for method in ("ffs", "all_features")
    )
    # Accuracy without selection changes with the protocol too, so only the gain is selection's.
    if len(gains := (ffs - everything).dropna()):
        leaky, sound = (wording.points(paired_interval(gains[p])) for p in (PUBLISHED, LEAK_FREE))
        findings.append(
            f"Over {wording.count(len(gains), 'dataset')}, paper 2's feature selection changes a "
            f"tree's accuracy by {leaky} points when it sees the test rows, as published, and by "
            f"{sound} when it does not."
        )
    return findings


def dataset_table(run: Run) -> Table:
    rows = []
    for name, section in run.sections.items():
        metrics = pick(run.metrics, dataset=name, protocol=LEAK_FREE).set_index("method")
        model, others = metrics.loc[MODEL], metrics["accuracy"].drop(MODEL).dropna()
        relevant = pick(run.ranges, dataset=name, evidence="range")["feature"].nunique()
        rows.append(
            {
                "Dataset": run.title(name),
                "Rows": section["rows"],
                "Relevant features": f"{relevant} of {section['features']}",
                "Commonest class": model["majority_rate"],
                "F¹ boosting": model["accuracy"],
                "95% interval": model["failure"]
                or f"{model['accuracy_low']:.3f} to {model['accuracy_high']:.3f}",
                "Best other": others.max(),
                "Which": TITLES[str(others.idxmax())] if len(others) else "",
            }
        )
    caption = "Leak-free test accuracy per dataset."
    if len(once_each(run, run.metrics)) < len(run.metrics):
        caption += " SPECTF's two versions count as one dataset in averages and ranks."
    return Table("overview", caption, pd.DataFrame(rows), len(rows))


def comparison_blocks(run: Run) -> list[Block]:
    comparison = Comparison(once_each(run, run.metrics))
    ranks, test = comparison.ranks(), friedman(comparison.accuracy)
    leads = {method: comparison.lead(MODEL, method) for method in ranks.index if method != MODEL}
    seconds = np.exp(np.log(comparison.matrix("cpu_seconds").clip(lower=1e-4)).mean())
    table = pd.DataFrame(
        {
            "Method": pd.Series(TITLES),
            "Mean rank": ranks,
            "Mean accuracy": comparison.filled.mean(),
            "F¹ boosting's lead": pd.Series(
                {m: wording.points(x) for m, x in leads.items()}, dtype=str
            ),
            "Mean rank in log loss": comparison.log_loss_ranks(),
            "CPU seconds": seconds,
            "Failures": comparison.accuracy.isna().sum(),
        },
        index=ranks.index,
    )
    caption = (
        f"Leak-free results over {len(comparison.filled)} datasets. The lead is in points, with "
        "its 95% paired interval. CPU time is the geometric mean per fit and prediction. Where a "
        "method failed, it ranks last and counts as guessing the commonest class."
    )
    if not all(section["own"] for section in run.sections.values()):
        caption += (
            " F¹ boosting's defaults were tuned partly on half of the catalogue, and the "
            "baselines' were not. The manual's performance page scores it on the other half "
            "alone."
        )
    blocks: list[Block] = [Heading("Across datasets", 2, "across"), Table("ranks", caption, table)]
    if not np.isnan(test.p_value):
        blocks.append(
            Text(
                f"Friedman's test of equal ranks: χ² = {test.statistic:.1f}, "
                f"{wording.p_value(test.p_value)}. Nemenyi's critical difference at 0.05 is "
                f"{test.critical_difference:.2f} ranks."
            )
        )
        # Far-off methods would squeeze the close ones together.
        close = pd.DataFrame(leads.values(), index=list(leads)).nsmallest(8, "mean")
        figures = [
            Figure(
                "critical-difference",
                "Critical-difference diagram. A bar joins methods that the test does not tell "
                "apart.",
                draw.critical_difference(ranks, test.critical_difference),
            ),
            Figure(
                "paired-intervals",
                "95% paired intervals against the closest rivals.",
                draw.leads(close),
            ),
            Figure(
                "accuracy-and-time",
                "Accuracy against CPU time, which is averaged where the method ran.",
                draw.accuracy_and_time(comparison.filled.mean(), seconds[ranks.index]),
            ),
        ]
        blocks.append(Figures(figures))
    remarks = run.metrics.assign(remark=run.metrics["failure"] + run.metrics["note"]).query(
        "remark != ''"
    )
    if len(remarks):
        listed = remarks.assign(
            dataset=remarks["dataset"].map(run.title), method=remarks["method"].map(TITLES)
        )
        listed = listed[["method", "dataset", "protocol", "remark"]].rename(columns=str.capitalize)
        caption = "Methods that failed, refused or were capped, and why."
        often = listed.groupby("Method")["Method"].transform("size")
        listed = listed.iloc[np.lexsort((listed["Method"], often))]
        blocks.append(Table("refusals", caption, listed, 60))
    return blocks
