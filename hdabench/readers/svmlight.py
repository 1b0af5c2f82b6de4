"""svmlight files. Unlike scikit-learn's reader, this takes words as labels, or no label at all."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from hdabench.errors import InputError
from hdabench.readers.table import Places, Table, checked_table, require_room
from hdabench.readers.text import NUMBER, matches

_FIRST_ROW = re.compile(rb"(?m)^[ \t]*([^\s,;]+[ \t]+)?(qid:\d+[ \t]+)?\d+:[^\s:;]+(\s|$)")
_NOT_A_ROW = re.compile(rb"(\s*(#[^\r\n]*|[^\s#,;:]+[ \t]*)[\r\n])*+\s*")
_ENTRY = rf"\d{{1,18}}:({NUMBER}|(?i:[+-]?(nan|inf|infinity)))"
_BYTES_PER_ENTRY = 100


def is_svmlight(text: bytes) -> bool:
    """Whether the first line that holds more than a comment or a label has `INDEX:VALUE`."""
    skipped = _NOT_A_ROW.match(text)
    return bool(skipped and _FIRST_ROW.match(text[skipped.end() :][:4096]))


def read_svmlight(path: Path, text: bytes) -> Table:
    """Indices count from 1, or from 0 if one of them is 0."""
    require_room(path, _BYTES_PER_ENTRY * (text.count(b":") + text.count(b"\n")) + 6 * len(text))
    lines = pa.array(text.splitlines(), pa.large_string())
    lines = pc.utf8_trim_whitespace(pc.replace_substring_regex(lines, r"(^|\s)(#.*|qid:\d+)", ""))
    filled = pc.not_equal(lines, "")
    line_numbers = np.flatnonzero(filled) + 1
    places = Places(path, line_of=lambda row: line_numbers[row])
    words = pc.utf8_split_whitespace(lines.filter(filled))
    tokens, rows = pc.list_flatten(words), pc.list_parent_indices(words).to_numpy()
    is_first = np.diff(rows, prepend=-1) > 0
    is_label = is_first & ~np.asarray(pc.match_substring_regex(tokens, r"^\d+:"))
    labels = np.full(len(words), "", dtype=object)
    labels[rows[is_label]] = tokens.filter(is_label).to_pylist()

    entries, rows = tokens.filter(~is_label), rows[~is_label]
    if (bad := pc.index(matches(entries, _ENTRY), False).as_py()) >= 0:
        raise InputError(
            f"{places.row(rows[bad])}: {entries[bad].as_py()[:40]!r} is not INDEX:VALUE, with an "
            "index of at most 18 digits and a plain number. Correct it."
        )
    halves = pc.split_pattern(entries, ":")
    indices = pc.cast(pc.list_element(halves, 0), pa.int64()).to_numpy()
    values = pc.cast(pc.list_element(halves, 1), pa.float64()).to_numpy()
    base = indices.min(initial=1)
    starts = np.searchsorted(rows, np.arange(len(labels) + 1))
    shape = len(labels), indices.max(initial=0) + 1 - base
    X = sparse.csr_array((values.copy(), indices - base, starts), shape=shape)
    X.sort_indices()
    if (twice := np.flatnonzero((np.diff(X.indices) == 0) & (np.diff(rows) == 0))).size:
        index = X.indices[twice[0]] + base
        raise InputError(f"{places.row(rows[twice[0]])}: index {index} occurs twice. Keep one.")
    return checked_table(X, labels.tolist(), "label", replace(places, first_column=base))
