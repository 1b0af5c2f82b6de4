"""`hdabench ui`, with real servers on loopback."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from urllib.parse import urlsplit
from urllib.request import urlopen

import psutil
import pytest

from hdabench import InputError
from hdabench.store import Store
from hdabench.ui import HOST, listen, remote_address
from tests.support import Ridge, command, invoke, started

METHODS = {"a_b & <i>": Ridge(), "it's": Ridge(columns=2)}


def refusal(*arguments):
    error = invoke("ui", *arguments).exception
    assert isinstance(error, InputError)
    return str(error)


def test_a_missing_or_empty_store_is_refused(store, tmp_path):
    assert "There is no store" in refusal("--store", tmp_path / "absent", "--port", 0)
    assert not (tmp_path / "absent").exists()
    assert "has no fits" in refusal("--store", store, "--port", 0)


def test_a_port_in_use_is_refused(store):
    with listen(0) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} cannot be opened" in refusal("--store", store, "--port", port)


def test_a_link_never_shows_a_password():
    remote = SimpleNamespace(uri="https://ann:secret@127.0.0.1:8443/mlflow/")
    assert remote_address(remote) == "https://127.0.0.1:8443/mlflow"


@contextmanager
def ui(store):
    """The command's process, and the two links that it prints."""
    arguments = command("ui", "--store", store, "--port", 0)
    with started(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        yield process, [process.stdout.readline().split()[-1] for _ in range(2)]


def healthy(link):
    with urlopen(f"http://{urlsplit(link).netloc}/health", timeout=120) as response:
        return response.status == 200


@pytest.mark.slow
def test_the_link_leads_to_the_columns_and_the_compare_view(run, store, page):
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    run(METHODS, splits=1)
    with ui(store) as (_, (fits, summaries)):
        page.goto(fits)
        for name in ("method", "task", "split", "accuracy"):
            header = page.get_by_role("columnheader", name=name, exact=True).first
            expect(header).to_be_in_viewport()
        for method in METHODS:
            row = page.get_by_role("row").filter(has=page.get_by_role("link", name=method))
            row.locator(".ag-selection-checkbox input").check()
        page.get_by_role("button", name="Compare", exact=True).click()
        expect(page.get_by_text("Comparing 2 Runs").first).to_be_visible()
        for method in METHODS:
            expect(page.get_by_text(method, exact=True).first).to_be_attached()

        page.goto(summaries)
        page.get_by_role("link", name="it's wide:narrow", exact=True).click()
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("report.html").click()
        expect(page.frame_locator("iframe").get_by_role("heading", name="Blobs")).to_be_visible()


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="Windows cannot signal one process")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_stopping_leaves_no_server_and_no_traceback(run, store, name):
    run(METHODS, splits=1)
    with ui(store) as (process, (link, _)):
        assert urlsplit(link).hostname == HOST and healthy(link)
        assert not psutil.Process(process.pid).children()
        process.send_signal(getattr(signal, name))
        _, errors = process.communicate(timeout=60)
    assert errors.splitlines()[-1] == "Press Ctrl-C to stop."
    assert process.returncode == (0 if name == "SIGINT" else -signal.SIGTERM)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((HOST, urlsplit(link).port))


@pytest.fixture
def server(store, tmp_path):
    """The address of a real `mlflow server`."""
    with listen(0) as free:
        port = free.getsockname()[1]
    arguments = [sys.executable, "-m", "mlflow", "server", "--workers", "1", "--host", HOST]
    arguments += ["--port", str(port), "--backend-store-uri", Store(store).uri]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with started(arguments, cwd=tmp_path, env=environment) as process:
        address, deadline = f"http://{HOST}:{port}", time.monotonic() + 300
        while True:
            assert process.poll() is None and time.monotonic() < deadline
            with suppress(OSError):
                healthy(address)
                break
            time.sleep(0.5)
        yield address


@pytest.mark.slow
def test_a_remote_server_runs_resumes_reports_and_links(run, server, events):
    place = {"store": server, "experiment": "it's remote"}
    frame = run(METHODS, **place)
    assert len(events.take()) == 4
    assert run(METHODS, splits=3, **place).run_id[:4].equals(frame.run_id)
    assert len(events.take()) == 2

    flags = ["--store", server, "--experiment", place["experiment"]]
    assert "The 6 stored fits" in invoke("report", *flags, "--metric", "macro_f1").stdout
    opened = Store(server, place["experiment"])
    for _ in range(2):
        links = re.findall(r"http\S+", invoke("ui", *flags).stdout)
        runs = f"{server}/#/experiments/{opened.experiment_id}/runs"
        assert [link.partition("?")[0] for link in links] == [runs, runs]
    first, _ = opened.search("tags.`hdabench.kind` = 'summary'")
    assert "a_b &amp; &lt;i&gt;" in opened.read_file(first.info.run_id, "report.html")
