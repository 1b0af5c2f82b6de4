"""The table that `hdabench run` ends with. It needs neither the store nor matplotlib."""

from collections.abc import Sequence

from rich.console import Console

from hdabench.report.blocks import Block, Bullets, Heading, Paragraph
from hdabench.report.grouping import comparisons
from hdabench.report.means import means_table, table_notes
from hdabench.report.terminal import print_blocks
from hdabench.report.wording import Scale, describe_protocol, describe_setting
from hdabench.result import Result


def print_summary(results: Sequence[Result], console: Console) -> None:
    """Print mean accuracy ± deviation by method and task, one table per dataset and protocol."""
    scale = Scale()
    blocks: list[Block] = []
    for comparison in comparisons(results):
        for dataset, tasks in comparison.datasets.items():
            blocks += [
                Heading(f"{dataset}: {scale.label}, mean ± standard deviation", 3),
                Paragraph(f"{describe_protocol(tasks)} {describe_setting(comparison.setting)}"),
                means_table(comparison, tasks, scale, controls=comparison.controls),
            ]
        if notes := table_notes(comparison):
            blocks.append(Bullets(notes))
    print_blocks(blocks, console)
