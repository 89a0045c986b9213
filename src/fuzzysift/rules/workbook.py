"""The card as a calculator in a spreadsheet.

Names and categories are only ever written to cells as text. Formulas refer to those cells.
"""

from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import xlsxwriter
from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from fuzzysift.rules.conditions import Condition, Gap, Ramp, written
from fuzzysift.rules.page import NO_RULES, CardPage

FIRST_INPUT = 4
GUIDE = "Type the values into the yellow cells. An empty cell counts as a missing value."
STYLES = {
    "title": {"bold": True, "font_size": 14},
    "heading": {"bold": True, "bottom": 1, "text_wrap": True},
    "column": {"bold": True, "bottom": 1, "text_wrap": True, "align": "right"},
    "words": {"text_wrap": True, "valign": "top", "num_format": "@"},
    "note": {"font_color": "#555555", "indent": 1},
    "number": {"bg_color": "#FFF8D6", "border": 1},
    "category": {"bg_color": "#FFF8D6", "border": 1, "num_format": "@", "align": "right"},
    "typed": {"font_name": "Courier New", "num_format": "@"},
    "points": {"num_format": "+0;-0;0"},
    "share": {"num_format": "0.00"},
    "earned": {"num_format": "0.0"},
    "total": {"num_format": "0.0", "bold": True, "top": 1},
}


def write_workbook(page: CardPage, file: Path | BinaryIO) -> None:
    """Equal cards give equal bytes."""
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})
        Calculator(page, book).write()


class Calculator:
    """The sheet "Calculator" has the inputs, the predictions and then the rules."""

    def __init__(self, page: CardPage, book: xlsxwriter.Workbook) -> None:
        self.page, self.card = page, page.card
        self.sheet, self.printed, self.lists = map(
            book.add_worksheet, ("Calculator", "Card", "Categories")
        )
        result = {"bold": True, "num_format": page.scale.number_format, "bg_color": "#E3EEF9"}
        self.styles = {name: book.add_format(one) for name, one in STYLES.items()}
        self.styles["result"] = book.add_format(result)
        self.places = {column: place for place, column in enumerate(self.card.columns)}

    def write(self) -> None:
        scale, sheet = self.page.scale, self.sheet
        sheet.set_column(0, 0, 70)
        sheet.set_column(1, 1 + 2 * len(scale.headings), 16)
        self._text(0, 0, scale.title, "title")
        self._text(1, 0, GUIDE if self.card.rules else NO_RULES, "words")
        self._text(FIRST_INPUT - 1, 0, "Feature", "heading")
        self._text(FIRST_INPUT - 1, 1, "Value", "column")
        for column in self.places:
            self._input(column)
        first = FIRST_INPUT + len(self.places) + 1
        totals = self._rules(first + len(scale.formulas(scale.headings)) + 1)
        for row, (label, formula) in enumerate(scale.formulas(totals).items(), first):
            self._text(row, 0, label, "result")
            self._formula(row, 1, formula, "result")
        self.printed.set_column(0, 0, 120, self.styles["typed"])
        for row, line in enumerate(self.page.text().splitlines()):
            self.printed.write_string(row, 0, line)

    def _input(self, column: int) -> None:
        place, known = self.places[column], self.page.levels[column]
        row = FIRST_INPUT + place
        self._text(row, 0, self.page.names[column], "words")
        self.sheet.write_blank(row, 1, None, self.styles["category" if known else "number"])
        check: dict[str, object]
        if known:
            for line, text in enumerate([self.page.names[column], *known]):
                self.lists.write_string(line, place, str(text))
            cells = xl_range_abs(1, place, len(known), place)
            check, hint = {"validate": "list", "source": f"=Categories!{cells}"}, "From the list"
        else:
            check = {"validate": "decimal", "criteria": ">", "value": -1e300}
            least, most = self.card.extremes[:, column]
            hint = f"The training rows had {least:.6g} to {most:.6g}"
        self.sheet.data_validation(row, 1, row, 1, check)
        self._text(row, 2, hint, "note")

    def _rules(self, top: int) -> list[str]:
        """Write the rules below a row of headings, and return the cells of the totals."""
        rules, headings = self.page.rules(), self.page.scale.headings
        earned = [f"{heading}, earned" for heading in headings]
        self._text(top, 0, "Rule", "heading")
        for place, heading in enumerate(["Share that holds", *headings, *earned], 1):
            self._text(top, place, heading, "column")
        lines = zip(self.card.rules, rules.itertuples(index=False), strict=True)
        for row, (rule, (words, *points)) in enumerate(lines, top + 1):
            self._text(row, 0, words, "words")
            self._formula(row, 1, " * ".join(map(self._degree, rule)), "share")
            for place, count in enumerate(points, 2):
                self.sheet.write_number(row, place, count, self.styles["points"])
                product = f"{xl_rowcol_to_cell(row, 1)} * {xl_rowcol_to_cell(row, place)}"
                self._formula(row, place + len(points), product, "earned")
        bottom, sums = top + len(rules) + 1, range(2 + len(headings), 2 + 2 * len(headings))
        self._text(bottom, 0, "Total", "total")
        for place in sums:
            self._formula(
                bottom, place, f"SUM({xl_range_abs(top, place, bottom - 1, place)})", "total"
            )
        return [xl_rowcol_to_cell(bottom, place) for place in sums]

    def _degree(self, condition: Condition) -> str:
        place = self.places[condition.column]
        value = xl_rowcol_to_cell(FIRST_INPUT + place, 1, True, True)
        if isinstance(condition, Ramp):
            start, full, fill = map(written, (condition.start, condition.full, condition.fill))
            rise = f'(IF({value}="",{fill},{value})-({start}))/({full}-({start}))'
            return f"MIN(1,MAX(0,{rise}))"
        if isinstance(condition, Gap):
            test = f'{value}=""'
        elif self.page.levels[condition.column]:
            cells = [xl_rowcol_to_cell(1 + code, place, True, True) for code in condition.codes]
            test = f"OR({','.join(f'EXACT({value},Categories!{cell})' for cell in cells)})"
        else:
            equal = ",".join(f"{value}={code}" for code in condition.codes)
            test = f"AND(ISNUMBER({value}),OR({equal}))"
        return f"IF({test},{'0,1' if condition.negated else '1,0'})"

    def _text(self, row: int, column: int, text: str, style: str) -> None:
        self.sheet.write_string(row, column, text, self.styles[style])

    def _formula(self, row: int, column: int, formula: str, style: str) -> None:
        # Without a stored result, every spreadsheet program works the formula out on opening.
        self.sheet.write_formula(row, column, f"={formula}", self.styles[style], "")
