"""The account of both papers: a page with everything, and a folder that reads on a git host."""

import pandas as pd

from fuzzysift.evaluation.names import LEAK_FREE, MODEL, PRINTED, PUBLISHED
from fuzzysift.papers.claims import NOT_JUDGED, all_claims
from fuzzysift.papers.paper_one import leak_blocks, paper_one_blocks
from fuzzysift.papers.paper_two import paper_two_blocks
from fuzzysift.papers.printed import Rerun, side_by_side
from fuzzysift.papers.verdicts import RULE, VERDICTS
from fuzzysift.report import overview_figures as draw
from fuzzysift.report.document import (
    Block,
    Figure,
    Figures,
    Table,
    Text,
    loose_files,
    to_markdown_page,
)
from fuzzysift.report.export import to_csv
from fuzzysift.report.overview import (
    comparison_blocks,
    dataset_table,
    paper_findings,
    ranking_finding,
)
from fuzzysift.report.pages import (
    all_metrics,
    dataset_sections,
    opening_blocks,
    page_files,
    provenance_blocks,
)
from fuzzysift.report.results import pick

TITLE = "Two papers on fuzzy methods, rerun"
PROTOCOLS = (
    "Printed is the paper's number. Published is its algorithm and protocol, rerun. Leak-free "
    "learns nothing from test rows, keeps duplicate rows on one side of each split, and leaves out "
    "columns that give the target away. ± is the standard deviation over seeds or folds."
)
KEPT_WITH_THE_PAPER = (
    "provenance.json",
    "tables/metrics.csv",
    "tables/ranges.csv",
    "tables/sweeps.csv",
)


def paper_files(rerun: Rerun) -> dict[str, str]:
    run, numbers = rerun.run, side_by_side(rerun)
    claims = all_claims(run, numbers)
    ranking = f"{ranking_finding(run)} Its defaults were tuned partly on these data."
    findings = [_tally(claims), *paper_findings(run), ranking]
    opening: list[Block] = [
        *opening_blocks(findings),
        Table(
            "claims",
            "The claims, in our words, and where each paper makes them. A gain is in points of "
            "accuracy. Brackets hold 95% intervals.",
            claims.rename(columns=str.capitalize),
            len(claims),
        ),
        Text(RULE),
        Text(NOT_JUDGED),
        Text(PROTOCOLS),
        Figures([_main_figure(rerun, numbers)]),
    ]
    account = [
        *paper_one_blocks(rerun, pick(numbers, paper=1)),
        *paper_two_blocks(rerun, pick(numbers, paper=2)),
        *leak_blocks(rerun),
        *comparison_blocks(run),
        dataset_table(run),
        *provenance_blocks(run),
    ]
    files = page_files(run, TITLE, findings, opening, [*account, *dataset_sections(run)])
    files["tables/metrics.csv"] = to_csv(pd.concat([all_metrics(run), _printed_metrics(numbers)]))
    folder = loose_files([*opening, *account]) | {name: files[name] for name in KEPT_WITH_THE_PAPER}
    folder["tables/side-by-side.csv"] = to_csv(numbers)
    folder["README.md"] = to_markdown_page(TITLE, [*opening, *account])
    return files | {f"paper/{name}": text for name, text in folder.items()}


def _tally(claims: pd.DataFrame) -> str:
    counts = claims["verdict"].value_counts().reindex(list(VERDICTS), fill_value=0)
    verdicts = ", ".join(f"{count} {str(verdict).lower()}" for verdict, count in counts.items())
    return f"Of {len(claims)} claims: {verdicts}."


def _main_figure(rerun: Rerun, numbers: pd.DataFrame) -> Figure:
    tested = pick(numbers, table="8", method="f1_paper", phase="test").set_index("dataset")
    boosted = pick(rerun.run.metrics, method=MODEL, protocol=LEAK_FREE).set_index("dataset")
    table = tested[[PRINTED, PUBLISHED, LEAK_FREE]].rename(columns=str.capitalize)
    table["F¹ boosting, leak-free"] = boosted["accuracy"]
    caption = (
        "Paper 1's printed accuracies, its repaired algorithm's test accuracy, and F¹ boosting's."
    )
    return Figure("main", caption, draw.side_by_side(table.rename(index=rerun.run.title)))


def _printed_metrics(numbers: pd.DataFrame) -> pd.DataFrame:
    """Test accuracy where a paper prints it, else Table 8's or Table 5's figure."""
    accuracies = pick(numbers, measure="accuracy", phase=["test", ""]).dropna(subset=PRINTED)
    first = pick(accuracies, paper=1).sort_values("table").drop_duplicates(["dataset", "method"])
    second = pick(accuracies, paper=2, table="5")
    rows = pd.concat([first, second.assign(method=second["method"] + "_paper/c50")])
    note = "Paper " + rows["paper"].astype(str) + ", Table " + rows["table"]
    return rows[["dataset", "method"]].assign(protocol=PRINTED, accuracy=rows[PRINTED], note=note)
