"""The sections of a dataset's report, in the order of the page and of its findings."""

from collections.abc import Sequence

from fuzzysift.report.classifier_section import CLASSIFIERS
from fuzzysift.report.data_section import DATA
from fuzzysift.report.document import Block, Heading, Text
from fuzzysift.report.model_section import FULL_MODEL
from fuzzysift.report.prediction_section import PREDICTIONS
from fuzzysift.report.range_section import RANGES
from fuzzysift.report.results import Results, Section
from fuzzysift.report.selection_section import SELECTION

SECTIONS = (RANGES, CLASSIFIERS, PREDICTIONS, FULL_MODEL, SELECTION, DATA)


def write_sections(
    results: Results, sections: Sequence[Section] = SECTIONS
) -> tuple[list[str], list[tuple[Heading, list[Block]]]]:
    """The findings, and each heading with its blocks. A user's table gets a Methods paragraph."""
    sections = [section for section in sections if section.applies(results)]
    parts = [(Heading(s.title, 2, s.anchor), s.blocks(results)) for s in sections]
    if results.facts["own"]:
        data_first = sorted(sections, key=lambda section: section is not DATA)
        methods = " ".join(line for section in data_first for line in section.methods(results))
        parts.append((Heading("Methods", 2, "methods"), [Text(methods)]))
    findings = [line for section in sections for line in section.findings(results)]
    return findings, [part for part in parts if part[1]]
