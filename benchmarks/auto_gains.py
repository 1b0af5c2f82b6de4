"""The accuracy of `svm_t`, and the gain of `auto` over it, on the targets of `auto_variants`."""

import argparse
from collections.abc import Iterable

import numpy as np

import hdabench
from benchmarks.auto_variants import VARIANTS, variant_problems


def accuracies(problems: Iterable[tuple[hdabench.Problem, np.ndarray]]) -> np.ndarray:
    methods = [hdabench.load_method(name) for name in ("svm_t", "auto")]
    hits = [[np.mean(m.fit_predict(problem) == y) for m in methods] for problem, y in problems]
    return 100 * np.mean(hits, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--labels", type=int, default=3, help="per class")
    parser.add_argument("--raw", action="store_true", help="leave rows at their own length")
    options = parser.parse_args()
    print("| Variant | Target | `svm_t` | Gain |\n|---|---|---|---|")
    for change, targets in VARIANTS.items():
        gains = []
        for target in targets:
            svm, auto = accuracies(
                variant_problems(change, target, options.splits, options.labels, not options.raw)
            )
            gains.append(auto - svm)
            print(f"| {change.__name__} | {target} | {svm:.1f} | {auto - svm:+.1f} |", flush=True)
        print(f"| {change.__name__} | mean | | {np.mean(gains):+.1f} |")


if __name__ == "__main__":
    main()
