"""A digest of the code that a stage runs, so that Snakemake reruns it when that code changes."""

import ast
import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# Their releases can change a result.
LIBRARIES = ("numba", "numpy", "pandas", "scikit-learn", "scipy")


@cache
def code_digest(*modules: str) -> str:
    """Digest of the modules and of all that they import from this package.

    It is taken from the syntax trees, so comments, layout and file times do not count.
    """
    reached, waiting = set(), list(modules)
    while waiting:
        module = waiting.pop()
        if module not in reached and _source(module).is_file():
            reached.add(module)
            waiting += _parse(module)[1]
    parts = [_library_versions(), *(_parse(module)[0] for module in sorted(reached))]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]


@cache
def _library_versions() -> str:
    return " ".join(version(library) for library in LIBRARIES)


def _source(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


@cache
def _parse(module: str) -> tuple[str, list[str]]:
    """A module's digest and its imports. Data files named after it, such as a template, count."""
    source = _source(module)
    tree = ast.parse(source.read_bytes())
    imports = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            imports += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    digest = hashlib.sha256(ast.dump(tree).encode())
    for data in sorted(set(source.parent.glob(f"{source.stem}.*")) - {source}):
        digest.update(data.read_bytes())
    return digest.hexdigest(), [name for name in imports if name.startswith("fuzzysift.")]
