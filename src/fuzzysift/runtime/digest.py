"""A digest of the code that a stage runs, so that Snakemake reruns it when that code changes."""

import ast
import hashlib
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

PACKAGE = Path(__file__).parents[1]
# Their releases can change a result.
LIBRARIES = ("numba", "numpy", "pandas", "scikit-learn", "scipy")
# Text given under these keywords is for readers. It changes a report, and no fit.
WORDING = ("title", "description")
_WORDING_IN_DATA = re.compile(rf"^(?:{'|'.join(WORDING)}) = .*".encode(), re.MULTILINE)


class Source(NamedTuple):
    logic: bytes
    wording: bytes
    imports: list[str]


@cache
def code_digest(*modules: str) -> str:
    """Digest of the modules and of all that they import from this package.

    It is taken from the syntax trees, so comments, docstrings, layout and file times do not count.
    """
    reached, waiting = {}, list(modules)
    while waiting:
        module = waiting.pop()
        if module not in reached and (source := _parse(module)):
            reached[module] = source
            waiting += source.imports
    writes_report = any(module.startswith("fuzzysift.report.") for module in reached)
    digest = hashlib.sha256(_library_versions())
    for _, source in sorted(reached.items()):
        digest.update(source.logic + source.wording * writes_report)
    return digest.hexdigest()[:16]


@cache
def _library_versions() -> bytes:
    return " ".join(version(library) for library in LIBRARIES).encode()


@cache
def _parse(module: str) -> Source | None:
    """Data files named after a module, such as a template, count as part of it."""
    path = PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")
    if not module.startswith("fuzzysift.") or not path.is_file():
        return None
    tree = ast.parse(path.read_bytes())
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
    files = sorted(set(path.parent.glob(f"{path.stem}.*")) - {path})
    data = b"".join(file.read_bytes() for file in files)
    logic = ast.dump(tree).encode() + _WORDING_IN_DATA.sub(b"", data)
    return Source(logic, repr(wording).encode() + data, imports)
