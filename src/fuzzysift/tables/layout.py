"""From a file to one row per sample, under unique names."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.cells import MAX_COLUMNS, Cells, as_text, check_size, is_numeral
from fuzzysift.tables.files import read_file
from fuzzysift.tables.missing import Gaps
from fuzzysift.tables.names import key, listing, tidy
from fuzzysift.tables.numerals import read_both_ways
from fuzzysift.tables.options import FileOptions, option
from fuzzysift.tables.spectra import axis_columns

UNNAMED = "unnamed column "
_SUMMARY = re.compile(
    r"((grand|sub)?totals?|sum|summe|gesamt|mean|average|avg|median|s\.?d\.?|std(ev)?|sem"
    r"|min(imum)?|max(imum)?|count|n)(:|\(.*\))?"
)
_MOST_SUBHEADERS, _MOST_SUMMARIES = 3, 8


def read_cells(
    options: FileOptions,
    expected: Collection[str],
    names_samples: Callable[[Cells], bool] = lambda cells: False,
) -> Cells:
    """Read a table's rows of data. A note accounts for each other row that lies among them.

    The `expected` names show where the header is, and whether each sample is a column. So does
    `names_samples`, which says whether a header holds the samples' IDs.
    """
    wanted = {key(name) for name in expected}
    cells = read_file(options, wanted)
    first_row, cells = cells.rows[:1], _without_blanks(cells)
    if options.transposed:
        cells = _without_blanks(_transpose(cells))
    elif options.transposed is None and (_names_rows(cells, expected) or names_samples(cells)):
        if first_row > 2:  # What was taken for titles may be rows of labels.
            turned = options.model_copy(update={"transposed": True})
            cells = _without_blanks(read_file(turned, wanted))
        cells = _without_blanks(_transpose(cells))
        cells.notes = ["Each column is a sample, and the first names the rows.", *cells.notes]
    check_size(len(cells.rows), len(cells.names))
    cells = _without_repeated_header(cells)
    cells = _with_unique_names(cells)
    gaps = Gaps(options, cells.names)
    for _ in range(_MOST_SUBHEADERS):
        if not _starts_with_units(cells, gaps):
            break
        note = f"{cells.place.title()} {cells.rows[0]} holds units or descriptions, and is skipped."
        cells = cells.where(cells.rows > cells.rows[0], note)
    return _without_summaries(cells)


def refuse_repeats(names: Collection[str], options: FileOptions) -> None:
    """Refuse names that must each mean one column, and stand above several."""
    if names:
        raise Refusal(
            f"The header has duplicate names: {listing(names)}. Give each column its own."
            + f" If each sample is a column, add {option('transposed')}." * (not options.transposed)
        )


def _names_rows(cells: Cells, expected: Collection[str]) -> bool:
    """Whether the first column does a header's work better than the header."""
    wanted = set(map(key, expected))
    in_header = wanted.intersection(map(key, cells.names))
    # Taken for the header, a row of classes or patients repeats its names.
    labels = in_header == {key(cells.names[0])} and 3 * len(set(cells.names)) < 2 * len(cells.names)
    if (in_header == wanted and not labels) or len(cells.names) < 2:
        return False
    first = [cells.names[0], *as_text(cells.columns[0][:MAX_COLUMNS]).to_pylist()]
    if 5 * len(set(first)) < 4 * len(first):
        return False
    if labels or len(wanted.intersection(map(key, first))) > len(in_header):
        return True
    return bool(axis_columns(expected) and axis_columns(first)) and len(
        axis_columns(cells.names)
    ) < min(len(axis_columns(first)), len(axis_columns(expected)) / 2)


def _filled(column: pa.Array) -> np.ndarray:
    numeric = pa.types.is_floating(column.type) or pa.types.is_integer(column.type)
    filled = column.is_valid() if numeric else pc.not_equal(as_text(column), "")
    return filled.to_numpy(zero_copy_only=False)


def _without_blanks(cells: Cells) -> Cells:
    names, columns, used = [], [], np.zeros(len(cells.rows), dtype=bool)
    for name, column in zip(cells.names, cells.columns, strict=True):
        if name.strip() or _filled(column).any():
            names.append(name)
            columns.append(column)
            if not used.all():
                used |= _filled(column)
    if not used.any():
        raise Refusal("The table has a header but no rows.")
    inner = cells.rows[~used & (cells.rows < cells.rows[used][-1])]
    notes = [f"Empty {cells.place}s are skipped: {listing(inner)}."] if len(inner) else []
    return replace(cells, names=names, columns=columns).where(used, *notes)


def _transpose(cells: Cells) -> Cells:
    """The first column becomes the header, and the header the first column."""
    samples, height = len(cells.columns) - 1, len(cells.rows)
    check_size(samples, height + 1)
    if not samples:
        raise Refusal("The table has one column only, so transposed it has no rows.")
    flat = pa.concat_arrays([as_text(column) for column in cells.columns[1:]])
    starts = np.arange(samples) * height
    return replace(
        cells,
        names=[cells.names[0], *as_text(cells.columns[0]).to_pylist()],
        columns=[pa.array(map(tidy, cells.names[1:]), pa.string())]
        + [flat.take(starts + row) for row in range(height)],
        rows=np.arange(samples) + 2,
        place="column",
    )


def _without_repeated_header(cells: Cells) -> Cells:
    """Files that were joined end to end, or printed in pages, repeat their header."""
    same = np.full(len(cells.rows), len(cells.names) > 1)
    for name, column in zip(cells.names, cells.columns, strict=True):
        if same.any():
            same &= pc.equal(as_text(column), name.strip()).to_numpy(zero_copy_only=False)
    if same.all():
        raise Refusal("The table has a header but no rows.")
    rows = listing(cells.rows[same])
    note = f"{cells.place.title()}s that repeat the header are skipped: {rows}."
    return cells.where(~same, note)


def _with_unique_names(cells: Cells) -> Cells:
    names = [tidy(name) or f"{UNNAMED}{at + 1}" for at, name in enumerate(cells.names)]
    taken, repeats = set(names), {}
    seen: Counter[str] = Counter()
    for at, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            names[at] = f"{name} ({seen[name]})"
            repeats[names[at]] = name
    notes = [f"Names that the header repeats get a number: {listing(repeats)}."] * bool(repeats)
    return replace(cells, names=names, repeats=repeats, notes=cells.notes + notes)


def _starts_with_units(cells: Cells, gaps: Gaps) -> bool:
    """Whether the first row has words above numbers, and resembles no column that it heads.

    Nothing but dashes is a row of units too, for quantities that have none.
    """
    words_above_numbers, firsts = False, set()
    for name, column in zip(cells.names, cells.columns, strict=True):
        first, *below = as_text(column[:30]).to_pylist()
        firsts.add(first)
        if gaps.among_numbers(name, first):
            continue
        below = [cell for cell in below if not gaps.among_numbers(name, cell)]
        if is_numeral(first) or _shape(first) in map(_shape, below):
            return False
        if sum(map(is_numeral, below)) > len(below) / 2:
            words_above_numbers = True
        elif pc.equal(as_text(column), first).true_count > 1:
            return False
    return words_above_numbers or (firsts <= {"", "-"} and len(cells.rows) > 1)


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "9", cell.casefold())


def _without_summaries(cells: Cells) -> Cells:
    """Drop closing rows such as `Total`. The word alone is not enough, as it may be a category."""
    start, proven = len(cells.rows), False
    for row in range(len(cells.rows) - 1, max(0, len(cells.rows) - 1 - _MOST_SUMMARIES), -1):
        entries = ((column, as_text(column[row : row + 1])[0].as_py()) for column in cells.columns)
        filled = [(column, entry) for column, entry in entries if entry]
        worded = (at for at, (_, e) in enumerate(filled) if e[:1].isalnum() and not is_numeral(e))
        at = next(worded, None)
        if at is None or next(worded, None) is not None:
            break
        (column, word), others = filled[at], filled[:at] + filled[at + 1 :]
        if not _SUMMARY.fullmatch(key(word)) or pc.equal(as_text(column), word).true_count > 1:
            break
        start = row
        among_numbers = all(map(is_numeral, filter(None, as_text(column)[:row][:3].to_pylist())))
        sums = [_sums_up(as_text(column)[: row + 1]) for column, _ in others[:20]]
        gappy = at == 0 and len(others) < len(cells.columns) - 1
        proven |= (among_numbers and gappy and len(word) > 2) or sum(sums) > len(sums) / 2
    if not proven:
        return cells
    rows = listing(cells.rows[start:])
    note = f"Closing {cells.place}s that summarise the others are skipped: {rows}."
    return cells.where(np.arange(len(cells.rows)) < start, note)


def _sums_up(column: pa.Array) -> bool:
    """Whether the last cell is the sum or the mean of the varied numbers above it."""
    spelt = read_both_ways(column)
    for values in spelt.point, spelt.comma:
        above = values[:-1][np.isfinite(values[:-1])]
        if (
            len(above) > 2
            and np.ptp(above)
            and np.isclose(values[-1], [above.sum(), above.mean()], rtol=0.005, atol=0).any()
        ):
            return True
    return False
