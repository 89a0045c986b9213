"""What the table holds."""

from importlib.metadata import version

from fuzzysift.core.design import find_units
from fuzzysift.report import wording
from fuzzysift.report.document import Block, Points, Text
from fuzzysift.report.results import Results, Section


def blocks(results: Results) -> list[Block]:
    copies = len(results.rows) - len(set(find_units(results.features)))
    sizes = results.labels.value_counts().sort_index()
    classes = wording.listing([f"{name} ({size:,})" for name, size in sizes.items()], most=12)
    text = (
        f"{len(results.rows):,} rows and {wording.count(results.features.shape[1], 'feature')}. "
        f"The classes of {results.facts['target']} are {classes}. "
        f"{wording.count(copies, 'row duplicates', 'rows duplicate')} an earlier one."
    )
    if "group" in results.rows:
        text += (
            f" There are {results.rows['group'].nunique():,} groups by {results.facts['group']}."
        )
    notes = [Points(results.facts["notes"])] if results.facts["notes"] else []
    return [Text(text), *notes]


def methods(results: Results) -> list[str]:
    return [
        f"We analysed {len(results.rows):,} rows and "
        f"{wording.count(results.features.shape[1], 'feature')} with fuzzysift "
        f"{version('fuzzysift')} (seed {results['study'].seed}), to predict "
        f"{results.facts['target']} ({len(results.classes)} classes).",
        *(note for note in results.facts["notes"] if not note.startswith("The header")),
    ]


DATA = Section("data", "The data", ("study",), blocks, methods=methods)
