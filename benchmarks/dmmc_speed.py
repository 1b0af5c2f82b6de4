"""A whole default DMMC fit against the completion alone by plain ADMM, on one thread.

The plain ADMM runs twice: with a full SVD in each round, and through the smaller Gram matrix.
`excess` is DMMC's objective relative to the plain one's, so a negative value is in its favour.
Webcam and DSLR show different photographs, so the pairs of Office-Caltech come from DSLR alone.

    python -m benchmarks.dmmc_speed
"""

from time import process_time

from threadpoolctl import threadpool_limits

from benchmarks.dmmc_baseline import augmented, objective, plain_admm, threshold_by_svd
from hdabench import load_method
from hdabench.protocol import benchmark_problems
from hdabench_plugins.methods.dmmc_solver import shrink_singular_values

CASES = [
    ("digits", "pixels:gradients", 0),
    ("digits", "pixels:gradients", 100),
    ("office-caltech", "dslr-decaf6:dslr-surf", 20),
    ("office-caltech", "webcam-decaf6:dslr-surf", 0),
]
THRESHOLDS = {
    "svd": threshold_by_svd,
    "gram": lambda V, amount: shrink_singular_values(V, amount)[0],
}


def main() -> None:
    method = load_method("dmmc")
    penalties = method.lam_nuclear, method.lam_sparse
    print(f"{'task':25}{'pairs':>6}{'plain':>6}{'rounds':>10}{'seconds':>14}{'ratio':>7}  excess")
    for dataset, task, pairs in CASES:
        problem, _ = next(benchmark_problems(dataset, task, pairs=pairs))
        start = process_time()
        method.fit_predict(problem)
        seconds = process_time() - start
        X, P, e, radius = augmented(problem, method.gamma)
        for name, threshold in THRESHOLDS.items():
            start = process_time()
            Z, rounds = plain_admm(X, P, e, radius, *penalties, threshold)
            plain = process_time() - start
            excess = method.objective_[-1] / objective(Z, X, P, *penalties) - 1
            print(
                f"{task:25}{pairs:6}{name:>6}{rounds:5} /{len(method.objective_):3}"
                f"{plain:7.2f} /{seconds:5.2f}{plain / seconds:7.1f}  {excess:+.0e}",
                flush=True,
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
