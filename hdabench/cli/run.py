"""`hdabench run`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from hdabench.cli.options import (
    ExperimentOption,
    PreprocessOption,
    SetOption,
    SourceLabelOption,
    StoreOption,
    TargetLabelOption,
    parse_assignments,
)

_DATA, _PROTOCOL, _TUNING, _EXECUTION = "Data", "Protocol", "Tuning and controls", "Execution"


def _option(panel: str, metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=panel)


def run(
    config: Annotated[
        Path | None, typer.Argument(help="An experiment file (TOML). Flags override it.")
    ] = None,
    methods: Annotated[
        str | None,
        typer.Option(metavar="A,B|all", help="Names or FILE.py:Class. Default: kmf,svm_t."),
    ] = None,
    assignments: SetOption = None,
    dataset: Annotated[str | None, _option(_DATA, "NAME", "Default: digits.")] = None,
    tasks: Annotated[
        str | None, _option(_DATA, "A:B,C:D", "SOURCE:TARGET pairs. Default: the dataset's.")
    ] = None,
    source: Annotated[Path | None, _option(_DATA, "FILE", "Your own source domain.")] = None,
    target: Annotated[Path | None, _option(_DATA, "FILE", "Your own target domain.")] = None,
    source_label: SourceLabelOption = None,
    target_label: TargetLabelOption = None,
    splits: Annotated[int | None, _option(_PROTOCOL, "N", "Default: 10.")] = None,
    seed: Annotated[int | None, _option(_PROTOCOL, "N", "Default: 0.")] = None,
    source_labels: Annotated[
        str | None, _option(_PROTOCOL, "N,...", "Source labels per class.")
    ] = None,
    target_labels: Annotated[
        str | None, _option(_PROTOCOL, "N,...", "Target labels per class.")
    ] = None,
    test_rows: Annotated[int | None, _option(_PROTOCOL, "N", "Most test rows per class.")] = None,
    pairs: Annotated[
        int | None, _option(_PROTOCOL, "N", "Corresponding pairs, where a task has them.")
    ] = None,
    preprocess: PreprocessOption = None,
    tune: Annotated[
        str | None, _option(_TUNING, "RULE", "none (the default), paper, split or oracle.")
    ] = None,
    trials: Annotated[
        int | None, _option(_TUNING, "N", "Search N points by TPE, not the full grid.")
    ] = None,
    controls: Annotated[
        bool, _option(_TUNING, None, "Also fit noise, permuted and shuffled sources.", "--controls")
    ] = False,
    control: Annotated[str | None, _option(_TUNING, "A,B", "Also fit only these controls.")] = None,
    jobs: Annotated[int | None, _option(_EXECUTION, "N", "Workers. Default: all cores.")] = None,
    scheduler: Annotated[str | None, _option(_EXECUTION, "ADDRESS", "A Dask scheduler.")] = None,
    device: Annotated[
        str | None, _option(_EXECUTION, "NAME", "cpu or cuda, for the torch methods.")
    ] = None,
    timeout: Annotated[float | None, _option(_EXECUTION, "SECONDS", "The limit of a fit.")] = None,
    force: Annotated[bool, _option(_EXECUTION, None, "Refit what is stored.", "--force")] = False,
    store: StoreOption = None,
    experiment: ExperimentOption = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write a row per split and method.")
    ] = None,
) -> None:
    """Fit methods on the splits of a dataset, store every fit and print the table."""
    options = dict(locals())
    del options["config"], options["assignments"], options["control"]
    options |= {
        "params": parse_assignments(assignments) or None,
        "controls": controls or control,
        "force": force or None,
    }
    try:
        failed = _run(config, options)
    except KeyboardInterrupt:
        again = "Repeat the command without --force" if force else "Repeat the command"
        print(f"Stopped. Finished fits are stored. {again} to resume.", file=sys.stderr)
        raise typer.Exit(130) from None
    raise typer.Exit(1 if failed else 0)


def _run(config: Path | None, options: dict[str, Any]) -> bool:
    from rich.console import Console

    from hdabench.config import load_experiment
    from hdabench.report.summary import print_summary
    from hdabench.runner import run_experiment

    command = shlex.join(["hdabench", *sys.argv[1:]])
    results = run_experiment(*load_experiment(config, options), command)
    print_summary(results, Console())
    return any(result.status == "failed" for result in results)
