"""The model beside itself on fewer columns: the covariates alone, or all but a dominant column."""

import pandas as pd

from fuzzysift.evaluation.measures import METRICS
from fuzzysift.evaluation.names import COVARIATES, WITHOUT_DOMINANT
from fuzzysift.report import wording
from fuzzysift.report.document import Block, Table
from fuzzysift.report.estimates import compared, difference, interval
from fuzzysift.report.outcome_wording import scored_when
from fuzzysift.report.performance_section import lead, score
from fuzzysift.report.results import ANY_OUTCOME, Results, Section, pick


def _rivals(results: Results) -> dict[str, str]:
    """The columns that define each smaller model, for those that were scored."""
    columns = {
        COVARIATES: results.facts.get("covariates"),
        WITHOUT_DOMINANT: results.inputs.get("without_dominant_facts", {}).get("left_out"),
    }
    scored = set(results["assessment"].differences["rival"])
    return {name: wording.listing(columns[name]) for name in columns if name in scored}


def findings(results: Results) -> list[str]:
    lines = []
    for rival, columns in _rivals(results).items():
        gain = lead(results, results.leading, rival)
        scored = (
            f"the {results.leading_title} is {interval(score(results, results.leading, rival))}"
        )
        if rival == COVARIATES:
            lines.append(
                f"With {columns} alone, {scored}. The model's is {compared(gain)} "
                f"that, with a difference of {interval(gain, sign='+')}."
            )
        else:
            lines.append(f"Most of the model rests on {columns}, without which {scored}.")
            if columns not in results.facts["covariates"]:
                lines[-1] += (
                    " Check that it is known at the time of prediction, and does not follow from "
                    "the outcome."
                )
    return lines


def blocks(results: Results) -> list[Block]:
    tables: list[Block] = []
    for rival, columns in _rivals(results).items():
        gains = pick(results["assessment"].differences, rival=rival)
        smaller = f"With {columns} alone" if rival == COVARIATES else f"Without {columns}"
        table = pd.DataFrame(
            {
                "Measure": METRICS[gain["metric"]].title,
                "The model": interval(score(results, gain["metric"])),
                smaller: interval(score(results, gain["metric"], rival)),
                "Difference, and verdict on the model": difference(gain),
            }
            for _, gain in gains.iterrows()
        )
        fitted = (
            "fitted to the training table" if results.external else "refitted on the same folds"
        )
        caption = (
            f"{smaller}: the same kind of model, {fitted}. The intervals are "
            "95%, and that of the difference is paired." + scored_when(results)
        )
        tables.append(Table(rival.replace("_", "-"), caption, table))
    return tables


def methods(results: Results) -> list[str]:
    sentences = {
        COVARIATES: "The model was also fitted on {} alone, to show what the other features add.",
        WITHOUT_DOMINANT: "The model was refitted without {}, which carried most of it.",
    }
    return [sentences[rival].format(columns) for rival, columns in _rivals(results).items()]


ADDED_VALUE = Section(
    "added-value", "What the features add", ("assessment",), blocks, findings, methods, ANY_OUTCOME
)
