"""Named columns of cells, and what the readers of all file formats share."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.names import key, listing, tidy
from fuzzysift.tables.options import FileOptions, option
from fuzzysift.tables.orange import OrangeHeader, find_orange_header

MAX_BYTES = 2_000_000_000  # Also what one Arrow array of text can hold.
MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 10_000_000, 100_000, 200_000_000
HEAD = 60  # Rows searched for the header.
_NUMERAL = re.compile(r"[<>≤≥=$€£(+−-]*\s?[\d.,'’\s]*\d(e[+-]?\d+)?\s?[%)$€£]?", re.I)


class Joined(NamedTuple):
    """Columns that came from a second file, which has its own way to write numbers."""

    names: list[str]
    delimiter: str | None
    exact_point: bool


@dataclass
class Cells:
    """Columns of trimmed text, or of the numbers and categories that a file stores as such."""

    names: list[str]  # Empty for a column without one.
    columns: list[pa.Array]
    rows: np.ndarray  # Each row's number in the file; in a transposed file, its column's.
    notes: list[str] = field(default_factory=list)
    delimiter: str | None = None  # Of a text file.
    exact_point: bool = False  # The file stored its numbers as such, so 1.234 is no 1234.
    repeats: dict[str, str] = field(default_factory=dict)  # Suffixed names, and the original.
    place: str = "row"  # What `rows` count: "row", or "column" in a transposed file.
    # Columns that describe the samples and are no features unless the user says so, with why.
    descriptive: dict[str, str] = field(default_factory=dict)
    joined: Joined | None = None
    named_by: str | None = None  # The column that names the rows, where their numbers say little.

    def with_numbers(
        self, old: Collection[str], new: Sequence[str], values: np.ndarray, notes: list[str]
    ) -> "Cells":
        """The cells with rows × `new` columns of numbers in place of the `old` columns."""
        columns = dict(zip(self.names, self.columns, strict=True))
        for name in old:
            del columns[name]
        columns |= zip(new, (pa.array(one, from_pandas=True) for one in values.T), strict=True)
        notes = self.notes + notes
        return replace(self, names=list(columns), columns=list(columns.values()), notes=notes)

    def name(self, chosen: np.ndarray, most: int = 20) -> str:
        """The chosen rows, for a message."""
        if self.named_by:
            ids = as_text(self.columns[self.names.index(self.named_by)]).filter(chosen)
            return listing(ids.to_pylist(), most)
        return f"{self.place}{'s' * int(chosen.sum() > 1)} {listing(self.rows[chosen], most)}"

    def where(self, chosen: np.ndarray, *notes: str) -> "Cells":
        """Only the rows where `chosen` is true, with `notes` on the others if there are any."""
        if chosen.all():
            return self
        mask = pa.array(chosen)
        columns = [column.filter(mask) for column in self.columns]
        return replace(self, columns=columns, rows=self.rows[chosen], notes=[*self.notes, *notes])


def check_size(rows: int, columns: int) -> None:
    """Refuse a table past the stated limits. The header is no row."""
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise Refusal(
            f"The table has {rows:,} rows and {columns:,} columns. The limits are {MAX_ROWS:,} "
            f"rows, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. Use a part of it."
        )


def check_grid(rows: int, columns: int, options: FileOptions) -> None:
    """`check_size`, for rows below the header as the file lays them out."""
    check_size(*((columns - 1, rows + 1) if options.transposed else (rows, columns)))


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise Refusal(f"The file holds over {MAX_BYTES:,} bytes, the limit. Use a part of it.")


def unreadable(error: Exception) -> Refusal:
    return Refusal(
        f"The file cannot be read: {tidy(str(error))[:200]}. "
        "Check that it is whole, and of the kind that its name says."
    )


def count_filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def extent(row: list[str]) -> int:
    """How many cells there are up to the last filled one."""
    return next((at for at in range(len(row), 0, -1) if row[at - 1].strip()), 0)


def is_numeral(cell: str) -> bool:
    """Whether a cell looks like a number in any spelling."""
    return bool(_NUMERAL.fullmatch(cell.strip()))


def as_text(column: pa.Array) -> pa.Array:
    """The cells as text, with nothing for a gap."""
    text = column if column.type == pa.string() else column.cast(pa.string())
    return text.fill_null("") if text.null_count else text


def find_header(
    head: list[list[str]], options: FileOptions, wanted: set[str]
) -> tuple[int, list[str], list[str]]:
    """The header's last row among the first rows, its names, and a note on the others."""
    if not any(map(extent, head)):
        raise Refusal("The file is empty.")
    if orange := _orange_header(head, options):
        rows = f"rows {orange.first + 1} to {orange.last + 1}"
        note = f"The header is {rows}, with each column's type and role as Orange writes them."
        return orange.last, head[orange.first], [note]
    wanted = set() if options.transposed else wanted
    if options.header_row is None:
        header = _likeliest_header(head, wanted)
    elif any(map(extent, head[options.header_row - 1 : options.header_row])):
        header = options.header_row - 1
    else:
        raise Refusal(f"Row {options.header_row}, which {option('header_row')} names, is empty.")
    names = _names(head, header, wanted)
    notes = []
    if any(map(extent, head[:header])):
        notes.append(f"The header is row {header + 1}. The rows above it are skipped.")
    if extent(names) and count_filled(names) > count_filled(head[header]):
        notes.append(f"Columns without a name in row {header + 1} take the one above it.")
    return header, names, notes


def _orange_header(head: list[list[str]], options: FileOptions) -> OrangeHeader | None:
    found = find_orange_header(head)
    return found if found and options.header_row in (None, found.first + 1) else None


def as_declared(cells: Cells, head: list[list[str]], options: FileOptions) -> Cells:
    """The cells with the types and roles that their header declares, if it does."""
    if not (orange := _orange_header(head, options)):
        return cells
    columns = [
        column.dictionary_encode() if at in orange.categories else column
        for at, column in enumerate(cells.columns)
    ]
    names = [tidy(name) for at, name in enumerate(cells.names) if at in orange.no_features]
    reasons = dict.fromkeys(names, "has another role in the header")
    return replace(cells, columns=columns, descriptive=reasons)


def _likeliest_header(head: list[list[str]], wanted: set[str]) -> int:
    """The row with the most expected names, or else the first that is about as full as any."""
    # Names lie above the data, so a wide table need not be searched far.
    depth = next(n for n, row in enumerate(head) if 2 * extent(row) > max(map(extent, head)))
    head = head[: depth + max(4, 50_000 // max(map(len, head)))]
    filled = [count_filled(row) for row in head]
    ranks = {}
    for number in range(len(head)):
        names = _names(head, number, wanted) if filled[number] else []
        full = count_filled(names) > max(filled) / 2
        if full and (hits := len(wanted.intersection(map(key, names)))):
            # A class may be spelt like its column, but its row also holds numbers.
            words = [bool(name.strip()) and not is_numeral(name) for name in names]
            ranks[number] = hits, sum(words) + (not names[0].strip()), -number
            if hits == len(wanted) and sum(words) == max(map(len, head)):
                break  # No row can do better.
    if ranks:
        return max(ranks, key=ranks.__getitem__)
    enough = max(min(max(filled) - 1, 0.9 * max(filled)), max(filled) / 2 + 0.5)
    return next(number for number, count in enumerate(filled) if count >= enough)


def _names(head: list[list[str]], number: int, wanted: set[str]) -> list[str]:
    """A row's cells. In a header of two rows, an empty one takes the name above it."""
    row, above = head[number], head[number - 1] if number else []
    # A title, or a line such as "Exported,today", names no columns.
    if extent(above) <= 2 and not wanted.intersection(map(key, above[:2])):
        return row
    pairs = zip_longest(row, above[: len(row)], fillvalue="")
    return [own if own.strip() else upper for own, upper in pairs]
