"""Time and memory of reading, reducing and splitting a Reuters-sized sparse domain.

    python -m benchmarks.reuters_reduction [ROWS COLUMNS]

The input is an svmlight file of synthetic text, 30,000 × 34,000 by default. With at most 6,000
rows, the result is also compared with the exact eigenvalues.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import linalg, sparse
from sklearn.datasets import dump_svmlight_file
from threadpoolctl import threadpool_limits

import hdabench
from benchmarks.readers import in_new_process
from hdabench.protocol import LoadedDataset, Task
from hdabench.readers import read_table

CLASSES = 6


def synthetic_text(rows, columns, words=120, seed=0):
    """TF-IDF rows of Zipf-distributed words, a third of them from the class's own ranking."""
    rng = np.random.default_rng(seed)
    frequency = 1 / (np.arange(columns) + 10.0) ** 1.53
    labels = np.arange(rows) % CLASSES
    ranks = rng.choice(columns, size=(rows, words), p=frequency / frequency.sum())
    ranks[:, : words // 3] = (ranks[:, : words // 3] + 100 * labels[:, None]) % columns
    starts = np.arange(rows + 1) * words
    X = sparse.csr_array((np.ones(ranks.size), ranks.ravel(), starts), shape=(rows, columns))
    X.sum_duplicates()
    X.data *= np.log(rows / np.bincount(X.indices)[X.indices])
    return X, labels


def exact_count(X, energy):
    gram = (X @ X.T).toarray()
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    values = linalg.eigvalsh(gram)[::-1]
    return np.searchsorted(np.cumsum(values), energy * values.sum()) + 1


def draw_splits(scores, labels):
    """Ten splits by the Reuters protocol, with the reduced matrix as both domains."""

    class Reduced(hdabench.Dataset):
        domains = ("a", "b")
        source_labels, target_labels, test_rows = 100, 10, 500

        def load(self, domain):
            return hdabench.Domain(scores, labels)

    task = Task(LoadedDataset(Reduced(), "reduced"), "a:b")
    for split in map(task.split, range(10)):
        task.sample(split).problem(*task.matrices())


def read_reduce_and_split(path):
    """The number of components, their summed squares, and the CPU seconds of it all."""
    start = time.process_time()
    with threadpool_limits(1):
        table = read_table(path)
        scores = hdabench.principal_components(table.X, energy=0.6)
        draw_splits(scores, table.labels)
    return scores.shape[1], np.vdot(scores, scores), time.process_time() - start


def main(rows=30_000, columns=34_000):
    X, labels = synthetic_text(rows, columns)
    with TemporaryDirectory() as folder:
        path = Path(folder, "text.svm")
        dump_svmlight_file(sparse.csr_matrix((X.data, X.indices, X.indptr)), labels, str(path))
        (count, kept, seconds), _, peak = in_new_process(read_reduce_and_split, path)
    total = np.sum(X.data**2) - rows * np.sum(X.mean(axis=0) ** 2)
    print(f"input        {rows} × {columns}, {X.nnz} entries, {8e-9 * rows * columns:.1f} GB dense")
    print(f"words used   {len(np.unique(X.indices))}")
    print(f"components   {count}, keeping {kept / total:.2%}")
    print(f"time         {seconds:.0f} CPU seconds")
    print(f"peak memory  {peak / 1e9:.2f} GB")
    if rows <= 6000:
        print(f"exact PCA    {exact_count(X, 0.6)} components")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
