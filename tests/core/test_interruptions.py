"""Real processes, really killed."""

import random
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import psutil
import pytest

from hdabench.store import Store
from tests.support import command, shell, started

pytestmark = pytest.mark.slow

METHODS = """
import os
import time
import numpy as np
import hdabench

class Slow(hdabench.Method):
    grid = {"blur": [0.0, 0.01, 0.1]}
    blur: float = 0.01
    seconds: float = 0.1
    random_state: int = 0

    def fit_predict(self, problem):
        time.sleep(self.seconds)
        similarity = problem.X_unlabeled @ problem.X_target.T
        similarity += self.blur * np.random.default_rng(self.random_state).random(similarity.shape)
        return problem.y_target[similarity.argmax(axis=1)]

class Exits(hdabench.Method):
    def fit_predict(self, problem):
        os._exit(1)
"""


@pytest.fixture(autouse=True)
def methods_file(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(METHODS)
    monkeypatch.chdir(tmp_path)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def stored_files(folder):
    return len(list(folder.glob("artifacts/*/artifacts/predictions.json")))


def predictions(folder):
    """Every cell's predictions, after checking that no cell has two finished runs."""
    store = Store(folder)
    results = [result for result in store.current_results() if result.status == "ok"]
    runs = store.search("attributes.status = 'FINISHED' and tags.`hdabench.kind` = 'fit'")
    assert len(list(runs)) == len(results)
    return {(r.method, r.split): store.predictions(r).y_pred.tolist() for r in results}


def gone(processes):
    def running(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return not any(map(running, processes))


def test_twenty_kills_lose_nothing_and_leave_nothing(tmp_path):
    flags = ["run", "--methods", "mine.py:Slow,svm_t", "--splits", 80]
    assert shell(*flags, "--store", "whole").returncode == 0
    killed, rng = tmp_path / "killed", random.Random(0)
    for kill in range(20):
        before = stored_files(killed)
        with started(command(*flags, "--store", killed), stderr=subprocess.DEVNULL) as process:
            if kill < 2:  # while MLflow builds the store
                wait_until((killed / "mlflow.db").exists)
            else:
                wait_until(lambda before=before: stored_files(killed) > before)
            time.sleep(rng.uniform(0, 0.2))
            workers = process.children(recursive=True)
            process.kill()
            wait_until(lambda workers=workers: gone(workers))
    assert 0 < stored_files(killed) < 160
    assert shell(*flags, "--store", killed).returncode == 0
    assert len(whole := predictions("whole")) == 160 and predictions(killed) == whole


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
@pytest.mark.parametrize("tuning", [[], ["--tune", "split"]])
def test_ctrl_c_ends_a_long_fit_and_says_how_to_go_on(store, tuning):
    flags = ["run", "--methods", "svm_t,mine.py:Slow", "--set", "Slow.seconds=900", "--jobs", 2]
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.default_int_handler)}
    arguments = command(*flags, *tuning, "--store", store)
    with started(arguments, stderr=subprocess.PIPE, encoding="utf-8", **restore) as process:
        wait_until(lambda: stored_files(store) > 1)
        workers = process.children(recursive=True)
        process.send_signal(signal.SIGINT)
        message = process.communicate(timeout=60)[1]
    assert process.returncode == 130 and "Repeat the command" in message
    assert "Traceback" not in message and predictions(store)
    wait_until(lambda: gone(workers))


def test_two_commands_create_and_share_one_store():
    arguments = command("run", "--methods", "mine.py:Slow,svm_t", "--store", "both")
    with started(arguments) as first, started(arguments) as second:
        assert (first.wait(300), second.wait(300)) == (0, 0)
    assert len(predictions("both")) == 20


def test_dask_agrees_with_local_workers_though_a_worker_dies(tmp_path):
    distributed = pytest.importorskip("distributed")
    flags = ["run", "--methods", "mine.py:Slow,mine.py:Exits,kmf", "--tune", "split", "--trials", 3]
    flags += ["--splits", 4, "--test-rows", 10]
    for jobs in (1, 2):
        assert shell(*flags, "--jobs", jobs, "--store", f"jobs{jobs}").returncode == 1
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
    (elsewhere := tmp_path / "elsewhere").mkdir()
    with ExitStack() as stack:

        def start(*arguments):
            return stack.enter_context(started([*dask, *arguments, *local], cwd=elsewhere))

        start("scheduler", "--port", str(port))
        workers = [start("worker", address, "--nthreads", "1") for _ in range(2)]
        with distributed.Client(address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        with started(command(*flags, "--scheduler", address, "--store", "dask")) as process:
            wait_until(lambda: any((tmp_path / "dask").glob("artifacts/*/artifacts/*.json")))
            for member in [*workers[0].children(recursive=True), workers[0]]:
                member.kill()
            assert process.poll() is None and process.wait(300) == 1
    expected = predictions("jobs1")
    assert len(expected) == 8 and predictions("jobs2") == expected == predictions("dask")
    failed = [result for result in Store("dask").current_results() if result.status == "failed"]
    assert len(failed) == 4 and all("ended its process" in result.reason for result in failed)
