"""Running an experiment: plan, resume, fit what is missing, and tell the listeners."""

import platform
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pluggy

from hdabench import hooks
from hdabench.config import Execution, Part, load_experiment
from hdabench.engines.job import Engine
from hdabench.engines.local import LocalEngine
from hdabench.errors import InputError
from hdabench.evaluation import Choice, Evaluator
from hdabench.frame import to_frame, write_csv
from hdabench.output import require_writable
from hdabench.plan import Cell, plan, require_device
from hdabench.progress import ProgressDisplay
from hdabench.registry import installed_listeners, usable
from hdabench.result import Result
from hdabench.store import Recorder, Store
from hdabench.tracking import locate

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
_RECORDED_PACKAGES = ["hdabench", "numpy", "scipy", "scikit-learn", "torch", "optuna", "mlflow"]


def run(
    methods: Any = None, *, config: str | Path | None = None, progress: bool = True, **options: Any
) -> "pd.DataFrame":
    """Run an experiment and return one row per split and method.

    Parameters
    ----------
    methods : names, `FILE.py:Class`, Method instances or scikit-learn classifiers
        A list, or a dictionary whose keys label them.
    config : an experiment file, which the other arguments override
    progress : whether to show a progress bar on a terminal or in a notebook
    **options : the flags of `hdabench run`, such as `dataset="digits"` or `target_labels=5`
        `--set kmf.k=100` is `params={"kmf": {"k": 100}}`.

    Examples
    --------
    >>> frame = run(["kmf", "svm_t"], dataset="digits", splits=3)  # doctest: +SKIP
    """
    options = {"methods": methods, "config": config, **options}
    arguments = (f"{name}={value!r}" for name, value in options.items() if value is not None)
    command = f"hdabench.run({', '.join(arguments)})"
    parts, execution = load_experiment(options.pop("config"), options)
    return to_frame(run_experiment(parts, execution, command, progress))


def run_experiment(
    parts: list[Part], execution: Execution, command: str, progress: bool = True
) -> list[Result]:
    if execution.output:
        if execution.output.suffix.lower() != ".csv":  # nor is code or a store ever replaced
            raise InputError(
                f"--output {execution.output} must be a CSV file. End its name in .csv."
            )
        require_writable(
            execution.output, [p for part in parts for p in (part.source, part.target)]
        )
    cells = plan(parts)
    if not execution.scheduler:
        for device in {part.device for part in parts if part.device}:
            require_device(device)
    with closing(_engine(execution, cells)) as engine:
        place = locate(execution.store)
        if execution.force or (isinstance(place, Path) and not place.exists()):
            engine.warm_up()  # workers import their libraries while MLflow starts
        store = Store(execution.store, execution.experiment)
        done = {} if execution.force else store.resume([cell.blank for cell in cells])
        missing = [cell for cell in cells if cell.blank.key not in done]
        recorder = Recorder(store)
        with ProgressDisplay(progress) as display:
            events = _events([display, recorder])
            evaluator = Evaluator(
                engine,
                store,
                usable("metric"),
                execution.force,
                lambda study, done, total: events.hdabench_trials(
                    study=study, done=done, total=total
                ),
            )
            events.hdabench_run_start(total=len(cells), resumed=len(done))
            versions = _versions() if missing else {}
            _fit(
                missing,
                evaluator,
                lambda result: events.hdabench_result(
                    result=replace(result, command=command, versions=versions)
                ),
            )
    done |= recorder.written
    results = [replace(done[c.blank.key], planned_splits=c.blank.planned_splits) for c in cells]
    events.hdabench_run_end(results=results)
    if execution.output:
        write_csv(results, execution.output)
    return results


def _fit(cells: list[Cell], evaluator: Evaluator, report: Callable[[Result], object]) -> None:
    """Evaluate the cells side by side, while this thread reports each result as it arrives."""
    capacity = evaluator.engine.capacity
    own_searches = sum(cell.searches and not cell.tuned_on for cell in cells)
    threads_per_search = -(-capacity // max(own_searches, 1))
    choices: dict[Cell, Choice] = {}

    def choose_for_all(cell: Cell) -> None:
        choices[cell] = evaluator.choose(cell, capacity)

    def evaluate(cell: Cell) -> Result:
        if cell.tuned_on:
            return evaluator.result(cell, choices[cell.tuned_on])
        choice = evaluator.choose(cell, threads_per_search) if cell.searches else {}
        return evaluator.result(cell, choice)

    shared = dict.fromkeys(cell.tuned_on for cell in cells if cell.tuned_on)
    # The engine closes first, which frees the threads that the pool waits for.
    with ThreadPoolExecutor(capacity) as pool, closing(evaluator.engine):
        list(_as_finished(pool, choose_for_all, shared, 2 * capacity))
        for result in _as_finished(pool, evaluate, cells, 2 * capacity):
            report(result)


def _as_finished(
    pool: ThreadPoolExecutor, function: Callable[[Cell], T], cells: Iterable[Cell], window: int
) -> Iterator[T]:
    """Map with at most `window` cells begun and not handed over, which is all that a kill loses."""
    waiting = iter(cells)
    running: set[Future[T]] = set()
    try:
        while True:
            running |= {
                pool.submit(function, cell) for cell in islice(waiting, window - len(running))
            }
            if not running:
                return
            finished, running = wait(running, 1.0, FIRST_COMPLETED)  # Windows sees Ctrl-C on waking
            yield from (future.result() for future in finished)
    finally:
        for future in running:
            future.cancel()


def _engine(execution: Execution, cells: Sequence[Cell]) -> Engine:
    if not execution.scheduler:
        fits = None if any(cell.searches for cell in cells) else len(cells)
        return LocalEngine(execution.jobs, execution.timeout, fits)
    if find_spec("distributed") is None:
        raise InputError("--scheduler needs Dask. Run: pip install 'dask[distributed]'")
    from hdabench.engines.cluster import DaskEngine

    return DaskEngine(execution.scheduler, execution.timeout)


def _events(own_listeners: list[object]) -> pluggy.HookRelay:
    manager = hooks.new_manager()
    for listener in {*installed_listeners(), *hooks.registered.get_plugins(), *own_listeners}:
        manager.register(listener)
    return manager.hook


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _RECORDED_PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
