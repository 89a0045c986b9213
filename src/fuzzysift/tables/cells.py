"""Named columns of cells, and what the readers of all file formats share."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.csv

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.names import key, tidy
from fuzzysift.tables.options import FileOptions, option

MAX_BYTES = 2_000_000_000  # Also what one Arrow array of text can hold.
MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 10_000_000, 100_000, 200_000_000
HEAD = 60  # Rows searched for the header.


@dataclass
class Cells:
    """Columns of trimmed text, or of the numbers and categories that a Parquet file holds."""

    names: list[str]  # Empty for a column without one.
    columns: list[pa.Array]
    rows: np.ndarray  # Each row's number in the file; in a transposed file, its column's.
    typed: bool = False  # The file stores numbers as such, so a point is a decimal point.
    notes: list[str] = field(default_factory=list)

    def where(self, chosen: np.ndarray) -> "Cells":
        """Only the rows where `chosen` is true."""
        if chosen.all():
            return self
        mask = pa.array(chosen)
        columns = [column.filter(mask) for column in self.columns]
        return replace(self, columns=columns, rows=self.rows[chosen])


def check_size(rows: int, columns: int) -> None:
    """Refuse a table past the stated limits."""
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise Refusal(
            f"The table has {rows:,} rows and {columns:,} columns. The limits are {MAX_ROWS:,} "
            f"rows, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. Use a part of it."
        )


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


def find_header(head: list[list[str]], options: FileOptions, wanted: set[str]) -> int:
    """The row with the most expected names, or else the first that is about as full as any."""
    filled = [count_filled(row) for row in head]
    if not any(filled):
        raise Refusal("The file is empty.")
    if options.header_row is not None:
        if not any(filled[options.header_row - 1 : options.header_row]):
            raise Refusal(
                f"Row {options.header_row}, which {option('header_row')} names, is empty."
            )
        return options.header_row - 1
    full = [number for number, count in enumerate(filled) if count > max(filled) / 2]
    # Names lie above the data, so a wide table need not be searched far.
    searched = full[: max(3, 100_000 // max(filled))]
    hits = {number: len(wanted.intersection(map(key, head[number]))) for number in searched}
    if any(hits.values()):
        return max(searched, key=lambda number: (hits[number], filled[number]))
    return next(
        number for number in full if filled[number] >= min(max(filled) - 1, 0.9 * max(filled))
    )


def title_notes(header: int, head: list[list[str]]) -> list[str]:
    skipped = any(map(count_filled, head[:header]))
    return [f"The header is row {header + 1}. The rows above it are skipped."] if skipped else []


def as_text(column: pa.Array) -> pa.Array:
    """The cells as text, with nothing for a gap."""
    return column.cast(pa.string()).fill_null("")
