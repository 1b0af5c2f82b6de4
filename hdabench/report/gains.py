"""Tables of gains: one row per method overall, and method by task."""

from collections.abc import Sequence

import numpy as np

from hdabench.report.analysis import BASELINE, Analysis, median_seconds
from hdabench.report.blocks import Emphasis, Entry, Table
from hdabench.report.grouping import Task
from hdabench.report.inference import NO_GAIN, Gain
from hdabench.report.means import ABSENT, task_headers
from hdabench.report.wording import Scale, counted, marked_name

LEGEND: dict[Emphasis, str] = {"strong": "significant at 5% after Holm's correction over methods"}


def overall_table(analysis: Analysis) -> Table:
    ranks = analysis.ranking.mean_ranks if analysis.ranking else None
    tasks = analysis.comparison.tasks
    rows = []
    for method in analysis.standings:
        seconds = median_seconds(method, tasks)
        rank = [Entry(f"{ranks[method]:.1f}") if method in ranks else ABSENT] if ranks else []
        rows.append(
            [
                Entry(marked_name(analysis.comparison.methods[method]) + _mark(analysis, method)),
                _coverage(analysis, method),
                *(_overall_entry(analysis, method, r) for r in analysis.references),
                *rank,
                ABSENT if seconds is None else Entry(_three_figures(seconds)),
            ]
        )
    headers = [
        ["method"],
        ["tasks"],
        *(["gain over", name] for name in analysis.references.values()),
        *([["mean", "rank"]] if ranks else []),
        ["median", "seconds"],
    ]
    return Table(headers, rows, LEGEND)


def coverage_notes(analysis: Analysis) -> list[str]:
    if not any(_mark(analysis, method) for method in analysis.comparison.methods):
        return []
    return [
        "§ Partial: not run in full on every task. Its gains and time are over its own tasks and "
        "splits, so do not compare them with other rows."
    ]


def gains_table(analysis: Analysis, tasks: Sequence[Task], reference: str) -> Table | None:
    """Gains by method and task. Methods whose gain is zero by design are left out."""
    rows = [
        [Entry(marked_name(example)), *(_task_entry(analysis, t, method, reference) for t in tasks)]
        for method, example in analysis.comparison.methods.items()
        if (example.uses_source or reference == BASELINE)
        and any(method in analysis.task_gains[task, reference] for task in tasks)
    ]
    return Table([["method"], *task_headers(tasks)], rows, LEGEND) if rows else None


def _mark(analysis: Analysis, method: str) -> str:
    return "" if all(method in task.comparable for task in analysis.comparison.tasks) else "§"


def _coverage(analysis: Analysis, method: str) -> Entry:
    completed = analysis.completed(method)
    fewer = [task.real[method].planned for task in completed if method not in task.comparable]
    detail = f"(n={min(fewer)})" if fewer else ""
    return Entry(f"{len(completed)}/{len(analysis.comparison.tasks)}", detail)


def _overall_entry(analysis: Analysis, method: str, reference: str) -> Entry:
    gain = analysis.overall_gains[reference].get(method)
    tested = len(analysis.tested_tasks(method, reference))
    fewer = tested < len(analysis.completed(method)) and gain is not NO_GAIN
    return _gain_entry(gain, analysis.scale, f"({counted(tested, 'task')})" if fewer else "")


def _task_entry(analysis: Analysis, task: Task, method: str, reference: str) -> Entry:
    pair = analysis.pair(task, method, reference)
    if pair is None:
        return ABSENT
    cell, other = pair
    shared = len(cell.ok.keys() & other.ok.keys())
    if cell.whole and other.whole:
        remark = "" if shared == task.splits else f"(n={shared})"
    else:
        remark = f"({shared}/{max(cell.planned, other.planned)})"
    return _gain_entry(analysis.task_gains[task, reference][method], analysis.scale, remark)


def _gain_entry(gain: Gain | None, scale: Scale, remark: str) -> Entry:
    if gain is None:
        return ABSENT
    interval = ""
    if gain.margin:
        low, high = (scale.signed(gain.mean + side * gain.margin) for side in (-1, 1))
        interval = f"[{low}, {high}]"
    emphasis: Emphasis | None = "strong" if gain.significant else None
    return Entry(scale.signed(gain.mean), f"{interval} {remark}".strip(), emphasis)


def _three_figures(seconds: float) -> str:
    return np.format_float_positional(seconds, 2 if seconds < 10 else 3, fractional=False, trim="-")
