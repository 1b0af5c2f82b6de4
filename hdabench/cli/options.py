"""Options that several commands share."""

import json
from typing import Annotated, Any

import typer

from hdabench.errors import InputError

StoreOption = Annotated[
    str | None,
    typer.Option(
        metavar="DIR|URI",
        help="Where runs are kept. Default: MLFLOW_TRACKING_URI, or else ./hdabench-runs.",
    ),
]
ExperimentOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The MLflow experiment. Default: hdabench.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="METHOD.PARAM=VALUE", help="Set a parameter; may be repeated."),
]
PreprocessOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="unit (the default), sqrt, standardize, pca or none."),
]
SourceLabelOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The source file's label column or variable."),
]
TargetLabelOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The target file's label column or variable."),
]


def parse_assignments(assignments: list[str] | None) -> dict[str, dict[str, Any]]:
    """The values of `--set`, by method and parameter."""
    parameters: dict[str, dict[str, Any]] = {}
    for assignment in assignments or []:
        name, equals, text = assignment.partition("=")
        method, _, parameter = name.strip().rpartition(".")
        if not (equals and method):
            raise InputError(f"--set {assignment} must be METHOD.PARAM=VALUE, such as kmf.k=100.")
        parameters.setdefault(method, {})[parameter] = _parse_value(text.strip())
    return parameters


def _parse_value(text: str) -> Any:
    words = {"true": True, "false": False, "none": None}
    if text.lower() in words:
        return words[text.lower()]
    for parse in (json.loads, float, lambda text: json.loads(f"[{text}]")):
        try:
            return parse(text)
        except ValueError:
            continue
    return text
