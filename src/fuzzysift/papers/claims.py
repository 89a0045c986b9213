"""The papers' claims, where each is made, and what the rerun says of it."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from fuzzysift.evaluation.comparison import Comparison
from fuzzysift.evaluation.methods import PUBLISHED_SELECTOR
from fuzzysift.evaluation.names import LEAK_FREE, PRINTED, PUBLISHED
from fuzzysift.evaluation.scoring import fold_difference
from fuzzysift.evaluation.statistics import Interval, paired_interval, resampled_interval
from fuzzysift.evaluation.subsets import CHOSEN
from fuzzysift.papers import verdicts
from fuzzysift.papers.verdicts import Verdict, on_accuracy, on_count, on_fact, on_gain
from fuzzysift.report import wording
from fuzzysift.report.results import pick
from fuzzysift.report.run import Run
from fuzzysift.tables.sources import DATASETS

PAPER_ONE = [name for name, dataset in DATASETS.items() if 1 in dataset.papers]
RIVALS = {
    "svm_paper": "the SVM",
    "forest": "the random forest",
    "ann": "the ANN",
    "mfc_paper": "MFC",
}
SECTIONS = {"4": "4.1.1", "5": "4.1.2", "7": "4.2"}  # Of paper 1, by the table that each holds.
NOT_JUDGED = (
    "Some claims are not judged. Paper 1 finds every elbow easy to see (Section 4.2); Figures 3-5 "
    "below let you look. Paper 2 finds FFS comparable with methods of other studies (Table 5 and "
    "Section 4), which used other classifiers and were not rerun. It does not claim that FFS beats "
    "all features across its five datasets, and it calls its results preliminary."
)


class Claim(NamedTuple):
    claim: str
    where: str
    verdict: Verdict


def all_claims(run: Run, numbers: pd.DataFrame) -> pd.DataFrame:
    by_paper = {
        1: _paper_one(run, pick(numbers, paper=1)),
        2: _paper_two(run, pick(numbers, paper=2)),
    }
    return pd.DataFrame(
        [(paper, c.claim, c.where, *c.verdict) for paper in by_paper for c in by_paper[paper]],
        columns=["paper", "claim", "where", "verdict", "evidence"],
    )


def _reaches(run: Run, accuracies: pd.DataFrame) -> Verdict:
    """Whether the mean of these datasets' accuracies reaches the printed one."""
    margins = [
        _margin(spread, run.folds(name))
        for name, spread in zip(accuracies["dataset"], accuracies[f"{LEAK_FREE} sd"], strict=True)
    ]
    mean = accuracies[[PRINTED, PUBLISHED, LEAK_FREE]].mean(skipna=False)
    margin = float(np.linalg.norm(margins)) / len(margins)
    leak_free = Interval(mean[LEAK_FREE], mean[LEAK_FREE] - margin, mean[LEAK_FREE] + margin)
    return on_accuracy(mean[PRINTED], mean[PUBLISHED], leak_free)


def _margin(spread: float, folds: int) -> float:
    """Half the width of the interval over folds whose scores have this standard deviation."""
    scores = np.arange(folds) / np.arange(folds).std(ddof=1) * spread
    interval = resampled_interval(scores, test_share=1 / folds)
    return interval.high - interval.mean


def _paper_one(run: Run, numbers: pd.DataFrame) -> Iterator[Claim]:
    literal = pick(
        run.scores, dataset=PAPER_ONE, method="f1_literal", protocol=PUBLISHED, phase="test"
    )["accuracy"]
    yield Claim(
        "Algorithm 1, as printed, classifies the datasets.",
        "Sections 3 and 4",
        on_fact(
            literal.count() == len(literal),
            f"It gives a model on {literal.count()} of {len(literal)} splits of the paper's "
            f"{len(PAPER_ONE)} datasets. The claims below are tested on a repaired algorithm.",
        ),
    )
    tested = pick(numbers, method="f1_paper", phase="test", measure="accuracy")
    for table, section in SECTIONS.items():
        number = pick(tested, table=table)
        title, value = run.title(number["dataset"].iloc[0]), number[PRINTED].iloc[0]
        where = f"Section {section}, Table {table}"
        yield Claim(f"Test accuracy is {value} on {title}.", where, _reaches(run, number))

    table_8 = pick(tested, table="8")
    # Where one can check, Table 8 scores training rows, so the published protocol does too.
    trained = pick(numbers, table="8", method="f1_paper", phase="train")[PUBLISHED].to_numpy()
    yield Claim(
        f"The F¹-transform reaches {len(table_8)} “final” accuracies, whose mean is "
        f"{table_8[PRINTED].mean():.3f}.",
        "Section 4.2, Table 8",
        _reaches(run, table_8.assign(**{PUBLISHED: trained})).remark(
            "The paper does not say which rows Table 8 scores, but it repeats the training scores "
            "of all three datasets that have both. So the published figure is on training rows, "
            f"and follows the choice of θ. On test rows it is {table_8[PUBLISHED].mean():.3f}."
        ),
    )
    yield from _against_rivals(run, pick(numbers, table="8"))


def _against_rivals(run: Run, table_8: pd.DataFrame) -> Iterator[Claim]:
    metrics = pick(run.metrics, dataset=PAPER_ONE)
    comparisons = {protocol: Comparison(metrics, protocol) for protocol in (PUBLISHED, LEAK_FREE)}
    rivals = [method for method in RIVALS if method in comparisons[PUBLISHED].methods]
    printed = pick(table_8, measure="accuracy").groupby("method")[PRINTED].mean()
    for rival in rivals:
        leads = {protocol: c.lead("f1_paper", rival) for protocol, c in comparisons.items()}
        verdict = on_gain(printed["f1_paper"] - printed[rival], leads.__getitem__)
        if rival == "mfc_paper":
            verdict = verdict.remark("MFC is a reconstruction, on the same principal components.")
        where = "Section 4.2, Table 8, and Section 5"
        yield Claim(f"It is more accurate than {RIVALS[rival]}.", where, verdict)
    if "mfc_paper" not in rivals:
        return
    times = comparisons[PUBLISHED].matrix("cpu_seconds")[["f1_paper", *rivals]].dropna()
    seconds = np.exp(np.log(times).mean())
    ratio = seconds["f1_paper"] / seconds["mfc_paper"]
    logs = np.log(pick(table_8, measure="cpu_seconds").set_index("method")[PRINTED])
    as_printed = np.exp(logs["f1_paper"].mean() - logs["mfc_paper"].mean())
    others = wording.listing([f"{seconds[rival]:.2g} s for {RIVALS[rival]}" for rival in rivals])
    yield Claim(
        "Its CPU time is comparable with MFC's.",
        "Section 4.2, Table 8, and Section 5",
        on_fact(
            ratio <= verdicts.TIME_FACTOR,
            f"{ratio:.2f} times MFC's, where the printed times give {as_printed:.2f}. The "
            f"geometric mean over {wording.count(len(times), 'dataset')} is "
            f"{seconds['f1_paper']:.2g} s per fit and prediction, against {others}.",
        ),
    )


def _paper_two(run: Run, numbers: pd.DataFrame) -> Iterator[Claim]:
    edges = pick(numbers, table="1")
    same = int(np.isclose(edges[PRINTED], edges[PUBLISHED], rtol=0, atol=1e-9).sum())
    yield Claim(
        "Sonar's V9 is cut into the printed intervals.",
        "Section 2.2, Table 1",
        on_fact(
            same == len(edges),
            f"{same} of {len(edges)} edges are equal, with the budget of 20 cuts that was inferred "
            "from them.",
        ),
    )
    sizes = [("2", "FFS", "features", "0.01"), ("3", "FOS", "objects", "0.04")]
    for table, method, counted, eps in sizes:
        kept = pick(numbers, table=table, measure=counted, setting=eps).iloc[0]
        yield Claim(
            f"{method} keeps {kept[PRINTED]:.0f} of Sonar's {counted} at EPS {eps}.",
            f"Section 3, Table {table}",
            on_count(kept[PRINTED], kept[PUBLISHED], kept[f"{PUBLISHED} sd"]),
        )
    yield from _on_sonar(run, pick(numbers, dataset="sonar", measure="accuracy"))
    yield from _on_five_datasets(run, pick(numbers, table="5").dropna(subset=PRINTED))


def _on_sonar(run: Run, accuracies: pd.DataFrame) -> Iterator[Claim]:
    runs = pick(run.selection, dataset="sonar", selector=PUBLISHED_SELECTOR, scorer="c50")

    def difference(method: str, rival: str, protocol: str) -> Interval:
        setting = "own count" if rival == "fcbf" else ""
        return fold_difference(
            pick(runs, protocol=protocol, method=method, setting=CHOSEN),
            pick(runs, protocol=protocol, method=rival, setting=setting),
            run.folds("sonar") if protocol == LEAK_FREE else None,
        )

    def gain(method: str, reached: pd.DataFrame, rival: str = "all_features") -> Verdict:
        printed = reached[PRINTED].max() - pick(accuracies, method=rival)[PRINTED].max()
        return on_gain(printed, partial(difference, method, rival))

    best = pick(accuracies, table="4").nlargest(1, PRINTED)
    yield Claim(
        "FFS raises C5.0's accuracy on Sonar.",
        "Section 3, Tables 2 and 5",
        gain("ffs", pick(accuracies, table="2")),
    )
    # The paper's own choice is 145 objects. Its higher scores are on a handful of rows.
    yield Claim(
        "FOS raises it.",
        "Section 3, Table 3",
        gain("fos", pick(accuracies, table="3", setting="0.04")),
    )
    chosen = pick(runs, protocol=LEAK_FREE, setting=CHOSEN).groupby("method")["objects"].sum()
    yield Claim(
        "FFS and FOS together raise it.",
        "Section 3, Table 4, and Section 4",
        gain("ffs_fos", best).remark(
            "Leak-free, the inner folds chose to keep "
            f"{chosen['ffs_fos'] / chosen['ffs']:.0%} of the training rows."
        ),
    )
    yield Claim(
        f"Together they reach {best[PRINTED].iloc[0]}.", "Section 3, Table 4", _reaches(run, best)
    )
    yield Claim("Together they beat FCBF.", "Section 3, on Figure 7", gain("ffs_fos", best, "fcbf"))


def _on_five_datasets(run: Run, table_5: pd.DataFrame) -> Iterator[Claim]:
    columns = [PRINTED, PUBLISHED, LEAK_FREE]
    ffs, everything, kept, offered = (
        pick(table_5, measure=measure, method=method).set_index("dataset")[columns]
        for measure in ("accuracy", "features")
        for method in ("ffs", "all_features")
    )
    spectf = everything.loc["spectf349"]
    yield Claim(
        f"FFS reaches five accuracies, whose mean is {ffs[PRINTED].mean():.3f}.",
        "Section 3, Table 5",
        _reaches(run, pick(table_5, measure="accuracy", method="ffs")).remark(
            "The protocols differ without selection too: with all features the mean goes from "
            f"{everything[PUBLISHED].mean():.3f} to {everything[LEAK_FREE].mean():.3f}, and on "
            "SPECTF, whose duplicate rows no longer cross the split, from "
            f"{spectf[PUBLISHED]:.3f} to {spectf[LEAK_FREE]:.3f}. The next claim gives "
            "selection's own effect."
        ),
    )
    gains, shares = ffs - everything, (kept / offered).mean()
    yield Claim(
        "On those datasets, FFS keeps fewer features at no loss of accuracy.",
        "Section 3, Table 5",
        on_gain(
            gains[PRINTED].mean(),
            lambda protocol: paired_interval(gains[protocol]),
            no_loss=True,
        ).remark(
            f"It keeps {shares[PRINTED]:.0%} of the features as printed, {shares[PUBLISHED]:.0%} "
            f"as published and {shares[LEAK_FREE]:.0%} leak-free."
        ),
    )
