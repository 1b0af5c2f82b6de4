"""Fitting under a Dask scheduler. Workers need neither the data files nor the store."""

import multiprocessing
import threading
import warnings
from asyncio import CancelledError
from contextlib import suppress
from typing import Any
from uuid import uuid4

from distributed import Client, Future, Reschedule, WorkerPlugin, get_worker

from hdabench.engines.fit import failure
from hdabench.engines.job import Job, Outcome, Stopped
from hdabench.engines.local import LocalEngine
from hdabench.errors import InputError, describe

_CONNECT_SECONDS = 10
_FEWEST_QUEUED, _MOST_QUEUED = 64, 1024


class DaskEngine:
    """Sends each fit to a Dask worker, which runs it in a process of its own, as locally."""

    def __init__(self, address: str, timeout: float | None) -> None:
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address} ({describe(error)}). "
                "Start one with `dask scheduler`, or check the address."
            ) from None
        self._name = f"hdabench-{uuid4().hex}"
        self._domains: dict[str, Future] = {}
        self._lock = threading.Lock()
        self._closed = False
        try:
            self._client.register_plugin(_Processes(timeout), name=self._name)
        except Exception as error:
            self._client.close()
            raise InputError(
                f"The cluster at {address} cannot run hdabench ({describe(error)}). "
                "Install the same version on the scheduler and on every worker."
            ) from None
        threads = sum(self._client.nthreads().values())
        # A queue of jobs at the scheduler keeps workers busy and lets an adaptive cluster grow.
        self.capacity = min(max(2 * threads, _FEWEST_QUEUED), _MOST_QUEUED)

    def warm_up(self) -> None:
        pass

    def run(self, job: Job, source: Any, target: Any) -> Outcome:
        try:
            domains = [
                self._domain(*pair) for pair in zip(job.domains, (source, target), strict=True)
            ]
            key = f"fit-{uuid4().hex}"
            return self._client.submit(_run, self._name, job, *domains, key=key).result()
        except (Exception, CancelledError) as error:
            if self._closed:
                raise Stopped from None
            if self._client.status != "running":
                raise InputError(
                    "The Dask scheduler went away. Start it again and repeat the command: "
                    "finished fits are kept."
                ) from None
            return failure(error)

    def _domain(self, key: str, matrix: Any) -> Future:
        """Unlike scattered data, a task's result is rebuilt when the workers that hold it die."""
        with self._lock, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            if key not in self._domains:
                self._domains[key] = self._client.submit(
                    _hold, matrix, key=f"domain-{key}-{self._name}"
                )
            return self._domains[key]

    def close(self) -> None:
        self._closed = True
        with suppress(Exception):
            self._client.unregister_worker_plugin(self._name)
        self._client.close()


class _Processes(WorkerPlugin):
    """The fitting processes of one run on one Dask worker."""

    def __init__(self, timeout: float | None) -> None:
        self._timeout = timeout

    def setup(self, worker: Any) -> None:
        # A daemon may have no children, lest they outlive it. Ours exit when their parent does.
        multiprocessing.current_process().daemon = False
        self.engine = LocalEngine(worker.state.nthreads, self._timeout)

    def teardown(self, worker: Any) -> None:
        self.engine.close()


def _hold(matrix: Any) -> Any:
    return matrix


def _run(name: str, job: Job, source: Any, target: Any) -> Outcome:
    processes: Any = get_worker().plugins[name]
    try:
        return processes.engine.run(job, source, target)
    except Stopped:
        raise Reschedule from None  # this worker is shutting down
