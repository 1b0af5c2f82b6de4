"""Tables of mean ± deviation, with a row per method and a column per task."""

from collections.abc import Sequence

from hdabench.report.blocks import Emphasis, Entry, Table
from hdabench.report.grouping import REAL, Cell, Comparison, Task
from hdabench.report.wording import Scale, marked_name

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


def means_table(comparison: Comparison, scale: Scale) -> Table:
    """Each method's row, followed by one for each control that it ran under."""
    tasks, rows = comparison.tasks, []
    for method, example in comparison.methods.items():
        controls = [c for c in comparison.controls if any(t.cell(method, c) for t in tasks)]
        for source in (REAL, *controls):
            name = marked_name(example) if source == REAL else f"  {source} source"
            entries = [mean_entry(task, task.cell(method, source), scale) for task in tasks]
            rows.append([Entry(name), *entries])
    return Table([["method"], *task_headers(tasks)], rows)


def mark_notes(comparison: Comparison) -> list[str]:
    """What the marks of `marked_name` and `mean_entry` mean, for those that occur."""
    cells = [(task, cell) for task in comparison.tasks for cell in task.cells.values() if cell.ok]
    notes = []
    if any(result.fidelity == "reconstructed" for result in comparison.methods.values()):
        notes.append("† Reconstructed: written without a full description by its authors.")
    if comparison.setting.tune == "oracle":
        notes.append("‡ Oracle: parameters chosen on the test labels.")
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
    return notes
