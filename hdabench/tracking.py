"""Opening an MLflow experiment, local or remote, and the files attached to its runs."""

import gc
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from filelock import FileLock

from hdabench.errors import InputError, describe, unknown
from hdabench.output import replace_file

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Experiment, Run

DEFAULT_FOLDER = "hdabench-runs"
DEFAULT_EXPERIMENT = "hdabench"
_PAGE = 5000
_MLFLOW_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
}


def locate(location: str | Path | None) -> Path | str:
    """A store's SQLite file, or else its tracking URI."""
    text = str(location or os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_FOLDER)
    if text.startswith("sqlite:///"):
        return Path(text.removeprefix("sqlite:///")).resolve()
    if text.startswith("file:"):
        raise InputError(f"{text} names MLflow's file store. Give --store a plain folder instead.")
    if "://" in text or text == "databricks":
        return text
    path = Path(text).expanduser().resolve()
    return path if path.suffix == ".db" and not path.is_dir() else path / "mlflow.db"


class Tracking:
    """One experiment of one store. `folder` is None unless the store is an SQLite file."""

    def __init__(
        self, location: str | Path | None = None, experiment: str | None = None, create: bool = True
    ) -> None:
        for variable, value in _MLFLOW_DEFAULTS.items():
            os.environ.setdefault(variable, value)  # MLflow reads some of them on import
        place = locate(location)
        self.experiment = experiment or DEFAULT_EXPERIMENT
        self.folder = place.parent if isinstance(place, Path) else None
        self.uri = f"sqlite:///{place.as_posix()}" if isinstance(place, Path) else place
        self._artifacts: Path | None = None
        with self.access("opened"):
            if isinstance(place, Path):
                self._open_file(place, create)
            else:
                self.client = _connect(self.uri)
                self.experiment_id = self._open_experiment(create, None)

    @contextmanager
    def access(self, action: str) -> Iterator[None]:
        """Turn a failure of the store, such as a full disk, into one line."""
        from mlflow.exceptions import MlflowException
        from sqlalchemy.exc import SQLAlchemyError

        try:
            yield
        except (MlflowException, SQLAlchemyError, sqlite3.Error, OSError) as error:
            place = self.folder or self.uri.rpartition("@")[2]  # without a password
            remedy = "its permissions and free space" if self.folder else "its address and server"
            raise InputError(
                f"The store {place} cannot be {action} ({describe(error)[:200]}). "
                f"Check {remedy}, then repeat the command: finished fits are kept."
            ) from error

    def _open_file(self, database: Path, create: bool) -> None:
        if not create and not database.exists():
            raise InputError(f"There is no store at {database.parent}. Run first, or set --store.")
        database.parent.mkdir(parents=True, exist_ok=True)
        unfinished = database.with_suffix(".creating")
        with FileLock(database.with_suffix(".lock")):
            if unfinished.exists():  # killed while MLflow built its tables
                database.unlink(missing_ok=True)
            if not database.exists():
                unfinished.touch()
            self.client = _connect(self.uri)
            unfinished.unlink(missing_ok=True)
            self.experiment_id = self._open_experiment(create, database)

    def _open_experiment(self, create: bool, database: Path | None) -> str:
        artifacts = database.parent / "artifacts" if database else None
        found = self.client.get_experiment_by_name(self.experiment)
        if found is None and create:
            found = self._create_experiment(artifacts)
        if found is None:
            names = [experiment.name for experiment in self.client.search_experiments()]
            raise unknown("experiment", self.experiment, names)
        if found.lifecycle_stage != "active":
            raise InputError(
                f"The experiment {self.experiment!r} was deleted, which blocks its name. Choose "
                "another with --experiment, or restore it with `mlflow experiments restore`."
            )
        if database and artifacts and found.tags.get("hdabench.artifacts") == "beside":
            self._artifacts = artifacts
            if found.artifact_location != artifacts.as_uri():
                _relocate(database, found.artifact_location, artifacts.as_uri())
        return found.experiment_id

    def _create_experiment(self, artifacts: Path | None) -> "Experiment | None":
        from mlflow.exceptions import MlflowException

        tags = {"mlflow.experimentKind": "custom_model_development"}
        if artifacts:
            tags["hdabench.artifacts"] = "beside"
        location = artifacts.as_uri() if artifacts else None
        try:
            self.client.create_experiment(self.experiment, location, tags)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # another command was quicker
                raise
        return self.client.get_experiment_by_name(self.experiment)

    def search(self, condition: str) -> Iterator["Run"]:
        """Every run that matches. Conditions hold hashes and fixed words, never users' text."""
        token = None
        while True:
            with self.access("read"), _collector_paused():
                page = self.client.search_runs(
                    [self.experiment_id], condition, max_results=_PAGE, page_token=token
                )
            yield from page
            if not (token := page.token):
                return

    def write_file(self, run_id: str, name: str, text: str) -> None:
        """Attach a file to a run, or replace it whole."""
        if self._artifacts is None:
            self.client.log_text(run_id, text, name)
            return
        folder = self._artifacts / run_id / "artifacts"
        folder.mkdir(parents=True, exist_ok=True)
        replace_file(folder / name, text.encode())

    def read_file(self, run_id: str, name: str) -> str:
        with self.access("read"):
            if self._artifacts is not None:
                return (self._artifacts / run_id / "artifacts" / name).read_text(encoding="utf-8")
            with TemporaryDirectory() as folder:
                path = self.client.download_artifacts(run_id, name, folder)
                return Path(path).read_text(encoding="utf-8")


@contextmanager
def _collector_paused() -> Iterator[None]:
    """MLflow's objects for a page of runs set off full collections, doubling a search's time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _connect(uri: str) -> "MlflowClient":
    from mlflow import MlflowClient

    return MlflowClient(uri)


def _relocate(database: Path, old: str, new: str) -> None:
    """Follow a store that was moved or copied. MLflow keeps absolute paths and cannot do this."""
    with closing(sqlite3.connect(database, timeout=20)) as connection, connection:
        for table, column in [("experiments", "artifact_location"), ("runs", "artifact_uri")]:
            connection.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                {"old": old, "new": new},
            )
