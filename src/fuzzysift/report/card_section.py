"""The rule card, what it costs against the full model, and how many rules it needs."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fuzzysift.evaluation.measures import CHOICES, METRICS
from fuzzysift.evaluation.names import CARD, LEAK_FREE
from fuzzysift.report import wording
from fuzzysift.report.canvas import BAND, BLUE, VERMILION, drawing, legend
from fuzzysift.report.document import Block, Figure, Figures, Points, Table, Text
from fuzzysift.report.estimates import compared, difference, interval, one
from fuzzysift.report.outcome_wording import scored_when
from fuzzysift.report.performance_section import lead, score
from fuzzysift.report.results import ANY_OUTCOME, Results, Section, pick


def _card(results: Results) -> dict[str, Any]:
    return results["explanation_facts"]["card"]


def _size(results: Results) -> int:
    return len(_card(results)["rules"]["Rule"]) if _card(results) else 0


def _card_lead(results: Results, metric: str) -> pd.Series:
    """The card's score less the full model's, with the verdict on the card."""
    full = lead(results, metric, CARD)
    verdict = {"better": "worse", "worse": "better"}.get(full["verdict"], full["verdict"])
    limits = {"estimate": -full["estimate"], "low": -full["high"], "high": -full["low"]}
    return pd.Series({**full, **limits, "verdict": verdict})


def _doubtful(results: Results) -> bool:
    own = score(results, results.leading, CARD)
    if results.kind == "number":
        return bool(own["high"] >= score(results, results.leading, results.guess)["estimate"])
    return bool(own["low"] <= 0.5)


def findings(results: Results) -> list[str]:
    if not _card(results):
        return []
    if not _size(results):
        return ["The rule card is empty: no rule did better than chance."]
    features = wording.count(len(_card(results)["features"]), "feature")
    text = f"A card of {wording.count(_size(results), 'rule')} on {features} can be used by hand."
    gap = _card_lead(results, results.leading)
    if pd.notna(gap["estimate"]):
        text += (
            f" Its {results.leading_title} is {interval(score(results, results.leading, CARD))}, "
            f"{compared(gap)} the full model's: the difference is {interval(gap, sign='+')}."
        )
        text += " By its own interval, it may do no better than guessing." * _doubtful(results)
    return [text]


def blocks(results: Results) -> list[Block]:
    card = _card(results)
    failure = one(results["metrics"], method=CARD, protocol=LEAK_FREE)["failure"]
    if not card:
        return [Text(f"No card could be made. {failure}")]
    if not _size(results):
        return [Text("No rule did better than chance, so the card is empty.")]
    unscored = [Text(f"The card could not be scored. {failure}")]
    return _the_card(results, card) + (unscored if failure else _its_cost(results))


def _the_card(results: Results, card: dict[str, Any]) -> list[Block]:
    rules, lookup = pd.DataFrame(card["rules"]), pd.DataFrame(card["table"])
    signed = rules.assign(**{name: rules[name].map("{:+}".format) for name in rules.columns[1:]})
    aim = f"the risk of {results.event}" if results.positive else f"each class of {results.event}"
    if results.kind != "classes":
        aim = f"the risk of {results.event}" if results.kind == "survival" else results.event
    caption = (
        f"The card for {aim}, refitted on all rows, with the most useful rule first. It needs "
        "nothing from the full model. Each rule's points hold given the other rules, so read those "
        "on one feature together. They are no test, and no sign of a cause."
    )
    stem = card["stem"]
    files = (
        f"{stem}.xlsx is a calculator for Excel or LibreOffice, and {stem}.txt is the card as text."
    )
    if results.facts["own"]:
        files += f" The commands predict and validate take {stem}.fzs."
    exact = " ".join(card["sentences"])
    return [
        Table("card", caption, signed.replace("+0", "0"), len(rules), numbers=rules),
        Points(card["instructions"]),
        Table(
            "card-scale", exact, _folded(lookup), numbers=lookup.astype({lookup.columns[0]: int})
        ),
        Text(files),
    ]


def _folded(table: pd.DataFrame) -> pd.DataFrame:
    """A long table of two columns as short ones side by side."""
    if table.shape[1] > 2:
        return table
    entries = pd.Series(map(" → ".join, table.to_numpy()), name=" → ".join(table.columns))
    height = max(-(-len(table) // 4), 6)
    parts = [entries[top:][:height].reset_index(drop=True) for top in range(0, len(table), height)]
    return pd.concat(parts, axis=1).fillna("")


def _its_cost(results: Results) -> list[Block]:
    own = pick(results["assessment"].metrics, method=CARD)
    table = pd.DataFrame(
        {
            "Score": METRICS[metric].title,
            "Card": interval(score(results, metric, CARD)),
            "Full model": interval(score(results, metric)),
            "Card less full model": difference(_card_lead(results, metric)),
        }
        for metric in own["metric"]
        if metric in (*CHOICES[results.kind].compared, "calibration_slope", "coverage")
    )
    caption = (
        "What the card costs, on the same folds, with 95% intervals. Each fold chose its own rules "
        "from its training rows." + scored_when(results)
    )
    path = pd.DataFrame(results["card_facts"]["by_rules"])
    drawn = path[1:] if len(path) > 2 else path  # Guessing would squeeze the rest together.
    figure = Figure(
        "card-path",
        "The cross-validated score of each fold's first rules, with their points refitted, and "
        "its 95% interval. A fold's card stops where no further rule earns its place.",
        _draw_path(drawn, score(results, path["metric"][0])["estimate"]),
    )
    return [
        Table("card-cost", caption, table),
        Figures([figure]),
        Table("card-path", "The scores by the number of rules.", path, most_rows=0),
    ]


@drawing
def _draw_path(axes: Axes, path: pd.DataFrame, full: float) -> None:
    rules, (estimate, low, high) = (
        path["rules"],
        path[["estimate", "low", "high"]].T.to_numpy(float),
    )
    entries = {"The card": axes.plot(rules, estimate, "o-", color=BLUE)[0]}
    axes.fill_between(rules, low, high, color=BLUE, **BAND)
    if pd.notna(full):
        entries["The full model"] = axes.axhline(full, color=VERMILION, linestyle="--")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="Rules, at most", ylabel=METRICS[path["metric"].iloc[0]].title)
    legend(axes, entries)


def methods(results: Results) -> list[str]:
    if not _card(results):
        return []
    most = results["study"].methods.rule_card.max_rules
    return [
        f"A card of at most {wording.count(most, 'fuzzy rule')} was fitted if a permutation test "
        "of any association gave p ≤ 0.05. Rules were added, revised and dropped by score tests "
        "with a cost for the search. Their coefficients were shrunk and rounded to whole points. "
        "All of this was repeated within each training fold."
    ]


RULE_CARD = Section(
    "card",
    "The rule card",
    ("assessment", "explanation", "card"),
    blocks,
    findings,
    methods,
    ANY_OUTCOME,
)
