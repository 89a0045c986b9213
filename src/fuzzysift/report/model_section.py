"""What the model learned."""

import pandas as pd

from fuzzysift.report import classifier_figures as draw
from fuzzysift.report.document import Block, Figure, Figures, Table
from fuzzysift.report.results import Results, Section


def blocks(results: Results) -> list[Block]:
    caption = (
        "Each feature's share in the model refitted on all rows. This is no test of relevance."
    )
    figures = [Figure("model-importance", caption, draw.importances(results["explanation"]))]
    for number, surface in enumerate(results["explanation_facts"]["surfaces"], start=1):
        names, points = surface["axes"], pd.DataFrame(surface["points"])
        svg = (
            draw.term_surface(points, names) if "y" in points else draw.term_curve(points, names[0])
        )
        figures.append(Figure(f"term-{number}", f"The term in {' and '.join(names)}.", svg))
    shown: list[Block] = [Figures(figures)]
    rules = pd.DataFrame(results["explanation_facts"]["rules"])
    if len(rules):
        caption = (
            "The model's strongest fuzzy rules. They are not tested, and noise has some too. "
            "Strength is how far the class's log odds rise where the rule holds, and coverage is "
            "the share of rows that it applies to."
        )
        shown.append(Table("rules", caption, rules.rename(columns=str.capitalize)))
    return shown


def methods(results: Results) -> list[str]:
    return [
        "The model, refitted on all rows, is a weighted blend of four parts: three ridge fits on "
        "fuzzy partitions (lines, curves and broad interactions), and boosted F¹-transforms after "
        "Cardone and Di Martino (2023). Internal cross-validation set the weights."
    ]


FULL_MODEL = Section("model", "What the model learned", ("explanation",), blocks, methods=methods)
