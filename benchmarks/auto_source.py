"""Whether `auto` would gain from knowing which classes resemble each other, or which are diffuse.

Each use takes the classes' geometry from the real source, from the noise control, and, as a
ceiling that no method may reach for, from the target's own test labels. Cells are the change in
accuracy against plain `auto`, in points, with a 95% interval.
"""

import argparse
from collections.abc import Callable
from unittest.mock import patch

import numpy as np
from scipy import stats

from hdabench.controls import with_source
from hdabench.protocol import benchmark_problems
from hdabench_plugins.methods import auto
from hdabench_plugins.methods.auto.graph import gaussian
from hdabench_plugins.methods.auto.self_training import self_train
from hdabench_plugins.methods.auto.views import histogram
from hdabench_plugins.numerics.kernels import squared_distances
from hdabench_plugins.numerics.linear import one_hot

TASKS = {
    "office-caltech": [
        "webcam-decaf6:amazon-surf",
        "amazon-surf:caltech-surf",
        "webcam-decaf6:webcam-surf",
        "webcam-decaf6:dslr-surf",
        "amazon-surf:webcam-decaf6",
    ],
    "mfeat": ["pix:kar", "fac:fou", "fou:pix", "kar:zer"],
}


def class_similarities(X: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The mean centred kernel between distinct rows of two classes; its diagonal averages one."""
    kernel = gaussian(squared_distances(histogram(X, root=0.5, lift=0.5, halved=20)))
    means = kernel.mean(axis=0)
    kernel += means.mean() - means - means[:, None]
    np.fill_diagonal(kernel, 0)
    members, counts = one_hot(codes, codes.max() + 1), np.bincount(codes)
    similarities = members.T @ kernel @ members / (np.outer(counts, counts) - np.diag(counts))
    return similarities / similarities.diagonal().mean()


def power(similarities: np.ndarray, exponent: float) -> np.ndarray:
    values, vectors = np.linalg.eigh(similarities)
    return (vectors * (np.maximum(values, 0) + 0.3) ** exponent) @ vectors.T


USES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "similar classes share scores": lambda scores, similar: scores @ power(similar, 0.4),
    "similar classes repel": lambda scores, similar: scores @ power(similar, -0.4),
    "diffuse classes start ahead": lambda scores, similar: scores - 0.75 * similar.diagonal(),
}


def changes(dataset: str, task: str, splits: int) -> list[np.ndarray]:
    """A (uses, geometries) matrix for each split."""
    results = []
    for split, (problem, y) in enumerate(benchmark_problems(dataset, task, splits, test_rows=70)):
        with patch.object(auto, "self_train", wraps=self_train) as spy:
            auto.Auto().fit_predict(problem)
        first, smoother, codes = spy.call_args.args
        truth = np.searchsorted(problem.classes, y)
        geometries = [
            class_similarities(problem.X_source, problem.source_codes),
            class_similarities(with_source(problem, "noise", split).X_source, problem.source_codes),
            class_similarities(problem.features.target, np.r_[codes, truth]),
        ]
        starts = [first, *(use(first, similar) for use in USES.values() for similar in geometries)]
        guesses = [self_train(start, smoother, codes)[len(codes) :].argmax(1) for start in starts]
        accuracy = 100 * np.mean(guesses == truth, axis=1)
        results.append((accuracy[1:] - accuracy[0]).reshape(len(USES), -1))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=10)
    splits = parser.parse_args().splits
    results = np.concatenate(
        [changes(name, task, splits) for name in TASKS for task in TASKS[name]]
    )
    print("| Use | Real | Noise | Real − noise | Test labels |\n|---|---|---|---|---|")
    for name, (real, noise, ceiling) in zip(USES, results.transpose(1, 2, 0), strict=True):
        columns = real, noise, real - noise, ceiling
        cells = [f"{column.mean():+.2f} ± {1.96 * stats.sem(column):.2f}" for column in columns]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
