"""`hdabench report`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hdabench.cli.options import ExperimentOption, StoreOption
from hdabench.errors import InputError, unknown
from hdabench.output import require_writable, write_text

SUFFIXES = {".txt": "text", ".md": "markdown", ".tex": "latex", ".csv": "csv", ".html": "html"}
DEFAULT_PAGE = Path("hdabench-report.html")

Names = Annotated[
    str | None, typer.Option(metavar="A,B", help="Report only these.", rich_help_panel="Filters")
]


def report(
    form: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="text, markdown, latex, csv or html. Default: by --output's suffix, or text.",
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write here instead of printing.")
    ] = None,
    figures: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Write the figures as PDF and PNG. HTML files get them anyway."
        ),
    ] = None,
    metric: Annotated[
        str, typer.Option(metavar="NAME", help="Any installed metric, or fit_seconds.")
    ] = "accuracy",
    baseline: Annotated[
        str | None, typer.Option(metavar="METHOD", help="What gains are over. Default: svm_t.")
    ] = None,
    methods: Names = None,
    dataset: Names = None,
    tasks: Names = None,
    store: StoreOption = None,
    experiment: ExperimentOption = None,
) -> None:
    """Tables, tests and figures from stored runs. Nothing is refitted."""
    form = _format(form, output)
    if form == "html" and output is None and sys.stdout.isatty():
        output = DEFAULT_PAGE
    if output:
        require_writable(output)
        if form == "html":
            figures = figures or output.with_name(f"{output.stem}-figures")

    from rich.console import Console

    from hdabench.report.analysis import DEFAULT_BASELINE, analyse
    from hdabench.report.build import render, select, stored_results
    from hdabench.report.document import document
    from hdabench.report.scoring import Reader
    from hdabench.report.terminal import print_blocks
    from hdabench.store import Store
    from hdabench.tracking import locate

    if output and isinstance(database := locate(store), Path):
        require_writable(output, [database])
    opened = Store(store, experiment, create=False)
    reader = Reader(opened.predictions, opened.objective)
    results = select(
        stored_results(opened), _split(dataset), _split(tasks), _split(methods), baseline
    )
    analyses = analyse(results, metric, baseline or DEFAULT_BASELINE, reader)
    pictures = None
    if figures or form == "html":
        from hdabench.report.figures import draw_figures

        pictures = draw_figures(analyses, reader, figures)
    if output:
        write_text(output, render(analyses, form, pictures))
        print(f"Wrote {output}.", file=sys.stderr)
    elif form == "text":
        print_blocks(document(analyses), Console())
    else:
        typer.echo(render(analyses, form, pictures).encode(), nl=False)
    if figures and figures.exists():
        print(f"Wrote the figures to {figures}.", file=sys.stderr)


def _format(form: str | None, output: Path | None) -> str:
    if form is not None:
        if form not in SUFFIXES.values():
            raise unknown("format", form, SUFFIXES.values())
        return form
    if output is None or not output.suffix:
        return "text"
    if output.suffix.lower() not in SUFFIXES:
        raise InputError(
            f"The format of {output} is unclear. Give --format, or end the name in one of "
            f"{', '.join(SUFFIXES)}."
        )
    return SUFFIXES[output.suffix.lower()]


def _split(names: str | None) -> list[str]:
    return [name.strip() for name in (names or "").split(",") if name.strip()]
