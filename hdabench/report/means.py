"""Tables of mean ± deviation, with a row per method and a column per task."""

from collections.abc import Mapping, Sequence

from hdabench.report.blocks import Emphasis, Entry, Table
from hdabench.report.grouping import REAL, Cell, Comparison, Task
from hdabench.report.wording import Scale, mark_notes, marked_name, overlap_notes, trouble

ABSENT = Entry("-")
LONGEST_HEADER_LINE = 16


def task_headers(tasks: Sequence[Task]) -> list[list[str]]:
    """The tasks' names; long ones are broken after the colon if several stand side by side."""
    if len(tasks) < 3 or all(len(task.name) <= LONGEST_HEADER_LINE for task in tasks):
        return [[task.name] for task in tasks]
    halves = (task.name.partition(":") for task in tasks)
    return [[source + colon, target] for source, colon, target in halves]


def mean_entry(
    task: Task, cell: Cell | None, scale: Scale, emphasis: Emphasis | None = None
) -> Entry:
    if cell is None:
        return ABSENT
    if not cell.ok:
        failed = any(result.status == "failed" for result in cell.results)
        return Entry("failed" if failed else "skipped")
    details = [] if cell.deviation is None else [f"± {scale.number(cell.deviation)}"]
    if not cell.whole:
        details.append(f"({len(cell.ok)}/{cell.planned})")
    elif cell.planned != task.splits:
        details.append(f"(n={cell.planned})")
    return Entry(scale.number(cell.mean), " ".join(details), emphasis)


def means_table(
    comparison: Comparison,
    tasks: Sequence[Task],
    scale: Scale,
    *,
    controls: Sequence[str] = (),
    emphases: Mapping[tuple[Task, str], Emphasis] | None = None,
) -> Table:
    """Each method's row, followed by one for each of `controls` that it ran under."""
    rows = []
    for method, example in comparison.methods.items():
        present = [s for s in (REAL, *controls) if any(task.cell(method, s) for task in tasks)]
        for source in dict.fromkeys([REAL, *present]) if present else ():
            name = marked_name(example) if source == REAL else f"  {source} source"
            marks = emphases if emphases and source == REAL else {}
            entries = [
                mean_entry(task, task.cell(method, source), scale, marks.get((task, method)))
                for task in tasks
            ]
            rows.append([Entry(name), *entries])
    legend: dict[Emphasis, str] = {
        "strong": "best",
        "tied": "not significantly worse than the best",
    }
    return Table([["method"], *task_headers(tasks)], rows, legend)


def table_notes(comparison: Comparison) -> list[str]:
    """What the marks in a comparison's tables mean, and what went wrong."""
    cells = [(task, cell) for task in comparison.tasks for cell in task.cells.values() if cell.ok]
    notes = mark_notes(comparison.methods.values())
    if any(not cell.whole for _, cell in cells):
        notes.append(
            "(k/n): only k of n splits have a result, so the figure may flatter. "
            "It is not tested, ranked or averaged over tasks."
        )
    if any(cell.whole and cell.planned != task.splits for task, cell in cells):
        notes.append(
            "(n=k): run on k splits, unlike the task's other methods. "
            "Gains and ranks use shared splits only."
        )
    return notes + overlap_notes(comparison) + trouble(comparison)
