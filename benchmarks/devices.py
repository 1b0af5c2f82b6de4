"""Accuracy and seconds per fit of the torch methods, on one CPU thread and on CUDA if there is any.

python -m benchmarks.devices [--dataset D] [--task S:T] [--splits N] [--methods a,b]
"""

import time

import numpy as np
import torch
import typer
from threadpoolctl import threadpool_limits

from hdabench import Problem, load_method
from hdabench.protocol import benchmark_problems

# A GPU works while the process waits, so only the wall clock sees its time.
CLOCKS = {"cpu": time.process_time, "cuda": time.perf_counter}


def measure(name: str, device: str, cases: list[tuple[Problem, np.ndarray]]) -> tuple[float, float]:
    """The mean accuracy in percent and the mean seconds, after one short fit as a warm-up."""
    load_method(name, device=device, steps=1).fit_predict(cases[0][0])
    method = load_method(name, device=device)
    start = CLOCKS[device]()
    accuracies = [np.mean(method.fit_predict(problem) == y_test) for problem, y_test in cases]
    return 100 * float(np.mean(accuracies)), (CLOCKS[device]() - start) / len(cases)


def main(
    dataset: str = "office-caltech",
    task: str = "webcam-decaf6:dslr-surf",
    splits: int = 1,
    methods: str = "tnt,stn,jmea,ssan",
) -> None:
    cases = list(benchmark_problems(dataset, task, splits))
    devices = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
    print(f"{dataset} {task}, {splits} split(s)")
    print(f"{'method':8}{'device':8}{'accuracy':>9}{'seconds':>9}{'speed-up':>9}")
    with threadpool_limits(1):
        for name in methods.split(","):
            results = {device: measure(name, device, cases) for device in devices}
            for device, (accuracy, seconds) in results.items():
                ratio = results["cpu"][1] / seconds
                print(f"{name:8}{device:8}{accuracy:9.1f}{seconds:9.2f}{ratio:9.1f}", flush=True)


if __name__ == "__main__":
    typer.run(main)
