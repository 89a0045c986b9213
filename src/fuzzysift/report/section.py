"""One dataset's part of the report."""

from fuzzysift.report import wording
from fuzzysift.report.classifier_section import (
    classifier_blocks,
    explanation_blocks,
    performance_findings,
)
from fuzzysift.report.document import Block, Heading, Points, Text
from fuzzysift.report.own_section import methods_blocks, prediction_blocks
from fuzzysift.report.range_section import range_blocks, range_findings, selection_blocks
from fuzzysift.report.results import Results


def findings(results: Results) -> list[str]:
    return [*range_findings(results), *performance_findings(results)]


def parts(results: Results) -> list[tuple[Heading, list[Block]]]:
    """The section's headings, each with its blocks."""
    own = results.options is not None
    written = [
        range_blocks(results),
        classifier_blocks(results),
        prediction_blocks(results) if own else [],
        explanation_blocks(results),
        selection_blocks(results),
        _data_blocks(results),
        methods_blocks(results) if own else [],
    ]
    return [(part[0], part[1:]) for part in written if part and isinstance(part[0], Heading)]


def _data_blocks(results: Results) -> list[Block]:
    sizes = results.labels.value_counts().sort_index()
    classes = wording.listing([f"{name} ({size:,})" for name, size in sizes.items()], most=12)
    text = (
        f"{len(results.rows):,} rows and {wording.count(results.features.shape[1], 'feature')}. "
        f"The classes of {results.facts['target']} are {classes}. "
        f"{wording.count(results.duplicates, 'row duplicates', 'rows duplicate')} an earlier one."
    )
    if "group" in results.rows:
        text += (
            f" There are {results.rows['group'].nunique():,} groups by {results.facts['group']}."
        )
    notes = [Points(results.facts["notes"])] if results.facts["notes"] else []
    return [Heading("The data", anchor="data"), Text(text), *notes]
