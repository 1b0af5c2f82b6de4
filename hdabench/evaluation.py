"""From a cell to its result: tuning, the fit and its scores. Only this module reads test labels."""

import threading
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hdabench.engines.job import Engine, Job, Outcome
from hdabench.entrants import plain
from hdabench.errors import describe
from hdabench.metric import Metric
from hdabench.plan import Cell
from hdabench.result import Predictions, Result
from hdabench.study import Study
from hdabench.tracking import Tracking
from hdabench.tuning import Grid, Point, search_grid, search_tpe, validation_folds

Choice = dict[str, Any] | Outcome
"""The chosen parameters or, if no candidate gave an answer, why not."""


@dataclass
class Evaluator:
    """Its methods block, and are called from several threads."""

    engine: Engine
    store: Tracking
    metrics: Mapping[str, Metric]
    force: bool
    on_trials: Callable[[str, int, int], None]
    _preprocessing: threading.Lock = field(default_factory=threading.Lock)

    def result(self, cell: Cell, choice: Choice) -> Result:
        job = self._job(cell)
        if isinstance(choice, Outcome):
            params, outcome = job.params, choice
        else:
            params = {**job.params, **choice}
            outcome = self._run(cell, replace(job, params=params))
        result = replace(
            cell.blank,
            params=plain({**cell.entrant.params, **params}),
            status=outcome.status,
            reason=outcome.reason,
            traceback=outcome.traceback,
            fit_seconds=outcome.seconds,
            objective=outcome.objective,
        )
        if outcome.codes is None:
            return result
        rows, names = job.sample.split.test, cell.task.classes.astype(str)
        predictions = Predictions(rows, names[cell.task.target.codes[rows]], names[outcome.codes])
        return replace(result, predictions=predictions, metrics=self._scores(predictions))

    def choose(self, cell: Cell, threads: int) -> Choice:
        """Search the method's grid on this cell, by its rule."""
        blank, grid = cell.blank, Grid(cell.entrant.grid, cell.entrant.params)
        job = self._job(cell)
        split, codes = job.sample.split, cell.task.target.codes
        held_out: tuple[np.ndarray, ...]
        if blank.tune == "oracle":
            held_out, answers = (split.labeled[:0],), [codes[split.test]]
        else:
            held_out = validation_folds(codes[split.labeled])
            answers = [codes[split.labeled[rows]] for rows in held_out]
        study = Study(self.store, blank, grid, len(answers), fresh=self.force)
        budget = min(blank.trials or grid.size, grid.size)
        name = f"{blank.method} on {blank.task} #{blank.split} ({blank.source})"
        refusals: dict[Point, Outcome] = {}

        def score(point: Point, fold: int) -> float | None:
            if point in study.scores and study.scores[point][fold] is not None:
                return study.scores[point][fold]
            params = {**job.params, **grid.params(point)}
            trial = replace(job, params=params, search=blank.key, held_out=held_out, fold=fold)
            outcome, answer, accuracy = self._run(cell, trial), answers[fold], None
            if outcome.codes is None:
                refusals[point] = outcome
            else:
                accuracy = float(np.mean(outcome.codes[: len(answer)] == answer))
            study.record(point, fold, accuracy)
            self.on_trials(name, len(study.scores) - 1, budget)
            return accuracy

        means = None
        try:
            if budget == grid.size:
                means = search_grid(grid, score, len(answers), threads)
            else:
                means = search_tpe(grid, score, len(answers), budget, job.seed)
        finally:
            study.close(means)
        self.on_trials(name, budget, budget)
        return grid.params(grid.best(means)) if means else refusals[grid.default]

    def _job(self, cell: Cell) -> Job:
        task, blank, entrant = cell.task, cell.blank, cell.entrant
        seed, step = task.seed(blank.split, "method"), task.protocol.preprocess
        return Job(
            method=entrant.pickled,
            modules=entrant.code.modules,
            params=entrant.seeded(seed),
            domains=(f"{task.source.hash}-{step}", f"{task.target.hash}-{step}"),
            sample=task.sample(cell.split()),
            source=blank.source,
            source_seed=task.seed(blank.split, blank.source),
            seed=seed,
        )

    def _run(self, cell: Cell, job: Job) -> Outcome:
        with self._preprocessing:
            source, target = cell.task.matrices()
        return self.engine.run(job, source, target)

    def _scores(self, predictions: Predictions) -> dict[str, float]:
        scores = {}
        for name, metric in self.metrics.items():
            try:
                scores[name] = float(
                    metric.score(predictions.y_true.copy(), predictions.y_pred.copy())
                )
            except Exception as error:  # the fit is worth keeping; a report can score it again
                warnings.warn(f"The metric {name} failed: {describe(error)}", stacklevel=1)
        return scores
