"""Sorting named columns into label, identifiers and features; and Parquet files."""

import logging
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from hdabench.errors import InputError
from hdabench.readers.table import Places, Table, checked_table, find_label, listed, require_room
from hdabench.readers.text import matches, parse_numbers

_INDEX = re.compile(r"Unnamed: 0(\.\d+)*|\.\.\.1|__index_level_\d+__")
_UNNAMED = re.compile(r"|Unnamed: \d+")
_IDENTIFIER = re.compile(
    r"(?i:(.*[_ .-])?id|id[_ .-].*|index|idx|level_0|row[_ .]?(id|no|num|number)?)|.*[a-z]I[Dd]"
)
_FEWEST_ROWS_OF_A_COUNTER = 8
_BYTES_PER_VALUE = 32
_log = logging.getLogger(__name__)


def table_from_columns(
    columns: pa.Table, label: str | None, places: Places, delimiter: str = ","
) -> Table:
    """The label column, and every other column but identifiers as features."""
    names = columns.column_names
    label_at = find_label(places.path, names, label, "column")
    kept = _feature_positions(columns, label_at, places.path)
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
    labels = columns.column(label_at)
    if pa.types.is_nested(labels.type):
        raise InputError(
            f"{places.path}: column {names[label_at]!r} holds {labels.type}. "
            "Give one number or string for each row."
        )
    values = labels.to_numpy() if pa.types.is_floating(labels.type) else labels.to_pylist()
    table = checked_table(X, values, names[label_at], places)
    if len(X) >= _FEWEST_ROWS_OF_A_COUNTER and np.all(np.diff(X[:, 0]) == 1):
        raise InputError(
            f"{places.path}: column {names[kept[0]]!r} counts the rows, which can give the labels "
            "away. Remove it, or name it id to have it ignored."
        )
    return table


def _feature_positions(columns: pa.Table, label_at: int, path: Path) -> list[int]:
    """All columns but the label, a leading index with no name, empty ones and identifiers."""
    names = columns.column_names
    first_named = next(i for i, name in enumerate(names) if name)
    kept, identifiers = [], []
    for i, name in enumerate(names):
        if i == label_at or i < first_named or _INDEX.fullmatch(name):
            continue
        if _UNNAMED.fullmatch(name):
            if not pc.all(pc.equal(_as_text(columns.column(i)), ""), min_count=0).as_py():
                raise InputError(f"{path}: column {i + 1} has values but no name. Give it one.")
        elif _IDENTIFIER.fullmatch(name) and _identifies(_as_text(columns.column(i)), name, path):
            identifiers.append(name)
        else:
            kept.append(i)
    if identifiers:
        _log.warning(
            f"{path}: ignoring {listed(identifiers)} as identifiers. Rename any that is a feature."
        )
    return kept


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim_whitespace(pc.cast(column, pa.string()))


def _identifies(cells: pa.ChunkedArray, name: str, path: Path) -> bool:
    if pc.any(matches(cells, r"[+-]?\d*[.,]\d*[1-9]\d*([eE][+-]?\d+)?")).as_py():
        return False  # A measurement, such as a refractive index.
    if len(pc.unique(cells)) < len(cells) and pc.all(matches(cells, r"[\d.,+-]+")).as_py():
        raise InputError(
            f"{path}: column {name!r} is named like an identifier, but its values repeat. "
            "Remove it, or rename it if it is a feature."
        )
    return True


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
    if pa.types.is_nested(kind) or pa.types.is_duration(kind):
        raise InputError(f"{places.cell(0, 0)} holds {kind}. Convert it to numbers, or remove it.")
    return parse_numbers([pc.fill_null(pc.cast(column, pa.string()), "")], places, ",")


def _value_count(path: Path) -> int:
    """How many values a Parquet file holds, those in lists too, from its footer alone."""
    footer = parquet.read_metadata(path)
    groups = map(footer.row_group, range(footer.num_row_groups))
    return sum(group.column(i).num_values for group in groups for i in range(group.num_columns))


def read_parquet(path: Path, label: str | None) -> Table:
    require_room(path, _BYTES_PER_VALUE * _value_count(path))
    columns = parquet.read_table(path)
    index = (columns.schema.pandas_metadata or {}).get("index_columns", [])
    names = columns.column_names
    label_name = names[find_label(path, names, label, "column")]
    columns = columns.drop_columns([name for name in names if name in index and name != label_name])
    return table_from_columns(columns, label, Places(path))
