"""SFT on the twelve mfeat tasks against Table 1 of Shen and Guo (ACML 2018).

The protocol is the paper's: 100 pairs and 20 source labels per class. Settings override SFT's
defaults.

    python -m benchmarks.sft_mfeat [SPLITS [PARAMETER=VALUE ...]]
"""

import sys
from time import process_time

import numpy as np
from threadpoolctl import threadpool_limits

from hdabench import load_method
from hdabench.protocol import benchmark_problems

PUBLISHED = {
    "fou:fac": {"l1": 73.83, "l12": 71.06},
    "fou:kar": {"l1": 56.50, "l12": 60.44},
    "fou:pix": {"l1": 69.53, "l12": 66.79},
    "fac:fou": {"l1": 61.53, "l12": 61.17},
    "fac:kar": {"l1": 85.97, "l12": 85.50},
    "fac:pix": {"l1": 93.35, "l12": 93.53},
    "kar:fou": {"l1": 62.66, "l12": 63.40},
    "kar:fac": {"l1": 91.59, "l12": 91.86},
    "kar:pix": {"l1": 93.82, "l12": 93.79},
    "pix:fou": {"l1": 58.92, "l12": 60.01},
    "pix:fac": {"l1": 92.14, "l12": 92.01},
    "pix:kar": {"l1": 89.69, "l12": 88.13},
}


def measure(method, task, splits):
    """The mean accuracy in percent, seconds per fit, and the percentage that converged."""
    rows = []
    for problem, y_test in benchmark_problems("mfeat", task, splits, pairs=100, source_labels=20):
        start = process_time()
        accuracy = np.mean(method.fit_predict(problem) == y_test)
        rows.append([100 * accuracy, process_time() - start, 100 * method.converged_])
    return np.mean(rows, axis=0)


def show(name, published, accuracy, seconds, converged):
    figures = f"{published:10.1f}{accuracy:7.1f}{accuracy - published:+7.1f}"
    print(f"{name:8}{figures}{seconds:9.2f}{converged:10.0f}%", flush=True)


def main(splits: str = "10", *settings: str) -> None:
    method = load_method("sft", **dict(setting.split("=") for setting in settings))
    print(f"{'task':8}{'published':>10}{'ours':>7}{'gap':>7}{'seconds':>9}{'converged':>11}")
    rows = []
    for task, published in PUBLISHED.items():
        rows.append([published[method.penalty], *measure(method, task, int(splits))])
        show(task, *rows[-1])
    show("mean", *np.mean(rows, axis=0))


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
