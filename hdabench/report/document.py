"""The contents of a report, in reading order and in no particular format."""

from collections.abc import Iterator, Mapping, Sequence

from hdabench.report.analysis import DEFAULT_BASELINE, Analysis
from hdabench.report.blocks import Block, Bullets, Commands, Gallery, Heading, Paragraph, Picture
from hdabench.report.gains import coverage_notes, gains_table, overall_table
from hdabench.report.grouping import group_by
from hdabench.report.means import means_table, table_notes
from hdabench.report.published import published_blocks
from hdabench.report.verdicts import control_verdicts, ranking_verdict
from hdabench.report.wording import (
    counted,
    describe_protocol,
    describe_setting,
    listed,
    title,
)

TITLE = "hdabench results"


def document(
    analyses: Sequence[Analysis],
    pictures: Mapping[Analysis | None, Sequence[Picture]] | None = None,
) -> list[Block]:
    """The report's blocks. `pictures` are by analysis, or under None if they span several."""
    pictures = pictures or {}
    several = len(analyses) > 1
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
        blocks += _comparison(analysis, pictures.get(analysis, ()), level=2 + several)
    if None in pictures:
        blocks += [Heading("Across protocols"), Gallery(pictures[None])]
    return [*blocks, *_provenance(analyses)]


def _comparison(analysis: Analysis, pictures: Sequence[Picture], level: int) -> Iterator[Block]:
    comparison, scale = analysis.comparison, analysis.scale
    size = (
        f"{counted(len(comparison.methods), 'method')} on {counted(len(comparison.tasks), 'task')}"
    )
    direction = "" if scale.higher_is_better else f" A lower {scale.metric} is better."
    yield Paragraph(f"{size}. {describe_setting(comparison.setting)}{direction}")
    has_overall = bool(analysis.references) or not comparison.setting.sweep
    notes = table_notes(comparison)
    if has_overall:
        yield from _overall(analysis, notes, level)
    for dataset, tasks in comparison.datasets.items():
        yield Heading(f"{dataset}: {scale.label}", level)
        yield Paragraph(f"Mean ± standard deviation over {describe_protocol(tasks)}")
        yield means_table(comparison, tasks, scale, emphases=analysis.emphases)
    if notes and not has_overall:
        yield Bullets(notes)
    if pictures:
        yield Heading("Figures", level)
        yield Gallery(pictures)
    if len(comparison.tasks) > 1:
        yield from _gains_by_task(analysis, level)
    yield from published_blocks(comparison, scale, level)


def _overall(analysis: Analysis, notes: list[str], level: int) -> Iterator[Block]:
    yield Heading("Overall", level)
    if analysis.references:
        yield Paragraph(
            f"Gains are in {analysis.scale.gain_unit}, paired by split and averaged over tasks; "
            "positive is better. Their 95% intervals allow for overlapping splits."
        )
    else:
        yield Paragraph(f"Run {DEFAULT_BASELINE} under the same protocol to see gains over it.")
    yield overall_table(analysis)
    if any(task.splits < 2 for task in analysis.comparison.tasks):
        notes = ["One split gives no interval and no test. Run more, with --splits.", *notes]
    if notes := coverage_notes(analysis) + notes:
        yield Bullets(notes)
    for sentence in filter(None, [*control_verdicts(analysis), ranking_verdict(analysis)]):
        yield Paragraph(sentence)


def _gains_by_task(analysis: Analysis, level: int) -> Iterator[Block]:
    for reference, name in analysis.references.items():
        for dataset, tasks in analysis.comparison.datasets.items():
            if table := gains_table(analysis, tasks, reference):
                yield Heading(f"{dataset}: gain over {name}, with 95% intervals", level)
                yield table


def _provenance(analyses: Sequence[Analysis]) -> Iterator[Block]:
    cells = (cell for a in analyses for task in a.comparison.tasks for cell in task.cells.values())
    results = sorted((r for cell in cells for r in cell.results), key=lambda r: r.used_at)
    versions = dict.fromkeys(pair for result in results for pair in result.versions.items())
    yield Heading("To repeat these runs")
    yield Paragraph(f"The {counted(len(results), 'stored fit')} in this report came from:")
    yield Commands(list(dict.fromkeys(result.command for result in results)))
    packages = [
        f"{package} {listed(version for _, version in pairs)}"
        for package, pairs in group_by(versions, lambda pair: pair[0]).items()
    ]
    yield Paragraph(f"Versions: {'; '.join(packages) or 'not recorded'}.")
