"""What the sections on spectra and on omics tables share."""

from typing import NamedTuple, Self

from fuzzysift.report import profile_figures as draw
from fuzzysift.report import wording
from fuzzysift.report.document import Figure
from fuzzysift.report.range_wording import adjusted_for
from fuzzysift.report.results import Results


class Groups(NamedTuple):
    """The classes, or the two parts into which the pictures divide any other outcome."""

    names: list[str]
    contrasted: list[str]  # Those that are set against the rest. Of two, that is one.

    @classmethod
    def of(cls, results: Results) -> Self:
        names = list(results["profile"]["group"].unique())
        positive = [name for name in names if name == results.facts.get("positive")]
        return cls(names, names if len(names) > 2 else positive or names[1:])

    @property
    def comparison(self) -> str:
        if len(self.names) > 2:
            return "each class against the rest"
        (other,) = set(self.names) - set(self.contrasted)
        return f"“{self.contrasted[0]}” against “{other}”"


def adjusting(results: Results) -> str:
    names = adjusted_for(results)
    return f", adjusted for {wording.listing(names)}" if names else ""


def score_figure(results: Results, columns: str) -> Figure:
    scores, shares = results["components"], results["components_facts"]["shares"]
    rows = "Each point is a row"
    if len(scores) < len(results.rows):
        rows = f"The points are {len(scores):,} rows taken at random"
    caption = (
        f"Score plot of the first two principal components of {columns}, with their shares of the "
        f"variance. {rows}. The components know nothing of the outcome, so clusters that cut "
        "across the colours point to batches, and lone points to faulty samples."
    )
    return Figure("score-plot", caption, draw.score_plot(scores, Groups.of(results).names, shares))
