"""The papers' claims, and the rule that gives each its verdict."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from fuzzysift.evaluation.comparison import Comparison
from fuzzysift.evaluation.names import LEAK_FREE, PRINTED, PUBLISHED
from fuzzysift.evaluation.scoring import fold_difference
from fuzzysift.evaluation.statistics import Interval, paired_interval
from fuzzysift.evaluation.subsets import CHOSEN
from fuzzysift.evaluation.titles import TITLES
from fuzzysift.report import wording
from fuzzysift.report.results import pick
from fuzzysift.report.run import Run
from fuzzysift.tables.sources import DATASETS

REPRODUCED = "Reproduced"
LEAKY = "Reproduced only under a leaky protocol"
NOT_REPRODUCED = "Not reproduced"
ACCURACY_TOLERANCE = 0.02
COUNT_TOLERANCE = 0.2
TIME_FACTOR = 2
RULE = (
    f"An accuracy holds if the measured one is at most {ACCURACY_TOLERANCE} below it, and a count "
    f"if the measured one is within {COUNT_TOLERANCE:.0%}. A gain holds if its 95% interval lies "
    f"above zero. CPU times are comparable if their geometric mean is at most {TIME_FACTOR} times "
    "the slowest rival's. A claim is reproduced if it holds leak-free, or where no test rows are "
    "involved, as published. If it holds as published but not leak-free, it is reproduced only "
    "under a leaky protocol. Otherwise it is not reproduced. On small tables the leak-free "
    "intervals are wide, so a gain that does not hold there is unconfirmed, not disproved."
    " On Sonar, published intervals are over Boruta's seeds and leak-free ones over folds."
)
PAPER_ONE = [name for name, dataset in DATASETS.items() if 1 in dataset.papers]
RIVALS = ["svm_paper", "forest", "ann", "mfc_paper"]

# Whether a claim holds under a protocol, and the evidence.
Check = Callable[[str], tuple[bool, str]]


class Claim(NamedTuple):
    paper: int
    claim: str
    verdict: str
    evidence: str


def judge(paper: int, claim: str, check: Check, involves_test_rows: bool = True) -> Claim:
    as_published, evidence = check(PUBLISHED)
    if not involves_test_rows:
        return Claim(paper, claim, REPRODUCED if as_published else NOT_REPRODUCED, f"{evidence}.")
    leak_free, more = check(LEAK_FREE)
    verdict = REPRODUCED if leak_free else LEAKY if as_published else NOT_REPRODUCED
    return Claim(paper, claim, verdict, f"Published: {evidence}. Leak-free: {more}.")


def reaches(numbers: pd.DataFrame) -> Check:
    """The mean of these accuracies reaches the printed one. A missing result fails."""
    return lambda protocol: (
        numbers[protocol].mean(skipna=False) >= numbers[PRINTED].mean() - ACCURACY_TOLERANCE,
        wording.with_spread(numbers[protocol].mean(skipna=False), 0),
    )


def gains(difference: Callable[[str], Interval]) -> Check:
    return lambda protocol: (
        difference(protocol).low > 0,
        wording.points(difference(protocol)),
    )


def all_claims(run: Run, numbers: pd.DataFrame) -> pd.DataFrame:
    first, second = pick(numbers, paper=1), pick(numbers, paper=2)
    return pd.DataFrame([*_paper_one(run, first), *_paper_two(run, second)])


def _paper_one(run: Run, numbers: pd.DataFrame) -> Iterator[Claim]:
    metrics = pick(run.metrics, dataset=PAPER_ONE)

    def completes(protocol: str) -> tuple[bool, str]:
        done = pick(metrics, method="f1_literal", protocol=protocol)["accuracy"].count()
        return done == len(PAPER_ONE), f"{done} of {len(PAPER_ONE)} datasets"

    yield judge(1, "Algorithm 1, as printed, classifies the datasets.", completes)
    tested = pick(numbers, method="f1_paper", phase="test", measure="accuracy")
    for _, number in pick(tested, table=["4", "5", "7"]).groupby("table"):
        title, value = run.title(number["dataset"].iloc[0]), number[PRINTED].iloc[0]
        yield judge(1, f"Test accuracy is {value} on {title}.", reaches(number))
    table_8 = pick(tested, table="8")
    # Where one can check, Table 8 scores training rows, so the published protocol does too.
    trained = pick(numbers, table="8", method="f1_paper", phase="train")[PUBLISHED].to_numpy()
    text = f"Accuracy averages {table_8[PRINTED].mean():.3f} (Table 8)."
    claim = judge(1, text, reaches(table_8.assign(**{PUBLISHED: trained})))
    yield claim._replace(
        evidence=f"{claim.evidence} The published figure is on training rows, so it follows the "
        f"choice of θ; on test rows it is {table_8[PUBLISHED].mean():.3f}. Table 8 repeats the "
        "training scores of all three datasets for which the paper gives both."
    )

    comparisons = {protocol: Comparison(metrics, protocol) for protocol in (PUBLISHED, LEAK_FREE)}
    for rival in [method for method in RIVALS if method in comparisons[PUBLISHED].methods]:
        leads = {protocol: c.lead("f1_paper", rival) for protocol, c in comparisons.items()}
        text = f"The F¹-transform is more accurate than {TITLES[rival].removesuffix(' (paper)')}."
        yield judge(1, text, gains(leads.__getitem__))

    def comparable(protocol: str) -> tuple[bool, str]:
        seconds = np.exp(np.log(comparisons[protocol].matrix("cpu_seconds")).mean())
        holds = seconds["f1_paper"] <= TIME_FACTOR * seconds.reindex(RIVALS).max()
        return (
            holds,
            f"{'At most' if holds else 'Over'} {TIME_FACTOR} times the slowest rival's (Table 8)",
        )

    yield judge(1, "Its CPU time is comparable with theirs.", comparable, involves_test_rows=False)


def _paper_two(run: Run, numbers: pd.DataFrame) -> Iterator[Claim]:
    edges = pick(numbers, table="1")
    same = int(np.isclose(edges[PRINTED], edges[PUBLISHED], rtol=0, atol=1e-9).sum())
    exact = (
        same == len(edges),
        f"{same} of {len(edges)} edges are equal, with the budget of 20 cuts that was inferred "
        "from it",
    )
    yield judge(2, "V9 is cut as in Table 1.", lambda _: exact, involves_test_rows=False)

    kept = pick(numbers, table="2", measure="features").iloc[0]
    close = abs(kept[PUBLISHED] / kept[PRINTED] - 1) <= COUNT_TOLERANCE
    counted = (
        close,
        f"{wording.with_spread(kept[PUBLISHED], kept[f'{PUBLISHED} sd'], 1)} over seeds",
    )
    text = f"FFS keeps {kept[PRINTED]:.0f} of Sonar's features at EPS {kept['setting']}."
    yield judge(2, text, lambda _: counted, involves_test_rows=False)

    def gain(method: str, rival: str = "all_features", setting: str = "") -> Check:
        def difference(protocol: str) -> Interval:
            runs = pick(
                run.selection,
                dataset="sonar",
                selector="ffs_paper",
                scorer="c50",
                protocol=protocol,
            )
            pair = (
                pick(runs, method=method, setting=CHOSEN),
                pick(runs, method=rival, setting=setting),
            )
            return fold_difference(*pair, run.folds("sonar") if protocol == LEAK_FREE else None)

        return gains(difference)

    yield judge(2, "FFS raises C5.0's accuracy on Sonar.", gain("ffs"))
    yield judge(2, "FOS raises it.", gain("fos"))
    yield judge(2, "FFS and FOS together raise it.", gain("ffs_fos"))
    best = pick(numbers, table="4", measure="accuracy").nlargest(1, PRINTED)
    yield judge(2, f"Together they reach {best[PRINTED].iloc[0]} (Table 4).", reaches(best))
    yield judge(2, "Together they beat FCBF.", gain("ffs_fos", "fcbf", "own count"))

    five = pick(numbers, table="5", measure="accuracy").dropna(subset=PRINTED)
    ffs, everything = (pick(five, method=m).set_index("dataset") for m in ("ffs", "all_features"))
    yield judge(
        2, f"FFS averages {ffs[PRINTED].mean():.3f} on five datasets (Table 5).", reaches(ffs)
    )
    yield judge(
        2,
        "FFS beats all features on those datasets.",
        gains(lambda protocol: paired_interval(ffs[protocol] - everything[protocol])),
    )
