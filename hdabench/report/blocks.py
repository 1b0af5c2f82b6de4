"""The parts of a report, as plain text that each format escapes and lays out in its own way."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

Emphasis = Literal["best", "tied"]
_MEANINGS: dict[Emphasis, str] = {
    "best": "best on the task",
    "tied": "not significantly worse than the best",
}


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


Column = tuple[Sequence[str], Sequence[Entry]]
"""A header and the entries under it."""


@dataclass(frozen=True)
class Table:
    """Rows of entries, each beginning with its name. A header is a sequence of lines."""

    headers: Sequence[Sequence[str]]
    rows: Sequence[Sequence[Entry]]
    lead: int = 0
    """How many columns after the names summarise the others. A cut falls after them."""

    @classmethod
    def of(cls, columns: Sequence[Column], lead: int = 0) -> "Table":
        headers, entries = zip(*columns, strict=True)
        return cls(headers, list(zip(*entries, strict=True)), lead)

    def widths(self) -> list[int]:
        """Each column's width in characters, with room for a mark of emphasis."""
        return [
            max(*map(len, header), *(_width(entry) for entry in column))
            for header, column in zip(self.headers, zip(*self.rows, strict=True), strict=True)
        ]

    def pieces(self, width: int) -> Iterator["Table"]:
        """The table cut between columns to fit `width` characters. Each piece repeats the names."""
        first, *others = (column + 2 for column in self.widths())
        columns = list(zip(self.headers, zip(*self.rows, strict=True), strict=True))
        lead = self.lead if first + sum(others) > width else 0
        for start, stop in [(0, lead), (lead, len(others))]:
            for run in _pack_evenly(others[start:stop], width - first) if stop > start else ():
                yield Table.of([columns[0], *(columns[1 + start + index] for index in run)])

    def explained(self, marks: Mapping[Emphasis, str]) -> str:
        """The legend for the emphases that occur, given what a format calls its `marks`."""
        used = {entry.emphasis for row in self.rows for entry in row}
        return " ".join(f"{marks[k]}: {text}." for k, text in _MEANINGS.items() if k in used)


Block = Heading | Paragraph | Bullets | Commands | Table | Gallery


def _width(entry: Entry) -> int:
    return len(f"{entry.text} {entry.detail}".strip()) + 2 * bool(entry.emphasis)


def _pack_evenly(widths: Sequence[int], room: int) -> list[list[int]]:
    greedy = _pack(widths, room, len(widths))
    even = _pack(widths, room, -(-len(widths) // len(greedy)))
    return even if len(even) == len(greedy) else greedy


def _pack(widths: Sequence[int], room: int, most: int) -> list[list[int]]:
    """Consecutive runs of at most `most` indices whose widths fit in `room`."""
    runs: list[list[int]] = [[]]
    for index, width in enumerate(widths):
        taken = sum(widths[member] for member in runs[-1])
        if runs[-1] and (taken + width > room or len(runs[-1]) == most):
            runs.append([])
        runs[-1].append(index)
    return runs
