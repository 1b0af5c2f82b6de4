"""Reading a user's file of labelled rows. A form that could mean two things is refused."""

import os
from pathlib import Path

from hdabench.errors import InputError, describe
from hdabench.readers.arrays import read_matlab, read_npz
from hdabench.readers.columns import read_parquet
from hdabench.readers.delimited import read_delimited
from hdabench.readers.svmlight import is_svmlight, read_svmlight
from hdabench.readers.table import Table
from hdabench.readers.text import read_utf8

__all__ = ["Table", "read_table"]

_BINARY_READERS = {
    ".mat": read_matlab,
    ".npz": read_npz,
    ".parquet": read_parquet,
    ".pq": read_parquet,
}
_DELIMITED = (".csv", ".tsv")
_SVMLIGHT = (".svm", ".svmlight", ".libsvm")


def read_table(path: Path, label: str | None = None) -> Table:
    """The rows of a file whose label column or variable is `label`, or has a usual name."""
    suffix = path.suffix.lower()
    try:
        if suffix in _BINARY_READERS:
            return _BINARY_READERS[suffix](path, label)
        text = read_utf8(path)
        if suffix in _SVMLIGHT or (suffix not in _DELIMITED and is_svmlight(text)):
            return read_svmlight(path, text)
        return read_delimited(path, text, label)
    except InputError:
        raise
    except Exception as error:  # The libraries raise errors of a dozen types on damaged files.
        if not os.access(path, os.F_OK):
            raise InputError(f"{path} does not exist. Check the path.") from error
        if isinstance(error, IsADirectoryError | PermissionError):
            raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
        raise InputError(
            f"{path} cannot be read ({describe(error)}). "
            "Check that it is a complete file of the kind that its extension names."
        ) from error
