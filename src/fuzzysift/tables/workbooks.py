"""A workbook's sheet as cells."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.cells import (
    HEAD,
    Cells,
    as_declared,
    check_bytes,
    check_grid,
    find_header,
    unreadable,
)
from fuzzysift.tables.names import find, key, listing
from fuzzysift.tables.options import FileOptions, option

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# A sheet is loaded as one block from A1 to its farthest cell. A large block must be this full.
_SMALL_BLOCK, _LEAST_FILLED = 2_000_000, 0.02
_FILLED_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^>/]*>(?!</)')
_SHARED_CELL = re.compile(rb' t="s"[^>]*>\s*<(?:\w+:)?v>(\d+)<')
_THREE_DECIMALS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def read_workbook(content: bytes, suffix: str, options: FileOptions, wanted: set[str]) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    if packed := zipfile.is_zipfile(io.BytesIO(content)):
        archive = zipfile.ZipFile(io.BytesIO(content))
        check_bytes(sum(member.file_size for member in archive.infolist()))
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            # Only a macro can show a very hidden sheet, so it is not the user's table.
            visible = {
                sheet.name: sheet.visible == SheetVisibleEnum.Visible
                for sheet in book.sheets_metadata
                if sheet.visible != SheetVisibleEnum.VeryHidden
            }
            names = list(visible)
            if options.sheet is not None:
                names = [find(options.sheet, book.sheet_names, "sheet", option("sheet"))]
            if packed and "xl/workbook.xml" in archive.namelist():
                _check_sheets(archive, names)
            merges = suffix != ".ods"
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=merges) for name in names
            }
    except (CalamineError, ElementTree.ParseError) as error:
        raise unreadable(error) from error
    depth = HEAD + (options.header_row or 0)
    heads = {
        name: [list(map(_cell_text, row)) for row in sheet.to_python(False, depth)]
        for name, sheet in sheets.items()
        if sheet.height
    }
    name = _choose_sheet(heads, wanted, visible)
    header, names, notes = find_header(heads[name], options, wanted)
    sheet = sheets[name]
    height, width = (last + 1 for last in sheet.end or (0, 0))
    check_grid(height - header - 1, sheet.width, options)
    if height * width > _SMALL_BLOCK and suffix not in (".xlsx", ".xlsm"):
        filled = sum(len(row) - row.count("") for row in sheet.iter_rows())
        _check_block(name, height, width, filled)
    grid = sheet.to_python(skip_empty_area=False)
    # A cell merged downwards, such as a patient's, belongs to each of its rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in grid[top + 1 : bottom + 1] if top > header and left < len(grid[0]) else []:
            row[left] = grid[top][left]
    body = list(zip(*grid[header + 1 :], strict=True)) or [()] * len(names)
    numbers = list(map(_stored_numbers, body))
    mixed = (column for column, stored in zip(body, numbers, strict=True) if stored is None)
    texts = (cell for column in mixed for cell in column if isinstance(cell, str))
    exact = not any("." in text and _THREE_DECIMALS.search(text) for text in texts)
    spell = _cell_text if exact else _unmistakable_text
    cells = Cells(
        names,
        [
            stored if exact and stored is not None else pa.array(map(spell, column), pa.string())
            for column, stored in zip(body, numbers, strict=True)
        ],
        np.arange(header + 1, len(grid)) + 1,
        [f"The table is on sheet {name!r}."] * (len(sheets) > 1) + notes,
        exact_point=exact,
    )
    return as_declared(cells, heads[name], options)


def _stored_numbers(column: tuple[Any, ...]) -> pa.Array | None:
    """A column of nothing but numbers and empty cells, unless they are long enough to be IDs."""
    kinds = list(map(type, column))
    if not 0 < kinds.count(float) == len(column) - column.count(""):
        return None
    values = np.array([np.nan if cell == "" else cell for cell in column])
    return pa.array(values, from_pandas=True) if np.nanmax(np.abs(values)) < 1e9 else None


def _cell_text(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def _unmistakable_text(value: Any) -> str:
    """Beside text such as 1.234, a stored number gets a fourth decimal, which leaves no doubt."""
    text = _cell_text(value)
    return text + "0" if isinstance(value, float) and _THREE_DECIMALS.fullmatch(text) else text


def _choose_sheet(
    heads: dict[str, list[list[str]]], wanted: set[str], visible: dict[str, bool]
) -> str:
    if len(heads) < 2:
        if not heads:
            raise Refusal("The sheet is empty.")
        return next(iter(heads))
    ranks = {
        name: (len(wanted.intersection(key(cell) for row in head for cell in row)), visible[name])
        for name, head in heads.items()
    }
    best = [name for name in ranks if ranks[name] == max(ranks.values())]
    if len(best) > 1:
        raise Refusal(
            f"The table could be on the sheets {listing(best)}. "
            f"Choose one, as in {option('sheet', best[0])}."
        )
    return best[0]


def _check_sheets(archive: zipfile.ZipFile, names: list[str]) -> None:
    """Refuse, from its XML, a sheet that would take far more memory than the file does."""
    parts = {PurePosixPath(name).name.lower(): name for name in archive.namelist()}
    links = ElementTree.fromstring(archive.read(parts["workbook.xml.rels"]))
    targets = {link.get("Id"): PurePosixPath(link.get("Target", "")).name for link in links}
    strings = archive.read(parts["sharedstrings.xml"]) if "sharedstrings.xml" in parts else b""
    lengths = np.array([len(one) for one in re.split(rb"<(?:\w+:)?si[ />]", strings)[1:]] or [0])
    text_bytes = 0
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        link = next((value for name, value in sheet.items() if name.endswith("}id")), None)
        if sheet.get("name") not in names or targets.get(link, "").lower() not in parts:
            continue
        filled, height, letters = 0, 0, {b"A"}
        for block in _blocks(archive, parts[targets[link].lower()]):
            if found := _FILLED_CELL.findall(block):
                filled, height = filled + len(found), max(height, int(found[-1][1]))
                letters.update(dict(found))
            # Each cell that refers to a shared text gets its own copy.
            shared = np.array([int(index) for index in _SHARED_CELL.findall(block)], dtype=int)
            check_bytes(text_bytes := text_bytes + int(lengths.take(shared, mode="clip").sum()))
        last = max(letters, key=lambda column: (len(column), column))
        width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last)))
        _check_block(sheet.get("name", ""), height, width, filled)


def _check_block(sheet: str, height: int, width: int, filled: int) -> None:
    if height * width > max(_SMALL_BLOCK, filled / _LEAST_FILLED):
        letters = ""
        while width:
            width, letter = divmod(width - 1, 26)
            letters = chr(ord("A") + letter) + letters
        raise Refusal(
            f"Sheet {sheet!r} reaches row {height:,} and column {letters}, but has only {filled:,} "
            "filled cells. Delete the stray cells far from the table, or choose another sheet with "
            f"{option('sheet')}."
        )


def _blocks(archive: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    """A sheet's XML in blocks of whole rows."""
    rest = b""
    with archive.open(part) as stream:
        while block := stream.read(2**22):
            whole, end, tail = (rest + block).rpartition(b"row>")
            rest = tail if end else b""
            yield whole if end else tail
    yield rest
