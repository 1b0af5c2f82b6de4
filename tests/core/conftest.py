import shutil

import pytest

import hdabench
from hdabench import runner
from hdabench.engines.local import LocalEngine
from hdabench.store import Store
from tests.support import Blobs, Events


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    Store(folder)
    return folder


@pytest.fixture
def store(empty_store, tmp_path):
    """A fresh store's folder. Copying one is quicker than letting MLflow create it."""
    return shutil.copytree(empty_store, tmp_path / "store")


@pytest.fixture
def events():
    listener = Events()
    hdabench.register(listener)
    yield listener
    hdabench.unregister(listener)


@pytest.fixture(scope="session")
def lasting_engine():
    """One real worker for many runs, which spares each test the worker's imports."""
    engine = LocalEngine(jobs=1, timeout=None)
    close, engine.close, engine.warm_up = engine.close, lambda: None, lambda: None
    yield engine
    close()


@pytest.fixture
def run(store, lasting_engine, monkeypatch):
    """`hdabench.run` on a tiny dataset and a fresh store."""

    def run(methods, *, own_workers=False, **options):
        options = {"dataset": Blobs, "splits": 2, "store": store, "progress": False} | options
        with monkeypatch.context() as patch:
            if not own_workers:
                patch.setattr(runner, "LocalEngine", lambda *_: lasting_engine)
            return hdabench.run(methods, **options)

    return run
