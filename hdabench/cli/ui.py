"""`hdabench ui`."""

import sys
from contextlib import suppress
from typing import Annotated

import typer

from hdabench.cli.options import ExperimentOption, StoreOption


def ui(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="On 127.0.0.1; 0 is any free one.")
    ] = 5050,
    store: StoreOption = None,
    experiment: ExperimentOption = None,
) -> None:
    """Browse and compare stored runs in the MLflow UI. For a remote store, print its links."""
    with suppress(KeyboardInterrupt):
        _show(port, store, experiment)


def _show(port: int, location: str | None, experiment: str | None) -> None:
    from hdabench.report.build import stored_results
    from hdabench.report.summary_runs import refresh_summaries
    from hdabench.store import Store
    from hdabench.ui import HOST, listen, remote_address, save_view, serve

    store = Store(location, experiment, create=False)

    def prepare(address: str) -> None:
        results = stored_results(store)
        print("Updating the summaries...", file=sys.stderr)
        refresh_summaries(store, results)
        typer.echo(f"Every fit:    {address}{save_view(store, 'fit')}")
        typer.echo(f"Task by task: {address}{save_view(store, 'summary')}")

    if address := remote_address(store):
        prepare(address)
        return
    with listen(port) as listener:
        prepare(f"http://{HOST}:{listener.getsockname()[1]}")
        print("Press Ctrl-C to stop.", file=sys.stderr)
        serve(store, listener)
