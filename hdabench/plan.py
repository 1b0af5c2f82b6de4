"""From an experiment to its cells: task × split × method × source. All input is checked here."""

import os
from dataclasses import dataclass, replace
from importlib.util import find_spec
from inspect import isclass
from itertools import product
from pathlib import Path
from typing import Any

from hdabench.config import Part
from hdabench.controls import CONTROLS
from hdabench.dataset import Dataset, Split
from hdabench.entrants import Entrant, load_entrants, plain
from hdabench.errors import InputError, unknown
from hdabench.fingerprint import digest, module_hash
from hdabench.protocol import LoadedDataset, Task
from hdabench.registry import load_dataset
from hdabench.result import Result
from hdabench.tuning import require_tunable

DEFAULT_DATASET = "digits"


@dataclass(frozen=True, eq=False)
class Cell:
    """One fit to make. `blank` is its result with the outcome still to fill in."""

    task: Task
    entrant: Entrant
    blank: Result
    tuned_on: "Cell | None" = None
    """Under the rule `paper`, the cell on which the parameters are chosen."""

    @property
    def searches(self) -> bool:
        return self.blank.tune != "none" and bool(self.entrant.grid)

    def split(self) -> Split:
        return self.task.split(self.blank.split)


def plan(parts: list[Part]) -> list[Cell]:
    """Every cell of an experiment, once."""
    datasets: dict[str, LoadedDataset] = {}
    cells: dict[str, Cell] = {}
    for part in parts:
        _check_options(part)
        entrants = load_entrants(part)
        dataset = _dataset(part)
        tasks = _tasks(part, datasets.setdefault(dataset.name, dataset))
        for cell in _cells(part, tasks, entrants):
            cells.setdefault(cell.blank.key, cell)
    return list(cells.values())


def require_device(device: str) -> None:
    """Refuse a device that this machine lacks."""
    if device == "cpu":
        return
    if find_spec("torch") is None:
        raise InputError(f"--device {device} needs torch. Run: pip install torch")
    import torch

    try:
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(
            f"The device {device!r} is not available: torch {torch.__version__} finds no such GPU "
            "here. Use --device cpu, or a machine and a torch build that have one."
        ) from None


def _check_options(part: Part) -> None:
    for name in set(part.controls) - CONTROLS.keys():
        raise unknown("control", name, CONTROLS)
    if part.trials and part.tune == "none":
        raise InputError("--trials needs a selection rule. Add --tune paper, split or oracle.")
    if (part.source is None) != (part.target is None):
        raise InputError("Give both --source and --target, or neither.")
    if part.source and part.dataset is not None:
        raise InputError("Give either --dataset, or --source and --target.")


def _dataset(part: Part) -> LoadedDataset:
    if part.source and part.target:
        from hdabench.own_data import FileDataset

        files = FileDataset(part.source, part.target, part.source_label, part.target_label)
        return LoadedDataset(files, f"{_short(part.source)} to {_short(part.target)}")
    given = DEFAULT_DATASET if part.dataset is None else part.dataset
    if isinstance(given, str):
        return LoadedDataset(load_dataset(given), given)
    dataset = given() if isclass(given) else given
    if not isinstance(dataset, Dataset):
        raise InputError(f"dataset cannot be {given!r}. Give a name or an hdabench.Dataset.")
    return LoadedDataset(dataset, type(dataset).__name__)


def _short(file: Path) -> str:
    path = Path(os.path.normpath(file.absolute()))
    return (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix()


def _tasks(part: Part, dataset: LoadedDataset) -> list[Task]:
    names = part.tasks or list(dataset.plugin.tasks)
    if not names:
        raise InputError(f"{dataset.name} has no default tasks. Name some with --tasks.")
    for name in names:
        dataset.domain_names(name)  # a misspelling is found before any file is fetched
    unset: list[Any] = [None]  # the dataset's own count
    return [
        Task(
            dataset,
            name,
            source_labels=source_labels,
            target_labels=target_labels,
            test_rows=part.test_rows,
            pairs=part.pairs,
            preprocess=preprocess,
            seed=part.seed,
        )
        for preprocess, name, source_labels, target_labels in product(
            part.preprocess, names, part.source_labels or unset, part.target_labels or unset
        )
    ]


def _cells(part: Part, tasks: list[Task], entrants: list[Entrant]) -> list[Cell]:
    cells = []
    first: dict[tuple[Entrant, str, str], Cell] = {}
    controls_code = module_hash("hdabench.controls")
    for task in tasks:
        blanks = {entrant: _blank(part, task, tasks, entrant) for entrant in entrants}
        for index in range(part.splits):
            split = task.split(index)
            rows = digest(split.source, split.labeled, split.test, split.pairs)
            overlap = task.overlap(split)
            for entrant, source in product(entrants, ["real", *part.controls]):
                if source != "real" and not entrant.method.uses_source:
                    continue
                blank = blanks[entrant]
                control = None if source == "real" else (source, controls_code)
                blank = replace(
                    blank,
                    split=index,
                    source=source,
                    n_labeled=len(split.labeled),
                    n_test=len(split.test),
                    overlap=overlap,
                    key=digest(blank.key, index, rows, control),
                )
                cell = Cell(task, entrant, blank)
                if part.tune == "paper" and cell.searches:
                    tuned_on = first.setdefault((entrant, source, task.protocol.preprocess), cell)
                    cell = replace(cell, tuned_on=tuned_on)
                cells.append(cell)
    return cells


def _blank(part: Part, task: Task, tasks: list[Task], entrant: Entrant) -> Result:
    """What the results of one method on one task have in common."""
    tuning = None
    if part.tune != "none" and entrant.grid:
        tuned_on = task
        if part.tune == "paper":
            tuned_on = next(t for t in tasks if t.protocol.preprocess == task.protocol.preprocess)
        require_tunable(entrant, tuned_on, part.tune, part.trials)
        tuning = plain(entrant.grid), tuned_on.name, tuned_on.protocol, tuned_on.data_hash
    method_hash = digest(entrant.code.value, "random_state" in entrant.fixed, tuning)
    series = task.dataset, task.name, task.protocol, entrant.label, part.tune, part.trials
    return Result(
        dataset=task.dataset,
        task=task.name,
        protocol=task.protocol,
        split=0,
        method=entrant.label,
        plugin=entrant.plugin,
        sweep=entrant.sweep,
        fidelity=entrant.method.fidelity,
        uses_source=entrant.method.uses_source,
        tune=part.tune,
        trials=part.trials,
        planned_splits=part.splits,
        data_hash=task.data_hash,
        method_hash=method_hash,
        key=digest(series, task.data_hash, method_hash),
    )
