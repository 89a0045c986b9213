"""The command line. Each command imports its own work, so that `--help` is instant."""

import inspect
import io
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import BaseModel, ValidationError

from fuzzysift.core.errors import DISK_FULL, Refusal, disk_is_full
from fuzzysift.runtime.garbage import collect_seldom
from fuzzysift.tables.options import NO_TARGET, CohortOptions, FileOptions, TableOptions

Command = Callable[..., None]
Table = Annotated[str, typer.Argument(help=FileOptions.model_fields["path"].description)]
ModelFile = Annotated[Path, typer.Argument(help="A .fzs file from `fuzzysift run`.")]
TrueOutcome = Annotated[
    str | None, typer.Option(help="The column of the true outcome, if it has another name here.")
]
FOLDS = typer.Option(min=2, help="The number of cross-validation folds.")

app = typer.Typer(
    help="Relevant value ranges, a model and a report from a labelled table.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _flags(schema: type[BaseModel]) -> list[inspect.Parameter]:
    """A flag for each of the schema's fields. Those that are not given are None."""
    flags = []
    for name, field in sorted(
        schema.model_fields.items(), key=lambda item: item[0] in FileOptions.model_fields
    ):
        kind: Any = field.annotation
        repeat = " May be repeated." * (kind == list[str])
        switch = ["--" + name.replace("_", "-")] if kind is bool else []
        flag = typer.Option(*switch, help=f"{field.description}{repeat}", show_default=False)
        annotation = Annotated[kind | None, flag]
        if name != "path":
            flags.append(
                inspect.Parameter(
                    name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
                )
            )
    return flags


def _command(schema: type[BaseModel], **settings: bool) -> Callable[[Command], Command]:
    """Register a command whose `**given` are the schema's fields, and whose errors are one line."""

    def register(function: Command) -> Command:
        @wraps(function)
        def guarded(**arguments: Any) -> None:
            collect_seldom()
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(errors="backslashreplace")  # For terminals without Unicode.
            try:
                function(**{name: value for name, value in arguments.items() if value is not None})
            except BrokenPipeError:
                raise  # A reader such as `head` has had enough, and Typer ends quietly.
            except (Refusal, ValidationError, OSError, MemoryError) as error:
                print(f"fuzzysift: {_explain(error)}", file=sys.stderr)
                raise typer.Exit(1) from None

        own = list(inspect.signature(function).parameters.values())[:-1]
        guarded.__signature__ = inspect.Signature([*own, *_flags(schema)])  # type: ignore[attr-defined]
        return app.command(context_settings=settings)(guarded)

    return register


def _explain(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return " ".join(
            "".join(f"--{str(name).replace('_', '-')}: " for name in fault["loc"][:1])
            + f"{fault['msg'].removeprefix('Value error, ')}."
            for fault in error.errors()
        )
    if isinstance(error, MemoryError):
        return "Out of memory. Use a part of the table, or a machine with more."
    return DISK_FULL if disk_is_full(error) else str(error)


@_command(TableOptions, ignore_unknown_options=True)
def run(
    tables: Annotated[
        list[str] | None,
        typer.Argument(help="Tables to study, or `paper`. Other flags go to Snakemake."),
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder for all results.")] = Path("fuzzysift-out"),
    folds: Annotated[int | None, FOLDS] = None,
    **given: Any,
) -> None:
    """Find ranges, fit a model and write a report. With no table, use the example datasets."""
    from fuzzysift.commands import run

    raise typer.Exit(run.run(tables or [], given, out, folds))


@_command(TableOptions)
def check(table: Table, folds: Annotated[int, FOLDS] = 5, **given: Any) -> None:
    """Print what is understood of a table, or why it cannot be used."""
    from fuzzysift.commands import check

    if "target" not in given:
        raise Refusal(NO_TARGET)
    print(check.check(TableOptions(path=table, **given), folds))


@_command(CohortOptions)
def predict(
    model: ModelFile,
    table: Table,
    out: Annotated[
        Path | None, typer.Option(help="A new CSV file to write, in place of standard output.")
    ] = None,
    target: TrueOutcome = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add each row's three leading reasons.")
    ] = False,
    **given: Any,
) -> None:
    """Write each row's prediction, and score them if the table has the target."""
    from fuzzysift.commands import predict

    text, remarks = predict.predict(model, given | {"path": table}, target, out, explain)
    if out is None:
        typer.echo(text.encode(), nl=False)
    for remark in remarks:
        print(remark, file=sys.stdout if out else sys.stderr)


@_command(CohortOptions)
def validate(
    model: ModelFile,
    table: Table,
    out: Annotated[
        Path, typer.Option(help="The folder for the report. No file in it is replaced.")
    ] = Path("fuzzysift-validation"),
    target: TrueOutcome = None,
    **given: Any,
) -> None:
    """Write a report on how a saved model fares in another cohort."""
    from fuzzysift.commands import validate

    for finding in validate.validate(model, given | {"path": table}, target, out):
        print(f"- {finding}")
    print(f"\nReport: {out / 'report.html'}")
