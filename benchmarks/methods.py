"""CPU time and peak memory of a default fit on one thread, at three sizes.

`small` is webcam-decaf6:dslr-surf (it needs HDABENCH_DATA). `text` is a made-up problem of the
Reuters protocol's size, and `large` has ten times its source and unlabelled rows. Each fit has a
process of its own, which is ended at the limit. Beyond `small`, a network is timed over a few
steps and the time is scaled to all of them (marked ≈).
"""

import argparse
import multiprocessing
import time
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection

import numpy as np
import psutil
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

import hdabench
from hdabench.protocol import benchmark_problems
from hdabench.registry import discover

SCALES = {"small": 0, "text": 1, "large": 10}
SAMPLED_STEPS = {"text": (2, 10), "large": (1, 3)}
STEPPED = {"jmea", "ssan", "stn"}


def text_like_problem(scale: int, pairs: int = 0) -> hdabench.Problem:
    """Six overlapping classes of unit rows whose variance decays by column, as after PCA."""
    rng = np.random.default_rng(0)

    def domain(width: int, labels: np.ndarray) -> np.ndarray:
        means = rng.normal(size=(6, width)) / np.sqrt(np.arange(1, width + 1))
        rows = rng.normal(size=(len(labels), width)) + means[labels]
        return normalize(rows * np.arange(1, width + 1) ** -0.35)

    y_source, y_target, y_test = (
        rng.permutation(np.repeat(np.arange(6), count)) for count in (100 * scale, 10, 500 * scale)
    )
    y_pairs = rng.integers(6, size=pairs)
    source = domain(1131, np.r_[y_source, y_pairs])
    target = domain(1041, np.r_[y_target, y_test, y_pairs])
    X_source, pairs_source = np.split(source, [len(y_source)])
    X_target, X_test, pairs_target = np.split(target, np.cumsum([len(y_target), len(y_test)]))
    return hdabench.Problem(
        X_source, y_source, X_target, y_target, X_test, pairs_source, pairs_target
    )


def timed_fit(name: str, size: str, pipe: Connection) -> None:
    method = hdabench.load_method(name)
    if size == "small":
        [(problem, _)] = benchmark_problems("office-caltech", "webcam-decaf6:dslr-surf", splits=1)
        if method.needs_pairs:  # any rows will do for timing
            pairs = {
                "pairs_source": problem.X_source[:50],
                "pairs_target": problem.X_unlabeled[:50],
            }
            problem = replace(problem, **pairs)
    else:
        problem = text_like_problem(SCALES[size], pairs=100 * method.needs_pairs)

    def seconds(**params: int) -> float:
        start = time.process_time()
        hdabench.load_method(name, **params).fit_predict(problem)
        return time.process_time() - start

    pipe.send(time.process_time())
    try:
        with threadpool_limits(1):
            if name in STEPPED and size in SAMPLED_STEPS:
                few, more = SAMPLED_STEPS[size]
                seconds(steps=1)
                first, second = seconds(steps=few), seconds(steps=more)
                pipe.send(
                    f"≈{first + (second - first) / (more - few) * (method.steps - few):.0f} s"
                )
            else:
                pipe.send(f"{seconds():.3g} s")
    except hdabench.InputError:
        pipe.send(f"refused: needs {method.memory_bytes(problem) / 1e9:.0f} GB")


def measure(name: str, size: str, limit: float) -> str:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=timed_fit, args=(name, size, theirs))
    process.start()
    theirs.close()
    watched, start, peak = psutil.Process(process.pid), ours.recv(), 0
    with suppress(psutil.Error):
        peak = watched.memory_info().rss
        while not ours.poll(0.02) and sum(watched.cpu_times()[:2]) - start < limit:
            peak = max(peak, watched.memory_info().rss)
    taken = ours.recv() if ours.poll() else f"over {limit:g} s"
    process.kill()
    return taken if taken.startswith("refused") else f"{taken}, {peak / 1e9:.1f} GB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=list(discover("method")))
    parser.add_argument("--sizes", nargs="+", choices=SCALES, default=list(SCALES))
    parser.add_argument("--limit", type=float, default=120, help="CPU seconds for one fit")
    options = parser.parse_args()
    print(f"| Method | {' | '.join(options.sizes)} |\n|---|{'---|' * len(options.sizes)}")
    for name in options.methods:
        cells = [measure(name, size, options.limit) for size in options.sizes]
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
