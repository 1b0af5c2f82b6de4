"""Fitting on this machine's cores."""

import threading
import time
from typing import Any

from joblib import cpu_count

from hdabench.engines.job import Job, Outcome, Stopped
from hdabench.engines.process import Worker

_DOUBLING_SECONDS = 1.0


class LocalEngine:
    """Up to `jobs` workers. Left to choose, it starts one and adds more only as the work lasts."""

    def __init__(self, jobs: int | None, timeout: float | None, fits: int | None = None) -> None:
        """`fits` is the most fits that could run side by side, if that is known."""
        self.capacity = jobs or cpu_count()
        self._at_once = min(jobs or 1, fits or self.capacity)
        self._timeout = timeout
        self._workers: list[Worker] = []
        self._idle: list[Worker] = []
        self._changed = threading.Condition()
        self._began: float | None = None
        self._closed = False

    def warm_up(self) -> None:
        self._workers = [Worker() for _ in range(self._at_once)]
        self._idle = list(self._workers)

    def run(self, job: Job, source: Any, target: Any) -> Outcome:
        worker = self._acquire()
        try:
            return worker.run(job, source, target, self._timeout)
        finally:
            with self._changed:
                self._idle.append(worker)
                self._changed.notify()

    def _acquire(self) -> Worker:
        with self._changed:
            # A worker that is not warm yet takes about one doubling to import its libraries.
            self._began = self._began or time.monotonic() + _DOUBLING_SECONDS * (not self._workers)
            while not self._closed:
                if self._idle:
                    return self._idle.pop()
                doublings = min(int(max(time.monotonic() - self._began, 0) / _DOUBLING_SECONDS), 16)
                if len(self._workers) < min(self.capacity, max(self._at_once, 2**doublings)):
                    self._workers.append(Worker())
                    return self._workers[-1]
                self._changed.wait(_DOUBLING_SECONDS / 4)
            raise Stopped

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for worker in self._workers:
            worker.close()
