"""Sorting results into comparisons, so that unlike runs are never pooled."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from statistics import fmean, stdev
from typing import TypeVar

from hdabench.errors import InputError
from hdabench.registry import load_dataset
from hdabench.result import Protocol, Result

REAL = "real"
CONTROLS = ("noise", "permuted", "shuffled")

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def group_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: defaultdict[Key, list[Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


@dataclass(frozen=True, eq=False)
class Cell:
    """The splits of one method on one task, with the real source or one control."""

    results: Sequence[Result]
    metric: str

    @property
    def first(self) -> Result:
        return self.results[0]

    @cached_property
    def ok(self) -> dict[int, Result]:
        return {result.split: result for result in self.results if result.status == "ok"}

    @cached_property
    def scores(self) -> dict[int, float]:
        return {split: result.metrics[self.metric] for split, result in self.ok.items()}

    @cached_property
    def planned(self) -> int:
        return max(max(result.planned_splits, result.split + 1) for result in self.results)

    @property
    def whole(self) -> bool:
        """Whether no split failed, was skipped or is missing."""
        return len(self.ok) == self.planned

    @property
    def mean(self) -> float:
        return fmean(self.scores.values())

    @cached_property
    def deviation(self) -> float | None:
        return stdev(self.scores.values()) if len(self.scores) > 1 else None


@dataclass(frozen=True, eq=False)
class Task:
    """Everything that ran on the same splits of one task."""

    dataset: str
    name: str
    protocol: Protocol
    cells: dict[tuple[str, str], Cell]
    """By method and source."""

    def cell(self, method: str, source: str = REAL) -> Cell | None:
        return self.cells.get((method, source))

    @cached_property
    def real(self) -> dict[str, Cell]:
        return {method: cell for (method, source), cell in self.cells.items() if source == REAL}

    @property
    def results(self) -> list[Result]:
        return [result for cell in self.cells.values() for result in cell.results]

    @cached_property
    def splits(self) -> int:
        """The number of splits that most methods ran; of two equally common, the larger."""
        cells = [cell for cell in self.real.values() if cell.ok] or self.cells.values()
        counts = Counter(cell.planned for cell in cells)
        return max(counts, key=lambda planned: (counts[planned], planned))

    @cached_property
    def comparable(self) -> dict[str, float]:
        """Means over the same `splits` splits, for the methods that lost none of their own."""
        return {
            method: fmean(cell.scores[split] for split in range(self.splits))
            for method, cell in self.real.items()
            if cell.whole and cell.planned >= self.splits
        }


@dataclass(frozen=True)
class Setting:
    """What the tasks of a comparison share. A count of "default" is each dataset's own."""

    sweep: tuple[str, ...]
    tune: str
    trials: int | None
    preprocess: str
    pairs: int
    seed: int
    source_labels: int | str
    target_labels: int | str
    test_rows: int | str | None


@dataclass(frozen=True, eq=False)
class Comparison:
    """The tasks that may stand in one table and be ranked together."""

    setting: Setting
    tasks: Sequence[Task]

    @cached_property
    def methods(self) -> dict[str, Result]:
        """One result of each method, by name. Those that ignore the source come first."""
        examples = [cell.first for task in self.tasks for cell in task.cells.values()]
        examples.sort(key=lambda r: (r.uses_source, _natural(r.sweep[2] if r.sweep else r.method)))
        return {result.method: result for result in examples}

    @cached_property
    def controls(self) -> list[str]:
        sources = {source for task in self.tasks for _, source in task.cells}
        return [control for control in CONTROLS if control in sources]

    @cached_property
    def datasets(self) -> dict[str, "Comparison"]:
        groups = group_by(self.tasks, lambda task: task.dataset)
        return {name: Comparison(self.setting, tasks) for name, tasks in groups.items()}

    def completed(self, method: str) -> dict[Task, int]:
        """The tasks on which a method lost no split, with the number that it ran."""
        cells = {task: task.cell(method) for task in self.tasks}
        return {task: cell.planned for task, cell in cells.items() if cell and cell.whole}

    def mean(self, method: str) -> float:
        """Over the `completed` tasks; on each task's usual splits, where the method ran them."""
        tasks = self.completed(method)
        return fmean([task.comparable.get(method, task.real[method].mean) for task in tasks] or [0])

    def in_full(self, method: str) -> bool:
        """Whether a method ran every task, on as many splits as the others."""
        return all(method in task.comparable for task in self.tasks)


def comparisons(results: Iterable[Result], metric: str = "accuracy") -> list[Comparison]:
    """The comparisons that `results` make up: the largest first, and sweeps last."""
    tasks: defaultdict[Setting, list[Task]] = defaultdict(list)
    for members in group_by(results, _task_key).values():
        first = members[0]
        groups = group_by(sorted(members, key=lambda r: r.split), lambda r: (r.method, r.source))
        cells = {key: Cell(groups[key], metric) for key in sorted(groups)}
        tasks[_setting(first)].append(Task(first.dataset, first.task, first.protocol, cells))

    def order(setting: Setting) -> tuple:
        size = sum(len(task.real) for task in tasks[setting])
        return setting.sweep, -size, [_natural(value) for value in astuple(setting)]

    return [
        Comparison(setting, sorted(tasks[setting], key=lambda task: (task.dataset, task.name)))
        for setting in sorted(tasks, key=order)
    ]


def _swept(result: Result) -> tuple[str, ...]:
    return tuple(result.sweep[:2]) if result.sweep else ()


def _task_key(result: Result) -> tuple:
    return result.dataset, result.task, result.protocol, result.tune, result.trials, _swept(result)


def _setting(result: Result) -> Setting:
    protocol = result.protocol
    defaults = _default_counts(result.dataset, result.task)

    def count(name: str) -> int | str:
        value = getattr(protocol, name)
        return "default" if name in defaults and value == defaults[name] else value

    return Setting(
        _swept(result),
        result.tune,
        result.trials,
        protocol.preprocess,
        protocol.pairs,
        protocol.seed,
        count("source_labels"),
        count("target_labels"),
        count("test_rows"),
    )


def _default_counts(name: str, task: str) -> dict[str, int | None]:
    """A task's default counts. A user's files and uninstalled datasets have none."""
    try:
        dataset = load_dataset(name)
    except InputError:
        return {}
    source, _, target = task.partition(":")
    source_labels, target_labels = dataset.label_counts(source, target)
    return {
        "source_labels": source_labels,
        "target_labels": target_labels,
        "test_rows": dataset.test_rows,
    }


def _natural(value: object) -> tuple[int, float, str]:
    """Sorts numbers by size, and anything else after them as text."""
    return (0, value, "") if isinstance(value, int | float) else (1, 0, str(value))
