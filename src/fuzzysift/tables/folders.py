"""A folder with one spectrum in each file, as a table with a row for each file."""

import re
from collections.abc import Collection
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.cells import Cells, check_bytes, check_size
from fuzzysift.tables.files import unpack
from fuzzysift.tables.interpolation import Spectrum, on_one_axis
from fuzzysift.tables.names import listing
from fuzzysift.tables.options import FileOptions
from fuzzysift.tables.paths import files_in
from fuzzysift.tables.spectra import SHORTEST_AXIS, axis_columns
from fuzzysift.tables.text_files import decode, read_text
from fuzzysift.tables.values import ValueReader

FILE = "file"
_NUMBER = r'"?[-+−]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?"?'
# A line that starts with two numbers. Instruments write their settings above and below these.
_START = rf"[ \t]*{_NUMBER}(?: *[,;|\t] *| +){_NUMBER}"
_POINT = re.compile(rf"{_START}(?:[,;|\t ][^a-df-zA-DF-Z]*)?")
_POINT_AND_WORDS = re.compile(rf"{_START}[,;|\t ].*")
_BINARY = re.compile(rb"\0\0\0|^%PDF")


def read_folder(options: FileOptions, expected: Collection[str]) -> Cells:
    """If the `expected` names hold an axis, as a model's do, the spectra are put on that one."""
    folder = Path(options.path).expanduser()
    sheet = options.samples and Path(options.samples).expanduser().resolve()
    paths = [path for path in files_in(folder) if not sheet or path.resolve() != sheet]
    check_bytes(sum(path.stat().st_size for path in paths))
    spectra, skipped = {}, []
    for path in paths:
        name = path.relative_to(folder).as_posix()
        try:
            spectrum = _read_spectrum(path, options)
        except Refusal as refusal:
            raise Refusal(f"In the file {name!r}: {refusal}") from None
        if spectrum is None:
            skipped.append(name)
        else:
            spectra[name] = spectrum
            check_size(len(spectra), len(spectrum.positions))
    if not spectra:
        raise Refusal(
            f"The folder {options.path} holds no spectra. Each must be a text file with two "
            f"columns: the axis and the values. It has {listing(skipped) or 'no files'}."
        )
    labels = {FILE: list(spectra)} | _folders(list(spectra))
    notes = [f"Each of {len(spectra):,} files is a row, in order of name."]
    if skipped:
        notes.append(f"Files that hold no spectrum are skipped: {listing(skipped, 20)}.")
    cells = Cells(
        list(labels),
        list(map(pa.array, labels.values())),
        np.arange(len(spectra)) + 1,
        notes,
        descriptive=dict.fromkeys(labels, "names the files"),
        named_by=FILE,
    )
    return cells.with_numbers([], *on_one_axis(spectra, axis_columns(expected)))


def _folders(files: list[str]) -> dict[str, list[str]]:
    """A column for each level of folders, which may stand for the class or the patient."""
    parts = [name.split("/")[:-1] for name in files]
    return {
        "sub" * depth + "folder": ["".join(own[depth : depth + 1]) for own in parts]
        for depth in range(max(map(len, parts)))
    }


def _read_spectrum(path: Path, options: FileOptions) -> Spectrum | None:
    """None if the file is something else, such as a description or a picture."""
    content = b"" if path.suffix.lower() == ".zip" else unpack(path)[1]
    if not content or _BINARY.search(content[:2000]):
        return None
    lines = re.split("\r\n?|\n", decode(content, options.encoding)[0])
    if not (block := _block(lines, _POINT) or _block(lines, _POINT_AND_WORDS)):
        return None
    first, stop = block
    # The first point also serves as the header.
    text = "\n".join([lines[first], *lines[first:stop]])
    own = FileOptions(
        path=str(path),
        header_row=1,
        encoding="utf-8",
        **options.model_dump(include={"delimiter", "decimal", "at_limit", "missing"}),
    )
    cells = read_text(text.encode(), own, set())
    columns = [column for name, column in zip(cells.names, cells.columns, strict=True) if name]
    if len(columns) != 2:
        raise Refusal(
            f"It has {len(columns)} columns, and a spectrum has two: the axis and the values. "
            "Keep those two, or move the file out of the folder."
        )
    cells = Cells(["axis", "values"], columns, cells.rows + first - 1, delimiter=cells.delimiter)
    reader = ValueReader(cells, own)
    positions, values = reader.numbers("axis"), reader.numbers("values")
    known = ~np.isnan(positions)
    steps = np.diff(positions[known])
    if (back := steps * np.sign(np.median(steps)) <= 0).any():
        raise Refusal(
            f"The axis, which is the first column, turns or repeats itself in line "
            f"{cells.rows[known][back.argmax() + 1]}. It must only rise or only fall."
        )
    return Spectrum(positions[known], values[known])


def _block(lines: list[str], point: re.Pattern[str]) -> tuple[int, int] | None:
    """The first line that holds a point and the one after the last, if there are enough."""
    first = next((at for at, line in enumerate(lines) if point.fullmatch(line)), len(lines))
    stop = next((at for at in range(len(lines), first, -1) if point.fullmatch(lines[at - 1])), 0)
    found = islice(filter(point.fullmatch, lines[first:stop]), SHORTEST_AXIS)
    return (first, stop) if len(list(found)) == SHORTEST_AXIS else None
