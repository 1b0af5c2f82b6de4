"""The loop of a worker process."""

import os
import pickle
import signal
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hdabench.engines.job import Job
    from hdabench.method import Method
    from hdabench.problem import Problem

READY = "ready"
_SEARCHES_KEPT = 3


def serve(connection: Connection, lifeline: Connection) -> None:
    """Answer each (job, new domains) with READY when the fit starts, then with its outcome."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C does
    os.dup2(2, 1)  # what a method prints stays out of the table
    threading.Thread(target=_exit_with_parent, args=(lifeline,), daemon=True).start()
    from hdabench.engines.fit import failure, fit

    state = _State()
    with suppress(EOFError, OSError):
        while True:
            job, new_domains = pickle.loads(connection.recv_bytes())
            known = state.domains | new_domains
            state.domains = {key: known[key] for key in job.domains}
            try:
                method, problem = state.method(job), state.problem(job)
            except Exception as error:
                connection.send(failure(error))
                continue
            connection.send(READY)
            outcome = fit(method, job.params, problem, job.seed)
            if outcome.status == "failed":
                state.searches.pop(job.search, None)  # the method may have spoilt its problem
            connection.send(outcome)


def _exit_with_parent(lifeline: Connection) -> None:
    with suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(1)


class _State:
    """What a worker keeps between fits."""

    def __init__(self) -> None:
        self.domains: dict[str, Any] = {}
        self.searches: dict[str | None, list[Problem]] = {}
        self._verified: set[bytes] = set()

    def method(self, job: "Job") -> "Method":
        from hdabench.errors import InputError
        from hdabench.fingerprint import module_hash

        if job.method not in self._verified:
            for name, expected in job.modules.items():
                if module_hash(name) != expected:
                    raise InputError(
                        f"The worker's module {name} is missing, or is not the one that the run "
                        "began with. Install the same code everywhere, and repeat the command."
                    )
            self._verified.add(job.method)
        return pickle.loads(job.method)

    def problem(self, job: "Job") -> "Problem":
        from hdabench.controls import with_source

        folds = self.searches.pop(job.search, None)
        if folds is None:
            real = job.sample.problem(*(self.domains[key] for key in job.domains))
            problem = with_source(real, job.source, job.source_seed)
            if job.search is None:
                return problem
            folds = problem.folds(list(job.held_out))
        self.searches = dict(list(self.searches.items())[1 - _SEARCHES_KEPT :])
        self.searches[job.search] = folds
        return folds[job.fold]
