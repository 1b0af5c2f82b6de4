"""Results as MLflow runs.

Format 1. A fit is a run tagged `hdabench.kind=fit`. Its `Result` is JSON, cut to fit the tags
`hdabench.record.0`, `.1` and so on; its parameters and metrics repeat part of that for MLflow's
own views. A run counts only once it has left the RUNNING state, which is the last step of writing.
"""

import json
import re
import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from hdabench.errors import InputError
from hdabench.fingerprint import digest
from hdabench.hooks import hookimpl
from hdabench.result import Predictions, Protocol, Result
from hdabench.tracking import Tracking

if TYPE_CHECKING:
    from mlflow.entities import Run

FORMAT = 1
_TAG_LENGTH = 5000
_PARAM_LENGTH = 500
_ABANDONED_AFTER_MS = 600_000
_NOT_IN_RECORD = {"run_id", "used_at", "predictions", "objective", "traceback"}


class Store(Tracking):
    """The results of one experiment."""

    def write(self, result: Result) -> Result:
        """Store a result as a run. Returns it with its run's id, and without its bulky parts."""
        from mlflow.entities import Metric, Param

        now = _now()
        numbers = dict(result.metrics)
        if result.fit_seconds is not None:
            numbers["fit_seconds"] = result.fit_seconds
        metrics = [Metric(mlflow_key(name), value, now, 0) for name, value in numbers.items()]
        params = [Param(name, value) for name, value in _params(result).items()]
        with self.access("written"):
            run = self.client.create_run(self.experiment_id, now, _tags(result), _name(result))
            run_id = run.info.run_id
            self.client.log_batch(run_id, metrics, params, synchronous=True)
            for name, text in _files(result).items():
                self.write_file(run_id, name, text)
            self.client.set_terminated(
                run_id, "FAILED" if result.status == "failed" else "FINISHED"
            )
        return replace(result, run_id=run_id, used_at=now, predictions=None, objective=())

    def current_results(self) -> list[Result]:
        """One result per cell, leaving out those of superseded data, code and parameters."""
        return _current(_results(self.search("tags.`hdabench.kind` = 'fit'")))

    def resume(self, planned: Sequence[Result]) -> dict[str, Result]:
        """The stored results, by key, that spare a planned fit. They become the current ones."""
        stored = list(_results(self._runs_beside(planned)))
        best = _best_by_key(stored)
        found = [best[cell.key] for cell in planned if cell.key in best]
        resumed = {result.key: result for result in found if result.status != "failed"}
        current = {result.run_id for result in _current(stored)}
        with self.access("written"):
            for result in resumed.values():
                if result.run_id not in current:
                    self.client.set_tag(result.run_id, "hdabench.used_at", _now())
        if len(best) < len(stored):
            self.tidy(planned)
        return resumed

    def tidy(self, planned: Sequence[Result]) -> None:
        """Mark as deleted the runs that a refit replaced, and those that a kill left unfinished."""
        runs = self._runs_beside(planned)
        kept = {result.run_id for result in _best_by_key(_results(runs)).values()}
        with self.access("written"):
            for run in runs:
                being_written = run.info.start_time > _now() - _ABANDONED_AFTER_MS
                if run.info.run_id not in kept and not (_unfinished(run) and being_written):
                    self.client.delete_run(run.info.run_id)

    def predictions(self, result: Result) -> Predictions:
        columns = json.loads(self.read_file(result.run_id, "predictions.json"))
        return Predictions(*(np.array(columns[name]) for name in ("row", "label", "prediction")))

    def objective(self, result: Result) -> tuple[float, ...]:
        """The objective per iteration, if the method reported one."""
        return tuple(json.loads(self.read_file(result.run_id, "predictions.json"))["objective"])

    def _runs_beside(self, planned: Sequence[Result]) -> list["Run"]:
        settings = {digest(setting) for setting in set(map(_setting, planned))}
        conditions = (f"tags.`hdabench.setting` = '{setting}'" for setting in settings)
        return [run for condition in conditions for run in self.search(condition)]


class Recorder:
    """The listener that writes a run's results to its store."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.written: dict[str, Result] = {}

    @hookimpl(tryfirst=True)
    def hdabench_result(self, result: Result) -> None:
        self.written[result.key] = self._store.write(result)

    @hookimpl(tryfirst=True)
    def hdabench_run_end(self) -> None:
        self._store.tidy(list(self.written.values()))


def mlflow_key(name: str) -> str:
    """A name without the characters that MLflow refuses in keys."""
    return re.sub(r"[^\w -]", "_", name)


def _now() -> int:
    return time.time_ns() // 1_000_000


def _setting(result: Result) -> Hashable:
    return result.dataset, result.task, result.protocol


def _series(result: Result) -> Hashable:
    return _setting(result), result.method, result.tune, result.trials


def _latest(results: Iterable[Result], group: Callable[[Result], Hashable]) -> dict[Any, Result]:
    return {group(result): result for result in sorted(results, key=lambda r: r.used_at)}


def _best_by_key(results: Iterable[Result]) -> dict[str, Result]:
    """For each key the newest result, except that a failure never displaces an answer."""
    ranked = sorted(results, key=lambda r: (r.status != "failed", r.used_at, r.run_id))
    return {result.key: result for result in ranked}


def _current(stored: Iterable[Result]) -> list[Result]:
    results = list(_best_by_key(stored).values())
    latest = _latest(results, _setting)
    results = [r for r in results if r.data_hash == latest[_setting(r)].data_hash]
    latest = _latest(results, _series)
    results = [r for r in results if r.method_hash == latest[_series(r)].method_hash]
    return list(_latest(results, lambda r: (_series(r), r.source, r.split)).values())


def _name(result: Result) -> str:
    control = "" if result.source == "real" else f" ({result.source})"
    oracle = " (oracle)" if result.tune == "oracle" else ""
    return f"{result.method}{oracle} {result.task} #{result.split}{control}"


def _params(result: Result) -> dict[str, str]:
    names = ["dataset", "task", "method", "split", "source", "tune", "trials"]
    setting = {name: getattr(result, name) for name in names} | vars(result.protocol)
    values = result.params | {name: value for name, value in setting.items() if value is not None}
    return {mlflow_key(name): str(value)[:_PARAM_LENGTH] for name, value in values.items()}


def _tags(result: Result) -> dict[str, str]:
    names = [field.name for field in fields(result) if field.name not in _NOT_IN_RECORD]
    record = {name: getattr(result, name) for name in names} | {"protocol": vars(result.protocol)}
    text = json.dumps(record)
    pieces = [text[start : start + _TAG_LENGTH] for start in range(0, len(text), _TAG_LENGTH)]
    tags = {f"hdabench.record.{index}": piece for index, piece in enumerate(pieces)}
    if result.reason:
        tags["mlflow.note.content"] = f"{result.status}: {result.reason}"[:_PARAM_LENGTH]
    return tags | {
        "hdabench.kind": "fit",
        "hdabench.format": str(FORMAT),
        "hdabench.setting": digest(_setting(result)),
    }


def _files(result: Result) -> dict[str, str]:
    files = {"traceback.txt": result.traceback} if result.traceback else {}
    if predictions := result.predictions:
        columns = {
            "row": predictions.rows.tolist(),
            "label": predictions.y_true.tolist(),
            "prediction": predictions.y_pred.tolist(),
            "objective": result.objective,
        }
        files["predictions.json"] = json.dumps(columns)
    return files


def _unfinished(run: "Run") -> bool:
    return run.info.status not in ("FINISHED", "FAILED")


def _results(runs: Iterable["Run"]) -> Iterable[Result]:
    return (_read(run) for run in runs if not _unfinished(run))


def _read(run: "Run") -> Result:
    tags = run.data.tags
    if int(tags["hdabench.format"]) > FORMAT:
        raise InputError(f"Run {run.info.run_id} was stored by a newer hdabench. Upgrade this one.")
    count = sum(name.startswith("hdabench.record.") for name in tags)
    record = json.loads("".join(tags[f"hdabench.record.{index}"] for index in range(count)))
    record["protocol"] = Protocol(**record["protocol"])
    record["sweep"] = record["sweep"] and tuple(record["sweep"])
    used_at = int(tags.get("hdabench.used_at", run.info.start_time))
    return Result(**record, run_id=run.info.run_id, used_at=used_at)
