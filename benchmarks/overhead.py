"""The framework's cost per trivial fit, beside benchopt's (`pip install benchopt`).

Both run in this process with their libraries loaded, on one worker. A cost is the time that 300
more fits add, so neither side pays for starting up.
"""

import io
import time
import warnings
from collections.abc import Callable
from contextlib import chdir, redirect_stdout
from dataclasses import replace
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from benchopt import run_benchmark
from benchopt.utils.temp_benchmark import temp_benchmark

import hdabench
from hdabench.store import Store

FEW, MORE, REPEATS = 10, 300, 3
SOLVER = """from benchopt import BaseSolver

class Solver(BaseSolver):
    name = "trivial"
    sampling_strategy = "run_once"
    def set_objective(self, X, y, lmbd): pass
    def run(self, _): pass
    def get_result(self): return dict(beta=None)
"""


class Trivial(hdabench.Method):
    def fit_predict(self, problem: hdabench.Problem) -> np.ndarray:
        return np.resize(problem.classes, len(problem.X_unlabeled))


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def ours(fits: int, store: str) -> list[float]:
    """Seconds without MLflow's writes, with them, and to resume."""
    options = {"splits": fits, "jobs": 1, "store": store, "experiment": str(time.time_ns())}

    def run() -> None:
        hdabench.run([Trivial], progress=False, **options)

    with patch.object(Store, "write", lambda _, result: replace(result, predictions=None)):
        unwritten = seconds(run)
    return [unwritten, seconds(run), seconds(run)]


def benchopts(fits: int) -> list[float]:
    """Seconds for fresh fits, and for cached ones."""
    with temp_benchmark(solvers=SOLVER) as benchmark, redirect_stdout(io.StringIO()):

        def run() -> None:
            run_benchmark(
                benchmark.benchmark_dir,
                dataset_names=["simulated"],
                n_repetitions=fits,
                n_jobs=1,
                plot_result=False,
            )

        return [seconds(run), seconds(run)]


def per_fit_ms(measure: Callable[[int], list[float]]) -> np.ndarray:
    few, many = (np.min([measure(n) for _ in range(REPEATS)], axis=0) for n in (FEW, FEW + MORE))
    return 1000 * (many - few) / MORE


def main() -> None:
    warnings.filterwarnings("ignore", module="benchopt")
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, chdir(folder):
        unwritten, written, resumed = per_fit_ms(lambda fits: ours(fits, folder))
        fresh, cached = per_fit_ms(benchopts)
    print(f"{'ms per fit':28}{'hdabench':>9}{'benchopt':>10}{'ratio':>7}")
    for name, mine, theirs in [
        ("fresh, MLflow aside", unwritten, fresh),
        ("fresh, with MLflow", written, fresh),
        ("resumed, with MLflow", resumed, cached),
    ]:
        print(f"{name:28}{mine:9.2f}{theirs:10.2f}{mine / theirs:7.2f}")
    print(f"MLflow's share of a fresh fit: {1 - unwritten / written:.0%}")


if __name__ == "__main__":
    main()
