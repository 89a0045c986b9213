"""A report as a list of blocks, and the forms it is written in: HTML, Markdown and loose files."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fuzzysift.report.export import escape_markdown, shown_rows, to_csv, to_latex, to_markdown

MOST_ROWS_SHOWN = 45


class Heading(NamedTuple):
    text: str
    level: int = 3
    anchor: str = ""  # A heading with an anchor is listed in the table of contents.


class Text(NamedTuple):
    text: str


class Points(NamedTuple):
    items: list[str]


class Table(NamedTuple):
    name: str
    caption: str
    frame: pd.DataFrame
    most_rows: int = MOST_ROWS_SHOWN


class Figure(NamedTuple):
    name: str
    caption: str
    svg: str


class Figures(NamedTuple):
    items: list[Figure]


class Links(NamedTuple):
    items: dict[str, str]  # Address by text.


class Rendered(NamedTuple):
    """A dataset's section, made by its own job."""

    html: str


Block = Heading | Text | Points | Table | Figures | Links | Rendered


@cache
def _macros() -> Any:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["shown_rows"] = shown_rows
    # As images, figures cannot run anything and their ids cannot clash.
    environment.filters["base64"] = lambda svg: b64encode(svg.encode()).decode()
    return environment.get_template("document.html").module


def to_html(blocks: Sequence[Block], folder: str = "") -> str:
    return str(_macros().blocks(blocks, folder))


def to_page(title: str, opening: Sequence[Block], rest: Sequence[Block]) -> str:
    """A self-contained page: the opening, a table of contents, then the rest."""
    contents = [block for block in rest if isinstance(block, Heading) and block.anchor]
    return str(_macros().page(title, opening, contents, rest))


def to_markdown_page(title: str, blocks: Sequence[Block]) -> str:
    parts = [f"# {title}"]
    chapters = [b for b in blocks if isinstance(b, Heading) and b.anchor and b.level == 2]
    for block in blocks:
        match block:
            case Heading(text, level, anchor):
                if block in chapters[:1]:
                    parts.append("\n".join(f"- [{c.text}](#{c.anchor})" for c in chapters))
                if block in chapters:
                    parts.append(f'<a id="{anchor}"></a>')
                parts.append(f"{'#' * level} {escape_markdown(text)}")
            case Text(text):
                parts.append(escape_markdown(text))
            case Points(items):
                parts.append("\n".join(f"- {escape_markdown(item)}" for item in items))
            case Table(name, caption, frame):
                links = f"[CSV](tables/{name}.csv), [LaTeX](tables/{name}.tex)"
                parts += [f"{escape_markdown(caption)} ({links})", to_markdown(frame)]
            case Figures(items):
                for name, caption, _ in items:
                    parts += [
                        f"![{escape_markdown(caption)}](figures/{name}.svg)",
                        escape_markdown(caption),
                    ]
    return "\n\n".join(parts) + "\n"


def loose_files(blocks: Sequence[Block], folder: str = "") -> dict[str, str]:
    """Every table as CSV and LaTeX, and every figure as SVG."""
    files = {}
    for block in blocks:
        if isinstance(block, Table):
            files[f"tables/{folder}{block.name}.csv"] = to_csv(block.frame)
            files[f"tables/{folder}{block.name}.tex"] = to_latex(block.frame)
        elif isinstance(block, Figures):
            files |= {f"figures/{folder}{figure.name}.svg": figure.svg for figure in block.items}
    return files
