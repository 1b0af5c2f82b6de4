"""A report as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable, Iterator

from hdabench.report.blocks import Block, Bullets, Commands, Entry, Heading, Paragraph, Table

_MARKS = {"best": "**", "tied": "*"}
# An underscore between letters is no markup, and neither is a bracket that opens an interval.
_SPECIAL = re.compile(r"[\\`*|~$#&<>]|\[(?![-+\d., ]+\](?![(:\[]))|(?<![^\W_])_|_(?![^\W_])")
_LIST_MARKER = re.compile(r"^(\d*)([-+.)])(?= )")


def to_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(part for block in blocks for part in _parts(block)) + "\n"


def escape(text: str) -> str:
    escaped = _SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))
    return _LIST_MARKER.sub(r"\1\\\2", escaped)


def _parts(block: Block) -> Iterator[str]:
    match block:
        case Heading(text, level):
            yield f"{'#' * level} {escape(text)}"
        case Paragraph(text):
            yield escape(text)
        case Bullets(lines):
            yield "\n".join(f"- {escape(line)}" for line in lines)
        case Commands(lines):
            yield "\n".join(f"    {line}" for command in lines for line in command.splitlines())
        case Table():
            yield _table(block)
            if legend := block.explained({"best": "Bold", "tied": "Italic"}):
                yield escape(legend)


def _table(table: Table) -> str:
    rows = [
        [escape(" ".join(header)) for header in table.headers],
        [":--", *["--:"] * (len(table.headers) - 1)],
        *([_entry(entry) for entry in row] for row in table.rows),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _entry(entry: Entry) -> str:
    mark = _MARKS.get(entry.emphasis or "", "")
    detail = escape(entry.detail).replace(", ", ",\N{NO-BREAK SPACE}")  # keeps an interval whole
    return f"{mark}{escape(entry.text)}{mark} {detail}".strip()
