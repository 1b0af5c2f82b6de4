"""KMF's low-rank form against its exact form, and on ten times the rows, on one thread.

    python -m benchmarks.kmf_large [kmf|mf]

The synthetic problems have the size of the paper's text tasks: 600 source rows, 60 labelled target
rows and about 1,000 columns. Office-31's Amazon domain is real, and harder for a low rank. Memory
is the peak of the process, data included.
"""

import sys
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

import hdabench
from benchmarks.kmf_speed import timed
from hdabench.protocol import benchmark_problems
from hdabench.synthetic import easy_problem


def text_sized(rows):
    return easy_problem(
        classes=6,
        source_labels=100,
        target_labels=10,
        unlabeled=rows // 6,
        widths=(1131, 1041),
        noise=1,
    )


def timed_with_memory(method, problem):
    """One fit's CPU seconds and labels, and the process's peak bytes meanwhile."""
    process, peak = psutil.Process(), 0
    with ThreadPoolExecutor(1) as pool:
        fit = pool.submit(timed, method.fit_predict, problem, 1)
        while wait([fit], timeout=0.02).not_done:
            peak = max(peak, process.memory_info().rss)
    return *fit.result(), peak


def main(name="kmf"):
    def measure(data, problem, y_test, form):
        method = hdabench.load_method(name, **({"exact_rows": 10**6} if form == "exact" else {}))
        seconds, labels, peak = timed_with_memory(method, problem)
        print(
            f"{data:11}{len(y_test):7}  {form:9}{seconds:7.1f}{peak / 1e9:6.2f}"
            f"{np.mean(labels == y_test):10.2%}",
            flush=True,
        )
        return seconds

    print(f"{'data':11}{'rows':>7}  {'form':9}{'CPU s':>7}{'GB':>6}{'accuracy':>10}")
    real = next(benchmark_problems("office31", "dslr:amazon", source_labels=5))
    for form in ("low-rank", "exact"):
        measure("office31", *real, form)
    small = measure("synthetic", *text_sized(3000), "low-rank")
    measure("synthetic", *text_sized(3000), "exact")
    large = measure("synthetic", *text_sized(30_000), "low-rank")
    print(f"Ten times the rows take {large / small:.1f} times as long")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
