"""KMF against the plain Algorithm 2, on one thread and one split of webcam-decaf6:dslr-surf.

    python -m benchmarks.kmf_speed [STRIDE]

The last row is the mean fit of a three-fold search, label-free work included. It visits every
STRIDE-th point of the paper's grid (default 7; 1 is all 2,000).
"""

import sys
import time
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.kmf_baseline import algorithm_2
from hdabench.protocol import benchmark_problems
from hdabench.tuning import validation_folds
from hdabench_plugins.methods.kmf import KMF, MF


def timed(fit, problem, repeats):
    """The median CPU seconds, and the labels."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        labels = fit(problem)
        seconds.append(time.process_time() - start)
    return np.median(seconds), labels


def seconds_per_grid_fit(problem, stride):
    folds = problem.folds(list(validation_folds(problem.target_codes)))
    points = list(product(*KMF.grid.values()))[::stride]
    start = time.process_time()
    for values, fold in product(points, folds):
        KMF(**dict(zip(KMF.grid, values, strict=True))).fit_predict(fold)
    return (time.process_time() - start) / len(points) / len(folds)


def main(stride=7):
    problem, y_test = next(benchmark_problems("office-caltech", "webcam-decaf6:dslr-surf"))
    rows = {
        "Algorithm 2": timed(algorithm_2, problem, 1),
        "kmf, n=5000": timed(KMF(n=5000).fit_predict, problem, 3),
        "kmf": timed(KMF().fit_predict, problem, 9),
        "mf": timed(MF().fit_predict, problem, 9),
    }
    baseline = rows["Algorithm 2"][0]
    print(f"{'':14}{'CPU s':>8}{'speed-up':>10}{'accuracy':>10}")
    for name, (seconds, labels) in rows.items():
        print(f"{name:14}{seconds:8.3f}{baseline / seconds:10.0f}{np.mean(labels == y_test):10.1%}")
    seconds = seconds_per_grid_fit(problem, stride)
    print(f"{'kmf in a grid':14}{seconds:8.3f}{baseline / seconds:10.0f}")
    print(f"2,000 points × 3 folds take the CPU time of {6000 * seconds / baseline:.1f} baselines")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*map(int, sys.argv[1:]))
