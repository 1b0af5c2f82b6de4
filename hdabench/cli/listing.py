"""`hdabench list`."""

import ast
from enum import StrEnum
from importlib.metadata import EntryPoint
from typing import Annotated

import typer

from hdabench.errors import InputError
from hdabench.registry import KINDS, Plugin, discover, module_file


class Group(StrEnum):
    methods = "methods"
    datasets = "datasets"
    metrics = "metrics"


def list_plugins(
    group: Annotated[Group | None, typer.Argument(help="Default: all three.")] = None,
) -> None:
    """Show the installed methods, datasets and metrics, and any that cannot be used."""
    for kind in KINDS:
        if group in (None, f"{kind}s"):
            plugins = discover(kind)
            width = max(map(len, plugins), default=0)
            typer.secho(f"{kind.capitalize()}s", bold=True)
            for name, (first, *others) in plugins.items():
                typer.echo(f"  {name:<{width}}  {_describe(first)}")
                for other in others:
                    effect = "is ignored" if first.built_in else "makes both unusable"
                    clash = f"Name clash: the {name} of {other.package} {effect}. Rename it."
                    typer.secho(f"  {'':<{width}}  {clash}", fg="red")


def _describe(plugin: Plugin) -> str:
    """Built-in plugins are read, not imported. Only an import shows whether others work."""
    if plugin.built_in and isinstance(plugin.target, EntryPoint):
        needs = f" Needs: {plugin.install_command}" if plugin.install_command else ""
        return _first_line(_written_docstring(plugin.target)) + needs
    try:
        return f"{_first_line(plugin.load().__doc__)} ({plugin.package})".lstrip()
    except InputError as error:
        return typer.style(str(error), fg="red")


def _written_docstring(entry: EntryPoint) -> str | None:
    path = module_file(entry.module)
    nodes = ast.parse(path.read_bytes()).body if path else []
    classes = (node for node in nodes if isinstance(node, ast.ClassDef) and node.name == entry.attr)
    return next(map(ast.get_docstring, classes), None)


def _first_line(docstring: str | None) -> str:
    return (docstring or "").strip().partition("\n")[0]
