"""What separates the cells of a text file."""

import csv
import re
from collections import Counter

import numpy as np

from fuzzysift.tables.cells import HEAD
from fuzzysift.tables.names import key
from fuzzysift.tables.options import FileOptions
from fuzzysift.tables.spectra import runs_of

# Those that cells seldom hold come first, and win a tie.
_DELIMITERS = {"tab": "\t", ";": ";", "|": "|", ",": ",", "space": " "}
_SAMPLE = 50_000  # Characters.


def find_delimiter(lines: list[str], options: FileOptions, wanted: set[str]) -> str:
    """The one that shows the most expected names, and then gives the most even rows."""
    if options.delimiter:
        return _DELIMITERS[options.delimiter]
    if declared := re.match(r"sep=([,;|\t])\s", lines[0]):
        return declared[1]
    lines = [line for line in lines if not line.isspace()]
    lines = lines[: np.searchsorted(np.cumsum([len(line) for line in lines]), _SAMPLE) + 3]
    present = [one for one in _DELIMITERS.values() if one == "," or one in "".join(lines)]
    if len(present) == 1:
        return ","

    def rank(delimiter: str) -> tuple[int, bool, float]:
        rows = [_cells(line, delimiter, padded=True) for line in lines]
        width, count = Counter(map(len, rows)).most_common(1)[0]
        tops = [row for row in rows if len(row) > width / 2][: max(2, _SAMPLE // 10 // width)]
        hits = max((len(wanted.intersection(map(key, row))) for row in tops), default=0)
        even = count / len(rows) if width > 1 else 0
        return hits, delimiter != " " and even >= 0.5, even or -(delimiter != ",")

    return max(present, key=rank)


def _cells(line: str, delimiter: str, padded: bool) -> list[str]:
    line = line.strip(" \n") if padded else line
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=padded))
    except csv.Error:  # One endless cell.
        return [""]


def split_on_spaces(text: str, wanted: set[str]) -> tuple[str, str]:
    """The text with a single delimiter between its cells, and that delimiter."""
    lines = text.expandtabs()[:-1].split("\n")
    named = (n for n, line in enumerate(lines[:HEAD]) if wanted & set(map(key, line.split())))
    top = next(named, 0)
    if '"' not in text and (aligned := _tabs_in_gutters(lines[top:])):
        return "\n".join([*lines[:top], *aligned, ""]), "\t"
    # Even rows show that two spaces enclose an empty cell. Otherwise they are padding.
    sample = [line for line in lines[top : top + HEAD] if line.strip()]
    widths = {len(_cells(line, " ", padded=False)) for line in sample}
    words = {len(_cells(line, " ", padded=True)) for line in sample}
    if len(widths) > 1 or len(words) == 1:
        lines = [re.sub(" {2,}", " ", line.strip()) for line in lines]
    return "\n".join([*lines, ""]), " "


def _tabs_in_gutters(lines: list[str]) -> list[str] | None:
    """Aligned lines, with a tab wherever all of them are blank. Their cells may hold spaces."""
    filled = [line for line in lines if line.strip()]
    longest = max(map(len, filled))
    if not any("  " in line for line in filled[:HEAD]) or (
        longest * len(lines) > 4 * sum(map(len, filled))
    ):
        return None
    grid = np.array([line.ljust(longest) for line in lines]).view(np.uint32).reshape(-1, longest)
    blank = (grid == ord(" ")).all(axis=0)
    pieces = runs_of(~blank)
    # Lines that are not aligned fall into fewer pieces than they have words.
    words = [len(line.split()) for line in filled]
    if len(pieces) < max(2, min(words[0], np.median(words))):
        return None
    # A piece with no name above it is a word of its neighbour, unless it holds the row names.
    header = grid[0] != ord(" ")
    named = np.array([header[start:stop].any() for start, stop in pieces])
    named[0] |= (grid[1:, slice(*pieces[0])] != ord(" ")).any(axis=1).all()
    flush_right = header[pieces[:, 1] - 1].sum() > header[pieces[:, 0]].sum()
    grid[:, pieces[:-1, 1][named[:-1] if flush_right else named[1:]]] = ord("\t")
    return grid.view(f"U{longest}").ravel().tolist()
