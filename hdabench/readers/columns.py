"""Sorting named columns into label, identifiers and features; and Parquet files."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hdabench.errors import InputError
from hdabench.readers.table import Places, Table, checked_table, find_label
from hdabench.readers.text import matches, parse_numbers

_UNNAMED = re.compile(r"|Unnamed: 0(\.\d+)*|\.\.\.1|__index_level_\d+__")
_IDENTIFIER = re.compile(
    r"(?i:(.*[_ .-])?id|id[_ .-].*|index|idx|level_0|row[_ .]?(id|no|num|number)?)|.*[a-z]I[Dd]"
)
_FEWEST_ROWS_OF_A_COUNTER = 8


def table_from_columns(
    columns: pa.Table, label: str | None, places: Places, delimiter: str = ","
) -> Table:
    """The label column, and every other column but identifiers as features."""
    names = columns.column_names
    label_at = find_label(places.path, names, label, "column")
    kept = [i for i in range(len(names)) if i != label_at and _is_feature(columns, i, places.path)]
    places = replace(places, column_names=[names[i] for i in kept])
    features = [columns.column(i) for i in kept]
    if not (features and len(columns)):
        X = np.empty((len(columns), 0))
    elif all(column.type == pa.string() and not column.null_count for column in features):
        X = parse_numbers(features, places, delimiter)
    else:
        blocks = [
            _typed_block(column, replace(places, column_names=[names[i]]))
            for i, column in zip(kept, features, strict=True)
        ]
        spread = [names[i] for i, block in zip(kept, blocks, strict=True) for _ in block.T]
        X, places = np.hstack(blocks), replace(places, column_names=spread)
    table = checked_table(X, columns.column(label_at).to_pylist(), names[label_at], places)
    if len(X) >= _FEWEST_ROWS_OF_A_COUNTER and np.all(np.diff(X[:, 0]) == 1):
        raise InputError(
            f"{places.path}: column {names[kept[0]]!r} counts the rows, which can give the labels "
            "away. Remove it, or name it id to have it ignored."
        )
    return table


def _is_feature(columns: pa.Table, position: int, path: Path) -> bool:
    name, column = columns.field(position).name, columns.column(position)
    if not (_UNNAMED.fullmatch(name) or _IDENTIFIER.fullmatch(name)):
        return True
    if name and _UNNAMED.fullmatch(name):
        return False
    cells = pc.utf8_trim_whitespace(pc.cast(column, pa.string()))
    if not name:
        if any(columns.column_names[:position]) and not pc.all(pc.equal(cells, "")).as_py():
            raise InputError(f"{path}: column {position + 1} has values but no name. Give it one.")
        return False
    if pc.any(matches(cells, r"[+-]?\d*[.,]\d*[1-9]\d*([eE][+-]?\d+)?")).as_py():
        return True  # A measurement, such as a refractive index.
    if len(pc.unique(cells)) < len(cells) and pc.all(matches(cells, r"[\d.,+-]+")).as_py():
        raise InputError(
            f"{path}: column {name!r} is named like an identifier, but its values repeat. "
            "Remove it, or rename it if it is a feature."
        )
    return False


def _typed_block(column: pa.ChunkedArray, places: Places) -> np.ndarray:
    """A column of numbers, of text or of equally long lists, as a matrix."""
    kind = column.type
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        lengths = pc.fill_null(pc.list_value_length(column), 0).to_numpy()
        if (uneven := np.flatnonzero(lengths != lengths.max())).size:
            raise InputError(
                f"{places.cell(uneven[0], 0)}: the list has {lengths[uneven[0]]} values, and "
                f"others have {lengths.max()}. Give every row as many."
            )
        return (
            pc.cast(pc.list_flatten(column), pa.float64(), safe=False)
            .to_numpy()
            .reshape(len(column), -1)
        )
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return pc.cast(column, pa.float64(), safe=False).to_numpy()[:, None]
    return parse_numbers([pc.fill_null(pc.cast(column, pa.string()), "")], places, ",")


def read_parquet(path: Path, label: str | None) -> Table:
    from pyarrow import parquet

    columns = parquet.read_table(path)
    index = (columns.schema.pandas_metadata or {}).get("index_columns", [])
    names = columns.column_names
    label_name = names[find_label(path, names, label, "column")]
    columns = columns.drop_columns([name for name in names if name in index and name != label_name])
    return table_from_columns(columns, label, Places(path))
