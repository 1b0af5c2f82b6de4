import os
import time

import numpy as np

import hdabench
from hdabench.store import Store
from tests.support import Ridge


class Faulty(Ridge):
    fault: str = ""

    def memory_bytes(self, problem):
        return 1e15 if self.fault == "too large" else 0

    def fit_predict(self, problem):
        labels = super().fit_predict(problem)
        match self.fault:
            case "raises":
                raise RuntimeError("it broke")
            case "hangs":
                time.sleep(600)
            case "exhausts":
                np.ones(10**17)
            case "exits":
                os._exit(3)
            case "writes":
                problem.X_source[0] = 0
            case "forces":
                problem.X_source.flags.writeable = True
                problem.X_source[:] = problem.X_source[::-1].copy()
            case "shape":
                return labels[1:]
            case "labels":
                return np.zeros(len(labels), dtype=int)
        return labels


REASONS = {
    "raises": "RuntimeError: it broke",
    "hangs": "longer than --timeout 2",
    "exhausts": "MemoryError",
    "too large": "needs about 1000000.0 GB",
    "exits": "exit status 3",
    "writes": "must not change its input",
    "forces": "changed its input",
    "shape": "returned shape (86,)",
    "labels": "unknown label 0",
}


def test_each_fault_fails_its_own_fit_alone(run, store):
    methods = {fault: Faulty(fault=fault) for fault in REASONS} | {"sound": Ridge()}
    frame = run(methods, splits=1, timeout=2, jobs=1, own_workers=True).set_index("method")
    for fault, reason in REASONS.items():
        assert frame.status[fault] == "failed" and np.isnan(frame.accuracy[fault])
        assert reason in frame.reason[fault]
    assert frame.accuracy["sound"] == run([Ridge()], splits=1).accuracy[0]
    opened = Store(store)
    assert opened.client.get_run(frame.run_id["raises"]).info.status == "FAILED"
    assert 'raise RuntimeError("it broke")' in opened.read_file(
        frame.run_id["raises"], "traceback.txt"
    )


def test_a_worker_never_receives_the_test_labels(run):
    class Snoop(hdabench.Method):
        def fit_predict(self, problem):
            import gc

            from hdabench.protocol import LoadedDomain, Sample

            alive = gc.get_objects()
            assert not any(isinstance(item, LoadedDomain | hdabench.Domain) for item in alive)
            samples = [item for item in alive if isinstance(item, Sample)]
            assert samples and all(len(s.y_target) == len(s.split.labeled) for s in samples)
            return np.resize(problem.classes, len(problem.X_unlabeled))

    assert list(run([Snoop], splits=1).reason) == [""]
