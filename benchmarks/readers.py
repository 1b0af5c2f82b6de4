"""CPU time of reading a user's large files, beside a library reader that checks nothing.

python -m benchmarks.readers
"""

import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from threadpoolctl import threadpool_limits

from hdabench.readers import read_table


def cpu_seconds(read, path):
    times = []
    for _ in range(2):
        start = time.process_time()
        read(path)
        times.append(time.process_time() - start)
    return min(times)


def files(folder):
    """Each file, with the library's way to read it."""
    rng = np.random.default_rng(0)
    tall, wide = rng.normal(size=(40_000, 100)).round(6), rng.random((1000, 4096)).round(6)
    counts = rng.poisson(0.3, size=(5000, 800))
    european = {"sep": ";", "decimal": ","}
    for name, X, style in [
        ("tall.csv", tall, {}),
        ("wide.csv", wide, {}),
        ("counts.tsv", counts, {"sep": "\t"}),
        ("decimal-commas.csv", tall, european),
    ]:
        pd.DataFrame(X).assign(label="a").to_csv(folder / name, index=False, **style)
        yield folder / name, partial(pd.read_csv, **style)
    pd.DataFrame(tall).add_prefix("f").assign(label="a").to_parquet(folder / "tall.parquet")
    yield folder / "tall.parquet", pd.read_parquet
    dump_svmlight_file(counts, np.ones(len(counts)), str(folder / "counts.svm"))
    yield folder / "counts.svm", load_svmlight_file


def main():
    print(f"{'file':20}{'MB':>6}{'hdabench':>10}{'library':>10}{'ratio':>8}")
    with TemporaryDirectory() as folder:
        for path, library in files(Path(folder)):
            ours, theirs = cpu_seconds(read_table, path), cpu_seconds(library, path)
            size = path.stat().st_size / 1e6
            print(f"{path.name:20}{size:6.0f}{ours:9.2f}s{theirs:9.2f}s{ours / theirs:8.1f}")


if __name__ == "__main__":
    pyarrow.set_cpu_count(1)
    with threadpool_limits(1):
        main()
