"""CSV and TSV files. Python's csv module finds the header, and Arrow reads the rest."""

import csv
import re
from collections.abc import Iterator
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
from hdabench.readers.table import LABEL_FLAGS, Places, Table, label_candidates, no_label
from hdabench.readers.text import NUMBER

# Commas come late because they may be decimal, and spaces last because they may be padding.
_DELIMITERS = "\t;|, "
_RECORDS_SEARCHED = 60


@dataclass(frozen=True)
class _Header:
    delimiter: str
    names: list[str]
    line: int


def read_delimited(path: Path, text: bytes, label: str | None) -> Table:
    header = _find_header(path, text, label)
    columns = _read_regular(text, header) or _read_irregular(path, text, header)

    def line_of(row: int) -> int:
        return next(islice(_body(text, header), row, None))[0]

    table = table_from_columns(columns, label, Places(path, line_of=line_of), header.delimiter)
    if table.label_name in table.labels and all(map(_is_number, table.places.column_names or [])):
        raise InputError(
            f"{table.label_place(table.label_name)}: line {header.line} reads like this row, so "
            "it may be no header. Keep one header, whose label column is not named after a class."
        )
    return table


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


def _body(text: bytes, header: _Header) -> Iterator[tuple[int, list[str]]]:
    return (record for record in _records(text, header.delimiter) if record[0] > header.line)


def _find_header(path: Path, text: bytes, label: str | None) -> _Header:
    """The first record that names the label and is about as wide as the data."""
    fallback: list[str] = []
    for delimiter in _DELIMITERS:
        try:
            head = list(islice(_records(text, delimiter), _RECORDS_SEARCHED))
        except csv.Error:  # Under the wrong delimiter, a wide line is one overlong cell.
            continue
        filled = [sum(map(bool, map(str.strip, cells))) for _, cells in head]
        if not head or median_low(len(cells) for _, cells in head[len(head) // 2 :]) < 2:
            continue
        if delimiter == " " and fallback:
            break
        usual = median_low(filled[len(head) // 2 :])
        for (line, cells), count in zip(head, filled, strict=True):
            # numpy.savetxt starts a header with "# ".
            first = [] if (delimiter, cells[0]) == (" ", "#") else [cells[0].removeprefix("# ")]
            names = [cell.strip() for cell in first + cells[1:]]
            if count >= usual - 1 or count > 0.75 * usual:
                if label_candidates(names, label):
                    return _Header(delimiter, names, line)
                fallback = fallback or names
    if not fallback:
        raise InputError(f"{path} holds no table. Give a header line, then a row for each sample.")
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
    width = max(i for i, name in enumerate(header.names) if name) + 1
    rows = []
    for line, cells in _body(text, header):
        if len(cells) < width or any(map(str.strip, cells[width:])):
            remedy = (
                "Name every column, row names too, and quote cells that hold the delimiter."
                if len(cells) > width
                else "Complete the row, keeping the delimiter of an empty label, or remove it."
            )
            raise InputError(
                f"{path}, row {len(rows) + 1} (line {line}) has {len(cells)} cells, but the "
                f"header on line {header.line} has {width}. {remedy}"
            )
        rows.append(cells)
    columns = [pa.array([cells[i] for cells in rows], pa.string()) for i in range(width)]
    return pa.table(columns, names=header.names[:width])
