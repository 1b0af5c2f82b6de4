"""What every reader returns, and the checks that all formats share."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from hdabench.errors import InputError
from hdabench.memory import require_memory

LABEL_NAMES = ("label", "labels", "class", "y", "target")
LABEL_FLAGS = "--source-label or --target-label"
_WIDEST_WITH_EMPTY_COLUMNS = 100_000
_INVISIBLE = "\0\u200b\ufeff"


@dataclass(frozen=True)
class Places:
    """Names a file's rows and columns, given from 0, as its user knows them."""

    path: Path
    column_names: Sequence[str] | None = None
    line_of: Callable[[int], int] | None = None
    first_column: int = 1

    def row(self, row: int) -> str:
        line = f" (line {self.line_of(row)})" if self.line_of else ""
        return f"{self.path}, row {row + 1}{line}"

    def cell(self, row: int, column: int) -> str:
        name = repr(self.column_names[column]) if self.column_names else column + self.first_column
        return f"{self.row(row)}, column {name}"


@dataclass(frozen=True, eq=False)
class Table:
    """A file's rows in its own order."""

    X: Any
    """Finite float64: an array, or a sparse CSR array."""
    labels: np.ndarray
    """Strings as the user wrote them; empty for an unlabelled row."""
    label_name: str
    places: Places

    def label_place(self, label: str) -> str:
        """Where `label` first occurs."""
        return (
            f"{self.places.row(int(np.argmax(self.labels == label)))}, column {self.label_name!r}"
        )


def require_room(path: Path, needed_bytes: float) -> None:
    """Refuse a file that cannot be read into the free memory."""
    remedy = "Use fewer rows or columns, or a sparse format if most values are zero."
    require_memory(needed_bytes, f"Reading {path}", remedy)


def checked_table(X: Any, labels: Sequence[Any], label_name: str, places: Places) -> Table:
    """A table of `X` in float64 and `labels` as text, unless it is empty or has a bad value."""
    if not min(X.shape):
        lacking = "feature columns" if X.shape[0] else "rows of data"
        raise InputError(f"{places.path} has no {lacking}. Give a row of numbers for each sample.")
    if not sparse.issparse(X) and not (X.dtype == np.float64 and X.flags.c_contiguous):
        require_room(places.path, 9 * X.size)
    as_float = sparse.csr_array if sparse.issparse(X) else np.ascontiguousarray
    X = as_float(X, dtype=np.float64)
    if not np.isfinite(X.data if sparse.issparse(X) else X).all():
        entries = sparse.coo_array(X)
        first = np.argmin(np.isfinite(entries.data))
        kind = "missing" if np.isnan(entries.data[first]) else "infinite"
        raise InputError(
            f"{places.cell(entries.row[first], entries.col[first])}: the value is {kind}. "
            "Put a number there, or remove the row."
        )
    if sparse.issparse(X) and X.shape[1] > _WIDEST_WITH_EMPTY_COLUMNS:
        used, columns = np.unique(X.indices, return_inverse=True)
        X = sparse.csr_array((X.data, columns, X.indptr), shape=(X.shape[0], max(1, len(used))))
    texts = _in_one_spelling([_as_text(label) for label in labels])
    table = Table(X, texts, label_name, places)
    if broken := next((text for text in texts if "\n" in text or "\r" in text), None):
        raise InputError(
            f"{table.label_place(broken)}: the label runs over several lines. "
            "Close its quotation mark, or remove the line break."
        )
    return table


def _as_text(label: Any) -> str:
    if label is None or label != label:
        return ""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    text = label.decode() if isinstance(label, bytes) else str(label)
    return text.strip().strip(_INVISIBLE).strip()


def _in_one_spelling(labels: list[str]) -> np.ndarray:
    """Labels that differ only as 1 and 1.0 do, or in how accents are encoded, as the first does."""
    first: dict[str, str] = {}
    spellings = {}
    for label in dict.fromkeys(labels):
        key = re.sub(r"^(-?\d+)\.0+$", r"\1", unicodedata.normalize("NFC", label))
        spellings[label] = first.setdefault(key, label)
    return np.array([spellings[label] for label in labels], dtype=object)


def label_candidates(names: Sequence[str], label: str | None) -> list[int]:
    """The positions of the names that could be the label's."""
    if label in names:
        return [i for i, name in enumerate(names) if name == label]
    wanted = LABEL_NAMES if label is None else [label.strip().casefold()]
    return [i for i, name in enumerate(names) if name.casefold() in wanted]


def find_label(path: Path, names: Sequence[str], label: str | None, kind: str) -> int:
    """The position of the one label among `names`, each of which is a `kind`."""
    found = label_candidates(names, label)
    if not found:
        raise no_label(path, names, label, kind)
    if len(found) > 1:
        raise InputError(
            f"{path} has {len(found)} {kind}s that could be the label: "
            f"{listed([names[i] for i in found])}. Choose with {LABEL_FLAGS}, or rename the others."
        )
    return found[0]


def no_label(path: Path, names: Sequence[str], label: str | None, kind: str) -> InputError:
    wanted = "label, labels, class, y or target" if label is None else repr(label)
    nearest = get_close_matches(label or "label", names, n=1)
    suggestion = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(
        f"{path} has no {kind} named {wanted}; it has {listed(names)}.{suggestion} "
        f"Name the label with {LABEL_FLAGS}."
    )


def listed(names: Sequence[str]) -> str:
    """A few of `names`, short enough for a one-line message."""
    quoted = [repr(name[:40]) for name in names]
    return ", ".join(quoted if len(quoted) <= 6 else [*quoted[:3], "...", *quoted[-2:]]) or "none"
