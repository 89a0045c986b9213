"""A digest of the code that a stage runs, so that Snakemake reruns it when that code changes."""

import ast
import hashlib
import json
import re
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from fuzzysift.core.files import atomic

PACKAGE = Path(__file__).parents[1]
# Their releases can change a result.
LIBRARIES = ("numba", "numpy", "pandas", "scikit-learn", "scipy")
# Text given under these keywords is for readers. It changes a report, and no fit.
WORDING = ("title", "description")
_WORDING_IN_DATA = re.compile(rf"^(?:{'|'.join(WORDING)}) = .*".encode(), re.MULTILINE)


class Source(NamedTuple):
    """A module's digests, and the modules that it imports."""

    logic: str
    wording: str
    imports: list[str]


@cache
def code_digest(*modules: str) -> str:
    """Digest of the modules and of all that they import from this package.

    It is taken from the syntax trees, so comments, docstrings, layout and file times do not count.
    """
    reached, waiting = {}, list(modules)
    while waiting:
        module = waiting.pop()
        if module not in reached and (source := _source(module)):
            reached[module] = source
            waiting += source.imports
    writes_report = any(module.startswith("fuzzysift.report.") for module in reached)
    digest = hashlib.sha256(_library_versions())
    for _, source in sorted(reached.items()):
        digest.update((source.logic + source.wording * writes_report).encode())
    return digest.hexdigest()[:16]


@cache
def _library_versions() -> bytes:
    return " ".join(version(library) for library in LIBRARIES).encode()


@cache
def _source(module: str) -> Source | None:
    """Data files named after a module, such as a template, count as part of it."""
    path = PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")
    if not module.startswith("fuzzysift.") or not path.is_file():
        return None
    files = sorted(set(path.parent.glob(f"{path.stem}.*")) - {path})
    code, data = path.read_bytes(), b"".join(file.read_bytes() for file in files)
    # Parsing the package takes longer than planning a run, so the result is kept by content.
    key = _hash(sys.version.encode() + Path(__file__).read_bytes() + code + data)
    kept = user_cache_path("fuzzysift") / "digests" / key
    with suppress(OSError, ValueError):
        return Source(*json.loads(kept.read_bytes()))
    source = _parse(code, data)
    with suppress(OSError), atomic(kept) as scratch:
        scratch.write_text(json.dumps(source))
    return source


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _parse(code: bytes, data: bytes) -> Source:
    tree = ast.parse(code)
    imports, wording = [], []
    for node in ast.walk(tree):
        match node:
            case ast.Import():
                imports += [alias.name for alias in node.names]
            case ast.ImportFrom(module=str(home)):
                imports += [home, *(f"{home}.{alias.name}" for alias in node.names)]
            case ast.Module() | ast.ClassDef() | ast.FunctionDef() if ast.get_docstring(node):
                del node.body[0]
            case ast.keyword(value=ast.Constant(value=str(text)) as words) if node.arg in WORDING:
                wording.append(text)
                words.value = ""
    logic = ast.dump(tree).encode() + _WORDING_IN_DATA.sub(b"", data)
    return Source(_hash(logic), _hash(repr(wording).encode() + data), imports)
