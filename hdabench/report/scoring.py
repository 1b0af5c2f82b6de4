"""Scoring stored predictions, so that any installed metric can be reported without refitting."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hdabench.errors import InputError, describe
from hdabench.metric import Metric
from hdabench.registry import load_metric
from hdabench.report.grouping import REAL
from hdabench.report.inference import BLOCKS, accuracy_effects, block_effects
from hdabench.report.wording import Scale
from hdabench.result import Predictions, Result

SECONDS = "fit_seconds"
"""The time of a fit, which can be reported like a metric."""


@dataclass(frozen=True)
class Reader:
    """Where the bulky parts of a result come from. By default, the result itself."""

    predictions: Callable[[Result], Predictions | None] = lambda result: result.predictions
    objective: Callable[[Result], Sequence[float]] = lambda result: result.objective


@dataclass(frozen=True)
class Scored:
    """Results that all hold the metric, and the `block_effects` of those that have a score."""

    results: list[Result]
    effects: dict[Result, np.ndarray]
    scale: Scale


def score_results(results: Sequence[Result], name: str, reader: Reader) -> Scored:
    """Read each result's predictions once, and keep only a few numbers of them."""
    if name == SECONDS:
        return _timed(results)
    metric = load_metric(name)
    scored, effects = [], {}
    for result in results:
        predictions = reader.predictions(result) if result.status == "ok" else None
        if predictions is not None:
            value, blocks = _score(metric, name, predictions)
            if np.isfinite([value, *blocks]).all():
                result = replace(result, metrics=result.metrics | {name: value})
                effects[result] = blocks
            else:
                result = replace(result, status="failed", reason=f"Its {name} is not a number.")
        scored.append(result)
    percent = all(abs(result.metrics[name]) <= 1 for result in effects)
    return Scored(scored, effects, Scale(name, metric.higher_is_better, percent))


def _timed(results: Sequence[Result]) -> Scored:
    """Controls say nothing about time, and no test row moves it."""
    timed = [replace(r, metrics={SECONDS: r.fit_seconds or 0}) for r in results if r.source == REAL]
    scale = Scale(SECONDS, higher_is_better=False, percent=False)
    return Scored(timed, dict.fromkeys(timed, np.zeros(BLOCKS)), scale)


def _score(metric: Metric, name: str, found: Predictions) -> tuple[float, np.ndarray]:
    def score(kept: np.ndarray | slice) -> float:
        return float(metric.score(found.y_true[kept], found.y_pred[kept]))

    try:
        if name == "accuracy":
            return score(slice(None)), accuracy_effects(found.rows, found.y_true == found.y_pred)
        return score(slice(None)), block_effects(found.rows, score)
    except Exception as error:
        raise InputError(
            f"The metric {name!r} failed ({describe(error)}). Fix it, or choose another --metric."
        ) from error
