"""From a path to cells: unpacking the file within the size limit, and choosing its reader."""

import bz2
import codecs
import csv
import gzip
import lzma
import zipfile
import zlib
from pathlib import Path, PurePath
from typing import IO, Any

import pyarrow as pa

from fuzzysift.core.errors import Refusal
from fuzzysift.tables.cells import Cells, check_bytes, unreadable
from fuzzysift.tables.names import listing
from fuzzysift.tables.options import FileOptions, option
from fuzzysift.tables.text_files import read_text
from fuzzysift.tables.typed_files import PARQUET, STATISTICS, read_parquet, read_statistics
from fuzzysift.tables.workbooks import WORKBOOKS, read_workbook

_COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGE = (
    *(OSError, EOFError, csv.Error, pa.ArrowException),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile),
)
_CHEAP_BYTES = 2**27  # More than this is counted before it is kept.


def read_file(options: FileOptions, wanted: set[str]) -> Cells:
    """Read the file as it is laid out. The keys of `wanted` names show which row is the header."""
    path = Path(options.path).expanduser()
    if not path.is_file():
        raise Refusal(f"There is no file {options.path}.")
    if path.stat().st_size == 0:
        raise Refusal("The file is empty.")
    check_bytes(path.stat().st_size)
    name, content = unpack(path)
    try:
        suffix = PurePath(name).suffix.lower()
        if suffix in WORKBOOKS and not (suffix == ".xls" and _is_text(content)):
            return read_workbook(content, suffix, options, wanted)
        if options.sheet is not None:
            raise Refusal(f"Only a workbook has sheets. Drop {option('sheet')}.")
        if suffix in PARQUET:
            return read_parquet(content)
        if suffix in STATISTICS:
            return read_statistics(content, suffix, options)
        return read_text(content, options, wanted)
    except _DAMAGE as error:
        raise unreadable(error) from error


def _is_text(content: bytes) -> bool:
    """Instruments and hospital systems export text and web pages under the name `.xls`."""
    start = content[:512].removeprefix(codecs.BOM_UTF8)
    if start.lstrip().startswith(b"<"):
        raise Refusal(
            "The file is a web page or XML under a workbook's name. Open it in a spreadsheet "
            "program, and save it as .xlsx or .csv."
        )
    return start.startswith(codecs.BOM_UTF16_LE) or b"\0" not in start


def unpack(path: Path) -> tuple[str, bytes]:
    """The name and the content of the table that the file holds."""
    try:
        return _unpack(path)
    except _DAMAGE as error:
        raise unreadable(error) from error


def _unpack(path: Path) -> tuple[str, bytes]:
    suffix = path.suffix.lower()
    if suffix in _COMPRESSED:
        with _COMPRESSED[suffix](path) as stream:
            return path.stem, _within_limit(stream)
    if suffix != ".zip":
        return path.name, path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        # macOS adds hidden files of its own.
        names = [n for n in archive.namelist() if n[-1] != "/" and PurePath(n).name[:1] != "."]
        if len(names) != 1:
            raise Refusal(
                f"The archive must hold one file, and holds {listing(names) or 'none'}. "
                "Unpack it, and name the table."
            )
        check_bytes(archive.getinfo(names[0]).file_size)
        try:
            return names[0], archive.read(names[0])
        except RuntimeError as error:  # A password, or an unknown kind of compression.
            raise Refusal(f"The archive cannot be opened: {error}. Unpack it first.") from None


def _within_limit(stream: IO[bytes]) -> bytes:
    content = stream.read(_CHEAP_BYTES)
    size = len(content)
    check_bytes(size)
    while block := stream.read(2**22):
        check_bytes(size := size + len(block))
    if size > len(content):
        stream.seek(0)
        content = stream.read()
    return content
