"""CSV and TSV files. Python's csv module finds the header, and Arrow reads the rest."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO, TextIOWrapper
from itertools import islice
from pathlib import Path
from statistics import median_low

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from hdabench.errors import InputError
from hdabench.readers.columns import table_from_columns
from hdabench.readers.table import (
    LABEL_FLAGS,
    Places,
    Table,
    label_candidates,
    no_label,
    require_room,
)
from hdabench.readers.text import NUMBER

# Commas come late because they may be decimal, and spaces last because they may be padding.
_DELIMITERS = "\t;|, "
_RECORDS_SEARCHED = 60
_BYTES_PER_CELL = 32
_CELLS_PER_BATCH = 200_000


@dataclass(frozen=True)
class _Header:
    delimiter: str
    names: list[str]
    line: int


def read_delimited(path: Path, text: bytes, label: str | None) -> Table:
    header = _find_header(path, text, label)
    cells = text.count(header.delimiter.encode()) + text.count(b"\n")
    require_room(path, _BYTES_PER_CELL * cells + 2 * len(text))
    columns = _read_regular(text, header) or _read_irregular(path, text, header)
    if _is_transposed(columns, label):
        raise InputError(
            f"{path}: line {header.line} seems to hold the labels, so that each sample is a "
            "column. Transpose the file."
        )

    def line_of(row: int) -> int:
        return next(islice(_body(path, text, header), row, None))[0]

    table = table_from_columns(columns, label, Places(path, line_of=line_of), header.delimiter)
    if table.label_name in table.labels and all(map(_is_number, table.places.column_names or [])):
        raise InputError(
            f"{table.label_place(table.label_name)}: line {header.line} reads like this row, so "
            "it may be no header. Keep one header, whose label column is not named after a class."
        )
    return table


def _is_transposed(columns: pa.Table, label: str | None) -> bool:
    """Whether what follows the label's name repeats along its row, and not down its column."""
    first, *others = columns.column_names
    named = [name for name in others if name]
    return (
        bool(label_candidates([first], label))
        and 0 < len(set(named)) < len(named)
        and len(pc.unique(columns.column(0))) == len(columns)
    )


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(NUMBER, cell.replace(",", ".")))


def _lines(text: bytes) -> TextIOWrapper:
    return TextIOWrapper(BytesIO(text), encoding="utf-8", newline="")


def _records(text: bytes, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each record that is not blank: the number of its last line, and its cells."""
    reader = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        if any(map(str.strip, cells)):
            yield reader.line_num, cells


def _body(path: Path, text: bytes, header: _Header) -> Iterator[tuple[int, list[str]]]:
    line = 0
    try:
        for line, cells in _records(text, header.delimiter):
            if line > header.line:
                yield line, cells
    except csv.Error:
        raise InputError(
            f"{path}, after line {line}: a cell has over {csv.field_size_limit()} characters. "
            "Close its quotation mark, or shorten it."
        ) from None


def _extent(cells: list[str]) -> int:
    """The number of cells, less the empty ones at the end."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def _possible_headers(text: bytes, delimiter: str) -> list[_Header]:
    """The first records that are about as wide as the data, if `delimiter` splits the data."""
    head: list[tuple[int, list[str]]] = []
    with suppress(csv.Error):  # Under the wrong delimiter, a wide line is one overlong cell.
        head.extend(islice(_records(text, delimiter), _RECORDS_SEARCHED))
    extents = [_extent(cells) for _, cells in head[len(head) // 2 :] if len(cells) > 1]
    if not extents:
        return []
    usual = median_low(extents)
    headers = []
    for line, cells in head:
        if len(cells) > 1 and _extent(cells) >= min(usual - 1, 0.75 * usual):
            # numpy.savetxt starts a header with "# ".
            first = [] if (delimiter, cells[0]) == (" ", "#") else [cells[0].removeprefix("# ")]
            headers.append(_Header(delimiter, [cell.strip() for cell in first + cells[1:]], line))
    return headers


def _find_header(path: Path, text: bytes, label: str | None) -> _Header:
    """The widest record that names the label. Titles and notes may come above it."""
    fallback: list[str] = []
    for delimiter in _DELIMITERS:
        if delimiter == " " and fallback:
            break
        headers = _possible_headers(text, delimiter)
        if naming := [header for header in headers if label_candidates(header.names, label)]:
            return max(naming, key=lambda header: _extent(header.names))
        fallback = fallback or (headers[0].names if headers else [])
    if not fallback:
        raise InputError(
            f"{path} holds no table in its first {_RECORDS_SEARCHED} lines. "
            "Give a header line, then a row for each sample."
        )
    if sum(map(_is_number, fallback)) >= len(fallback) - 1 and fallback[:2] != ["0", "1"]:
        raise InputError(
            f"{path} seems to have no header. Add a first line of column names, with label for "
            f"the labels; or name the label with {LABEL_FLAGS}."
        )
    raise no_label(path, fallback, label, "column")


def _read_regular(text: bytes, header: _Header) -> pa.Table | None:
    """The cells as text, at Arrow's speed; or None unless every row is as wide as the header."""
    quoted = b'"' in text
    if header.delimiter == " " or (quoted and f'{header.delimiter} "'.encode() in text):
        return None
    start = sum(len(line.encode()) for line in islice(_lines(text), header.line))
    keys = [str(i) for i in range(len(header.names))]
    try:
        columns = arrow_csv.read_csv(
            pa.py_buffer(text)[start:],
            arrow_csv.ReadOptions(column_names=keys, block_size=2**25),
            arrow_csv.ParseOptions(delimiter=header.delimiter, newlines_in_values=quoted),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    blank = np.ones(len(columns), dtype=bool)
    for column in columns.itercolumns():
        blank &= pc.equal(pc.utf8_trim_whitespace(column), "").to_numpy()
        if not blank.any():
            return columns.rename_columns(header.names)
    return columns.filter(~blank).rename_columns(header.names)


def _read_irregular(path: Path, text: bytes, header: _Header) -> pa.Table:
    """The cells as text, allowing padding, and empty cells after the last named column."""
    width = _extent(header.names)
    batches, rows = [], []
    for row, (line, cells) in enumerate(_body(path, text, header), 1):
        if len(cells) < width or any(map(str.strip, cells[width:])):
            remedy = (
                "Name every column, row names too, and quote cells that hold the delimiter."
                if len(cells) > width
                else "Complete the row, keeping the delimiter of an empty label, or remove it."
            )
            raise InputError(
                f"{path}, row {row} (line {line}) has {len(cells)} cells, but the "
                f"header on line {header.line} has {width}. {remedy}"
            )
        rows.append(cells)
        if len(rows) >= max(100, _CELLS_PER_BATCH // width):
            batches.append(_batch(rows, header.names[:width]))
            rows.clear()
    return pa.Table.from_batches([*batches, _batch(rows, header.names[:width])])


def _batch(rows: list[list[str]], names: list[str]) -> pa.RecordBatch:
    """Rows in Arrow's form, which takes far less memory than Python's strings."""
    columns = [pa.array([cells[i] for cells in rows], pa.string()) for i in range(len(names))]
    return pa.record_batch(columns, names=names)
