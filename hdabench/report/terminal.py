"""Printing a report's blocks with Rich. Wide tables are cut into pieces, never truncated."""

import textwrap
from collections.abc import Iterable

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from hdabench.report.blocks import (
    Block,
    Bullets,
    Commands,
    Emphasis,
    Entry,
    Heading,
    Paragraph,
    Table,
)

MARKS: dict[Emphasis, str] = {"best": "^", "tied": "~"}


def print_blocks(blocks: Iterable[Block], console: Console) -> None:
    def write(text: str, style: str = "", indent: str = "") -> None:
        lines = textwrap.wrap(text, console.width, subsequent_indent=indent, break_on_hyphens=False)
        console.print(Text("\n".join(lines), style), soft_wrap=True)

    after_heading = False
    for block in blocks:
        if not (after_heading and isinstance(block, Paragraph)):
            console.print()
        after_heading = isinstance(block, Heading)
        match block:
            case Heading(text, level):
                write(text, "bold underline" if level < 3 else "bold")
            case Paragraph(text):
                write(text)
            case Bullets(lines):
                for line in lines:
                    write(line, indent="  ")
            case Commands(lines):
                console.print(Text("\n".join(lines)), soft_wrap=True)
            case Table():
                for index, piece in enumerate(block.pieces(console.width + 2)):
                    console.line(1 if index else 0)
                    console.print(_rich_table(piece))
                if legend := block.explained(MARKS):
                    write(legend)


def _rich_table(table: Table) -> rich.table.Table:
    drawn = rich.table.Table(
        box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1)
    )
    for header in table.headers:
        drawn.add_column(Text("\n".join(header)), overflow="fold")
    # Figures are padded to one width, so that the decimal points of a column line up.
    widths = [
        max((len(entry.text) for entry in column if entry.detail), default=0)
        for column in zip(*table.rows, strict=True)
    ]
    for row in table.rows:
        drawn.add_row(*map(_rich_entry, row, widths))
    return drawn


def _rich_entry(entry: Entry, width: int) -> Text:
    parts = [entry.text.rjust(width), entry.detail, entry.emphasis and MARKS[entry.emphasis]]
    return Text(" ".join(filter(None, parts)), "bold" if entry.emphasis == "best" else "")
