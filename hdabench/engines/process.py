"""A worker process that a method may hang or kill, at the cost of that fit alone."""

import signal
import threading
from contextlib import suppress
from typing import Any

import cloudpickle
import psutil
from joblib.externals.loky.backend import get_context

from hdabench.engines.job import Job, Outcome, Stopped
from hdabench.engines.worker import READY, serve

# One thread a fit: workers do not oversubscribe, and results do not depend on their number.
_ONE_THREAD = dict.fromkeys(
    [
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "NUMEXPR_NUM_THREADS",
    ],
    "1",
)
_POLL_SECONDS = 0.25
_MEMORY_RESERVE = 0.03


class Worker:
    """One process, started through joblib's loky, and started again after it dies."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._closed = False
        self._start()

    def _start(self) -> None:
        context = get_context("loky")
        self._connection, theirs = context.Pipe()
        lifeline, self._lifeline = context.Pipe(duplex=False)
        self._process = context.Process(target=serve, args=(theirs, lifeline), env=_ONE_THREAD)
        self._process.start()
        self._handle = psutil.Process(self._process.pid)
        theirs.close()
        lifeline.close()
        self._domains: tuple[str, ...] = ()

    def run(self, job: Job, source: Any, target: Any, timeout: float | None) -> Outcome:
        with self._lock:
            if self._closed:
                raise Stopped
            if not self._process.is_alive():
                self._start()
        domains = zip(job.domains, (source, target), strict=True)
        new = {key: matrix for key, matrix in domains if key not in self._domains}
        self._domains = job.domains
        try:
            self._connection.send_bytes(cloudpickle.dumps((job, new)))
            answer = self._receive(None)
            return self._receive(timeout) if answer == READY else answer
        except (EOFError, OSError, MemoryError) as error:
            with self._lock:
                if self._closed:
                    raise Stopped from None
                reason = (
                    str(error) if isinstance(error, TimeoutError | MemoryError) else self._death()
                )
                self._kill()
            return Outcome("failed", reason=reason, traceback=reason)

    def _receive(self, timeout: float | None) -> Any:
        waited = 0.0
        step = min(_POLL_SECONDS, timeout or _POLL_SECONDS)
        while not self._connection.poll(step):
            waited += step
            if timeout is not None and waited >= timeout:
                raise TimeoutError(f"The fit took longer than --timeout {timeout:g} seconds.")
            if not self._process.is_alive():
                raise EOFError
            self._require_free_memory()
        return self._connection.recv()

    def _require_free_memory(self) -> None:
        """End a runaway fit before the system picks a victim of its own."""
        memory = psutil.virtual_memory()
        if memory.available < _MEMORY_RESERVE * memory.total:
            with suppress(psutil.Error):
                if (used := self._handle.memory_info().rss) > memory.total / 4:
                    raise MemoryError(f"The fit ran out of memory at {used / 1e9:.1f} GB.")

    def _death(self) -> str:
        self._process.join(2)
        code = self._process.exitcode
        if code is None or code >= 0:
            return f"The method ended its process (exit status {code})."
        hint = ", as when memory runs out" if code == -9 else ""
        return f"The method's process died ({signal.strsignal(-code)}{hint})."

    def _kill(self) -> None:
        with suppress(psutil.Error):
            for process in [*self._handle.children(recursive=True), self._handle]:
                process.kill()
        self._process.join()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._kill()
