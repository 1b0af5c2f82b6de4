"""A report as CSV: a row per task, method and source, unrounded, with scores as fractions."""

from collections.abc import Iterator, Sequence
from typing import Any

from hdabench.output import csv_text
from hdabench.report.analysis import BASELINE, Analysis, DatasetAnalysis, median_seconds
from hdabench.report.grouping import CONTROLS, REAL, Cell, Task
from hdabench.report.inference import Gain


def to_csv(analyses: Sequence[Analysis]) -> str:
    rows = [row for analysis in analyses for row in _rows(analysis)]
    return csv_text([rows[0].keys(), *(row.values() for row in rows)])


def measurements(dataset: DatasetAnalysis, task: Task, cell: Cell) -> dict[str, float | None]:
    """Every number that is known of a cell, by name."""
    method, real = cell.first.method, cell.first.source == REAL
    statuses = [result.status for result in cell.results]
    numbers: dict[str, float | None] = {
        "mean": cell.mean if cell.ok else None,
        "std": cell.deviation,
        **{f"splits_{status}": statuses.count(status) for status in ("ok", "failed", "skipped")},
        "splits_missing": cell.planned - len(statuses),
        "fit_seconds": median_seconds(method, [task]) if real else None,
    }
    for reference in (BASELINE, *CONTROLS):
        gain = dataset.task_gains.get((task, reference), {}).get(method) if real else None
        names = (f"gain_over_{reference}{suffix}" for suffix in ("", "_low", "_high", "_p"))
        numbers |= zip(names, _gain_numbers(gain), strict=True)
    return numbers


def _gain_numbers(gain: Gain | None) -> list[float | None]:
    if gain is None:
        return [None] * 4
    if gain.margin is None:
        return [gain.mean, None, None, gain.p]
    return [gain.mean, gain.mean - gain.margin, gain.mean + gain.margin, gain.p]


def _rows(analysis: Analysis) -> Iterator[dict[str, Any]]:
    ranks = analysis.ranking.mean_ranks if analysis.ranking else {}
    for dataset, task in ((d, task) for d in analysis.datasets for task in d.comparison.tasks):
        for (method, source), cell in task.cells.items():
            yield {
                "dataset": task.dataset,
                "task": task.name,
                "method": method,
                "source": source,
                "metric": analysis.scored.scale.metric,
                **measurements(dataset, task, cell),
                "baseline": analysis.baseline,
                "standing": dataset.emphases.get((task, method)) if source == REAL else None,
                "mean_rank": ranks.get(method) if source == REAL else None,
                **vars(task.protocol),
                **{name: getattr(cell.first, name) for name in ("tune", "trials", "fidelity")},
            }
