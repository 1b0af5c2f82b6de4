"""Wall time of whole commands, each in an empty folder. Run it on an idle machine.

Arguments choose among: startup, main, jobs, tuning, predict. The tuning part needs HDABENCH_DATA.
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from tempfile import TemporaryDirectory

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.kmf_baseline import algorithm_2
from benchmarks.methods import text_like_problem
from hdabench.protocol import benchmark_problems

Rows = Iterator[tuple[str, float, str]]


def seconds(folder: str, *arguments: str, repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def hdabench(folder: str, line: str, repeats: int = 1) -> float:
    return seconds(folder, "-m", "hdabench", *line.split(), repeats=repeats)


def startup(folder: str) -> Rows:
    sklearn = seconds(folder, "-c", "import sklearn", repeats=5)
    yield "python -c 'import sklearn'", sklearn, ""
    for line in ("--help", "list"):
        taken = hdabench(folder, line, repeats=5)
        yield line, taken, f"{taken / sklearn:.2f} of that import"
    for line in ("new method mine", "check kmf"):
        yield line, hdabench(folder, line), ""


def main_job(folder: str) -> Rows:
    line = "run --methods kmf,dmmc,mkmf"
    yield line, hdabench(folder, line), "a new store"
    yield line, hdabench(folder, line), "resumed"
    call = "import hdabench; hdabench.run(['kmf', 'dmmc', 'mkmf'], store='python')"
    yield "hdabench.run, the same", seconds(folder, "-c", call), "a new store"
    for line in ("report", "report --output report.html"):
        yield line, hdabench(folder, line), "30 runs"


def jobs(folder: str) -> Rows:
    line = "run --methods shfa,cdls,dmmc --splits 20"
    one = hdabench(folder, f"{line} --jobs 1 --store one")
    two = hdabench(folder, f"{line} --jobs 2 --store two")
    yield f"{line} --jobs 1", one, ""
    yield f"{line} --jobs 2", two, f"{one / two:.2f} times as fast"


def tuning(folder: str) -> Rows:
    task, times = "webcam-decaf6:dslr-surf", []
    for problem, _ in benchmark_problems("office-caltech", task, splits=2):
        with threadpool_limits(1):
            start = time.perf_counter()
            algorithm_2(problem)
            times.append(time.perf_counter() - start)
    yield "one fit of Algorithm 2", min(times), "one thread"
    line = f"run --methods kmf --dataset office-caltech --tasks {task} --tune paper"
    taken = hdabench(folder, line)
    yield line, taken, f"{taken / min(times):.1f} such fits"


def predict(folder: str) -> Rows:
    for scale in (1, 10):
        problem = text_like_problem(scale)
        labels = [*map(str, problem.y_target), *[None] * len(problem.X_unlabeled)]
        files = {"s": (problem.X_source, problem.y_source), "t": (problem.features.target, labels)}
        for name, (X, y) in files.items():
            table = pd.DataFrame(X).add_prefix("x").assign(label=y)
            table.to_parquet(f"{folder}/{name}.parquet")
        line = f"predict --source s.parquet --target t.parquet --output {scale}.csv"
        yield line, hdabench(folder, line), f"{len(labels):,} target rows"


PARTS = {"startup": startup, "main": main_job, "jobs": jobs, "tuning": tuning, "predict": predict}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        with TemporaryDirectory() as scratch:
            for title, taken, note in PARTS[part](scratch):
                print(f"{taken:8.2f} s  {title}  {note}", flush=True)
