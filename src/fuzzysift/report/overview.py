"""What was found across datasets."""

from collections import Counter

import numpy as np
import pandas as pd

from fuzzysift.evaluation.assessment import INTERVAL, verdict
from fuzzysift.evaluation.comparison import Comparison
from fuzzysift.evaluation.measures import CHOICES, METRICS
from fuzzysift.evaluation.methods import METHODS, PREDICTORS
from fuzzysift.evaluation.names import LEAK_FREE, MODEL, PUBLISHED
from fuzzysift.evaluation.statistics import friedman, mean_ranks, paired_interval
from fuzzysift.evaluation.subsets import CHOSEN
from fuzzysift.evaluation.titles import TITLES
from fuzzysift.report import overview_figures as draw
from fuzzysift.report import wording
from fuzzysift.report.document import Block, Figure, Figures, Heading, Table, Text
from fuzzysift.report.estimates import compared, difference, interval, number
from fuzzysift.report.results import pick
from fuzzysift.report.run import Run

KINDS = {"classes": "classes", "number": "a number", "survival": "a time to an event"}


def once_each(run: Run, frame: pd.DataFrame, left_out: str = "spectf349") -> pd.DataFrame:
    """SPECTF's two versions are one dataset, and count once."""
    twice = {"spectf", "spectf349"} <= set(run.sections)
    return frame[frame["dataset"] != left_out] if twice else frame


def _scores(comparison: Comparison) -> dict[str, pd.DataFrame]:
    """Datasets × methods. A failure counts as guessing, but has no log loss."""
    auc = comparison.matrix("auc").dropna(axis=1, how="all").fillna(0.5)
    return {"accuracy": comparison.filled, "auc": auc, "log_loss": comparison.matrix("log_loss")}


def _lead(scores: pd.DataFrame, metric: str, rival: str) -> pd.Series:
    """As a row of `Assessment.differences`."""
    pair = scores.reindex(columns=[MODEL, rival])
    lead = paired_interval(pair[MODEL] - pair[rival])
    judged = verdict(lead, METRICS[metric].ideal == "higher")
    return pd.Series([metric, *lead, judged], ["metric", *INTERVAL, "verdict"])


def ranking_finding(run: Run) -> str:
    comparison = Comparison(once_each(run, run.metrics))
    scores, ranks = _scores(comparison), comparison.ranks()
    means = {metric: table.mean(skipna=False) for metric, table in scores.items()}
    accuracy, auc, loss = (number(mean.get(MODEL), metric) for metric, mean in means.items())
    text = (
        f"Cross-validated on {wording.count(len(comparison.filled), 'dataset')}, F¹ boosting has a "
        f"mean accuracy of {accuracy}, AUC of {auc} and log loss of {loss}. By mean rank in "
        f"accuracy it has place {ranks.rank(method='min')[MODEL]:.0f} of {len(ranks)}."
    )
    peers = [method for method in ranks.index if not METHODS[method].own]
    for metric, words in (("accuracy", "accuracy"), ("auc", "AUC")):
        if len(known := means[metric].reindex(peers).dropna()):
            best = str(known.idxmax())
            lead = _lead(scores[metric], metric, best)
            text += (
                f" Its {words} is {compared(lead)} that of the best baseline, {TITLES[best]}: "
                f"{interval(lead, sign='+')}."
            )
    return text


def overview_findings(run: Run) -> list[str]:
    classes = run.of_kind("classes")
    compare = len(classes.sections) > 1 or classes.sections == run.sections
    findings = [ranking_finding(classes)] if compare else []
    if classes.sections != run.sections:
        sizes = Counter(section["outcome"] for section in run.sections.values())
        kinds = wording.listing([f"{KINDS[kind]} in {size:,}" for kind, size in sizes.items()])
        compared_on = " Methods are ranked on the datasets with classes alone." * compare
        findings.insert(
            0, f"Of {len(run.sections):,} datasets, the outcome is {kinds}.{compared_on}"
        )
    ranges = run.ranges
    with_ranges = ranges["dataset"].nunique()
    findings.append(
        f"Relevant ranges were found in {with_ranges} of {len(run.sections)} datasets: "
        f"{wording.count(len(ranges), 'range')} in all, each with a p-value corrected for the "
        "search."
    )
    return findings + (paper_findings(classes) if classes.sections else [])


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


def outcome_tables(run: Run) -> list[Block]:
    """One for each kind of outcome, since each has its own scores."""
    parts = {kind: part for kind in KINDS if (part := run.of_kind(kind)).sections}
    return [
        dataset_table(part) if kind == "classes" else _outcome_table(part, kind)
        for kind, part in parts.items()
    ]


def _outcome_table(run: Run, kind: str) -> Table:
    rows, (leading, second, *_) = [], CHOICES[kind].overall
    for name, section in run.sections.items():
        metrics = pick(run.metrics, dataset=name, protocol=LEAK_FREE, method=list(PREDICTORS))
        metrics = metrics.set_index("method")
        relevant = pick(run.ranges, dataset=name)["feature"].nunique()
        row = {"Dataset": run.title(name), "Outcome": section["target"], "Rows": section["rows"]}
        row["Relevant features"] = f"{relevant} of {section['features']}"
        if kind == "survival":
            row["Horizon"] = f"{section['time']} = {section['horizon']:.10g}"
        for metric in (leading, second):
            scores = metrics.loc[MODEL].reindex([metric, f"{metric}_low", f"{metric}_high"])
            row[METRICS[metric].title] = interval({"metric": metric, **scores.set_axis(INTERVAL)})
        if len(others := metrics.reindex(columns=[leading])[leading].drop(MODEL).dropna()):
            best = others.idxmin() if METRICS[leading].ideal == "lower" else others.idxmax()
            row[f"Best other {METRICS[leading].title}"] = number(others[best], leading)
            row["Which"] = TITLES[str(best)]
        rows.append(row)
    caption = f"F¹ boosting's cross-validated scores for {KINDS[kind]}, with 95% intervals."
    return Table(f"overview-{kind}", caption, pd.DataFrame(rows))


def dataset_table(run: Run) -> Table:
    rows = []
    for name, section in run.sections.items():
        metrics = pick(run.metrics, dataset=name, protocol=LEAK_FREE, method=list(PREDICTORS))
        metrics = metrics.set_index("method")
        model, others = metrics.loc[MODEL], metrics["accuracy"].drop(MODEL).dropna()
        relevant = pick(run.ranges, dataset=name)["feature"].nunique()
        rows.append(
            {
                "Dataset": run.title(name),
                "Rows": section["rows"],
                "Relevant features": f"{relevant} of {section['features']}",
                "AUC": model.get("auc"),
                "Log loss": model["log_loss"],
                "Accuracy": model["accuracy"],
                "95% interval": "Failed"
                if model["failure"]
                else f"{model['accuracy_low']:.3f} to {model['accuracy_high']:.3f}",
                "Guessing": model["majority_rate"],
                "Best other accuracy": others.max(),
                "Which": TITLES[str(others.idxmax())] if len(others) else "",
            }
        )
    caption = "F¹ boosting's cross-validated scores on each dataset."
    if len(once_each(run, run.metrics)) < len(run.metrics):
        caption += " SPECTF's two versions count as one dataset in averages and ranks."
    return Table("overview", caption, pd.DataFrame(rows))


def comparison_blocks(run: Run) -> list[Block]:
    comparison = Comparison(once_each(run, run.metrics))
    scores, ranks, test = _scores(comparison), comparison.ranks(), friedman(comparison.accuracy)
    leads = {method: comparison.lead(MODEL, method) for method in ranks.index if method != MODEL}
    seconds = np.exp(np.log(comparison.matrix("cpu_seconds").clip(lower=1e-4)).mean())
    table = pd.DataFrame(
        {
            "Method": pd.Series(TITLES),
            "Mean accuracy": comparison.filled.mean(),
            "Mean rank": ranks,
            "Mean AUC": scores["auc"].mean(),
            "Mean rank in AUC": mean_ranks(comparison.matrix("auc")[scores["auc"].columns]),
            "Mean log loss": scores["log_loss"].mean(skipna=False),
            "Mean rank in log loss": comparison.log_loss_ranks(),
            "CPU seconds": seconds,
            "Failures": comparison.accuracy.isna().sum(),
        },
        index=ranks.index,
    )
    caption = (
        f"Cross-validated results over {len(comparison.filled)} datasets. CPU time is the "
        "geometric mean per fit and prediction. Where a method failed, it ranks last, counts as "
        "guessing in accuracy and AUC, and has no mean log loss."
    )
    if not all(section["own"] for section in run.sections.values()):
        caption += (
            " F¹ boosting's defaults were tuned partly on half of the catalogue, and the "
            "baselines' were not. The manual's performance page scores it on the other half "
            "alone."
        )
    blocks: list[Block] = [Heading("Across datasets", 2, "across"), Table("ranks", caption, table)]
    if leads:
        table = pd.DataFrame({"Against": [TITLES[rival] for rival in leads]})
        for metric, each in scores.items():
            table[METRICS[metric].title] = [difference(_lead(each, metric, r)) for r in leads]
        caption = (
            "F¹ boosting's mean score less each method's, with its paired 95% interval over "
            "datasets and the verdict on F¹ boosting."
        )
        blocks.append(Table("leads", caption, table))
    if not np.isnan(test.p_value):
        blocks.append(
            Text(
                f"Friedman's test of equal ranks in accuracy: χ² = {test.statistic:.1f}, "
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
                "95% paired intervals in accuracy against the closest rivals.",
                draw.leads(close),
            ),
            Figure(
                "accuracy-and-time",
                "Accuracy against CPU time, which is averaged where the method ran.",
                draw.accuracy_and_time(comparison.filled.mean(), seconds[ranks.index]),
            ),
        ]
        blocks.append(Figures(figures))
    return blocks + _refusals(run)


def _refusals(run: Run) -> list[Block]:
    remarks = pick(run.metrics, method=list(PREDICTORS))
    listed = pd.DataFrame(
        {
            "Method": remarks["method"].map(TITLES),
            "Datasets": remarks["dataset"].map(run.title),
            "Protocol": remarks["protocol"],
            "Remark": remarks["failure"] + remarks["note"],
        }
    ).query("Remark != ''")
    if listed.empty:
        return []
    table = wording.collapse(listed, "Remark", ["Datasets", "Protocol"]).sort_values("Method")
    caption = f"Methods that failed, refused or were capped, and why. {wording.COLLAPSED}"
    return [Table("refusals", caption, table, numbers=listed)]
