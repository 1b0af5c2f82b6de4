"""The contents of a report, in reading order and in no particular format."""

from collections.abc import Iterator, Mapping, Sequence

from hdabench.report.analysis import Analysis, DatasetAnalysis
from hdabench.report.blocks import Block, Bullets, Commands, Gallery, Heading, Paragraph, Picture
from hdabench.report.gains import dataset_table, gain_notes, headline_table, task_gains_table
from hdabench.report.grouping import group_by
from hdabench.report.means import mark_notes
from hdabench.report.published import published_blocks
from hdabench.report.verdicts import control_verdicts, ranking_verdict
from hdabench.report.wording import (
    counted,
    describe_protocol,
    describe_setting,
    listed,
    title,
    warnings,
)

TITLE = "hdabench results"
Pictures = Mapping[Analysis | None, Sequence[Picture]]
"""By analysis, or under None if they span several."""


def document(analyses: Sequence[Analysis], pictures: Pictures | None = None) -> list[Block]:
    """The report's blocks. With `pictures` it is the long form, which has each task's gains too."""
    several = len(analyses) > 1
    level = 2 + several
    blocks: list[Block] = [Heading(TITLE, 1)]
    if several:
        blocks.append(
            Paragraph(
                f"There are {len(analyses)} comparisons. They differ in protocol, preprocessing, "
                "selection rule or swept parameter, and are never pooled."
            )
        )
    for analysis in analyses:
        if several:
            blocks.append(Heading(title(analysis.comparison)))
        blocks += _tables(analysis, level)
        if pictures and analysis in pictures:
            blocks += [Heading("Figures", level), Gallery(pictures[analysis])]
            blocks += _gains_by_task(analysis, level)
        blocks += published_blocks(analysis.comparison, analysis.scored.scale, level)
    if pictures and None in pictures:
        blocks += [Heading("Across protocols"), Gallery(pictures[None])]
    return [*blocks, *_provenance(analyses)]


def _tables(analysis: Analysis, level: int) -> Iterator[Block]:
    """The marks are explained once, under the first table."""
    comparison, scale = analysis.comparison, analysis.scored.scale
    methods, tasks = len(comparison.methods), len(comparison.tasks)
    direction = "" if scale.higher_is_better else f" A lower {scale.metric} is better."
    yield Paragraph(
        f"{counted(methods, 'method')} on {counted(tasks, 'task')}. "
        f"{describe_setting(comparison.setting)}{direction}"
    )
    notes = gain_notes(analysis) + mark_notes(comparison)
    if not (analysis.baseline or comparison.setting.sweep):
        notes.append(f"Run {analysis.preferred_baseline} in the same way to see gains over it.")
    if len(analysis.datasets) == 1:
        yield from _dataset(analysis.datasets[0], notes, level)
        yield from map(Paragraph, ranking_verdict(analysis))
        return
    yield Heading("All datasets", level)
    if analysis.baseline:
        yield Paragraph(
            f"A dataset's column is the gain over {analysis.baseline}, averaged over its tasks. "
            "A mean gain weighs the datasets equally, and has no test because each dataset has "
            "its own protocol."
        )
    yield headline_table(analysis)
    if notes:
        yield Bullets(notes)
    yield from map(Paragraph, ranking_verdict(analysis))
    for dataset in analysis.datasets:
        yield from _dataset(dataset, [], level)


def _dataset(dataset: DatasetAnalysis, notes: list[str], level: int) -> Iterator[Block]:
    yield Heading(f"{dataset.name}: {dataset.scored.scale.label}", level)
    protocol = describe_protocol(dataset.comparison.tasks)
    yield Paragraph(f"Mean ± standard deviation over {protocol}")
    yield dataset_table(dataset)
    if notes := notes + warnings(dataset.comparison):
        yield Bullets(notes)
    yield from map(Paragraph, control_verdicts(dataset))


def _gains_by_task(analysis: Analysis, level: int) -> Iterator[Block]:
    for dataset in analysis.datasets:
        for reference, name in dataset.references.items():
            if len(dataset.comparison.tasks) > 1 and (
                table := task_gains_table(dataset, reference)
            ):
                yield Heading(f"{dataset.name}: gain over {name} by task", level)
                yield table


def _provenance(analyses: Sequence[Analysis]) -> Iterator[Block]:
    tasks = (task for analysis in analyses for task in analysis.comparison.tasks)
    results = sorted((r for task in tasks for r in task.results), key=lambda r: r.used_at)
    versions = dict.fromkeys(pair for result in results for pair in result.versions.items())
    yield Heading("To repeat these runs")
    yield Paragraph(f"The {counted(len(results), 'stored fit')} in this report came from:")
    yield Commands(list(dict.fromkeys(result.command for result in results)))
    packages = [
        f"{package} {listed(version for _, version in pairs)}"
        for package, pairs in group_by(versions, lambda pair: pair[0]).items()
    ]
    yield Paragraph(f"Versions: {'; '.join(packages) or 'not recorded'}.")
