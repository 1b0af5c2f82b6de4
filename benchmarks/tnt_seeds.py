"""TNT's mean accuracy over five seeds of its own, against the authors' run on each golden split.

python -m benchmarks.tnt_seeds
"""

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.golden_splits import load_split, split_names
from hdabench import load_method

SEEDS = range(1, 6)


def main() -> None:
    methods = [load_method("tnt", random_state=seed) for seed in SEEDS]
    print(f"{'split':34}{'authors':>8}{'mean':>8}{'gap':>8}  seeds {SEEDS[0]}-{SEEDS[-1]}")
    for name in split_names():
        problem, y_test, programs = load_split(name)
        with threadpool_limits(1):
            ours = [100 * np.mean(method.fit_predict(problem) == y_test) for method in methods]
        authors, mean = 100 * programs["tnt_seed0"]["accuracy"], np.mean(ours)
        each = " ".join(f"{accuracy:.1f}" for accuracy in ours)
        print(f"{name:34}{authors:8.1f}{mean:8.1f}{mean - authors:+8.1f}  {each}", flush=True)


if __name__ == "__main__":
    main()
