"""Tables as CSV, LaTeX and Markdown, in which a user's text stays text."""

import re
from typing import Any

import pandas as pd

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "\n": " ",
        "±": r"$\pm$",
        "×": r"$\times$",
        "−": "$-$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "¹": "$^1$",
        "⁰": "$^0$",
        "θ": r"$\theta$",
    }
)


def _not_a_formula(cell: Any) -> Any:
    risky = isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@"))
    return f"'{cell}" if risky and not _NUMBER.fullmatch(cell) else cell


def spreadsheet_safe(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before any text that a spreadsheet would run as a formula."""
    safe = frame.rename(columns=_not_a_formula)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            safe.isetitem(position, frame.iloc[:, position].astype(object).map(_not_a_formula))
    return safe


def to_csv(frame: pd.DataFrame) -> str:
    return spreadsheet_safe(frame).to_csv(index=False, float_format="%.10g", lineterminator="\n")


def show(cell: Any) -> str:
    """A cell as a reader sees it."""
    if pd.isna(cell):
        return "–"
    if isinstance(cell, float):
        return f"{cell:.2g}" if 0 < abs(cell) < 0.001 else f"{cell:.3f}"
    return str(cell)


def shown_rows(frame: pd.DataFrame) -> list[list[str]]:
    """The header, then each row."""
    return [[show(cell) for cell in row] for row in (frame.columns, *frame.itertuples(index=False))]


def to_latex(frame: pd.DataFrame) -> str:
    header, *body = (
        " & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in shown_rows(frame)
    )
    align = "".join("l" if dtype.kind == "O" else "r" for dtype in frame.dtypes)
    lines = [rf"\begin{{tabular}}{{{align}}}", r"\hline", header, r"\hline", *body, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$])", r"\\\1", text).replace("\n", " ")


def to_markdown(frame: pd.DataFrame) -> str:
    header, *body = (" | ".join(map(escape_markdown, row)) for row in shown_rows(frame))
    return "\n".join(f"| {row} |" for row in [header, " | ".join(["---"] * frame.shape[1]), *body])
