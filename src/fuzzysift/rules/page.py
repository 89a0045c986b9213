"""The card in words. Text, the report and the workbook are all set from this one page."""

from dataclasses import dataclass
from textwrap import wrap

import pandas as pd

from fuzzysift.core.columns import Levels
from fuzzysift.rules.card import RuleCard
from fuzzysift.rules.conditions import Gap, OneOf, Ramp, quoted, written
from fuzzysift.rules.scales import Scale

WIDTH = 100
NO_RULES = "No rule did better than chance, so every row has a total of 0 points."


@dataclass(frozen=True, eq=False)
class CardPage:
    scale: Scale
    names: list[str]
    levels: Levels

    @property
    def card(self) -> RuleCard:
        return self.scale.card

    def rules(self) -> pd.DataFrame:
        """Each rule's words, and its points under the scale's headings."""
        points = dict(zip(self.scale.headings, self.card.points, strict=True))
        words = pd.Series(self.card.words(self.names, self.levels), dtype=str)
        return pd.DataFrame({"Rule": words, **points})

    def instructions(self) -> list[str]:
        """How to get from a row to its total. Only what these rules need is said."""
        conditions = self.card.conditions
        if not conditions:
            return [NO_RULES]
        lines = ["Add up the points of the rules that hold."]
        if fills := {one.column: one.fill for one in conditions if isinstance(one, Ramp)}:
            lines.append(
                'A "high" or "low" condition holds by a share that goes evenly from 0 at its first '
                "number to 1 at its second, and stays at 0 or 1 beyond them. The rule gives that "
                "share of its points."
            )
            if max(map(len, self.card.rules)) > 1:
                lines.append('Where conditions are joined by "and", multiply their shares.')
            listed = "; ".join(f"{self.names[at]} = {written(fill)}" for at, fill in fills.items())
            lines.append(f'In "high" and "low", take for a missing value: {listed}.')
        if any(isinstance(one, OneOf) for one in conditions):
            lines.append("A missing value is none of the values that a rule names.")
        for column in dict.fromkeys(one.column for one in conditions if isinstance(one, Gap)):
            if known := self.levels[column]:
                listed = ", ".join(map(quoted, known))
                lines.append(f"Count {self.names[column]} as missing unless it is one of {listed}.")
        return lines

    def text(self) -> str:
        rules = self.rules()
        listed = [
            f"{number:>2}. {words}: {self._points(points)}"
            for number, (words, *points) in enumerate(rules.itertuples(index=False), 1)
        ]
        paragraphs = [
            [self.scale.title],
            listed,
            _wrapped(self.instructions()),
            *_across(self.scale.table()),
            _wrapped(self.scale.sentences()),
        ]
        return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)

    def _points(self, points: list[int]) -> str:
        return ", ".join(
            f"{count:+} {heading.replace('Points', 'point' if abs(count) == 1 else 'points', 1)}"
            for count, heading in zip(points, self.scale.headings, strict=True)
            if count
        )


def _wrapped(sentences: list[str]) -> list[str]:
    options = {"break_long_words": False, "break_on_hyphens": False}
    return [line for sentence in sentences for line in wrap(sentence, WIDTH, **options)]  # type: ignore[arg-type]


def _across(table: pd.DataFrame) -> list[list[str]]:
    """A table with its columns as lines, in as many blocks as the page's width needs."""
    margin, cell = max(map(len, table.columns)), table.map(len).max(axis=None) + 2
    count = max((WIDTH - margin) // cell, 1)
    return [
        [
            heading.ljust(margin) + "".join(text.rjust(cell) for text in cells[first:][:count])
            for heading, cells in table.items()
        ]
        for first in range(0, len(table), count)
    ]
