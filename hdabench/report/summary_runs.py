"""Summary runs: one MLflow run per task and method, for MLflow's own compare view.

They are tagged `hdabench.kind=summary`, so no report or resumed run reads them. Each is keyed by
the fits of its whole task, since a new method changes the others' corrected p-values.
"""

from collections.abc import Sequence
from importlib.metadata import version

from hdabench.fingerprint import digest
from hdabench.report.analysis import DatasetAnalysis, analyse
from hdabench.report.build import render
from hdabench.report.grouping import Task, comparisons
from hdabench.report.scoring import Reader
from hdabench.report.spreadsheet import measurements
from hdabench.report.wording import marked_name
from hdabench.result import Result
from hdabench.store import Store

REPORT = "report.html"
_KEY = "hdabench.summary"


def refresh_summaries(store: Store, results: Sequence[Result]) -> None:
    """Write the summaries that `results` lack, and mark all others as deleted."""
    tasks = [task for comparison in comparisons(results) for task in comparison.tasks]
    keys = {task: _keys(task) for task in tasks}
    wanted = {key for task in tasks for key in keys[task].values()}
    with store.access("written"):
        for run in list(store.search("tags.`hdabench.kind` = 'summary'")):
            if run.info.status == "FINISHED" and run.data.tags[_KEY] in wanted:
                wanted.remove(run.data.tags[_KEY])
            else:
                store.client.delete_run(run.info.run_id)
        for task in tasks:
            if missing := {method: key for method, key in keys[task].items() if key in wanted}:
                [analysis] = analyse(task.results, reader=Reader(store.predictions))
                page = render([analysis], "html")
                for method, key in missing.items():
                    _write(store, analysis.datasets[0], method, key, page)


def _keys(task: Task) -> dict[str, str]:
    fits = digest(version("hdabench"), [result.run_id for result in task.results])
    return {method: digest(fits, method) for method in task.real}


def _write(store: Store, dataset: DatasetAnalysis, method: str, key: str, page: str) -> None:
    from mlflow.entities import Metric, Param

    [task] = dataset.comparison.tasks
    cell = task.real[method]
    numbers = measurements(dataset, task, cell)
    numbers["accuracy"], numbers["accuracy_std"] = numbers.pop("mean"), numbers.pop("std")
    if not cell.whole:  # MLflow would sort and plot a flattering mean like any other
        numbers = {name: count for name, count in numbers.items() if name.startswith("splits_")}
    settings = {name: getattr(cell.first, name) for name in ("dataset", "task", "method", "tune")}
    settings |= vars(task.protocol) | {"trials": cell.first.trials, "baseline": dataset.baseline}
    run = store.client.create_run(
        store.experiment_id,
        tags={"hdabench.kind": "summary", _KEY: key},
        run_name=f"{marked_name(cell.first)} {task.name}",
    ).info
    store.client.log_batch(
        run.run_id,
        [Metric(name, x, run.start_time, 0) for name, x in numbers.items() if x is not None],
        [Param(name, str(value)) for name, value in settings.items() if value is not None],
        synchronous=True,
    )
    store.write_file(run.run_id, REPORT, page)
    store.client.set_terminated(run.run_id)
