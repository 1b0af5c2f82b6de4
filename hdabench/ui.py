"""The MLflow UI: links that open on useful columns, and a server for a store that has none.

The format of a saved view and the server's entry points are MLflow's own and undocumented.
tests/report/test_ui.py follows the links in a browser.
"""

import json
import os
import socket
import warnings
from urllib.parse import urlsplit

from hdabench.errors import InputError
from hdabench.tracking import Tracking

HOST = "127.0.0.1"
_COLUMNS = {
    "fit": ["method", "task", "split", "accuracy", "source", "tune", "fit_seconds"],
    "summary": ["method", "task", "accuracy", "gain_over_baseline", "tune", "fit_seconds"],
}
_METRICS = {"accuracy", "gain_over_baseline", "fit_seconds"}
_PIXELS = {"Run Name": 130, "method": 90, "task": 160, "split": 60, "gain_over_baseline": 150}


def listen(port: int) -> socket.socket:
    """A socket on loopback. Port 0 is any free one."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(
            f"Port {port} cannot be opened ({os.strerror(error.errno or 0)}). "
            "Choose another with --port, or a free one with --port 0."
        ) from None


def remote_address(store: Tracking) -> str | None:
    """Where the store's own server shows the UI, without any password."""
    parts = urlsplit(store.uri)
    if parts.scheme not in ("http", "https"):
        return None
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def save_view(store: Tracking, kind: str) -> str:
    """Save the view of one kind of run. Returns its link, relative to the UI's address."""
    groups = {name: "metrics" if name in _METRICS else "params" for name in _COLUMNS[kind]}
    widths = {
        f"{group}.`{name}`": _PIXELS.get(name, 105)
        for name, group in ({"Run Name": "attributes"} | groups).items()
    }
    view = {
        "searchFilter": f"tags.`hdabench.kind` = '{kind}'",
        "selectedColumns": list(widths),
        "columnOrder": list(widths),
        "columnWidths": widths,
        "orderByKey": "metrics.`accuracy`",
        "orderByAsc": False,
    }
    key = f"hdabench-{kind}"
    with store.access("written"):
        store.client.set_experiment_tag(
            store.experiment_id, f"mlflow.sharedViewState.{key}", json.dumps(view)
        )
    query = f"workflowType=machine_learning&viewStateShareKey={key}"
    return f"/#/experiments/{store.experiment_id}/runs?{query}"


def serve(store: Tracking, listener: socket.socket) -> None:
    """Serve the UI until Ctrl-C or termination, in this process, so that none is left behind."""
    os.environ.update(MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false", MLFLOW_ENABLE_AI_GATEWAY="false")
    warnings.filterwarnings("ignore", module="mlflow.server")
    import uvicorn
    from mlflow.server.fastapi_app import app
    from mlflow.server.handlers import initialize_backend_stores

    artifacts = store.client.get_experiment(store.experiment_id).artifact_location
    initialize_backend_stores(store.uri, store.uri, artifacts)
    config = uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([listener])
