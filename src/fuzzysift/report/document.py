"""A report as a list of blocks, and the forms it is written in: HTML, Markdown and loose files."""

import re
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fuzzysift.report.export import escape_markdown, shown_rows, to_csv, to_latex, to_markdown

MOST_ROWS_SHOWN = 25  # The rest of a table is folded away.
MOST_ROWS_PRINTED = 100  # On paper, a table up to this long is unfolded.
MOST_ROWS_IN_PAGE = 1000  # Of a longer table, the page holds only the rows that it shows.
FEWEST_ROWS_SORTED = 9
WIDE_POINTS = 6 * 72
CHARACTERS_ON_A_LINE = 120  # In a wider table, intervals go under their estimates.
ESTIMATE = re.compile(r"([-+\d.%]+(?: points)?) (\(\S+ to \S+\)(?:: [a-z ]+)?)")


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
    most_rows: int = MOST_ROWS_SHOWN  # With 0, the page only names the file.
    numbers: pd.DataFrame | None = None  # For the CSV file, where `frame` has numbers as text.


class Figure(NamedTuple):
    name: str
    caption: str
    svg: str

    @property
    def is_wide(self) -> bool:
        """Whether it was drawn wide enough to want a row of the page to itself."""
        return float(self.svg.partition(' width="')[2].partition("pt")[0]) > WIDE_POINTS


class Figures(NamedTuple):
    items: list[Figure]


class Links(NamedTuple):
    items: dict[str, str]  # Address by text.


class Rendered(NamedTuple):
    """A dataset's section, made by its own job."""

    html: str


Block = Heading | Text | Points | Table | Figures | Links | Rendered


def _is_crowded(rows: list[list[str]]) -> bool:
    """A title wraps, so only its longest word counts."""
    columns = zip(*rows, strict=True)
    widths = (max(map(len, ["", *title.split(), *cells])) + 2 for title, *cells in columns)
    return sum(min(width, 45) for width in widths) > CHARACTERS_ON_A_LINE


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
    environment.filters["is_crowded"] = _is_crowded
    # As images, figures cannot run anything and their ids cannot clash.
    environment.filters["base64"] = lambda svg: b64encode(svg.encode()).decode()
    # The page may run this script and no other.
    script = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    environment.globals |= {
        "ESTIMATE": ESTIMATE,
        "SCRIPT": script,
        "SCRIPT_HASH": b64encode(sha256(script.encode()).digest()).decode(),
        "MOST_ROWS_SHOWN": MOST_ROWS_SHOWN,
        "MOST_ROWS_PRINTED": MOST_ROWS_PRINTED,
        "MOST_ROWS_IN_PAGE": MOST_ROWS_IN_PAGE,
        "FEWEST_ROWS_SORTED": FEWEST_ROWS_SORTED,
    }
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
            numbers = block.frame if block.numbers is None else block.numbers
            files[f"tables/{folder}{block.name}.csv"] = to_csv(numbers)
            files[f"tables/{folder}{block.name}.tex"] = to_latex(block.frame)
        elif isinstance(block, Figures):
            files |= {f"figures/{folder}{figure.name}.svg": figure.svg for figure in block.items}
    return files
