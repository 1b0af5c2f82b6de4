"""A parameter search as one MLflow run, whose table of trials is also its checkpoint."""

import json
import threading
import time
from collections.abc import Mapping

from hdabench.entrants import plain
from hdabench.result import Result
from hdabench.store import FORMAT, mlflow_key
from hdabench.tracking import Tracking
from hdabench.tuning import Grid, Point

_TABLE = "trials.json"
_CHECKPOINT_SECONDS = 2.0


class Study:
    """The fold accuracies of one search, with those of any earlier attempt unless `fresh`."""

    def __init__(self, store: Tracking, cell: Result, grid: Grid, folds: int, fresh: bool) -> None:
        self._store, self._cell, self._grid, self._folds = store, cell, grid, folds
        self._measure = "oracle_accuracy" if cell.tune == "oracle" else "validation_accuracy"
        self._lock = threading.Lock()
        self._saved_at = time.monotonic()
        self.scores: dict[Point, list[float | None]] = {}
        runs = list(store.search(f"tags.`hdabench.study` = '{cell.key}'"))
        self._run_id = runs[0].info.run_id if runs else None
        if self._run_id and not fresh and store.client.list_artifacts(self._run_id):
            for row in json.loads(store.read_file(self._run_id, _TABLE))["data"]:
                self.scores[tuple(json.loads(row[0]))] = row[-folds:]

    def record(self, point: Point, fold: int, accuracy: float | None) -> None:
        with self._lock:
            self.scores.setdefault(point, [None] * self._folds)[fold] = accuracy
            if time.monotonic() - self._saved_at > _CHECKPOINT_SECONDS:
                self._save()

    def close(self, means: Mapping[Point, float] | None) -> None:
        """Save the table and, unless the search was interrupted (`means` is None), end the run."""
        from mlflow.entities import RunTag

        with self._lock:
            run_id = self._save()
        if means is None:
            return
        client = self._store.client
        with self._store.access("written"):
            if means:
                best = self._grid.best(means)
                chosen = self._grid.params(best).items()
                tags = [RunTag(f"chosen.{mlflow_key(name)}", str(value)) for name, value in chosen]
                client.log_batch(run_id, tags=tags, synchronous=True)
                client.log_metric(run_id, self._measure, means[best], synchronous=True)
            client.set_terminated(run_id, "FINISHED" if means else "FAILED")

    def _save(self) -> str:
        folds = [f"fold {fold}" for fold in range(self._folds)]
        columns = ["point", *self._grid.values, self._measure, *folds]
        rows = [
            [str(list(point)), *plain(self._grid.params(point)).values(), _mean(scores), *scores]
            for point, scores in self.scores.items()
        ]
        with self._store.access("written"):
            self._run_id = self._run_id or self._create_run()
            self._store.write_file(
                self._run_id, _TABLE, json.dumps({"columns": columns, "data": rows})
            )
        self._saved_at = time.monotonic()
        return self._run_id

    def _create_run(self) -> str:
        from mlflow.entities import Param

        cell, client = self._cell, self._store.client
        tags = {
            "hdabench.kind": "study",
            "hdabench.format": str(FORMAT),
            "hdabench.study": cell.key,
            "mlflow.loggedArtifacts": json.dumps([{"path": _TABLE, "type": "table"}]),
        }
        name = f"tuning ({cell.tune}) of {cell.method} on {cell.task} #{cell.split}"
        run_id = client.create_run(self._store.experiment_id, tags=tags, run_name=name).info.run_id
        names = ["dataset", "task", "method", "source", "tune", "trials"]
        params = [Param(name, str(getattr(cell, name))) for name in names]
        client.log_batch(run_id, params=params, synchronous=True)
        return run_id


def _mean(scores: list[float | None]) -> float | None:
    """None for a trial that was pruned, failed or is unfinished."""
    known = [score for score in scores if score is not None]
    return sum(known) / len(known) if len(known) == len(scores) else None
