"""Writing the files that a user names, without losing anything."""

import csv
import io
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from uuid import uuid4

from hdabench.errors import InputError

# A sign alone, or a signed number such as the label +1, is no formula.
_FORMULA = re.compile(r"[=@\t\r]|[+-](?!([\d.,]+([eE][+-]?\d+)?)?\Z)")


def require_writable(output: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    exists = os.access(output, os.F_OK)
    if exists and output.is_dir():
        raise InputError(f"{output} is a folder. Give --output a file name.")
    folder = output.resolve().parent
    can_replace = os.access(folder, os.W_OK | os.X_OK) and folder.is_dir()
    if (exists and not os.access(output, os.W_OK)) or not (can_replace or _is_stream(output)):
        raise InputError(f"{output} cannot be written. Give --output a file in a writable folder.")
    if exists and any(path and path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is also an input. Give --output another name.")


def write_text(output: Path, text: str) -> None:
    """Write UTF-8. A file that is already there is replaced only by a complete one."""
    try:
        if _is_stream(output):
            output.write_bytes(text.encode())
        else:
            replace_file(output.resolve(), text.encode())
    except OSError as error:
        raise InputError(f"{output} cannot be written: {error.strerror}.") from None


def _is_stream(path: Path) -> bool:
    return os.access(path, os.F_OK) and not path.is_file()


def replace_file(file: Path, content: bytes) -> None:
    """Write a file whole or not at all."""
    partial = file.with_name(f".{uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        if file.exists():
            shutil.copymode(file, partial)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    """Rows as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(_inert, row) for row in rows)
    return buffer.getvalue()


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
