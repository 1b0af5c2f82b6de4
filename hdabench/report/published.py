"""Figures from the literature, shown beside ours where the task and the counts are the same."""

import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files

from hdabench.report.blocks import Block, Entry, Heading, Paragraph, Table
from hdabench.report.grouping import Comparison, Task
from hdabench.report.means import task_headers
from hdabench.report.wording import Scale, marked_name


@dataclass(frozen=True)
class PublishedTable:
    citation: str
    note: str
    datasets: list[str]
    source_labels: int
    target_labels: int
    methods: list[str]
    accuracy: dict[str, list[float]]
    pairs: int | None = None
    source_labels_on: dict[str, int] = field(default_factory=dict)
    """The tasks that have another count."""
    ours: dict[str, str] = field(default_factory=dict)
    """Our name for a method, unless it is the published one in lower case."""

    def covers(self, task: Task) -> bool:
        protocol = task.protocol
        return (
            task.dataset in self.datasets
            and task.name in self.accuracy
            and protocol.source_labels == self.source_labels_on.get(task.name, self.source_labels)
            and protocol.target_labels == self.target_labels
            and self.pairs in (None, protocol.pairs)
        )


@cache
def published_tables() -> list[PublishedTable]:
    text = files("hdabench.report").joinpath("published.toml").read_text(encoding="utf-8")
    return [PublishedTable(**table) for table in tomllib.loads(text)["table"]]


def published_blocks(comparison: Comparison, scale: Scale, level: int) -> Iterator[Block]:
    if scale.metric != "accuracy" or comparison.setting.sweep:
        return
    found = [
        (dataset, table, covered)
        for dataset, part in comparison.datasets.items()
        for table in published_tables()
        if (covered := list(filter(table.covers, part.tasks)))
    ]
    if found:
        yield Heading("Published figures", level)
        yield Paragraph(
            "Accuracy (%) as others printed it for the same task and label counts, with ours in "
            "brackets. Their splits, preprocessing and tuning may differ, so these figures enter "
            "no test or rank."
        )
    for dataset, table, tasks in found:
        yield Paragraph(f"{dataset}: {table.citation}. {table.note}")
        yield _beside_ours(table, tasks, scale)


def _beside_ours(table: PublishedTable, tasks: Sequence[Task], scale: Scale) -> Table:
    def entry(task: Task, row: int) -> Entry:
        method, detail = table.ours.get(table.methods[row], table.methods[row].lower()), ""
        if method in task.comparable:
            marks = marked_name(task.real[method].first).removeprefix(method)
            detail = f"(ours {scale.number(task.comparable[method])}{marks})"
        return Entry(str(table.accuracy[task.name][row]), detail)

    rows = [
        [Entry(name), *(entry(task, row) for task in tasks)]
        for row, name in enumerate(table.methods)
    ]
    return Table([["published"], *task_headers(tasks)], rows)
