"""What the model learned."""

from collections.abc import Callable

import pandas as pd

from fuzzysift.boost.training import PARTS
from fuzzysift.report import model_figures as draw
from fuzzysift.report import wording
from fuzzysift.report.canvas import short
from fuzzysift.report.document import Block, Figure, Figures, Table, Text
from fuzzysift.report.estimates import amount, percent
from fuzzysift.report.performance_section import lead
from fuzzysift.report.results import ANY_OUTCOME, Results, Section

MOST_VALUES_AS_LEVELS = 3


def _leaning(results: Results) -> pd.DataFrame:
    return pd.DataFrame(results["explanation_facts"]["leaning"])


def _predicted(results: Results) -> tuple[str, Callable[[float], str]]:
    """What the model says of a row, and how that is written."""
    if results.kind == "number":
        return "prediction", amount
    return f"risk by {results.horizon}" if results.kind == "survival" else "probability", percent


def _scale(results: Results) -> str:
    """What the terms add up to."""
    if results.kind == "number":
        return f"the predicted {results.event}. A term is drawn about its mean"
    if results.kind == "classes" and results.positive is None:
        return "a score for each class. A term is drawn about its mean"
    scale = "hazard" if results.kind == "survival" else "odds"
    return (
        f"the log {scale} of {results.event}. A term is drawn about its mean, and a rise of 0.7 "
        f"doubles the {scale}" + ", at all times alike" * (results.kind == "survival")
    )


def findings(results: Results) -> list[str]:
    leaning = _leaning(results)
    if not leaning["leans"].any():
        return []
    row = leaning[leaning["leans"]].iloc[0]
    said, shown = _predicted(results)
    said += f" of “{row['class']}”" if row["class"] else ""
    return [
        f"The model leans on what is missing: blanking {wording.listing(row['features'], most=4)} "
        f"moves the mean {said} from {shown(row['before'])} to "
        f"{shown(row['after'])}. It may mislead where values go missing for other reasons."
    ]


def blocks(results: Results) -> list[Block]:
    facts = results["explanation_facts"]
    text = (
        "The saved model was refitted on all rows. It adds up terms, each in one feature or a few, "
        f"to {_scale(results)}. Terms describe the model, not causes, and features that move "
        "together share their effect."
    )
    if lead(results, results.leading, results.guess)["verdict"] != "better":
        text += " This model is not clearly better than guessing, so what follows may be noise."
    figures = []
    if results["explanation"]["importance"].any():
        caption = "How much the model uses each leading feature. This is no test of relevance."
        figures.append(
            Figure("model-importance", caption, draw.importances(results["explanation"]))
        )
    for number, surface in enumerate(facts["surfaces"], start=1):
        caption, svg = term_figure(results, surface["axes"], pd.DataFrame(surface["points"]))
        figures.append(Figure(f"term-{number}", caption, svg))
    shown: list[Block] = [Text(text), Figures(figures)]
    if len(rules := pd.DataFrame(facts["rules"])):
        caption = (
            "The model's strongest fuzzy rules. Each condition matters in the direction stated, "
            "but the rules overlap and do not add up. Strength is how far the class's log odds "
            "rise where the rule holds, and coverage is the share of rows that it applies to."
        )
        shown.append(Table("rules", caption, rules.rename(columns=str.capitalize)))
    if len(leaning := _leaning(results)):
        shown.append(_leaning_table(results, leaning))
    return shown


def term_figure(results: Results, names: list[str], points: pd.DataFrame) -> tuple[str, str]:
    """A caption and a figure."""
    scale, label = "Added to the class's score", ""
    if results.kind != "classes":
        points, number = points.assign(**{"class": ""}), f"Added to {short(results.event, 24)}"
        scale = label = number if results.kind == "number" else "Added log hazard"
    if (positive := results.positive) is not None:
        scale = f"Added log odds of “{short(positive, 12)}”"
        if points["class"].iloc[0] != positive:  # The model scores the second class.
            points = points.rename(columns={"low": "high", "high": "low"}).assign(
                **{"class": positive}
            )
            points[points.columns.intersection(["score", "low", "high"])] *= -1
    if len(names) == 2:
        caption = f"What {names[0]} and {names[1]} add together, beyond their own terms."
        return caption, draw.term_surface(points, names, label)
    values = results.features[names[0]]
    if not values.isna().any():
        points = points[~points["missing"]]
    some = ""
    if points["class"].nunique() > draw.MOST_CURVES:
        some = f" The {draw.MOST_CURVES} classes that it moves most are drawn."
    if values.dtype.kind != "f" or points["x"].nunique() <= MOST_VALUES_AS_LEVELS:
        which = "commonest levels" if values.nunique(dropna=False) > draw.MOST_LEVELS else "levels"
        caption = f"{names[0]}: the term of its {which}, with 95% intervals.{some}"
        return caption, draw.term_levels(points, values, scale)
    caption = f"{names[0]}: its term, with a 95% band. Grey shows where the rows lie.{some}"
    if gaps := values.isna().sum():
        caption += f" It is missing in {wording.count(gaps, 'row')}."
    return caption, draw.term_curve(points, values, scale)


def _leaning_table(results: Results, leaning: pd.DataFrame) -> Table:
    said, shown = _predicted(results)
    table = {
        "Blanked": leaning["features"].map(wording.listing),
        **({"Class": leaning["class"]} if results.kind == "classes" else {}),
        "Rows tried": leaning["rows"],
        f"Mean {said} before": leaning["before"].map(shown),
        "After": leaning["after"].map(shown),
        "The model leans on it": leaning["leans"].map({True: "Yes", False: "No"}),
    }
    caption = (
        f"What a blank field does: the mean {said} of rows that have a value, before "
        "and after it is removed. A model that leans on a blank depends on why values were "
        "missing in this table."
    )
    return Table("blanking", caption, pd.DataFrame(table), most_rows=8)


def methods(results: Results) -> list[str]:
    facts = results["explanation_facts"]
    weights = {name: share for name, share in facts["weights"].items() if share >= 0.005}
    parts = wording.listing([f"{name} {share:.2f}" for name, share in weights.items()], most=10)
    more = wording.listing([name for name in facts["weights"] if name not in PARTS])
    return [
        "The model (F¹ boosting) is a weighted blend of four parts: three ridge fits on fuzzy "
        "partitions (lines, curves and broad interactions), and boosted F¹-transforms after "
        "Cardone and Di Martino (2023).",
        *[f"As the table is wide, ridge fits on {more} joined the blend."] * bool(more),
        *["It was fitted by Cox's partial likelihood, so it assumes proportional hazards."]
        * (results.kind == "survival"),
        "It takes categories and missing values as they are. Folds within the training rows set "
        "each part's weight and the number of boosted rounds.",
        f"Refitted on all rows, it had {wording.count(facts['rounds'], 'round')}"
        + (f", and the weights were: {parts}." if parts else ", and no part had any weight."),
    ]


READS = ("explanation", "assessment")
FULL_MODEL = Section("model", "The model", READS, blocks, findings, methods, ANY_OUTCOME)
