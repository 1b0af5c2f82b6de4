"""The parts of a report, as plain text that each format escapes and lays out in its own way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

Emphasis = Literal["strong", "tied"]


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]


@dataclass(frozen=True)
class Commands:
    lines: Sequence[str]


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    svg: bytes


@dataclass(frozen=True)
class Gallery:
    pictures: Sequence[Picture]


@dataclass(frozen=True)
class Entry:
    """A table entry: a figure, then what qualifies it, such as a deviation or an interval."""

    text: str
    detail: str = ""
    emphasis: Emphasis | None = None


@dataclass(frozen=True)
class Table:
    """Rows of entries, each beginning with its name. A header is a sequence of lines."""

    headers: Sequence[Sequence[str]]
    rows: Sequence[Sequence[Entry]]
    legend: dict[Emphasis, str] = field(default_factory=dict)

    def widths(self) -> list[int]:
        """Each column's width in characters, with room for a mark of emphasis."""
        return [
            max(*map(len, header), *(_width(entry) for entry in column))
            for header, column in zip(self.headers, zip(*self.rows, strict=True), strict=True)
        ]

    def pieces(self, width: int) -> Iterator["Table"]:
        """The table cut between columns to fit `width` characters. Each piece repeats the names."""
        first, *others = (column + 2 for column in self.widths())
        needed = len(_pack(others, width - first, len(others)))
        even = _pack(others, width - first, -(-len(others) // needed))
        for run in even if len(even) == needed else _pack(others, width - first, len(others)):
            columns = [0, *(index + 1 for index in run)]
            yield replace(
                self,
                headers=[self.headers[column] for column in columns],
                rows=[[row[column] for column in columns] for row in self.rows],
            )

    def explained(self, **marks: str) -> str:
        """The legend for the emphases that occur, given what a format calls its `marks`."""
        used = {entry.emphasis for row in self.rows for entry in row}
        return " ".join(
            f"{marks[kind]}: {text}." for kind, text in self.legend.items() if kind in used
        )


Block = Heading | Paragraph | Bullets | Commands | Table | Gallery


def _width(entry: Entry) -> int:
    return len(f"{entry.text} {entry.detail}".strip()) + 2 * bool(entry.emphasis)


def _pack(widths: Sequence[int], room: int, most: int) -> list[list[int]]:
    """Consecutive runs of at most `most` indices whose widths fit in `room`."""
    runs: list[list[int]] = [[]]
    for index, width in enumerate(widths):
        taken = sum(widths[member] for member in runs[-1])
        if runs[-1] and (taken + width > room or len(runs[-1]) == most):
            runs.append([])
        runs[-1].append(index)
    return runs
