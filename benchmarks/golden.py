"""Agreement with the authors' programs on the golden splits, and the speed-up on one thread.

The authors' times, under Octave, are scaled to this machine by a matrix product timed beside each
fit, and exclude CDLS's stand-in solver. Times of programs with altered loops give no ratio.
"""

import argparse
import time
from statistics import geometric_mean
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.golden_splits import load_split, machine_factor, split_names
from hdabench import Problem, load_method

RECORDS = {
    "cdls": ["cdls"],
    "hfa": ["hfa"],
    "shfa": ["shfa", "shfa_oracle_prior"],
    "tnt": ["tnt_seed0"],
    "cdspp": ["cdspp"],
    "dama": ["dama"],
}


def timed_labels(
    name: str, parameters: dict[str, Any], problem: Problem, repeats: int
) -> tuple[np.ndarray, float]:
    """The labels, and the least CPU time of a few fits."""
    seconds = []
    for _ in range(repeats):
        method = load_method(name, **parameters)
        with threadpool_limits(1):
            start = time.process_time()
            labels = method.fit_predict(problem)
            seconds.append(time.process_time() - start)
    return labels, min(seconds)


def compare(name: str, splits: list[str], repeats: int) -> None:
    ratios = []
    for split in splits:
        problem, y_test, programs = load_split(split)
        for record in filter(programs.__contains__, RECORDS[name]):
            program = programs[record]
            # The released SHFA reads its prior from the test labels: only that match needs them.
            prior = (np.bincount(y_test) / len(y_test)).tolist()
            parameters = {"prior": prior} if program["uses_test_labels"] else {}
            labels, seconds = timed_labels(name, parameters, problem, repeats)
            agreement = np.mean(labels == program["predicted_labels"])
            speed = " | "
            if program["time_is_of_original_code"]:
                theirs = program["cpu_seconds"] - program.get("qp_standin_cpu_seconds", 0)
                theirs *= machine_factor()
                ratios.append(theirs / seconds)
                speed = f"{theirs:.3g} | {ratios[-1]:.1f}"
            print(
                f"| {record} | {split} | {agreement:.1%} | {np.mean(labels == y_test):.1%} | "
                f"{program['accuracy']:.1%} | {seconds:.3g} | {speed} |",
                flush=True,
            )
    if ratios:
        print(f"| **{name}** | geometric mean | | | | | | **{geometric_mean(ratios):.1f}** |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=list(RECORDS), help=", ".join(RECORDS))
    parser.add_argument("--splits", nargs="+", choices=split_names(), default=split_names())
    parser.add_argument("--repeats", type=int, default=1, help="fits, of which the fastest counts")
    options = parser.parse_args()
    if unknown := set(options.methods) - set(RECORDS):
        parser.error(f"no golden record of {', '.join(unknown)}; choose from {', '.join(RECORDS)}")
    print("| Program | Split | Agreement | Accuracy | Theirs | Seconds | Theirs | Speed-up |")
    print("|---" * 8 + "|")
    for name in options.methods:
        compare(name, options.splits, options.repeats)


if __name__ == "__main__":
    main()
