"""Time and memory of reducing and splitting a Reuters-sized sparse domain.

    python -m benchmarks.reuters_reduction [ROWS COLUMNS]

The input is synthetic text, 30,000 × 34,000 by default. With at most 6,000 rows, the result is
also compared with the exact eigenvalues.
"""

import sys
import threading
import time

import numpy as np
import psutil
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits

import hdabench
from hdabench.protocol import benchmark_problems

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


def watch_memory(samples):
    while True:
        samples.append(psutil.Process().memory_info().rss)
        time.sleep(0.02)


def draw_splits(scores, labels):
    """Ten splits by the Reuters protocol, with the reduced matrix as both domains."""

    class Reduced(hdabench.Dataset):
        domains = ("a", "b")
        source_labels, target_labels, test_rows = 100, 10, 500

        def load(self, domain):
            return hdabench.Domain(scores, labels)

    class Plugins:
        @hdabench.hookimpl
        def hdabench_plugins(self, kind):
            return {"reduced": Reduced} if kind == "dataset" else {}

    hdabench.register(Plugins())
    return sum(1 for _ in benchmark_problems("reduced", "a:b"))


def main(rows=30_000, columns=34_000):
    resident = []
    threading.Thread(target=watch_memory, args=(resident,), daemon=True).start()
    X, labels = synthetic_text(rows, columns)
    start = time.process_time()
    scores = hdabench.principal_components(X, energy=0.6)
    seconds = time.process_time() - start
    splits = draw_splits(scores, labels)
    total = np.sum(X.data**2) - rows * np.sum(X.mean(axis=0) ** 2)
    print(f"input        {rows} × {columns}, {X.nnz} entries, {8e-9 * rows * columns:.1f} GB dense")
    print(f"components   {scores.shape[1]}, keeping {np.vdot(scores, scores) / total:.2%}")
    print(f"PCA          {seconds:.0f} CPU seconds")
    print(f"peak memory  {max(resident) / 1e9:.2f} GB, with {splits} splits drawn")
    if rows <= 6000:
        print(f"exact PCA    {exact_count(X, 0.6)} components")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*map(int, sys.argv[1:]))
