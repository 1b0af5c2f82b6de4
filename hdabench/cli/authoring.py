"""`hdabench new` and `hdabench check`, for plugin authors."""

from pathlib import Path
from typing import Annotated

import typer

from hdabench.registry import Kind


def new(
    kind: Annotated[Kind, typer.Argument(help="What the plugin is.")],
    name: Annotated[str, typer.Argument(help="Its name, and that of the new folder.")],
) -> None:
    """Write a small installable package with a working plugin and a test."""
    from hdabench.scaffolds import write_package

    file = write_package(kind, name, Path())
    use = {
        "method": f"hdabench run --methods {name},kmf",
        "dataset": f"hdabench run --dataset {name}",
        "metric": f"hdabench report --metric {name}",
    }
    typer.echo(f"Your {kind} is in {file}. Next:")
    for command in (f"pip install -e ./{name}", f"hdabench check {name}", use[kind]):
        typer.echo(f"  {command}")


def check(name: Annotated[str, typer.Argument(help="A plugin's name, or FILE.py:Class.")]) -> None:
    """Test that a plugin keeps its contract, and say what to change if not."""
    from hdabench import conformance

    failed = False
    for title, advice in conformance.check(name):
        if advice:
            failed = True
            typer.echo(f"{typer.style('FAILED', fg='red')}  {title}: {advice}")
        else:
            typer.echo(f"{typer.style('passed', fg='green')}  {title}")
    raise typer.Exit(1 if failed else 0)
