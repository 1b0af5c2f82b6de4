"""Files of named arrays: NumPy's NPZ, and MATLAB 5 and 7.3."""

from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from scipy import sparse

from hdabench.errors import InputError
from hdabench.readers.table import Places, Table, checked_table, find_label, listed, require_room

_FEATURE_NAMES = ("x", "data", "features", "fts", "fea", "feas")
_SPARSE_PARTS = ("data", "indices", "indptr", "row", "col", "coords", "offsets", "shape", "format")
_NPZ_REMEDY = "Python objects are never loaded: save with .astype(str) or .astype(float)."
_MATLAB_REMEDY = "Convert strings, categoricals, tables and structs to plain arrays or cellstr."


def read_npz(path: Path, label: str | None) -> Table:
    variables: dict[str, Any] = {}
    with ZipFile(path) as members:
        require_room(path, sum(member.file_size for member in members.infolist()))
    with np.load(path, allow_pickle=False) as archive:
        for name in archive:
            try:
                variables[name] = archive[name]
            except ValueError as error:
                if "pickle" not in str(error):
                    raise
                variables[name] = None
    if {"data", "shape"} <= variables.keys() and variables.keys() & {"format", "indptr"}:
        parts = {name: variables.pop(name) for name in _SPARSE_PARTS if name in variables}
        if "format" in parts:
            variables["data"] = sparse.load_npz(path)
        else:
            compressed = parts["data"], parts["indices"], parts["indptr"]
            variables["data"] = sparse.csr_array(compressed, shape=tuple(parts["shape"]))
    remedy = _NPZ_REMEDY if any(value is None for value in variables.values()) else ""
    return _table(path, variables, label, remedy, rows_are_samples=True)


def read_matlab(path: Path, label: str | None) -> Table:
    import h5py
    from scipy.io import loadmat

    if h5py.is_hdf5(path):
        with h5py.File(path, "r") as file:
            require_room(path, sum(getattr(node, "nbytes", 0) for node in file.values()))
            variables = {name: _from_hdf5(file[name]) for name in file if name[0] != "#"}
    else:
        require_room(path, path.stat().st_size)
        contents = loadmat(str(path), appendmat=False)
        variables = {name: value for name, value in contents.items() if name[:2] != "__"}
    return _table(path, variables, label, _MATLAB_REMEDY, rows_are_samples=False)


def _from_hdf5(node: Any) -> Any:
    """A MATLAB 7.3 variable as `loadmat` gives older ones, or None if it is no plain array."""
    kind = np.array(node.attrs.get("MATLAB_class", "")).astype(str).item()
    if "MATLAB_sparse" in node.attrs:
        data, rows, starts = (
            node[name][()] if name in node else np.empty(0) for name in ("data", "ir", "jc")
        )
        shape = int(node.attrs["MATLAB_sparse"]), len(starts) - 1
        return sparse.csc_array((data, rows.astype(np.int64), starts.astype(np.int64)), shape=shape)
    if not hasattr(node, "dtype") or "MATLAB_object_decode" in node.attrs:
        return None
    if node.attrs.get("MATLAB_empty"):
        return np.empty(0)
    array = np.transpose(node[()])
    if kind == "char":
        return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in array])
    if kind == "cell":
        return np.frompyfunc(lambda reference: _from_hdf5(node.file[reference]), 1, 1)(array)
    return array


def _table(
    path: Path, variables: dict[str, Any], label: str | None, remedy: str, rows_are_samples: bool
) -> Table:
    names = list(variables)
    try:
        label = names[find_label(path, names, label, "variable")]
    except InputError as error:
        # loadmat hides the names of MATLAB's objects, and those inside structs.
        if any(
            getattr(getattr(value, "dtype", None), "names", None) for value in variables.values()
        ):
            raise InputError(f"{error} {remedy}") from None
        raise
    labels = _label_vector(variables.pop(label))
    if labels is None:
        raise InputError(
            f"{path}: {label!r} must be a vector with one number or string for each row, "
            f"not one-hot rows. {remedy}".strip()
        )
    name = _feature_name(path, variables, len(labels), remedy)
    X = variables[name]
    if sparse.issparse(X) and hasattr(X, "check_format"):
        X.check_format()  # Compiled code trusts the indices.
    if X.shape[0] != len(labels):
        X = X.T
    elif X.shape[1] == len(labels) and not rows_are_samples and (X != X.T).sum():
        raise InputError(
            f"{path}: {name!r} is square, so its samples could be rows or columns. "
            "Add a feature that is always zero, or save it as CSV."
        )
    return checked_table(X, labels, label, Places(path))


def _label_vector(value: Any) -> list[Any] | None:
    """The entries of a row or column of numbers, strings or cells; None for anything else."""
    if value is None or sum(length > 1 for length in value.shape) > 1:
        return None
    vector = np.ravel(value.toarray() if sparse.issparse(value) else value)
    if vector.dtype != object:
        return list(vector) if vector.dtype.kind in "biufSU" else None
    cells = [_label_vector(cell) for cell in vector]
    if any(cell is None or len(cell) > 1 for cell in cells):
        return None
    return [cell[0] if cell else None for cell in cells]


def _feature_name(path: Path, variables: dict[str, Any], n_rows: int, remedy: str) -> str:
    """The one real matrix with a side of `n_rows`. Of several, the one with a usual name."""
    usual = [name for name in variables if name.casefold() in _FEATURE_NAMES]
    matrices = [
        name
        for name, value in variables.items()
        if np.ndim(value) == 2 and value.dtype.kind in "biuf" and n_rows in value.shape
    ]
    # A vector is more likely an index than the features, unless it is named as they are.
    fitting = [name for name in matrices if name in usual] or [
        name for name in matrices if min(variables[name].shape) > 1
    ]
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        raise InputError(
            f"{path} has several matrices that could be the features: {listed(fitting)}. "
            "Keep one, or name only that one X."
        )
    found = [
        f"{name} {getattr(value, 'shape', '')} {getattr(value, 'dtype', 'object')}"
        for name, value in variables.items()
    ]
    raise InputError(
        f"{path} has {n_rows} labels, but no matrix of real numbers with as many rows or columns; "
        f"it has {listed(found)}. Give a matrix with a row for each label. {remedy}".strip()
    )
