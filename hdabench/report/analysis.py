"""What a comparison shows: gains and best methods within each dataset, and ranks across them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median

import numpy as np

from hdabench.report.blocks import Emphasis
from hdabench.report.grouping import Cell, Comparison, Task, comparisons
from hdabench.report.inference import (
    NO_GAIN,
    Differences,
    Gain,
    Ranking,
    holm,
    paired_gain,
    rank_methods,
)
from hdabench.report.scoring import Reader, Scored, score_results
from hdabench.result import Result

BASELINE = "baseline"
"""The reference of a gain is this, or the name of a control."""
DEFAULT_BASELINE = "svm_t"


@dataclass(frozen=True, eq=False)
class DatasetAnalysis:
    """The tests on one dataset's tasks. A positive gain is always an improvement."""

    name: str
    comparison: Comparison
    scored: Scored
    baseline: str | None

    @cached_property
    def references(self) -> dict[str, str]:
        """What gains are measured against, each with its name in tables."""
        methods = self.comparison.methods
        ran = self.baseline in methods and len(methods) > 1
        names = {BASELINE: self.baseline} if self.baseline and ran else {}
        return names | {control: control for control in self.comparison.controls}

    def pair(self, task: Task, method: str, reference: str) -> tuple[Cell, Cell] | None:
        """A method's cell and its reference's, if they have a split in common."""
        cell = task.cell(method)
        if cell is None or (reference == BASELINE and method == self.baseline):
            return None
        if reference == BASELINE:
            other = task.cell(self.baseline or "")
        elif cell.first.uses_source:
            other = task.cell(method, reference)
        else:
            other = cell
        return (cell, other) if other and cell.ok.keys() & other.ok.keys() else None

    def tested(self, method: str, reference: str) -> dict[Task, int]:
        """The tasks on which neither a method nor its reference lost a split, with their splits."""
        pairs = {task: self.pair(task, method, reference) for task in self.comparison.tasks}
        return {
            task: min(cell.planned for cell in pair)
            for task, pair in pairs.items()
            if pair and all(cell.whole for cell in pair)
        }

    @cached_property
    def task_gains(self) -> dict[tuple[Task, str], dict[str, Gain]]:
        """By task and reference, then by method; corrected for the number of methods."""
        return {
            (task, reference): self._family(dict.fromkeys(task.real, [task]), reference)
            for task in self.comparison.tasks
            for reference in self.references
        }

    @cached_property
    def mean_gains(self) -> dict[str, dict[str, Gain]]:
        """By reference, then by method: the mean gain over the method's `tested` tasks."""
        methods = self.comparison.methods
        return {
            reference: self._family({m: [*self.tested(m, reference)] for m in methods}, reference)
            for reference in self.references
        }

    def best(self, task: Task) -> list[str]:
        """The methods that can be compared on a task, best first."""
        return sorted(task.comparable, key=lambda m: -self.scored.scale.sign * task.comparable[m])

    @cached_property
    def emphases(self) -> dict[tuple[Task, str], Emphasis]:
        """Each task's best methods, and those that a test cannot tell from the best."""
        marks: dict[tuple[Task, str], Emphasis] = {}
        for task in (task for task in self.comparison.tasks if len(task.comparable) > 1):
            best, *others = self.best(task)
            marks[task, best] = "best"
            leads = {
                method: paired_gain([self._differences(task.real[best], task.real[method], task)])
                for method in others
            }
            for method, lead in holm(leads).items():
                if lead.mean == 0:
                    marks[task, method] = "best"
                elif lead.p is not None and not lead.significant:
                    marks[task, method] = "tied"
        return marks

    @cached_property
    def standings(self) -> list[str]:
        """The methods that ran everything, best first; then the others, by how much they ran."""
        comparison, sign = self.comparison, self.scored.scale.sign

        def place(method: str) -> tuple[bool, int, float]:
            tasks = len(comparison.completed(method))
            return not comparison.in_full(method), -tasks, -sign * comparison.mean(method)

        methods = list(comparison.methods)
        return methods if comparison.setting.sweep else sorted(methods, key=place)

    def _family(self, tasks: dict[str, list[Task]], reference: str) -> dict[str, Gain]:
        """Gains by method, corrected together. Those that are zero by design are not tests."""
        tests, by_design = {}, {}
        for method, chosen in tasks.items():
            pairs = [pair for task in chosen if (pair := self.pair(task, method, reference))]
            if not pairs:
                continue
            if all(cell is other for cell, other in pairs):
                by_design[method] = NO_GAIN
                continue
            gain = paired_gain([self._differences(*pair) for pair in pairs])
            whole = all(cell.whole for pair in pairs for cell in pair)
            tests[method] = gain if whole else Gain(gain.mean)
        return holm(tests) | by_design

    def _differences(self, cell: Cell, other: Cell, within: Task | None = None) -> Differences:
        """On the splits that two cells share, or on those that the methods of a task all share."""
        splits = range(within.splits) if within else sorted(cell.ok.keys() & other.ok.keys())
        effects, sign, example = self.scored.effects, self.scored.scale.sign, cell.ok[splits[0]]
        return Differences(
            np.array(splits),
            sign * np.array([cell.scores[split] - other.scores[split] for split in splits]),
            sign * np.array([effects[cell.ok[s]] - effects[other.ok[s]] for s in splits]),
            example.n_labeled / example.n_test,
            example.task.partition(":")[2],
        )


@dataclass(frozen=True, eq=False)
class Analysis:
    """One comparison. Each dataset has its own protocol, so only ranks are tested across them."""

    comparison: Comparison
    scored: Scored
    preferred_baseline: str

    @cached_property
    def baseline(self) -> str | None:
        """The preferred baseline if it ran, or else another method that ignores the source."""
        methods = self.comparison.methods
        if self.preferred_baseline in methods:
            return self.preferred_baseline
        target_only = (name for name, r in methods.items() if not (r.uses_source or r.sweep))
        return next(target_only, None)

    @cached_property
    def datasets(self) -> list[DatasetAnalysis]:
        parts = self.comparison.datasets.items()
        return [DatasetAnalysis(name, part, self.scored, self.baseline) for name, part in parts]

    def mean_gain(self, method: str, reference: str) -> float | None:
        """The mean of a method's gains on the datasets that have one. It is not tested."""
        gains = (dataset.mean_gains.get(reference, {}).get(method) for dataset in self.datasets)
        means = [gain.mean for gain in gains if gain]
        return fmean(means) if means else None

    @cached_property
    def common(self) -> tuple[list[str], list[Task]]:
        """The largest block of methods and tasks in which every method ran every task in full."""
        methods, tasks = self.comparison.methods, self.comparison.tasks
        coverages = ([task for task in tasks if method in task.comparable] for method in methods)
        blocks = [
            ([m for m in methods if all(m in task.comparable for task in covered)], covered)
            for covered in coverages
            if covered
        ]
        return max(
            blocks,
            key=lambda block: (len(block[0]) > 1, len(block[0]) * len(block[1]), len(block[1])),
            default=([], []),
        )

    @cached_property
    def ranking(self) -> Ranking | None:
        methods, tasks = self.common
        if len(methods) < 2 or len(tasks) < 2:
            return None
        sign = self.scored.scale.sign
        return rank_methods({m: [sign * task.comparable[m] for task in tasks] for m in methods})


def analyse(
    results: Sequence[Result],
    metric: str = "accuracy",
    baseline: str = DEFAULT_BASELINE,
    reader: Reader | None = None,
) -> list[Analysis]:
    """One analysis for each group of results that may be compared."""
    scored = score_results(results, metric, reader or Reader())
    return [Analysis(group, scored, baseline) for group in comparisons(scored.results, metric)]


def median_seconds(method: str, tasks: Sequence[Task]) -> float | None:
    """The median time of a method's completed fits with the real source."""
    results = (r for task in tasks if method in task.real for r in task.real[method].ok.values())
    seconds = [result.fit_seconds for result in results if result.fit_seconds is not None]
    return median(seconds) if seconds else None
