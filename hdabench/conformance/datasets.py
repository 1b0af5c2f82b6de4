"""The conformance checks of a dataset. They load the first default task, and no other."""

from collections.abc import Callable

from hdabench.conformance.failure import require
from hdabench.dataset import Dataset
from hdabench.protocol import LoadedDataset, Task


def _loaded(dataset: Dataset) -> LoadedDataset:
    require(dataset.tasks, 'Set `domains`, and `tasks` to a list such as ["source:target"].')
    return LoadedDataset(dataset, type(dataset).__name__)


def task_names(dataset: Dataset) -> None:
    loaded = _loaded(dataset)
    for task in dataset.tasks:
        loaded.domain_names(task)


def splitting(dataset: Dataset) -> None:
    task = Task(_loaded(dataset), dataset.tasks[0])
    task.sample(task.split(0)).problem(*task.matrices())


def determinism(dataset: Dataset) -> None:
    first, second = (Task(_loaded(dataset), dataset.tasks[0]).data_hash for _ in range(2))
    require(first == second, "Loading twice gave different rows. Seed whatever `load` draws.")


CHECKS: dict[str, Callable[[Dataset], None]] = {
    "task names": task_names,
    "splitting": splitting,
    "determinism": determinism,
}
