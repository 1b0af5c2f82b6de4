"""The table that `hdabench run` ends with. It needs neither the store nor matplotlib."""

from collections.abc import Sequence

from rich.console import Console

from hdabench.report.blocks import Block, Bullets, Heading, Paragraph
from hdabench.report.grouping import comparisons
from hdabench.report.means import mark_notes, means_table
from hdabench.report.terminal import print_blocks
from hdabench.report.wording import Scale, describe_protocol, describe_setting, warnings
from hdabench.result import Result


def print_summary(results: Sequence[Result], console: Console) -> None:
    """Print mean accuracy ± deviation by method and task, one table per dataset and protocol."""
    scale = Scale()
    blocks: list[Block] = []
    for comparison in comparisons(results):
        setting = describe_setting(comparison.setting)
        for dataset, part in comparison.datasets.items():
            blocks += [
                Heading(f"{dataset}: {scale.label}, mean ± standard deviation", 3),
                Paragraph(f"{describe_protocol(part.tasks)} {setting}"),
                means_table(part, scale),
            ]
            if notes := mark_notes(part) + warnings(part):
                blocks.append(Bullets(notes))
    print_blocks(blocks, console)
