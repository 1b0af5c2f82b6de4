"""Text files as UTF-8, and their cells as numbers."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hdabench.errors import InputError
from hdabench.readers.table import Places, require_room

NUMBER = r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?"
_EITHER_WAY = {mark: rf"[+−-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}" for mark in ",."}
_CELLS_SAMPLED = 1000
_SPACING = "[ '’\u00a0\u2009\u202f]"


def read_utf8(path: Path) -> bytes:
    """A UTF-8 file, less any byte-order mark."""
    require_room(path, 4 * path.stat().st_size)
    try:
        return path.read_bytes().decode("utf-8-sig").encode()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not UTF-8 text. Save it as CSV UTF-8, or give a "
            "Parquet (.parquet), NumPy (.npz), MATLAB (.mat) or uncompressed svmlight file."
        ) from None


def parse_numbers(columns: list[pa.ChunkedArray], places: Places, delimiter: str) -> np.ndarray:
    """Columns of text as a matrix. An empty cell becomes NaN.

    The whole file has one decimal mark, a point or a comma. The other may group thousands.
    """
    cells = pa.chunked_array([chunk for column in columns for chunk in column.chunks])
    grid = _Grid(cells, len(columns), places)
    step = 1 + len(cells) // _CELLS_SAMPLED
    sample = pa.chunked_array([[cells[i] for i in range(0, len(cells), step)]], pa.string())
    mark = _proven_mark(sample, delimiter) or _decimal_mark(grid, delimiter)
    X = np.empty((len(columns[0]), len(columns)))
    try:
        # Arrow is slow to fail, so it tries the sample first.
        _parse_plain(sample, mark)
        for i, column in enumerate(columns):
            X[:, i] = _parse_plain(column, mark)
    except ValueError:
        X[:] = _parse_leniently(grid, mark).reshape(len(columns), -1).T
    return X


@dataclass(frozen=True)
class _Grid:
    """Every cell, column after column."""

    cells: pa.ChunkedArray
    width: int
    places: Places

    def first(self, mask: pa.ChunkedArray) -> str:
        """The place and text of the first cell in reading order where `mask` holds."""
        by_column = mask.to_numpy().reshape(self.width, -1)
        row, column = divmod(int(np.argmax(by_column.T)), self.width)
        text = self.cells[column * by_column.shape[1] + row].as_py()
        return f"{self.places.cell(row, column)}: {text[:40]!r}"


def matches(cells: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return pc.match_substring_regex(cells, rf"^\s*({pattern})\s*$")


def _any(mask: pa.ChunkedArray) -> bool:
    return bool(pc.any(mask).as_py())


def _proven_mark(cells: pa.ChunkedArray, delimiter: str) -> str | None:
    """The mark that some cell shows to be decimal: 0,5 or 1.25, but not 1,234 or 1.234."""
    for mark in ",." if delimiter == ";" else ".,":
        marked = cells.filter(pc.match_substring(cells, mark))
        decimal = marked.filter(matches(marked, rf"[^{mark}]*[{mark}]\d*([eE][+-]?\d+)?"))
        if _any(pc.invert(matches(decimal, _EITHER_WAY[mark]))):
            return mark
    return None


def _decimal_mark(grid: _Grid, delimiter: str) -> str:
    """The file's decimal mark, unless it could just as well group thousands."""
    marked = grid.cells.filter(pc.match_substring_regex(grid.cells, "[.,]"))
    if mark := _proven_mark(marked, delimiter):
        return mark
    undecided = [mark for mark in ",." if _any(matches(marked, _EITHER_WAY[mark]))]
    if not undecided or (undecided == ["."] and delimiter == ","):
        return "."
    mark = undecided[0]
    usual = mark == "." or delimiter == ";"
    if usual and len(undecided) == 1 and not _any(matches(grid.cells, r"[+−-]?\d+")):
        return mark  # Every cell has three decimals.
    raise InputError(
        f"{grid.first(matches(grid.cells, _EITHER_WAY[mark]))} could be a fraction or thousands. "
        "Save the file without thousands separators, or with a fourth decimal."
    )


def _parse_plain(cells: pa.ChunkedArray, mark: str) -> np.ndarray:
    """The fast way, which raises ValueError unless every cell is a bare number."""
    if mark == ",":
        cells = pa.chunked_array(map(_swap_marks, cells.chunks), pa.string())
    return pc.cast(cells, pa.float64()).to_numpy()


def _swap_marks(cells: pa.StringArray) -> pa.StringArray:
    """Commas become points, and points become commas, which are no part of a number."""
    _, offsets, text = cells.buffers()
    swapped = pa.py_buffer(text.to_pybytes().translate(bytes.maketrans(b",.", b".,")))
    return pa.StringArray.from_buffers(len(cells), offsets, swapped, offset=cells.offset)


def _parse_leniently(grid: _Grid, mark: str) -> np.ndarray:
    cells = pc.replace_substring(pc.utf8_trim_whitespace(grid.cells), "−", "-")
    separator = f"([{'.' if mark == ',' else ','}]|{_SPACING})"
    grouped = matches(cells, rf"[+-]?[1-9]\d{{0,2}}({separator}\d{{3}})+([{mark}]\d*)?")
    if _any(grouped):
        cells = pc.if_else(grouped, pc.replace_substring_regex(cells, separator, ""), cells)
    if mark == ",":
        if _any(pointed := matches(cells, r"[+-]?\d*\.\d.*")):
            raise InputError(
                f"{grid.first(pointed)} has a decimal point, but other cells have a decimal "
                "comma. Use one of them throughout."
            )
        cells = pc.replace_substring(cells, ",", ".")
    if not pc.all(matches(cells, NUMBER)).as_py():
        words = {"(?i)true": "1", "(?i)false": "0", r"(?i)|na|#?n/a|null|\?": "nan"}
        for pattern, number in words.items():
            cells = pc.if_else(matches(cells, pattern), number, cells)
        if _any(text := pc.invert(matches(cells, f"{NUMBER}|(?i:[+-]?(nan|inf|infinity))"))):
            raise InputError(
                f"{grid.first(text)} is not a plain number. Correct it; or, if the column is "
                "no feature, remove it or name it id."
            )
    return pc.cast(cells, pa.float64()).to_numpy()
