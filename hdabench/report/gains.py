"""Tables of gains: across datasets, within one, and task by task."""

from collections.abc import Mapping

from hdabench.report.analysis import BASELINE, Analysis, DatasetAnalysis, median_seconds
from hdabench.report.blocks import Column, Entry, Table
from hdabench.report.grouping import Comparison, Task
from hdabench.report.inference import Gain
from hdabench.report.means import ABSENT, mean_entry, task_headers
from hdabench.report.scoring import SECONDS
from hdabench.report.wording import Scale, listed, marked_name, significant_figures

PARTIAL = "§"
SIGNIFICANT = "*"
ENOUGH_SPLITS = 5


def headline_table(analysis: Analysis) -> Table:
    """Each method's gain on every dataset, and the untested mean of these."""
    comparison, datasets = analysis.comparison, analysis.datasets
    ranks = analysis.ranking.mean_ranks if analysis.ranking else {}

    def place(method: str) -> tuple[bool, bool, float, float]:
        gain = analysis.mean_gain(method, BASELINE) or 0
        ran = bool(comparison.completed(method))
        return not comparison.in_full(method), not ran, -gain, ranks.get(method, len(ranks))

    def brief(mean: float | None, marks: str) -> Entry:
        return ABSENT if mean is None else Entry(analysis.scored.scale.signed(mean), marks)

    def overall(method: str, reference: str) -> Entry:
        partial = any(gain_shortfall(dataset, method, reference) for dataset in datasets)
        return brief(analysis.mean_gain(method, reference), PARTIAL * partial)

    def within(dataset: DatasetAnalysis, method: str) -> Entry:
        if not (gain := dataset.mean_gains[BASELINE].get(method)):
            return ABSENT
        partial = bool(gain_shortfall(dataset, method, BASELINE))
        return brief(gain.mean, SIGNIFICANT * gain.significant + PARTIAL * partial)

    methods = sorted(comparison.methods, key=place)
    references = {key: name for dataset in datasets for key, name in dataset.references.items()}
    lead: list[Column] = [
        (["tasks"], [_coverage(comparison, m) for m in methods]),
        *(
            (["mean gain", f"over {name}"], [overall(m, reference) for m in methods])
            for reference, name in references.items()
        ),
    ]
    if ranks:
        entries = [Entry(f"{ranks[m]:.1f}") if m in ranks else ABSENT for m in methods]
        lead.append((["mean", "rank"], entries))
    lead += _seconds(comparison, methods, analysis.scored.scale)
    by_dataset = [
        ([dataset.name], [within(dataset, m) for m in methods])
        for dataset in datasets
        if BASELINE in dataset.references
    ]
    return Table.of([_names(comparison, methods), *lead, *by_dataset], len(lead))


def dataset_table(dataset: DatasetAnalysis) -> Table:
    """Each method's mean score, gains and time, and then its score on each task."""
    comparison, scale, methods = dataset.comparison, dataset.scored.scale, dataset.standings

    def score(task: Task, method: str) -> Entry:
        return mean_entry(task, task.cell(method), scale, dataset.emphases.get((task, method)))

    def mean(method: str) -> Entry:
        completed = comparison.completed(method)
        remark = _shortfall(comparison, completed)
        if len(completed) < len(comparison.tasks):
            return Entry(ABSENT.text, remark)
        return Entry(scale.number(comparison.mean(method)), remark)

    def gain(method: str, reference: str) -> Entry:
        found = dataset.mean_gains[reference].get(method)
        remark = gain_shortfall(dataset, method, reference)
        said = remark == _shortfall(comparison, comparison.completed(method))
        return _gain_entry(found, scale, "" if said else remark)

    by_task: list[Column] = [
        (header, [score(task, m) for m in methods])
        for task, header in zip(comparison.tasks, task_headers(comparison.tasks), strict=True)
    ]
    lead: list[Column] = [
        (["mean"], [mean(m) for m in methods]) if len(by_task) > 1 else by_task.pop(),
        *(
            (["gain over", name], [gain(m, reference) for m in methods])
            for reference, name in dataset.references.items()
        ),
        *_seconds(comparison, methods, scale),
    ]
    return Table.of([_names(comparison, methods), *lead, *by_task], len(lead))


def task_gains_table(dataset: DatasetAnalysis, reference: str) -> Table | None:
    """Gains by method and task. Methods whose gain is zero by design are left out."""
    comparison, tasks = dataset.comparison, dataset.comparison.tasks
    rows = [
        [Entry(marked_name(example)), *(_task_entry(dataset, t, method, reference) for t in tasks)]
        for method in dataset.standings
        if ((example := comparison.methods[method]).uses_source or reference == BASELINE)
        and any(method in dataset.task_gains[task, reference] for task in tasks)
    ]
    return Table([["method"], *task_headers(tasks)], rows) if rows else None


def gain_notes(analysis: Analysis) -> list[str]:
    """What the marks of these tables mean."""
    comparison, notes = analysis.comparison, []
    if any(dataset.references for dataset in analysis.datasets):
        notes += [
            f"Gains are in {analysis.scored.scale.gain_unit}, paired by split; positive is better. "
            "Brackets hold 95% intervals that allow for overlapping splits.",
            f"{SIGNIFICANT} Significant at 5% after Holm's correction over methods. Intervals "
            "are not corrected.",
        ]
    target_only = [name for name, result in comparison.methods.items() if not result.uses_source]
    if comparison.controls and target_only:
        notes.append(
            f"The source is never read by {listed(target_only)}, so the gain over a control is 0."
        )
    if (fewest := min(task.splits for task in comparison.tasks)) < 2:
        notes.append("One split gives no interval and no test. Run more, with --splits.")
    elif fewest < ENOUGH_SPLITS:
        notes.append(f"With {fewest} splits, tests miss even large gaps. Run more, with --splits.")
    fewer_controls = len(analysis.datasets) > 1 and any(
        gain_shortfall(dataset, method, control)
        for dataset in analysis.datasets
        for method in comparison.methods
        for control in comparison.controls
    )
    if fewer_controls or not all(map(comparison.in_full, comparison.methods)):
        notes.append(
            f"{PARTIAL} Partial: on fewer tasks or splits than the others. Such gains and times "
            "cover only what ran, so do not compare them with other rows."
        )
    return notes


def _names(comparison: Comparison, methods: list[str]) -> Column:
    marks = (PARTIAL * (not comparison.in_full(method)) for method in methods)
    names = (marked_name(comparison.methods[method]) for method in methods)
    return ["method"], [Entry(name + mark) for name, mark in zip(names, marks, strict=True)]


def _seconds(comparison: Comparison, methods: list[str], scale: Scale) -> list[Column]:
    medians = (median_seconds(method, comparison.tasks) for method in methods)
    entries = [ABSENT if s is None else Entry(significant_figures(s, 2)) for s in medians]
    return [] if scale.metric == SECONDS else [(["median", "seconds"], entries)]


def _fewer_splits(covered: Mapping[Task, int]) -> str:
    fewer = [splits for task, splits in covered.items() if splits < task.splits]
    return f"n={min(fewer)}" if fewer else ""


def _coverage(comparison: Comparison, method: str) -> Entry:
    completed = comparison.completed(method)
    splits = _fewer_splits(completed)
    return Entry(f"{len(completed)}/{len(comparison.tasks)}", splits and f"({splits})")


def _shortfall(comparison: Comparison, covered: Mapping[Task, int]) -> str:
    """How far `covered`, the splits by task, falls short of a comparison: "(3/9 tasks, n=2)"."""
    every = len(comparison.tasks)
    tasks = f"{len(covered)}/{every} tasks" if len(covered) < every else ""
    text = ", ".join(filter(None, [tasks, _fewer_splits(covered)]))
    return text and f"({text})"


def gain_shortfall(dataset: DatasetAnalysis, method: str, reference: str) -> str:
    """What a method's mean gain leaves out, if anything."""
    example = dataset.comparison.methods.get(method)
    if example and not example.uses_source and reference != BASELINE:
        return ""
    return _shortfall(dataset.comparison, dataset.tested(method, reference))


def _task_entry(dataset: DatasetAnalysis, task: Task, method: str, reference: str) -> Entry:
    pair = dataset.pair(task, method, reference)
    if pair is None:
        return ABSENT
    cell, other = pair
    shared = len(cell.ok.keys() & other.ok.keys())
    if cell.whole and other.whole:
        remark = "" if shared == task.splits else f"(n={shared})"
    else:
        remark = f"({shared}/{max(cell.planned, other.planned)})"
    return _gain_entry(dataset.task_gains[task, reference][method], dataset.scored.scale, remark)


def _gain_entry(gain: Gain | None, scale: Scale, remark: str) -> Entry:
    if gain is None:
        return ABSENT
    interval = ""
    if gain.margin:
        low, high = (scale.signed(gain.mean + side * gain.margin) for side in (-1, 1))
        interval = f"[{low}, {high}]"
    detail = f"{interval}{SIGNIFICANT * gain.significant} {remark}"
    return Entry(scale.signed(gain.mean), detail.strip())
