"""Paper 2's tables and figures, regenerated."""

import pandas as pd

from fuzzysift.evaluation.names import PUBLISHED
from fuzzysift.evaluation.subsets import CHOSEN
from fuzzysift.evaluation.titles import FILTERS, TITLES
from fuzzysift.papers.printed import Rerun, Sonar, three_values
from fuzzysift.report import selection_figures as draw
from fuzzysift.report.document import Block, Figure, Figures, Heading, Points, Table, Text
from fuzzysift.report.results import pick

RATES = {"sensitivity": "TPR", "specificity": "TNR", "ppv": "PPV"}
COUNTED = {"ffs": "features", "fos": "objects"}
OTHER_DATASETS = ("pima", "wdbc", "climate", "spectf349")
CHOICES = [
    "The number of cuts is not given. A budget of 20 for each feature gives Table 1.",
    "Boruta's settings are not given. They are R's defaults: 500 trees, out-of-bag permutation "
    "importance, α = 0.01 and at most 99 rounds. A tentative variable is kept if its median "
    "importance beats the median best shadow.",
    "C5.0 is this project's own tree, which follows C5.0's default rules. M is Sonar's positive "
    "class.",
    "Section 3 names leave-one-out, but not whether selection is repeated inside it. Tables 2-4 "
    "give one subset for each EPS, so as published, selection sees all rows and FOS drops rows "
    "before leave-one-out scores them. The best EPS is the one with the best score, among subsets "
    "that keep half of the rows.",
    "Leak-free: cuts, Boruta and EPS are refitted on each fold's training rows, and FOS drops "
    "training rows only. A fold trains on four fifths of the rows, which itself costs a little "
    "accuracy, and it counts objects among those. Pima's impossible zeros are read as missing.",
    "Table 4's subsets are taken at the EPS at which Tables 2 and 3 print their sizes. Table 2's "
    "row for the original set repeats the row above it, and the text quotes that 0.64. Tables 3-5 "
    "print 0.73, from which the printed gains are counted here.",
    "The paper's 349 SPECTF rows contain duplicates. The corrected 267 rows are given too.",
    "The filters see each feature in four bins of equal frequency.",
    "The paper's text does not say which of Figures 8-15 shows which dataset. They are drawn "
    "here in the order of Table 5, with FFS before FOS.",
]


def paper_two_blocks(rerun: Rerun, numbers: pd.DataFrame) -> list[Block]:
    titled = numbers.assign(
        dataset=numbers["dataset"].map(rerun.run.title), method=numbers["method"].map(TITLES)
    )
    edges = pick(numbers, table="1").rename(columns={"setting": "variable"})
    cuts = three_values(edges, ["variable"], {"low": "Minimum", "high": "Maximum"}, digits=6)
    size_and_score = {"features": "Features", "accuracy": "Accuracy"}
    filters = three_values(pick(titled, table="filters"), ["method"], size_and_score)
    five = three_values(pick(titled, table="5"), ["dataset", "method"], size_and_score, digits=3)
    others = [(name, method) for name in OTHER_DATASETS for method in COUNTED]
    return [
        Heading("Paper 2: fuzzy feature and object selection", 2, "paper-2"),
        Text("Paja, Entropy 25(8):1223, 2023, doi:10.3390/e25081223."),
        Heading("What the paper leaves open", anchor="choices-2"),
        Points(CHOICES),
        Heading("Table 1 and Figures 1-4: from cuts to the binary table", anchor="steps-2"),
        Table("paper2-table1", "Table 1. The linguistic variables of Sonar's V9.", cuts),
        Figures(_step_figures(rerun.sonar)),
        Heading("Tables 2-4 and Figures 5-6: sweeps on Sonar", anchor="sweeps-2"),
        *_sweep_tables(
            numbers, "2", "eps", "FFS", {"features": "Features", "threshold": "Threshold"}
        ),
        *_sweep_tables(
            numbers, "3", "eps", "FOS", {"objects": "Objects", "threshold": "Threshold"}
        ),
        *_sweep_tables(numbers, "4", "objects × features", "FFS and FOS together", {}),
        Figures([_sweep(rerun, n, "sonar", method) for n, method in enumerate(COUNTED, 5)]),
        Heading("Figure 7: the filters", anchor="filters-2"),
        *_rankings(rerun.sonar),
        Table("paper2-filters", "C5.0 on the filters' features.", filters),
        Heading("Table 5 and Figures 8-15: five datasets", anchor="five-2"),
        Table("paper2-table5", "Table 5. All features, and FFS at its best EPS.", five),
        Figures([_sweep(rerun, n, *case) for n, case in enumerate(others, 8)]),
    ]


def _sweep_tables(
    numbers: pd.DataFrame, table: str, key: str, method: str, sizes: dict[str, str]
) -> list[Table]:
    rows = pick(numbers, table=table).rename(columns={"setting": key})
    main = three_values(rows, [key], sizes | {"accuracy": "Accuracy"})
    rest = three_values(rows, [key], RATES | {"mcc": "MCC", "f1": "F1"})
    main, rest = (frame.rename(columns={"Eps": "EPS"}) for frame in (main, rest))
    return [
        Table(f"paper2-table{table}", f"Table {table}. {method} on Sonar.", main),
        Table(f"paper2-table{table}-rates", f"Table {table}, continued.", rest),
    ]


def _step_figures(sonar: Sonar) -> list[Figure]:
    v9, kept = pick(sonar.variables, feature="V9"), pick(sonar.variables, kept=True)
    drawn = {
        "V9's fuzzy sets over each class's histogram.": draw.memberships(
            sonar.features["V9"], sonar.labels, v9, pick(v9, kept=True)
        ),
        "Boruta on V9's variables: median and quartiles over rounds.": draw.importance(v9, len(v9)),
        "The relevant part of each feature's range.": draw.range_map(sonar.features, kept),
        "The binary table.": draw.binary_table(sonar.binary, sonar.labels),
    }
    return [
        Figure(f"paper2-figure{number}", f"Figure {number}. {caption}", svg)
        for number, (caption, svg) in enumerate(drawn.items(), start=1)
    ]


def _sweep(rerun: Rerun, number: int, name: str, method: str) -> Figure:
    swept = pick(rerun.run.subsets, dataset=name, protocol=PUBLISHED, method=method)
    curve = {"": swept[swept["setting"] != CHOSEN]}
    svg = draw.sweep(curve, {"accuracy": "ACC"} | RATES, COUNTED[method])
    caption = (
        f"Figure {number}. {TITLES[method]} on {rerun.run.title(name)}, as published: mean over "
        "seeds."
    )
    return Figure(f"paper2-figure{number}", caption, svg)


def _rankings(sonar: Sonar) -> list[Block]:
    scores = sonar.filters.sort_values("information_gain", ascending=False, kind="stable")
    scores = scores[list(FILTERS)].rename(columns=FILTERS)
    chosen = sonar.binary.any()[scores.index].to_numpy()
    ranks = scores.where(scores > 0).rank(ascending=False, method="first")
    caption = "Figure 7. The filters' rankings of Sonar's features. FCBF ranks only those it keeps."
    table = scores.assign(FFS=["kept" if kept else "" for kept in chosen])
    return [
        Figures([Figure("paper2-figure7", caption, draw.rankings(ranks, chosen))]),
        Table(
            "paper2-rankings",
            "The filters' scores.",
            table.rename_axis("Feature").reset_index(),
            24,
        ),
    ]
