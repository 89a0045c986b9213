"""Where the Snakefile, its config and its rules are."""

from pathlib import Path


def bundle() -> Path:
    """The copy inside an installed package, or else the checkout that holds this source."""
    package = Path(__file__).parents[1]
    return package / "bundle" if (package / "bundle").is_dir() else package.parents[1]
