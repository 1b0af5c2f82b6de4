"""CPU time and peak memory of reading a user's files, beside a library that checks nothing.

    python -m benchmarks.readers [ROWS ...]

Each form of file is written at each size, and read on one thread in a process of its own. Sizes
are the rows of the 100-column files: 1,000, 10,000 and 100,000 by default. The wide, count and
sparse files have as many values, in fewer rows.
"""

import multiprocessing
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor, wait
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
from pyarrow import csv as arrow_csv
from pyarrow import parquet
from scipy.io import loadmat, savemat

from hdabench.readers import read_table


def in_new_process(function, *arguments):
    """The result of a call, and its process's resident bytes before it and at their peak."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        worker = psutil.Process(pool.submit(os.getpid).result())
        before = peak = worker.memory_info().rss
        call = pool.submit(function, *arguments)
        while not wait([call], timeout=0.002).done:
            peak = max(peak, worker.memory_info().rss)
        return call.result(), before, peak


def cpu_seconds(read, path):
    pa.set_cpu_count(1)
    start = time.process_time()
    read(path)
    return time.process_time() - start


def load_npz(path):
    return dict(np.load(path))


def as_columns(X):
    return pa.table({f"f{i}": column for i, column in enumerate(X.T)} | {"label": [1] * len(X)})


def as_csv(X):
    sink = pa.BufferOutputStream()
    arrow_csv.write_csv(as_columns(X), sink)
    return sink.getvalue().to_pybytes()


def files(folder, rows):
    """Each file, with the library's way to read it."""
    from sklearn.datasets import dump_svmlight_file, load_svmlight_file

    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(rows, 100)).round(6), np.ones(rows)
    counts = rng.poisson(0.3, size=(rows // 10, 1000))
    tall, european = as_csv(X), bytes.maketrans(b",.", b";,")
    for name, content, style in [
        ("tall.csv", tall, {}),
        ("decimal-commas.csv", tall.translate(european), {"sep": ";", "decimal": ","}),
        ("padded.csv", tall.replace(b",", b", "), {"skipinitialspace": True}),
        ("spaces.txt", tall.replace(b",", b" "), {"sep": " "}),
        ("wide.csv", as_csv(X.reshape(-1, 4000)), {}),
        ("counts.tsv", as_csv(counts).replace(b",", b"\t"), {"sep": "\t"}),
    ]:
        (folder / name).write_bytes(content)
        yield folder / name, partial(pd.read_csv, **style)
    dump_svmlight_file(counts, np.ones(len(counts)), str(folder / "counts.svm"))
    yield folder / "counts.svm", load_svmlight_file
    parquet.write_table(as_columns(X), folder / "tall.parquet")
    yield folder / "tall.parquet", pd.read_parquet
    np.savez(folder / "tall.npz", X=X, y=y)
    yield folder / "tall.npz", load_npz
    savemat(folder / "tall.mat", {"X": X, "y": y})
    yield folder / "tall.mat", loadmat


def main(sizes):
    print(f"{'file':20}{'values':>12}{'file MB':>9}{'peak MB':>9}{'hdabench':>10}{'library':>10}")
    for rows in sizes:
        with TemporaryDirectory() as folder:
            for path, library in files(Path(folder), rows):
                ours, before, peak = in_new_process(cpu_seconds, read_table, path)
                theirs, _, _ = in_new_process(cpu_seconds, library, path)
                print(
                    f"{path.name:20}{100 * rows:12,}{path.stat().st_size / 1e6:9.1f}"
                    f"{(peak - before) / 1e6:9.0f}{ours:9.2f}s{theirs:9.2f}s"
                )


if __name__ == "__main__":
    main([int(rows) for rows in sys.argv[1:]] or [1000, 10_000, 100_000])
