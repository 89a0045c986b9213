"""The sections of a dataset's report, in the order of the page and of its findings."""

from collections.abc import Sequence

from fuzzysift.report.added_value_section import ADDED_VALUE
from fuzzysift.report.band_section import BANDS, beside_spectrum
from fuzzysift.report.card_section import RULE_CARD
from fuzzysift.report.data_section import DATA
from fuzzysift.report.document import Block, Heading, Text
from fuzzysift.report.model_section import FULL_MODEL
from fuzzysift.report.omics_section import OMICS
from fuzzysift.report.patient_section import PATIENTS
from fuzzysift.report.performance_section import PERFORMANCE
from fuzzysift.report.prediction_section import PREDICTIONS
from fuzzysift.report.range_section import RANGES
from fuzzysift.report.results import Results, Section
from fuzzysift.report.rival_section import RIVALS
from fuzzysift.report.selection_section import SELECTION
from fuzzysift.report.subgroup_section import SUBGROUPS
from fuzzysift.report.threshold_section import THRESHOLDS
from fuzzysift.report.transform_section import TRANSFORM

# These read nothing but an assessment, so they serve an external cohort too.
PERFORMANCE_SECTIONS = (PERFORMANCE, THRESHOLDS, PATIENTS, ADDED_VALUE, SUBGROUPS)
SECTIONS = (
    *PERFORMANCE_SECTIONS,
    RIVALS,
    RULE_CARD,
    FULL_MODEL,
    BANDS,
    beside_spectrum(RANGES),
    OMICS,
    DATA,
    PREDICTIONS,
    TRANSFORM,
    SELECTION,
)
PREDICTING, ASSOCIATED = "How well it predicts", "What goes with the outcome"
COHORT, CAUTIONS = "The cohort", "Cautions"
# The findings stand under these, by their section's anchor. Any other is on predicting.
TOPICS = {
    "rows": COHORT,
    "shift": COHORT,
    "bands": ASSOCIATED,
    "ranges": ASSOCIATED,
    "model": CAUTIONS,
    "data": CAUTIONS,
}


def write_sections(
    results: Results, sections: Sequence[Section] = SECTIONS
) -> tuple[dict[str, list[str]], list[tuple[Heading, list[Block]]]]:
    """The findings by topic, and each heading with its blocks. A user's table also gets Methods."""
    sections = [section for section in sections if section.applies(results)]
    parts = [(Heading(s.title, 2, s.anchor), s.blocks(results)) for s in sections]
    if results.facts["own"]:
        told = sorted(sections, key=lambda s: (s is not DATA, s is not FULL_MODEL))
        paragraphs = filter(None, (" ".join(section.methods(results)) for section in told))
        parts.append((Heading("Methods", 2, "methods"), [Text(text) for text in paragraphs]))
    findings: dict[str, list[str]] = {t: [] for t in (PREDICTING, COHORT, ASSOCIATED, CAUTIONS)}
    for section in sections:
        findings[TOPICS.get(section.anchor, PREDICTING)] += section.findings(results)
    return {t: lines for t, lines in findings.items() if lines}, [part for part in parts if part[1]]
