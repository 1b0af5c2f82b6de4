"""The command line. Commands import what they need when they run, so that help is instant."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from hdabench.cli import authoring, listing, predict, report, run, ui
from hdabench.errors import InputError, NotApplicable

app = typer.Typer(
    help="Compare methods for heterogeneous domain adaptation.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.command()(run.run)
app.command("list")(listing.list_plugins)
app.command()(report.report)
app.command()(ui.ui)
app.command()(predict.predict)
app.command()(authoring.check)
app.command()(authoring.new)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"hdabench {version('hdabench')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        app(prog_name="hdabench")
    except (InputError, NotApplicable) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
