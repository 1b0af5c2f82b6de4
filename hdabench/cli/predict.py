"""`hdabench predict`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from hdabench.cli.options import SetOption, SourceLabelOption, TargetLabelOption, parse_assignments
from hdabench.output import csv_text, require_writable, write_text


def predict(
    source: Annotated[Path, typer.Option(metavar="FILE", help="The labelled source rows.")],
    target: Annotated[
        Path, typer.Option(metavar="FILE", help="The target rows. Empty labels are predicted.")
    ],
    method: Annotated[
        str, typer.Option(metavar="NAME", help="See hdabench list methods.")
    ] = "auto",
    output: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv", help="Where to write row,label. Default: print them."),
    ] = None,
    assignments: SetOption = None,
    preprocess: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="unit, sqrt, standardize, pca or none. Default: the method's own."
        ),
    ] = None,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="The method's seed.")
    ] = 0,
    source_label: SourceLabelOption = None,
    target_label: TargetLabelOption = None,
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="cpu or cuda, for the torch methods.")
    ] = None,
) -> None:
    """Label the unlabelled rows of your own target file."""
    params = parse_assignments(assignments)
    if output:
        require_writable(output, [source, target, Path(method.rpartition(":")[0])])

    from hdabench.own_data import FileDataset
    from hdabench.predict import FitFailed, predict_labels

    files = FileDataset(source, target, source_label, target_label)
    try:
        with redirect_stdout(sys.stderr):  # What a method prints must not join the labels.
            labels = predict_labels(files, method, params, preprocess, seed, device)
    except FitFailed as error:
        print(f"Error: {error}", file=sys.stderr)
        raise typer.Exit(1) from None
    text = csv_text([("row", "label"), *labels.items()])
    if output:
        write_text(output, text)
        print(f"Wrote the labels of {len(labels)} rows to {output}", file=sys.stderr)
    else:
        typer.echo(text.encode(), nl=False)
