"""MKMF's distance from its closed form, and what cvxpy would cost for its kernel weights.

`excess` is the default fit's objective relative to the optimum. `cvxpy` is the time to compile the
programme once and solve it in each round, as a share of the fit.

    python -m benchmarks.mkmf_convergence
"""

from time import process_time

import cvxpy as cp
import numpy as np
from threadpoolctl import threadpool_limits

from hdabench import load_method
from hdabench.protocol import benchmark_problems

CASES = [("digits", "pixels:gradients"), ("office-caltech", "webcam-decaf6:dslr-surf")]


def closed_form(X, k, lam):
    """The best reconstruction of one domain without pairs, and its objective."""
    left, values, right = np.linalg.svd(X, full_matrices=False)
    kept = np.maximum(values - lam, 0) * (np.arange(len(values)) < k)
    return (left * kept) @ right, np.sum((values - kept) ** 2 + 2 * lam * kept)


def cvxpy_seconds(size: int, repeats: int = 50) -> tuple[float, float]:
    """The first solve of a simplex programme, which compiles it, and each further one."""
    rng = np.random.default_rng(0)
    root, b, weights = cp.Parameter((size, size)), cp.Parameter(size), cp.Variable(size)
    programme = cp.Problem(
        cp.Minimize(cp.sum_squares(root @ weights) - 2 * b @ weights),
        [weights >= 0, cp.sum(weights) == 1],
    )
    times = []
    for _ in range(repeats):
        root.value, b.value = rng.normal(size=(size, size)), rng.normal(size=size)
        start = process_time()
        programme.solve(cp.CLARABEL)
        times.append(process_time() - start)
    return times[0], float(np.median(times))


def main() -> None:
    method = load_method("mkmf")
    first, further = cvxpy_seconds(5)
    print(f"cvxpy: {1000 * first:.1f} ms for the first solve, then {1000 * further:.1f} ms")
    print(f"{'task':25}{'rounds':>7}{'seconds':>9}{'excess':>8}{'cvxpy':>7}")
    for dataset, task in CASES:
        problem, _ = next(benchmark_problems(dataset, task))
        start = process_time()
        method.fit_predict(problem)
        seconds, rounds = process_time() - start, len(method.objective_)
        domains = problem.features.source, problem.features.target
        excess = method.objective_[-1] / sum(
            closed_form(X, method.k, method.lam)[1] for X in domains
        )
        share = (first + (rounds - 1) * further) / seconds
        print(f"{task:25}{rounds:7}{seconds:9.2f}{excess - 1:8.0e}{share:7.0%}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
