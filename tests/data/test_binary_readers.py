import re
from types import SimpleNamespace

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from hdabench import InputError, memory
from hdabench.readers import read_table

X = np.array([[200, 0], [0, 3], [4, 5]], dtype=np.uint8)
NUMBERS, WORDS = np.array([1, 2, np.nan]), ["cat", "émeu", ""]
CELLS = np.array(WORDS, dtype=object)


def save_npz(path, variables):
    with path.open("wb") as file:
        np.savez(file, **variables)


def save_matlab_73(path, variables):
    """HDF5 as MATLAB lays it out: transposed, with UTF-16 characters and cells by reference."""

    def write(group, name, value):
        if sparse.issparse(value):
            node, csc = group.create_group(name), sparse.csc_array(value)
            node.update(data=csc.data, ir=np.uint64(csc.indices), jc=np.uint64(csc.indptr))
            node.attrs["MATLAB_sparse"], kind = np.uint64(value.shape[0]), "double"
        elif isinstance(value, str):
            codes = np.uint16([[ord(letter)] for letter in value]) if value else np.uint64([0, 0])
            node, kind = group.create_dataset(name, data=codes), "char"
            node.attrs["MATLAB_empty"] = np.uint8(not value)
        elif value.dtype == object:
            cells = group.require_group("#refs#")
            references = [[write(cells, str(i), cell).ref for i, cell in enumerate(value)]]
            node, kind = group.create_dataset(name, data=references, dtype=h5py.ref_dtype), "cell"
        else:
            node, kind = group.create_dataset(name, data=np.atleast_2d(value).T), "double"
        node.attrs["MATLAB_class"] = np.bytes_(kind)
        return node

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            write(file, name, value)


def save_matlab_5(path, variables):
    savemat(path, variables, appendmat=False)


SAVERS = {"a.NPZ": save_npz, "a.MAT": save_matlab_5, "hdf5.mat": save_matlab_73}


def read(folder, name, variables, label=None):
    SAVERS[name](folder / name, variables)
    return read_table(folder / name, label)


def assert_holds(table, labels):
    assert table.X.dtype == np.float64
    assert np.array_equal(sparse.csr_array(table.X).toarray(), X)
    assert table.labels.tolist() == labels


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize("matrix", [X, X.T])
@pytest.mark.parametrize("labels", [NUMBERS, NUMBERS[:, None]])
def test_either_orientation(tmp_path, name, matrix, labels):
    variables = {"counts": matrix, "Labels": labels, "order": np.arange(3)[:, None]}
    assert_holds(read(tmp_path, name, variables), ["1", "2", ""])


@pytest.mark.parametrize("name", ["a.MAT", "hdf5.mat"])
@pytest.mark.parametrize("matrix", [X, X.T])
def test_sparse_matlab_with_a_cell_array_of_strings(tmp_path, name, matrix):
    variables = {"X": sparse.csc_array(matrix, dtype=float), "kind": CELLS}
    assert_holds(read(tmp_path, name, variables, label="kind"), WORDS)


@pytest.mark.parametrize("name", ["a.NPZ", "a.MAT"])
def test_arrays_of_characters(tmp_path, name):
    assert_holds(read(tmp_path, name, {"X": X, "other": 2 * X, "y": np.array(WORDS)}), WORDS)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", None])
def test_sparse_npz(tmp_path, form):
    sparse.save_npz(tmp_path / "x.npz", sparse.csr_array(X).asformat(form))
    with np.load(tmp_path / "x.npz") as file:
        parts = {name: file[name] for name in file if form or name != "format"}
    assert_holds(read(tmp_path, "a.NPZ", parts | {"y": WORDS}), WORDS)


def test_a_dense_npz_may_have_variables_named_like_sparse_parts(tmp_path):
    assert_holds(read(tmp_path, "a.NPZ", {"data": X, "shape": X.shape, "y": WORDS}), WORDS)


@pytest.mark.parametrize("name", [*SAVERS, "a.parquet", "a.csv", "a.svm"])
def test_a_file_too_large_for_the_free_memory_is_refused(tmp_path, monkeypatch, name):
    variables, path = {"X": np.ones((3, 50)), "y": NUMBERS}, tmp_path / name
    frame = pd.DataFrame(variables["X"]).add_prefix("f").assign(y=NUMBERS)
    writers = {
        "a.parquet": frame.to_parquet,
        "a.csv": frame.to_csv,
        "a.svm": lambda path: path.write_text("1 1:2\n" * 20),
    }
    writers.get(name, lambda path: SAVERS[name](path, variables))(path)
    read_table(path)
    monkeypatch.setattr(memory, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: SimpleNamespace(available=1000))
    with pytest.raises(InputError, match=f"Reading .*{name} needs about"):
        read_table(path)


OUT_OF_RANGE = {"data": [1.0], "indices": [9], "indptr": [0, 1, 1, 1], "shape": [3, 2]}


@pytest.mark.parametrize(
    ("name", "variables", "message"),
    [
        ("a.MAT", {"X": np.tri(3), "y": NUMBERS}, "'X' is square"),
        ("a.MAT", {"all": {"X": X, "y": NUMBERS}}, "structs to plain arrays"),
        ("a.MAT", {"X": X * 1j, "y": NUMBERS}, "no matrix of real numbers"),
        ("hdf5.mat", {"X": X, "y": np.ones(4)}, "has 4 labels, but no matrix"),
        ("hdf5.mat", {"X": np.where(X == 3, np.inf, X).T, "y": NUMBERS}, "row 2, column 2: the"),
        ("a.NPZ", {"p": X, "q": X, "y": NUMBERS}, "several matrices"),
        ("a.NPZ", {"X": X, "y": np.eye(3)}, "'y' must be a vector"),
        ("a.NPZ", {"X": X, "y": CELLS}, "Python objects are never loaded"),
        ("a.NPZ", {"X": X.astype(object), "y": NUMBERS}, "Python objects are never loaded"),
        ("a.NPZ", {"arr_0": X, "arr_1": NUMBERS}, "it has 'arr_0', 'arr_1'"),
        ("a.NPZ", OUT_OF_RANGE | {"y": NUMBERS}, "cannot be read"),
    ],
)
def test_messages_name_the_cause(tmp_path, name, variables, message):
    with pytest.raises(InputError, match=f"{name}.*{re.escape(message)}"):
        read(tmp_path, name, variables)


@pytest.mark.parametrize("name", ["a.npz", "a.mat", "a.parquet"])
def test_absent_and_damaged_files(tmp_path, name):
    with pytest.raises(InputError, match="does not exist"):
        read_table(tmp_path / name)
    (tmp_path / name).write_text("a,b,label\n1,2,3\n" * 20)
    with pytest.raises(InputError, match="cannot be read"):
        read_table(tmp_path / name)


FRAME = pd.DataFrame(X, columns=["a", "b"], index=pd.Index([7, 5, 5], name="patient"))


@pytest.mark.parametrize(
    ("frame", "labels"),
    [
        (FRAME.assign(y=NUMBERS), ["1", "2", ""]),
        (FRAME.assign(y=pd.array([1, 2, None])).set_index("y"), ["1", "2", ""]),
        (FRAME.rename_axis(None).assign(Class=pd.Categorical(["cat", "émeu", None])), WORDS),
        (FRAME.astype({"a": str}).assign(label=WORDS, id=["p", "q", "r"]), WORDS),
        (pd.DataFrame({"embedding": list(X), "label": WORDS}), WORDS),
    ],
)
def test_parquet(tmp_path, frame, labels):
    frame.to_parquet(tmp_path / "a.parquet")
    assert_holds(read_table(tmp_path / "a.parquet"), labels)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (pd.array([1, None, 3]), "row 2, column 'c': the value is missing"),
        (["1", "two", "3"], "row 2, column 'c': 'two' is not a plain number"),
        (pd.date_range("2020-01-01", periods=3), "row 1, column 'c': '2020-01-01"),
        ([{"x": 1}] * 3, "column 'c' holds struct"),
        ([[1, 2], [3], [4, 5]], "row 2, column 'c': the list has 1 values"),
    ],
)
def test_parquet_messages(tmp_path, column, message):
    FRAME.assign(c=column, y=WORDS).to_parquet(tmp_path / "a.parquet")
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "a.parquet")
