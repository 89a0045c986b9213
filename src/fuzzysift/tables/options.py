"""How to read a user's table. The command line's flags and the config's keys are these fields."""

import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

NO_TARGET = "Name the column that is to be predicted with --target."
# A recipe's steps, in the order in which they are taken.
STEPS, NO_STEPS = ("despike", "baseline", "snv", "dilution", "log", "log1p"), "none"
_REGION = re.compile(r"\s*(-?\d+\.?\d*)\s*(?:[-–:]|to)\s*(-?\d+\.?\d*)\s*")


def read_region(text: str) -> list[float]:
    """The lower and upper end of a part of an axis, such as 900-1800."""
    if not (ends := _REGION.fullmatch(text)):
        raise ValueError(f"a region is two numbers, such as 900-1800, not {text!r}")
    return sorted(map(float, ends.groups()))


Conditions = Annotated[
    list[str],
    BeforeValidator(
        lambda given: [given] if isinstance(given, str) else given,
        json_schema_input_type=str | list[str],
    ),
]


def option(name: str, value: str | None = None) -> str:
    """Name an option in a message, for users of the command line and of config.yaml alike."""
    flag = "--" + name.replace("_", "-")
    return f"{flag}{'' if value is None else ' ' + shlex.quote(value)} (config key: {name})"


class FileOptions(BaseModel):
    """How a file's cells become columns of values."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    path: str = Field(
        description="A text table (zipped too), a workbook, a Parquet, SPSS, Stata or SAS file, or "
        "a folder with one spectrum in each file."
    )
    samples: str | None = Field(
        default=None,
        description="A sample sheet: a second table with each sample's ID and, say, its class.",
    )
    where: Conditions = Field(
        default=[], description="A condition that rows must meet: 'type != QC', or 'age >= 18'."
    )
    sheet: str | None = Field(default=None, description="The name of the workbook's sheet.")
    encoding: str | None = Field(
        default=None, description="The encoding of text that is neither Unicode nor Windows-1252."
    )
    delimiter: Literal[",", ";", "|", "tab", "space"] | None = Field(
        default=None, description="What separates the cells of a text file."
    )
    decimal: Literal[".", ","] | None = Field(
        default=None, description="The decimal mark, where 1,234 or 1.234 could be read both ways."
    )
    header_row: int | None = Field(
        default=None, ge=1, description="The row that holds the column names, counted from 1."
    )
    transposed: bool | None = Field(
        default=None,
        description="Each column is a sample, and the first names the rows. Most files show this.",
    )
    missing: list[str] = Field(
        default=[],
        description="A further entry that means missing: n.d., or glucose=-999 for one column.",
    )
    not_missing: list[str] = Field(
        default=[], description="An entry that is real although it looks missing: NA, or region=NA."
    )
    at_limit: bool = Field(
        default=False, description="Read entries such as <0.5 and >100 as the limit itself."
    )

    @property
    def paths(self) -> dict[str, str]:
        """The options that name a file or a folder."""
        return {"path": self.path} | ({} if self.samples is None else {"samples": self.samples})

    def with_paths(self, change: Callable[[Path], object]) -> Self:
        changed = {name: str(change(Path(path))) for name, path in self.paths.items()}
        return self.model_copy(update=changed)


class CohortOptions(FileOptions):
    """A file of new rows, for a saved model."""

    time: str | None = Field(
        default=None, description="The column of follow-up times, if it has another name here."
    )
    horizon: float | None = Field(
        default=None,
        gt=0,
        allow_inf_nan=False,
        description="The time by which risks are given, in place of the model's own.",
    )


class TableOptions(FileOptions):
    """A file, and the roles of its columns."""

    target: str = Field(
        description="The column to predict: classes, a number, or whether an event happened."
    )
    time: str | None = Field(
        default=None,
        description="The column with the time until the event, or else until follow-up ended.",
    )
    horizon: float | None = Field(
        default=None,
        gt=0,
        allow_inf_nan=False,
        description="The time by which the risk of the event is given, in that column's unit.",
    )
    number: bool = Field(
        default=False, description="The target is a number, although it looks like classes."
    )
    group: str | None = Field(
        default=None, description="The column, such as a patient ID, whose rows must stay together."
    )
    group_pattern: str | None = Field(
        default=None,
        description="A regular expression whose parentheses mark the group within a longer ID.",
    )
    site: str | None = Field(
        default=None, description="The column that holds each row's centre or batch."
    )
    adjust: list[str] = Field(
        default=[], description="A covariate, such as age, that findings must add to."
    )
    subgroup: list[str] = Field(
        default=[], description="A column in whose levels performance is also shown."
    )
    fdr: bool = Field(
        default=False,
        description="Limit the share of false findings, in place of the chance of any.",
    )
    threshold: float | None = Field(
        default=None,
        gt=0,
        lt=1,
        description="The probability from which a row is called positive, with two classes.",
    )
    positive: str | None = Field(
        default=None,
        description="Which of two classes results refer to, or which entry is the event.",
    )
    ignore: list[str] = Field(default=[], description="A column to leave out.")
    keep: list[str] = Field(
        default=[],
        description="A column to use although it looks like an ID or gives the target away.",
    )
    categorical: list[str] = Field(
        default=[], description="A column whose entries are categories, whatever they look like."
    )
    independent_rows: bool = Field(
        default=False, description="Rows are independent, although an ID seems to repeat."
    )
    match_case: bool = Field(
        default=False, description="Classes and categories that differ only in case are different."
    )
    crop: list[str] = Field(
        default=[], description="A region of the spectrum to keep, such as 900-1800."
    )
    recipe: str | None = Field(
        default=None,
        description=f"Preprocessing steps, joined by commas: {', '.join(STEPS)}; or {NO_STEPS}.",
    )
    snv: bool = Field(
        default=False, description="Scale each spectrum to mean 0 and standard deviation 1."
    )
    savgol: int | None = Field(
        default=None,
        ge=3,
        description="Filter each spectrum by Savitzky-Golay over this odd number of points.",
    )
    savgol_order: int = Field(default=2, ge=0, description="The filter's polynomial order.")
    derivative: int = Field(default=0, ge=0, description="The derivative that the filter takes.")

    @field_validator("crop")
    @classmethod
    def _check_regions(cls, regions: list[str]) -> list[str]:
        for region in regions:
            read_region(region)
        return regions

    @field_validator("recipe")
    @classmethod
    def _check_recipe(cls, recipe: str | None) -> str | None:
        if recipe is None:
            return None
        named = set(re.split(r"[\s,+]+", recipe.strip().lower()))
        if named != {NO_STEPS} and not named <= set(STEPS):
            raise ValueError(f"a recipe is {NO_STEPS}, or some of {','.join(STEPS)}")
        return ",".join(step for step in STEPS if step in named) or NO_STEPS

    @model_validator(mode="after")
    def _check_steps(self) -> Self:
        named = {*(self.recipe or "").split(","), *["snv"] * self.snv}
        amounts = named & {"dilution", "log", "log1p"}
        if amounts and named & {"baseline", "snv"}:
            raise ValueError(f"{min(amounts)} cannot follow baseline or snv, which go below 0")
        if {"log", "log1p"} <= named:
            raise ValueError("a recipe takes either log or log1p")
        return self

    @model_validator(mode="after")
    def _check_filter(self) -> Self:
        if self.savgol is None:
            if self.derivative:
                raise ValueError("derivative needs a window: set savgol too, for example to 11")
        elif self.savgol % 2 == 0:
            raise ValueError(f"savgol must be an odd number of points, not {self.savgol}")
        elif not self.derivative <= self.savgol_order < self.savgol:
            raise ValueError("savgol_order must be at least derivative, and less than savgol")
        return self
