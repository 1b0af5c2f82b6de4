"""The progress display of a run."""

import threading
from typing import Self

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TaskID,
    TextColumn,
    TimeElapsedColumn,
)

from hdabench.hooks import hookimpl


class ProgressDisplay:
    """A listener that draws, on standard error, a bar for the fits and one for each search."""

    def __init__(self, shown: bool) -> None:
        self._progress = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            console=Console(stderr=True),
            refresh_per_second=4,
            redirect_stdout=False,
            disable=not shown,
        )
        self._searches: dict[str, TaskID] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._progress.__exit__(None, None, None)

    @hookimpl
    def hdabench_run_start(self, total: int, resumed: int) -> None:
        title = f"Fits ({resumed} already stored)" if resumed else "Fits"
        self._fits = self._progress.add_task(title, total=total, completed=resumed)

    @hookimpl
    def hdabench_trials(self, study: str, done: int, total: int) -> None:
        with self._lock:
            if study not in self._searches:
                self._searches[study] = self._progress.add_task(f"Tuning {study}", total=total)
            self._progress.update(self._searches[study], completed=done)
            if done == total:
                self._progress.remove_task(self._searches.pop(study))

    @hookimpl
    def hdabench_result(self) -> None:
        self._progress.advance(self._fits)
